"""The code of a run: what it uses, the order it ran in, and running it again."""
