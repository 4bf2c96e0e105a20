"""Fixed pipelines of Python functions, run in the same log as agents."""
