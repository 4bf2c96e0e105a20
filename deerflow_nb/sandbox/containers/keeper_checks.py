"""What the keeper can find out about its container. This runs inside it."""

import contextlib
import importlib.util
import os
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

NEEDED = ("cloudpickle", "IPython", "numpy", "pandas", "pyarrow", "xxhash")
OOM_COUNTS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")
PROBE_SECONDS = 0.5
LISTENING = "0A"


def facts() -> dict[str, Any]:
    status = dict(line.split(":", 1) for line in _lines("/proc/self/status"))
    breaches = {
        "runs as root": os.getuid() == 0,
        "has capabilities": int(status["CapEff"], 16),
        "can change the image's files": not os.statvfs("/").f_flag & os.ST_RDONLY,
        "has a service-account token": os.access(
            "/var/run/secrets/kubernetes.io/serviceaccount/token", os.R_OK
        ),
    }
    missing = [name for name in NEEDED if not importlib.util.find_spec(name)]
    return {
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "missing": missing + ["bash"] * (not shutil.which("bash")),
        "breaches": [name for name, found in breaches.items() if found],
        "routes": len(_lines("/proc/net/route")) > 1,
    }


def reachable(addresses: list[tuple[str, int]]) -> list[str]:
    """Tries the given addresses, and that of the cluster's API as every pod is told it. Nothing is sent."""
    if host := os.environ.get("KUBERNETES_SERVICE_HOST"):
        addresses = [*addresses, (host, int(os.environ["KUBERNETES_SERVICE_PORT"]))]

    def attempt(address: tuple[str, int]) -> str:
        with contextlib.suppress(OSError), socket.create_connection((address[0], address[1]), PROBE_SECONDS):
            return f"{address[0]}:{address[1]}"
        return ""

    with ThreadPoolExecutor(8) as pool:
        return list(filter(None, pool.map(attempt, addresses)))


def listening() -> dict[int, str]:
    """Each port on which code listens, with an address that reaches it."""
    found = {}
    for table, family in (("tcp6", socket.AF_INET6), ("tcp", socket.AF_INET)):
        for _, local, _, state, *_ in map(str.split, _lines(f"/proc/net/{table}")[1:]):
            if state == LISTENING:
                host, _, port = local.partition(":")
                words = (
                    int(host[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(host), 8)
                )
                found[int(port, 16)] = socket.inet_ntop(family, b"".join(words))
    return found


def ran_out_of_memory() -> bool:
    counts = (line.split() for path in OOM_COUNTS for line in _lines(path))
    return any(words[0] == "oom_kill" and int(words[1]) for words in counts)


def processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208 (speed)


def _lines(path: str) -> list[str]:
    try:
        return Path(path).read_text().splitlines()
    except OSError:
        return []
