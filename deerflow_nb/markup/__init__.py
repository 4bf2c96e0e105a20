"""Making untrusted text and outputs safe to put in a notebook or a page."""
