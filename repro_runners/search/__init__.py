"""Searches that know nothing of compilers: bisection, the smallest subset, the smallest script."""
