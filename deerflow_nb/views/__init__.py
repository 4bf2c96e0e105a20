"""Showing a run's state to people."""
