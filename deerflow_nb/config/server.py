"""The `server` section of the settings."""

from deerflow_nb.config.section import Section


class ServerConfig(Section, frozen=True):
    pass
