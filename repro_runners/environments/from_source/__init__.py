"""Builds that come from a commit or a working tree, with the dependencies of a release."""
