"""Reads what the reporter says happens."""
