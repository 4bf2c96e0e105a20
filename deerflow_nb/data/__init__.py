"""Describing values, and moving them exactly between processes."""
