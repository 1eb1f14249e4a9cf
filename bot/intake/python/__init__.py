"""Reads pieces of Python that may be incomplete."""
