"""What the host tells the warden, as JSON, and how the warden answers."""

from typing import TypedDict

# The warden's exit status names the limit that was passed.
OVER_MEMORY, OVER_PROCESSES, OVER_DISK = 81, 82, 83


class Ruleset(TypedDict):
    handled: int
    scoped: int
    rights: dict[str, int]  # by path


class Filter(TypedDict):
    program: str  # in hexadecimal
    seccomp_call: int
    asks_about_signals: bool


class Limits(TypedDict):
    memory_bytes: int
    processes: int
    disk_bytes: int


class Plan(TypedDict):
    owner: int  # the process whose end is the sandbox's end
    mechanism: str
    command: list[str]
    environment: dict[str, str]
    working_folder: str
    own_folder: str
    writable: list[str]
    site_folders: list[str]
    limits: Limits
    ruleset: Ruleset | None
    filter: Filter | None
