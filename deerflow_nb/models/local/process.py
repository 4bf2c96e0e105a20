"""Gives the kernel a running endpoint for a model, downloading and starting it as needed."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from weakref import WeakKeyDictionary

from deerflow_nb.errors import ConfigError, ModelError
from deerflow_nb.models.local import files
from deerflow_nb.models.local.catalog import LocalModel
from deerflow_nb.models.local.child import Child
from deerflow_nb.models.local.messages import Failed, Fetch, Listening, Load, Progress, Serve

OnProgress = Callable[[str, float | None], None]

# After this the weights leave memory. The small server stays, and loads them again when asked.
IDLE_SECONDS = 30 * 60.0


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api_key: str = field(repr=False)
    model: str
    context_window: int
    pid: int  # of the server, whose child holds the weights


_servers: dict[str, tuple[Child, Endpoint]] = {}
_starting: WeakKeyDictionary[asyncio.AbstractEventLoop, defaultdict[str, asyncio.Lock]] = WeakKeyDictionary()


async def endpoint(model: LocalModel, on_progress: OnProgress) -> Endpoint:
    """Where `model` answers. `on_progress(label, fraction)` is called only when there is a wait."""
    if running := _running(model):
        return running
    lock = _starting.setdefault(asyncio.get_running_loop(), defaultdict(asyncio.Lock))[model.repo]
    if lock.locked():
        on_progress(f"Waiting for {_short_name(model)}", None)
    async with lock:
        if running := _running(model):
            return running
        _require_extra()
        try:
            folder = files.find(model.repo) or await _download(model, on_progress)
        except ModelError:
            if not model.fallback:
                raise
            found = await endpoint(model.fallback, on_progress)
            _servers[model.repo] = _servers[found.model]
            return found
        on_progress(f"Loading {_short_name(model)}", None)
        return await _start(model, folder)


def shutdown() -> None:
    """End every model now. Otherwise they end when this process does."""
    while _servers:
        _, (server, _) = _servers.popitem()
        server.stop()


def _running(model: LocalModel) -> Endpoint | None:
    entry = _servers.get(model.repo)
    return entry[1] if entry and entry[0].alive else None


def _require_extra() -> None:
    if not (find_spec("mistralrs") and find_spec("huggingface_hub")):
        raise ConfigError("The embedded model needs two more packages: pip install mistralrs huggingface-hub")


async def _download(model: LocalModel, on_progress: OnProgress) -> Path:
    label = f"Downloading {_short_name(model)}"
    on_progress(label, None)
    downloader = Child("downloader", Fetch(model.repo, str(files.hub_cache())))
    try:
        while isinstance(message := await downloader.receive(), Progress):
            on_progress(
                f"{label} ({message.total_bytes / 1e9:.1f} GB)", message.done_bytes / message.total_bytes
            )
    finally:
        downloader.stop()
    if isinstance(message, Failed):
        raise ModelError(f"Could not download {model.repo}: {message.message}")
    if folder := files.find(model.repo):
        return folder
    raise ModelError(f"{model.repo} lacks some of its weights. Name another model.")


async def _start(model: LocalModel, folder: Path) -> Endpoint:
    api_key = secrets.token_urlsafe(32)
    load = Load(str(folder), model.quantisation, model.context_window)
    server = Child("server", Serve(load, model.repo, api_key, model.cache_gb, IDLE_SECONDS))
    try:
        message = await server.receive()
    except asyncio.CancelledError:
        server.stop()
        raise
    if isinstance(message, Failed):
        raise ModelError(
            f"Could not load {model.repo}: {message.message.rstrip('.')}. "
            "Pick another model with DEERFLOW_MODEL=local:OWNER/NAME."
        )
    assert isinstance(message, Listening)
    started = Endpoint(
        f"http://127.0.0.1:{message.port}/v1", api_key, model.repo, model.context_window, server.pid
    )
    _servers[model.repo] = server, started
    return started


def _short_name(model: LocalModel) -> str:
    return Path(model.repo).name
