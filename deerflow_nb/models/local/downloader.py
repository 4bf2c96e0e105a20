"""The process that downloads a model. Unlike a thread, it can be stopped at any moment."""

from pathlib import Path
from typing import Any

import psutil
from huggingface_hub import HfApi, hf_hub_download
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils.tqdm import tqdm

from deerflow_nb.errors import ModelError
from deerflow_nb.models.local import files
from deerflow_nb.models.local.messages import Failed, Fetch, Progress, Ready
from deerflow_nb.models.local.parent import Parent


def download(order: Fetch, parent: Parent) -> None:
    hub = HfApi()
    # This call comes first because it fails at once when offline, where the others retry for a while.
    commit = hub.model_info(order.repo, timeout=30).sha
    listing = hub.list_repo_tree(order.repo, revision=commit)
    sizes = {entry.path: entry.size for entry in listing if isinstance(entry, RepoFile)}
    names = files.needed(sizes)
    if not names:
        raise ModelError(f"it lacks one of {files.WHAT_A_MODEL_NEEDS}. Name a model in that format.")
    total = sum(sizes[name] for name in names)
    fetched = reported = 0

    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": False})  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            nonlocal reported
            # One file can have two bars, for bytes received and bytes written.
            reported = min(total, max(reported, fetched + int(self.n)))
            parent.send(Progress(reported, total))

    for name in names:
        hf_hub_download(order.repo, name, cache_dir=order.cache, tqdm_class=Reporter)
        fetched += sizes[name]
    parent.send(Progress(total, total))


def _explain(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    if isinstance(error, GatedRepoError):
        return "it is gated. Accept its terms on huggingface.co and set HF_TOKEN, or name another model."
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        fix = "Try again later" if status == 429 or status >= 500 else "Check the name and HF_TOKEN"
        return f"the hub answered HTTP {status}. {fix}, or pick another with DEERFLOW_MODEL=local:OWNER/NAME."
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
        return f"{error.strerror}. Set HF_HOME to a writable folder with room for it."
    return (
        f"the hub could not be reached ({type(error).__name__}). "
        "Check the connection, or use a copy on disk with DEERFLOW_MODEL=local:FOLDER."
    )


def _remove_partial_files() -> None:
    # The hub's client never resumes or removes the gigabytes that a killed download leaves.
    for file in psutil.Process().open_files():
        if file.path.endswith(".incomplete"):
            Path(file.path).unlink(missing_ok=True)


def main() -> None:
    parent = Parent(tidy_up=_remove_partial_files)
    order = parent.receive()
    assert isinstance(order, Fetch)
    try:
        download(order, parent)
    except Exception as error:
        parent.send(Failed(_explain(error)))
    else:
        parent.send(Ready())


if __name__ == "__main__":
    main()
