"""Checking that what an answer cites was read, and says what it is quoted as saying."""
