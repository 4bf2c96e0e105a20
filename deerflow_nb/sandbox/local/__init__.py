"""Sandboxes that are processes on this machine."""
