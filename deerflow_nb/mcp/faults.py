"""What can go wrong with a server. The hub turns these into problems and failed results."""

from deerflow_nb.errors import DeerFlowError


class McpError(DeerFlowError):
    """The message goes on from "MCP server `name` ..."."""


class McpTimeout(McpError):
    """The server did not answer in time."""
