"""The shape of `deerflow.yaml`, with every default."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Positive = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(ge=1)]

OPENAI_COMPATIBLE = "langchain_openai:ChatOpenAI"


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A misspelt key is an error, never a silent default."""


class SandboxConfig(Section, frozen=True):
    backend: Literal["auto", "local", "docker", "kubernetes", "unsafe-host"] = "auto"
    mechanism: Literal["auto", "bubblewrap", "landlock", "seatbelt"] = "auto"
    image: str | None = None
    timeout_seconds: Positive = 600
    memory_mb: Count | None = None  # None: half of the memory that this machine or container has
    processes: Count = 256
    disk_mb: Count = 10_240
    max_idle: Count = 3
