"""The models on offer, and which of them suits a machine."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from deerflow_nb.errors import ConfigError
from deerflow_nb.models.local import files
from deerflow_nb.models.local.machine import Machine, this_machine


@dataclass(frozen=True)
class LocalModel:
    repo: str  # a Hugging Face name, or the absolute path of a folder
    download_gb: float  # 0 when unknown: a model outside the catalog that is not on disk yet
    context_window: int
    quantisation: str | None = None  # None decides by the size of the weights: see weights.py
    cache_gb: float = 4.0  # how far memory may grow past the loaded model before the engine restarts
    fallback: "LocalModel | None" = None  # the next on the list, for when this one cannot be downloaded

    @property
    def downloaded(self) -> bool:
        return files.find(self.repo) is not None


# Best first, each with the least machine on which it fits beside the user's data and answers in
# reasonable time. All are Apache-2.0 and ungated, and none spends tokens on thinking aloud.
CATALOG: tuple[tuple[LocalModel, Machine], ...] = (
    (LocalModel("Qwen/Qwen3-Coder-30B-A3B-Instruct", 61.1, 16384, "Q4K"), Machine(memory_gb=90, cores=16)),
    (LocalModel("Qwen/Qwen3-4B-Instruct-2507", 8.1, 16384, "Q4K"), Machine(memory_gb=15, cores=8)),
    (LocalModel("Qwen/Qwen2.5-Coder-1.5B-Instruct", 3.1, 16384), Machine(memory_gb=7, cores=4)),
    (LocalModel("HuggingFaceTB/SmolLM2-1.7B-Instruct", 3.4, 8192), Machine(memory_gb=0, cores=0)),
)

# Many models take more, but a CPU needs too long to read it.
_LONGEST_CONTEXT = 8192
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def choose(repo: str | None = None, *, machine: Machine | None = None) -> LocalModel:
    """The model that `repo` names, else the best that fits, preferring one already downloaded."""
    machine = machine or this_machine()
    chosen = None
    for model in reversed([_named(repo)] if repo else _best_for(machine)):
        in_proportion = max(1.0, model.download_gb or model.cache_gb)
        cache_gb = min(model.cache_gb, in_proportion, machine.memory_gb / 6)
        chosen = replace(model, cache_gb=cache_gb, fallback=chosen)
    assert chosen
    return chosen


def _best_for(machine: Machine) -> list[LocalModel]:
    fitting = [
        model
        for model, least in CATALOG
        if machine.memory_gb >= least.memory_gb and machine.cores >= least.cores
    ]
    return [model for model in fitting if model.downloaded][:1] or fitting


def _named(repo: str) -> LocalModel:
    for model, _ in CATALOG:
        if model.repo == repo:
            return model
    path = Path(repo).expanduser()
    if path.is_dir():
        repo = str(path.resolve())
        if files.find(repo) is None:
            raise ConfigError(f"The folder {repo} holds no model. It needs {files.WHAT_A_MODEL_NEEDS}.")
    elif not _HUB_NAME.fullmatch(repo):
        raise ConfigError(
            f"{repo!r} is neither a folder nor a Hugging Face name such as {CATALOG[-1][0].repo}."
        )
    folder = files.find(repo)
    if folder is None:
        return LocalModel(repo, 0.0, _LONGEST_CONTEXT)
    context = min(files.trained_context(folder) or _LONGEST_CONTEXT, _LONGEST_CONTEXT)
    return LocalModel(repo, round(files.weights_gb(folder), 2), context)
