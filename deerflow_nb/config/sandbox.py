"""The `sandbox` section of the settings."""

from typing import Annotated, Literal

from msgspec import Meta

from deerflow_nb.config.section import Count, Positive, Section

_Name = Annotated[str, Meta(pattern=r"^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$")]


class KubernetesConfig(Section, frozen=True):
    context: str | None = None  # None: the kubeconfig's current one, or else the notebook's own pod's account
    namespace: _Name | None = None  # None: that of the context or the account
    warm_pods: Annotated[int, Meta(ge=0, le=64)] = 1
    cpu_request: Positive = 0.1
    memory_request_mb: Count = 512
    start_seconds: Positive = 180
    allow_egress: bool = False  # run even where pods can reach the network
    node_selector: dict[str, str] = {}
    runtime_class: _Name | None = None
    pull_secret: _Name | None = None


class SandboxConfig(Section, frozen=True):
    backend: Literal["auto", "local", "docker", "kubernetes", "unsafe-host"] = "auto"
    mechanism: Literal["auto", "bubblewrap", "landlock", "seatbelt"] = "auto"
    timeout_seconds: Positive = 600
    memory_mb: Count | None = None  # None: half of the machine's or the engine's memory; 4096 in a pod
    processes: Count = 256
    disk_mb: Count = 10_240
    max_idle: Count = 3
    install_packages: Literal["ask", "always", "never"] = "ask"
    # For containers and pods only.
    image: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_./:@-]{0,500}$")] | None = None
    cpus: Annotated[float, Meta(ge=0.01, le=4096)] = 2
    idle_minutes: Annotated[float, Meta(gt=0, le=100_000)] = 30
    kubernetes: KubernetesConfig = KubernetesConfig()
