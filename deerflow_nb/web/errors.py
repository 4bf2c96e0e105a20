"""The error of the web tools."""

from deerflow_nb.errors import DeerFlowError


class WebError(DeerFlowError):
    """A search or a fetch failed or was refused. The message is fit to show to the model."""
