"""The `sandbox` section of the settings."""

from typing import Literal

from deerflow_nb.config.section import Count, Positive, Section


class SandboxConfig(Section, frozen=True):
    backend: Literal["auto", "local", "docker", "kubernetes", "unsafe-host"] = "auto"
    mechanism: Literal["auto", "bubblewrap", "landlock", "seatbelt"] = "auto"
    image: str | None = None
    timeout_seconds: Positive = 600
    memory_mb: Count | None = None  # None: half of the memory that this machine or container has
    processes: Count = 256
    disk_mb: Count = 10_240
    max_idle: Count = 3
    install_packages: Literal["ask", "always", "never"] = "ask"
