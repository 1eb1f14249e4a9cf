"""Reads and edits a script: its switches, added code, and the commands that run it by hand."""
