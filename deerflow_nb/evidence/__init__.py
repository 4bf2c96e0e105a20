"""Checks that tie what an answer says to what the run saw."""
