"""The `channels` section of the settings."""

from deerflow_nb.config.section import Section


class ChannelsConfig(Section, frozen=True):
    pass
