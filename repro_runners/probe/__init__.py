"""The only code of ours inside the sandbox. No dependencies, and Python 3.8 syntax."""
