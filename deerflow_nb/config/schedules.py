"""The `schedules` section of the settings."""

from deerflow_nb.config.section import Section


class SchedulesConfig(Section, frozen=True):
    pass
