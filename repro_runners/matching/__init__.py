"""Tells whether two failures, outputs or pieces of IR are the same."""
