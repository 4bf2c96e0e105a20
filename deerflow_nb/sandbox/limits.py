"""A sandbox's limits, and words for one that it has passed."""

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.outputs import Failure
from deerflow_nb.sandbox.local import plan


def limits_of(config: SandboxConfig, default_memory_bytes: int) -> plan.Limits:
    return {
        "memory_bytes": config.memory_mb << 20 if config.memory_mb else default_memory_bytes,
        "processes": config.processes,
        "disk_bytes": config.disk_mb << 20,
    }


def passed_limit(status: int, limits: plan.Limits) -> Failure | None:
    memory, disk = limits["memory_bytes"] >> 20, limits["disk_bytes"] >> 20
    return {
        plan.OVER_MEMORY: Failure(
            "MemoryLimit", f"The code used more than {memory:,} MB of memory (sandbox.memory_mb)."
        ),
        plan.OVER_PROCESSES: Failure(
            "ProcessLimit",
            f"The code started too many processes or threads (sandbox.processes is {limits['processes']}).",
        ),
        plan.OVER_DISK: Failure(
            "DiskLimit", f"The code's files passed {disk:,} MB (sandbox.disk_mb). Delete some to go on."
        ),
    }.get(status)
