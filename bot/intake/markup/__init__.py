"""Cuts a post into prose, code, commands and output."""
