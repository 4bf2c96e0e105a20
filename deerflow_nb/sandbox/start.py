"""Starts a sandbox on the back end that the settings name."""

import sys

from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.local.mechanisms import choose, mechanisms
from deerflow_nb.sandbox.protocol import Sandbox, SandboxSpec

__all__ = ["mechanisms", "start_sandbox"]


async def start_sandbox(spec: SandboxSpec) -> Sandbox:
    """Return once the sandbox has passed its isolation check. It goes on warming up afterwards."""
    if spec.config.backend in ("docker", "kubernetes"):
        raise SandboxError(
            f"This version has no {spec.config.backend} sandbox. "
            "Set `sandbox: {backend: auto}` in deerflow.yaml."
        )
    if sys.platform == "win32":
        choose(spec.config)  # raises, naming the fixes, before the import below can fail
    from deerflow_nb.sandbox.local.launch import start_local

    return await start_local(spec)
