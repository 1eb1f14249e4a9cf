"""From a report to findings: the pipeline, the later jobs, and what is worth running and posting."""
