"""Reads the tables and documents that people attach. Its modules can be shipped into a sandbox."""
