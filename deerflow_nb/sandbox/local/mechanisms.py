"""Which ways of isolating a process work on this machine."""

import sys
from collections.abc import Callable

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.local import bubblewrap, landlock, seatbelt

UNISOLATED = "none"


class NoIsolationError(SandboxError):
    """No mechanism works on this machine."""


def mechanisms(config: SandboxConfig) -> dict[str, str]:
    """Each mechanism that the settings allow, best first: "" if it is usable, else why not."""
    return {name: obstacle() for name, obstacle in _candidates(config).items()}


def choose(config: SandboxConfig) -> str:
    if config.backend == "unsafe-host" and sys.platform != "win32":
        return UNISOLATED
    obstacles = []
    for name, obstacle in _candidates(config).items():
        if not (why := obstacle()):
            return name
        obstacles.append(f"{name}: {why}")
    fixes = {
        "linux": "Install bubblewrap (`sudo apt install bubblewrap`) or use Linux 5.13+ with Landlock on.",
        "darwin": "Start Jupyter outside any other sandbox.",
    }.get(sys.platform, "Run the notebook under Linux (WSL 2 will do) or macOS.")
    if config.mechanism != "auto":
        fixes = f"Remove `mechanism: {config.mechanism}` from deerflow.yaml to try the others. {fixes}"
    if sys.platform != "win32":
        fixes += " To run code with no isolation, set `sandbox: {backend: unsafe-host}` in deerflow.yaml."
    raise NoIsolationError(f"Code cannot be isolated here ({'; '.join(obstacles)}). {fixes}")


def _candidates(config: SandboxConfig) -> dict[str, Callable[[], str]]:
    known = {"bubblewrap": bubblewrap.obstacle, "landlock": landlock.obstacle, "seatbelt": seatbelt.obstacle}
    usual = ["seatbelt"] if sys.platform == "darwin" else ["bubblewrap", "landlock"]
    return {name: known[name] for name in (usual if config.mechanism == "auto" else [config.mechanism])}
