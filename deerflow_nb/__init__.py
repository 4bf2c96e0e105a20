"""A research assistant in a notebook cell."""
