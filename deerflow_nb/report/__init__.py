"""Turning runs into reports."""
