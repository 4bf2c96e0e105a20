"""Starts a sandbox on the back end that the settings name."""

import sys

from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.local.mechanisms import NoIsolationError, choose, mechanisms
from deerflow_nb.sandbox.protocol import CONTAINER_BACK_ENDS, Sandbox, SandboxSpec

__all__ = ["close_spares", "mechanisms", "start_sandbox"]

_LAUNCHER = "deerflow_nb.sandbox.containers.launch"


async def start_sandbox(spec: SandboxSpec) -> Sandbox:
    """Return once the sandbox has passed its isolation check. It goes on warming up afterwards."""
    config = spec.config
    if config.backend in CONTAINER_BACK_ENDS:
        return await _start_in(config.backend, spec)
    try:
        if sys.platform == "win32":
            choose(config)  # raises, naming the fixes, before the import below can fail
        from deerflow_nb.sandbox.local.launch import start_local

        return await start_local(spec)
    except NoIsolationError as local:
        if (config.backend, config.mechanism) != ("auto", "auto"):
            raise
        try:
            return await _start_in("docker", spec)
        except SandboxError as error:
            raise SandboxError(f"{local} Docker would do too. {error}") from None


async def _start_in(backend: str, spec: SandboxSpec) -> Sandbox:
    from deerflow_nb.sandbox.containers.launch import start_container

    return await start_container(backend, spec)


async def close_spares() -> None:
    """End the pods that were started ahead of need."""
    if launcher := sys.modules.get(_LAUNCHER):
        await launcher.close_spares()
