"""Which files make a model, and where they are on disk. Touches no network."""

import json
import os
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

_REQUIRED = ("config.json", "tokenizer.json", "tokenizer_config.json")
_SHARD_INDEX = "model.safetensors.index.json"
_OPTIONAL = ("generation_config.json", "chat_template.jinja", "chat_template.json", _SHARD_INDEX)
_WEIGHTS = "model*.safetensors"

WHAT_A_MODEL_NEEDS = f"{', '.join(_REQUIRED)} and {_WEIGHTS}"


def hub_cache() -> Path:
    """The cache that Hugging Face tools share, found without the slow and optional huggingface_hub."""
    env = os.environ
    home = env.get("HF_HOME") or f"{env.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    cache = env.get("HF_HUB_CACHE") or env.get("HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
    return Path(os.path.expandvars(cache)).expanduser().absolute()


def needed(names: Iterable[str]) -> list[str]:
    """The files to fetch from a repository that lists `names`; none if the engine cannot load it."""
    listed = set(names)
    weights = sorted(name for name in listed if "/" not in name and fnmatch(name, _WEIGHTS))
    if not weights or not listed.issuperset(_REQUIRED):
        return []
    # Weights come last, so a folder that has them all has the optional files too.
    return [name for name in _REQUIRED + _OPTIONAL if name in listed] + weights


def find(repo: str) -> Path | None:
    """The folder that holds all of `repo`, a Hugging Face name or an absolute path."""
    if Path(repo).is_absolute():
        folders = [Path(repo)]
    else:
        snapshots = (hub_cache() / f"models--{repo.replace('/', '--')}").glob("snapshots/*")
        folders = sorted(snapshots, key=lambda folder: folder.stat().st_mtime, reverse=True)
    return next(filter(_is_complete, folders), None)


def weights_gb(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.glob(_WEIGHTS)) / 1e9


def trained_context(folder: Path) -> int | None:
    length = _read_json(folder / "config.json").get("max_position_embeddings")
    return length if isinstance(length, int) else None


def _is_complete(folder: Path) -> bool:
    shards = set(_read_json(folder / _SHARD_INDEX).get("weight_map", {}).values()) or {"model.safetensors"}
    return all((folder / name).is_file() for name in (*_REQUIRED, *shards))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
