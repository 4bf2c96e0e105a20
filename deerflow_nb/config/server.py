"""The `server` section of the settings. Only the user's own file counts, never a folder's."""

from deerflow_nb.config.section import Count, Section


class ServerConfig(Section, frozen=True):
    max_upload_mb: Count = 100
    mcp_commands: tuple[str, ...] = ()  # whole command lines; a last word `*` allows more, but no options
    mcp_env: tuple[str, ...] = ()  # the variables that may be set for them
    follow_links: bool = False  # out of the server's root
