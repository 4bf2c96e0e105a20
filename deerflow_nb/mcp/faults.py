"""What can go wrong with a server. The hub turns these into problems and failed results."""

from deerflow_nb.errors import DeerFlowError

MAX_REPLY_BYTES = 32_000_000
TOO_LARGE = f"sent a reply of over {MAX_REPLY_BYTES // 10**6} MB. Ask for less."


class McpError(DeerFlowError):
    """The message goes on from "MCP server `name` ..."."""


class McpTimeout(McpError):
    """The server did not answer in time."""
