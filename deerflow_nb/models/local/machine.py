"""How much memory and how many cores this process may use, inside a container too."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Machine:
    memory_gb: float
    cores: int


def this_machine(root: Path = Path("/")) -> Machine:
    # Total memory and not free memory, so that the choice of model is the same every day.
    memory = min([psutil.virtual_memory().total, *_memory_limits(root)])
    cores = [psutil.cpu_count(logical=False) or psutil.cpu_count() or 1, *_core_limits(root)]
    if hasattr(psutil.Process, "cpu_affinity"):
        cores.append(len(psutil.Process().cpu_affinity()))
    return Machine(memory_gb=memory / 1e9, cores=min(cores))


def _memory_limits(root: Path) -> Iterator[int]:
    for group in _control_groups(root):
        for limit in _words(group / "memory.max") + _words(group / "memory.limit_in_bytes"):
            if limit.isdigit():
                yield int(limit)


def _core_limits(root: Path) -> Iterator[int]:
    for group in _control_groups(root):
        version_1 = _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        match _words(group / "cpu.max") or version_1:
            case [quota, period] if quota.isdigit():
                yield math.ceil(int(quota) / int(period))


def _control_groups(root: Path) -> Iterator[Path]:
    """The folders of this process's cgroups and of their ancestors, whose limits bind it too."""
    for entry in _words(root / "proc/self/cgroup"):
        if entry.count(":") >= 2:
            _, controllers, name = entry.split(":", 2)
            group = Path(name.lstrip("/"))
            for level in (group, *group.parents):
                yield root / "sys/fs/cgroup" / controllers / level


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
