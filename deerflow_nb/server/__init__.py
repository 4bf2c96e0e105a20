"""The HTTP API, as an extension of the Jupyter server."""
