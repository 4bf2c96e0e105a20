"""The `schedules` section of the settings."""

from deerflow_nb.config.section import Count, Section


class SchedulesConfig(Section, frozen=True):
    in_server: bool = True  # the Jupyter server runs them
    at_once: Count = 2  # for each scheduler
    pause_after: Count = 3  # failures in a row
    budget: str = "1000000tokens+1h"  # in tokens, since not every model has a price
