"""Reads the reporter's versions, build and hardware."""
