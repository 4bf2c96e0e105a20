"""The built-in skills, installed as data inside the package."""
