"""The methods of DeerFlow's own client, in its shapes, as views of the run log."""

import datetime
import itertools
import queue
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from deerflow_nb import events as ev
from deerflow_nb.config.models import default_name
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.door.base import ClientPart
from deerflow_nb.door.deerflow_events import Json, StreamEvent, Translator, token_counts
from deerflow_nb.door.shapes import Artifact, ArtifactList, ModelInfo, ModelList, Upload, Uploaded, UploadList
from deerflow_nb.errors import NotFoundError, RunFailedError, UsageError
from deerflow_nb.run import Run
from deerflow_nb.store import following
from deerflow_nb.store.home import Store

MAX_GOAL_CHARS = 4000
_OUR_KEYWORDS = {"model_name": "model", "thinking_enabled": "thinking", "subagent_enabled": "delegate"}
_WITHOUT_EFFECT = ("plan_mode", "recursion_limit")  # the to-do list is always there; limits count turns


class _NoSuchFileError(NotFoundError, FileNotFoundError):
    """Code written for DeerFlow catches the second."""


class DeerFlowMethods(ClientPart):
    def chat(self, message: str, thread_id: str | None = None, **overrides: Any) -> str:
        """The answer's text."""
        run = self._client.start(message, thread_id=thread_id, **_ours(overrides))
        try:
            return _succeeded(run.wait()).answer or run.error
        finally:
            run.stop()

    def stream(self, message: str, thread_id: str | None = None, **overrides: Any) -> Iterator[StreamEvent]:
        """Leaving the loop early stops the run."""
        events: queue.SimpleQueue[ev.Event] = queue.SimpleQueue()
        run = self._client.start(message, thread_id=thread_id, watch=events.put, **_ours(overrides))
        translator = Translator(run)
        try:
            recorded = iter(run.state.events)
            while not isinstance(event := next(recorded) if run.replayed else events.get(), ev.RunFinished):
                yield from translator.translate(event)
            _succeeded(run.wait())
            yield from translator.ending()
            yield translator.values([str(path) for path in run.files])
            yield StreamEvent("end", {"usage": token_counts(run.usage)})
        finally:
            run.stop()

    def list_models(self) -> ModelList:
        config = self.config
        models = list(config.settings.models)
        if (name := default_name(config)) and all(model.name != name for model in models):
            models.insert(0, ModelConfig(name, name))
        return {"models": [_described(model) for model in models], "token_usage": {"enabled": True}}

    def get_model(self, name: str) -> ModelInfo | None:
        return next((model for model in self.list_models()["models"] if model["name"] == name), None)

    def list_threads(self, limit: int = 10) -> Json:
        def moment(at: float) -> str:
            return datetime.datetime.fromtimestamp(at, datetime.UTC).isoformat()

        return {
            "thread_list": [
                {
                    "thread_id": t.id,
                    "title": t.title,
                    "created_at": moment(t.created),
                    "updated_at": moment(t.updated),
                }
                for t in self.store.threads.recent(limit)
            ]
        }

    def get_goal(self, thread_id: str) -> str | None:
        thread = self.store.threads.get(thread_id)
        return thread.goal or None if thread else None

    def set_goal(self, thread_id: str, goal: str) -> None:
        """The thread's runs go on until a judge model finds this met."""
        if not isinstance(goal, str) or not 0 < len(goal.strip()) <= MAX_GOAL_CHARS:
            raise UsageError(
                f"A goal is text of 1 to {MAX_GOAL_CHARS:,} characters. Say what must become true."
            )
        self.store.threads.ensure(thread_id, str(self.folder))
        self.store.threads.set_goal(thread_id, Secrets.of(self.config).hide(goal))

    def clear_goal(self, thread_id: str) -> None:
        self.store.threads.set_goal(thread_id, "")

    def upload_files(self, thread_id: str, files: Iterable[str | Path]) -> Uploaded:
        """Every later run of the thread gets these files."""
        paths = [Path(file).expanduser() for file in ([files] if isinstance(files, str | Path) else files)]
        if missing := [path for path in paths if not path.is_file()]:
            raise _NoSuchFileError(f"{missing[0]} is not a file. Check the path.")
        shelf = self._shelf(thread_id)
        for folder in (shelf.parent, shelf):
            folder.mkdir(mode=0o700, exist_ok=True)
        uploaded: dict[str, Upload] = {}
        for path in paths:
            names = (
                f"{path.stem}_{number}{path.suffix}" if number else path.name for number in itertools.count()
            )
            copy = shelf / next(name for name in names if name not in uploaded)
            try:
                copy.touch(mode=0o600)
                if not copy.samefile(path):
                    shutil.copyfile(path, copy)
            except OSError as error:
                copy.unlink(missing_ok=True)
                raise UsageError(f"Cannot upload {path}: {error.strerror}. Check its permissions.") from None
            uploaded[copy.name] = self._upload(thread_id, copy)
            if copy.name != path.name:
                uploaded[copy.name]["original_filename"] = path.name
        self.store.threads.ensure(thread_id, str(self.folder))
        self.store.threads.name_for_now(thread_id, Secrets.of(self.config).hide(", ".join(uploaded)))
        message = f"Successfully uploaded {len(uploaded)} file(s)"
        return {"success": True, "files": list(uploaded.values()), "message": message}

    def list_uploads(self, thread_id: str) -> UploadList:
        files = [self._upload(thread_id, path) for path in sorted(self._shelf(thread_id).glob("*"))]
        return {"files": files, "count": len(files)}

    def delete_upload(self, thread_id: str, filename: str) -> None:
        self._uploaded(thread_id, filename).unlink()

    def list_artifacts(self, thread_id: str) -> ArtifactList:
        """The files that the thread's runs delivered: of each name, the latest."""
        return {"artifacts": artifacts(self.store, following.delivered(self.store.database, thread_id))}

    def get_artifact(self, thread_id: str, path: str, run_id: str | None = None) -> tuple[bytes, str]:
        """The content and type of `outputs/NAME` or `uploads/NAME`."""
        import mimetypes

        # Names are looked up, never joined to a folder that a sandbox could have put links in.
        place, _, name = path.lstrip("/").removeprefix("mnt/user-data/").partition("/")
        if place == "uploads":
            content = self._uploaded(thread_id, name).read_bytes()
        else:
            found = following.delivered(self.store.database, thread_id, run_id).get(name)
            if place != "outputs" or not found or not self.store.blobs.has(found.blob):
                raise _NoSuchFileError(f"This thread has no file `{path}`. Its artifacts list what there is.")
            content = self.store.blobs.read(found.blob)
        kind, packing = mimetypes.guess_type(f"/{name}")
        return content, kind if kind and not packing else "application/octet-stream"

    def _uploaded(self, thread_id: str, name: str) -> Path:
        for path in self._shelf(thread_id).glob("*"):
            if path.name == name and not path.is_symlink():
                return path
        raise _NoSuchFileError(f"This thread has no upload `{name}`. Its uploads list what there is.")

    def _upload(self, thread_id: str, path: Path) -> Upload:
        return {
            "filename": path.name,
            "size": path.stat().st_size,
            "path": str(path),
            "virtual_path": f"uploads/{path.name}",
            "artifact_url": path.absolute().as_uri(),
        }

    def _shelf(self, thread_id: str) -> Path:
        return self.store.thread_folder(thread_id) / "shelf"


def artifacts(store: Store, files: Mapping[str, following.Delivered]) -> list[Artifact]:
    return [
        Artifact(name=name, path=f"outputs/{name}", size=store.blobs.path(blob).stat().st_size, run_id=run_id)
        for name, (run_id, blob) in files.items()
        if store.blobs.has(blob)
    ]


def _ours(overrides: Json) -> Json:
    return {
        _OUR_KEYWORDS.get(key, key): value for key, value in overrides.items() if key not in _WITHOUT_EFFECT
    }


def _succeeded(run: Run) -> Run:
    if run.status == "failed":
        raise RunFailedError(run.error)
    return run


def _described(model: ModelConfig) -> ModelInfo:
    return {
        "name": model.name,
        "model": model.model,
        "display_name": model.display_name,
        "description": model.description,
        "supports_thinking": model.supports_thinking,
        "supports_reasoning_effort": bool(model.supports_reasoning_effort),
        "supports_vision": bool(model.supports_vision),
    }
