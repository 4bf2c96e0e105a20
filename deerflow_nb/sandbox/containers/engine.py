"""What Docker and Kubernetes must each supply. All but streams and `check_closed` block, so use a thread."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.loading import without_collecting
from deerflow_nb.sandbox.containers.wire import FIRST_PROCESS
from deerflow_nb.sandbox.local.plan import Limits

USER = 65532
PRODUCT_LABEL = {"app.kubernetes.io/name": "deerflow-nb-sandbox"}
OWNER_LABEL = "deerflow-nb/owner"
NETWORK_LABEL = "deerflow-nb/network"
UNCLAIMED_SECONDS = 120  # how long a container waits for a host that may have died while starting it
FIRST_COMMAND = ["python3", "-I", "-S", "-c", FIRST_PROCESS, str(UNCLAIMED_SECONDS)]
OUT_OF_MEMORY = "out of memory"

Probe = Callable[[list[tuple[str, int]]], Awaitable[list[str]]]  # which addresses the container can reach


@dataclass(frozen=True)
class Order:
    """One container or pod."""

    name: str
    owner: str
    image: str
    network: bool
    limits: Limits
    config: SandboxConfig

    @property
    def labels(self) -> dict[str, str]:
        return PRODUCT_LABEL | {OWNER_LABEL: self.owner, NETWORK_LABEL: "open" if self.network else "closed"}


class Stream(Protocol):
    """The standard streams of a command in a container."""

    complaints: bytes  # the start of its standard error

    async def send(self, data: bytes) -> None: ...

    async def receive(self) -> bytes:
        """Some of its standard output; nothing at the end."""

    async def close(self) -> None: ...


class Engine(Protocol):
    """Failures are SandboxErrors."""

    noun: str  # "container" or "pod"
    place: str  # tells this engine or namespace from any other
    default_memory_bytes: int

    def create(self, order: Order) -> None: ...

    def waiting_for(self, order: Order) -> str:
        """Why it is not running yet, or nothing once it is. Raises if it never will."""

    async def connect(self, name: str, command: list[str]) -> Stream: ...

    async def check_closed(self, order: Order, has_routes: bool, probe: Probe) -> None:
        """Raises unless the network is closed to it."""

    def fate(self, name: str) -> str:
        """What ended it, to follow "The pod ..."; `OUT_OF_MEMORY`; or nothing if that is not known yet."""

    def remove(self, name: str) -> None:
        """Begin to remove it, if it is there."""

    def exists(self, name: str) -> bool: ...

    def owned_by(self, owner: str) -> list[str]: ...


def open_engine(backend: str, config: SandboxConfig) -> Engine:
    # The clients begin with a part of it. If another thread is importing the whole, that ends in a deadlock,
    # which Python breaks by handing over half a module.
    import requests  # noqa: F401

    if backend == "docker":
        with without_collecting():
            from deerflow_nb.sandbox.containers.docker_engine import DockerEngine
        return DockerEngine()
    with without_collecting():
        from deerflow_nb.sandbox.containers.cluster import Cluster
    return Cluster(config.kubernetes)
