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

from deerflow_nb.models.local import files
from deerflow_nb.models.local.messages import Load

# On an AVX2 processor the engine reads prompts several times as fast with Q6K or Q4K as with Q8_0.
# Q4K is the smaller of the two, but small models write worse code with it.
_USUAL_QUANTISATION = "Q6K"
# Smaller weights fit in memory as they are, and run faster so.
_WORTH_QUANTISING_GB = 1.0


def load(order: Load) -> mistralrs.Runner:
    folder = order.folder
    if order.quantisation is None and files.weights_gb(Path(folder)) < _WORTH_QUANTISING_GB:
        return _runner(folder, None)
    quantisation = order.quantisation or _USUAL_QUANTISATION
    copy = (
        platformdirs.user_cache_path("deerflow-nb") / "quantised" / f"{_fingerprint(folder)}-{quantisation}"
    )
    if shards := sorted(map(str, copy.glob("*.uqff"))):
        try:
            return _runner(folder, None, from_uqff=shards)
        except ValueError:
            shutil.rmtree(copy, ignore_errors=True)
    try:
        return _quantise_into(copy, folder, quantisation)
    except (OSError, ValueError):
        # A full or read-only disk only costs time. A fault in the model itself is raised again.
        return _runner(folder, quantisation)


def _quantise_into(copy: Path, folder: str, quantisation: str) -> mistralrs.Runner:
    for left in copy.parent.glob("partial-*"):
        if not psutil.pid_exists(int(left.name.removeprefix("partial-"))):
            shutil.rmtree(left, ignore_errors=True)
    partial = copy.with_name(f"partial-{os.getpid()}")
    partial.mkdir(parents=True, exist_ok=True)
    try:
        runner = _runner(folder, quantisation, write_uqff=str(partial / "model.uqff"))
        if not copy.exists():  # another kernel may have been quicker
            partial.rename(copy)
        return runner
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _fingerprint(folder: str) -> str:
    weights = sorted(path.resolve() for path in Path(folder).glob("*.safetensors"))
    source = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in weights]
    return hashlib.sha256(repr((source, version("mistralrs"))).encode()).hexdigest()[:16]


def _runner(folder: str, quantisation: str | None, **storage: Any) -> mistralrs.Runner:
    return mistralrs.Runner(
        cast(mistralrs.Which, mistralrs.Which.Plain(model_id=folder, **storage)),
        in_situ_quant=quantisation,
        token_source="none",
        max_seqs=1,
        prefix_cache_n=4,  # ignored on a CPU: see engine.py
        no_paged_attn=True,  # on a Mac it would reserve most of the memory
    )
