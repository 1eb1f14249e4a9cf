"""Runs strangers' code and experiments on it. Knows nothing of GitHub."""
