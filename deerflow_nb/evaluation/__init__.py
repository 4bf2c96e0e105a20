"""Scoring an agent or a workflow on cases, and comparing the scores with a baseline."""
