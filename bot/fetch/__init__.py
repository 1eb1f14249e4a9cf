"""Gets files and commits from outside, within limits. Nothing that it gets is run here."""
