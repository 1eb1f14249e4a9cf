"""What a runner can be asked to do: diagnose a report, and then find its history, compare builds or reduce it."""
