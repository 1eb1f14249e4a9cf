"""Environments for torch itself with no GPU. The package index has only its huge CUDA builds."""
