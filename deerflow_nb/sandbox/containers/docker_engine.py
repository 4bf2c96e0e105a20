"""Containers on whichever engine the `docker` command would use. Nothing is mounted from the host."""

import asyncio
import contextlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import docker
from docker.constants import MINIMUM_DOCKER_API_VERSION
from docker.errors import APIError, DockerException, ImageNotFound, NotFound
from docker.types import LogConfig, Mount

from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.containers import wire
from deerflow_nb.sandbox.containers.docker_stream import DockerStream
from deerflow_nb.sandbox.containers.engine import (
    FIRST_COMMAND,
    OUT_OF_MEMORY,
    OWNER_LABEL,
    USER,
    Order,
    Probe,
)
from deerflow_nb.sandbox.local.usage import MAX_THREADS


@contextlib.contextmanager
def asking_docker_to(action: str) -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise SandboxError(f"Docker could not {action}: {str(error.explanation).rstrip('.')}.") from None
    except (DockerException, OSError) as error:
        raise _unreachable(error) from None


def _unreachable(error: Exception) -> SandboxError:
    if "Install paramiko" in str(error):
        return SandboxError("A Docker engine at an ssh:// address needs an extra: pip install 'docker[ssh]'")
    denied = "Permission denied" in str(error)
    fix = "Ask to join the `docker` group" if denied else "Start Docker, or set DOCKER_HOST to an engine"
    return SandboxError(f"The Docker engine cannot be reached ({_root_cause(error)}). {fix}.")


def _root_cause(error: BaseException) -> str:
    while error.__context__:
        error = error.__context__
    return str(getattr(error, "strerror", None) or error)[:200]


def _client(version: str) -> Any:
    api = docker.from_env(version=version).api
    # REQUESTS_CA_BUNDLE would displace the engine's own authority.
    api.trust_env = not isinstance(api.verify, str)
    return api


class DockerEngine:
    noun = "container"

    def __init__(self) -> None:
        try:
            self.api = _client(_client(MINIMUM_DOCKER_API_VERSION).version(api_version=False)["ApiVersion"])
        except Exception as error:  # a Windows pipe and SSH each fail with errors of their own
            raise _unreachable(error) from None
        with asking_docker_to("describe itself"):
            self._about = self.api.info()
        self.place = f"the Docker engine {self._about['ID']}"
        self.default_memory_bytes: int = self._about["MemTotal"] // 2

    def create(self, order: Order) -> None:
        memory = order.limits["memory_bytes"]
        host = self.api.create_host_config(
            auto_remove=True,  # with its volumes, and with no help from this process
            network_mode="bridge" if order.network else "none",
            read_only=True,
            mounts=[Mount(path, None) for path in ("/tmp", wire.ROOT)],  # on disk, unlike a tmpfs
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            init=False,
            mem_limit=memory,
            memswap_limit=memory,
            shm_size=memory,
            nano_cpus=int(min(order.config.cpus, self._about["NCPU"]) * 1e9),
            pids_limit=order.limits["processes"] + MAX_THREADS,  # the keeper counts processes alone
            log_config=LogConfig(type="none"),
        )
        with asking_docker_to(f"start {order.image}"):
            try:
                self.api.create_container(
                    order.image,
                    name=order.name,
                    entrypoint=FIRST_COMMAND,
                    user=f"{USER}:{USER}",
                    working_dir="/",
                    labels=order.labels,
                    healthcheck={"test": ["NONE"]},
                    host_config=host,
                    use_config_proxy=False,
                )
                self.api.start(order.name)
            except ImageNotFound:
                build = "`deerflow-nb sandbox build`"
                fix = f"`docker pull {order.image}`, or make it with {build}" if order.config.image else build
                raise SandboxError(f"Docker has no image {order.image}. Run {fix}.") from None
            except APIError as error:
                if "executable file not found" not in str(error):
                    raise
                raise SandboxError(
                    f"The image {order.image} has no `python3`. `deerflow-nb sandbox build` makes one that has."
                ) from None

    def waiting_for(self, order: Order) -> str:
        return ""

    async def connect(self, name: str, command: list[str]) -> DockerStream:
        def begin() -> object:
            with asking_docker_to("run Python in the container"):
                return self.api.exec_start(self.api.exec_create(name, command, stdin=True), socket=True)

        return await DockerStream.over(await asyncio.to_thread(begin))

    async def check_closed(self, order: Order, has_routes: bool, probe: Probe) -> None:
        if has_routes:
            raise SandboxError("The container has a network, though none was asked for. Nothing was run.")

    def fate(self, name: str) -> str:
        # The container itself may be gone by now, but the engine remembers its latest events.
        with asking_docker_to("say what happened"):
            until = f"{datetime.fromisoformat(self.api.info()['SystemTime']).timestamp():.6f}"
            events = list(self.api.events(since=1, until=until, filters={"container": name}, decode=True))
        actions = {event.get("Action") for event in events}
        if "kill" in actions:
            return "was stopped from outside"
        return OUT_OF_MEMORY if "oom" in actions else "ended unexpectedly" if "die" in actions else ""

    def remove(self, name: str) -> None:
        with asking_docker_to(f"remove {name}"):
            try:
                self.api.remove_container(name, v=True, force=True)
            except APIError as error:
                if error.status_code not in (404, 409):  # it has gone, or is going
                    raise

    def exists(self, name: str) -> bool:
        with asking_docker_to(f"look for {name}"), contextlib.suppress(NotFound):
            return bool(self.api.inspect_container(name))
        return False

    def owned_by(self, owner: str) -> list[str]:
        with asking_docker_to("list containers"):
            found = self.api.containers(all=True, filters={"label": f"{OWNER_LABEL}={owner}"})
        return [name.lstrip("/") for container in found for name in container["Names"][:1]]
