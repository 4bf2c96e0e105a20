"""Recordings: completed runs that can be shown again, here or by a colleague."""
