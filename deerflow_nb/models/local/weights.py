"""Loads a model into mistralrs, keeping a quantised copy that loads ten times as fast."""

import hashlib
import os
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import mistralrs
import platformdirs
import psutil

from deerflow_nb.models.local.messages import Load


def load(order: Load) -> mistralrs.Runner:
    copy = platformdirs.user_cache_path("deerflow-nb") / "quantised" / _name_of_copy(order)
    if shards := sorted(map(str, copy.glob("*.uqff"))):
        try:
            return _runner(order.folder, None, from_uqff=shards)
        except ValueError:
            shutil.rmtree(copy, ignore_errors=True)
    try:
        return _quantise_into(copy, order)
    except (OSError, ValueError):
        # A full or read-only disk only costs time. A fault in the model itself is raised again.
        return _runner(order.folder, order.quantisation)


def _quantise_into(copy: Path, order: Load) -> mistralrs.Runner:
    for left in copy.parent.glob("partial-*"):
        if not psutil.pid_exists(int(left.name.removeprefix("partial-"))):
            shutil.rmtree(left, ignore_errors=True)
    partial = copy.with_name(f"partial-{os.getpid()}")
    partial.mkdir(parents=True, exist_ok=True)
    try:
        runner = _runner(order.folder, order.quantisation, write_uqff=str(partial / "model.uqff"))
        if not copy.exists():  # another kernel may have been quicker
            partial.rename(copy)
        return runner
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _name_of_copy(order: Load) -> str:
    weights = sorted(path.resolve() for path in Path(order.folder).glob("*.safetensors"))
    source = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in weights]
    digest = hashlib.sha256(repr((source, version("mistralrs"))).encode()).hexdigest()
    return f"{digest[:16]}-{order.quantisation}"


def _runner(folder: str, quantisation: str | None, **storage: Any) -> mistralrs.Runner:
    return mistralrs.Runner(
        cast(mistralrs.Which, mistralrs.Which.Plain(model_id=folder, **storage)),
        in_situ_quant=quantisation,
        token_source="none",
        max_seqs=1,
        prefix_cache_n=4,  # ignored on a CPU: see engine.py
        no_paged_attn=True,  # on a Mac it would reserve most of the memory
    )
