"""The client's methods for schedules."""


class ScheduleMethods:
    pass
