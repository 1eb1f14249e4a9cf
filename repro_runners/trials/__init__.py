"""Runs trials in one build: the budget, forks, and what keeps a script from running."""
