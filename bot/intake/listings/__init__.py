"""Puts a report's blocks of code and its commands together into scripts."""
