"""Builds that the operator registers, since the package index does not have them."""
