"""What the report page says that the comment does not. `html.py` puts it together."""
