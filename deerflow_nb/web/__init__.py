"""Searching, fetching and reading the web. This file imports nothing: `extract` also runs in the sandbox."""
