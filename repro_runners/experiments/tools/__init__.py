"""What the experiments are written against."""
