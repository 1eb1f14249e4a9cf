"""From a report and a build to a verdict."""
