"""What a maintainer does on their own machine: `check`, `run` and `ir`."""
