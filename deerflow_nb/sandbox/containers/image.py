"""The default image: the notebook's own Python and library versions, from the shipped Dockerfile."""

import importlib.metadata
import io
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from deerflow_nb.errors import SandboxError, UsageError

DOCKERFILE = Path(__file__).with_name("Dockerfile")
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

# What the worker, the file readers and the built-in skills import.
PACKAGES = (
    *("chardet", "cloudpickle", "ipython", "jinja2", "markdown-it-py", "matplotlib", "nbformat", "numpy"),
    *("pandas", "psutil", "pyarrow", "pypdfium2", "python-pptx", "tabulate", "xxhash"),
)
# These go in too if the notebook has them.
USUAL = (
    *("altair", "duckdb", "openpyxl", "plotly", "polars", "python-calamine", "python-docx"),
    *("scikit-learn", "scipy", "seaborn", "statsmodels"),
)
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)(\[[\w,-]+\])?([=<>~!]=?[\w.*]+,?)*", re.ASCII)


def default_image() -> str:
    return f"deerflow-nb-sandbox:python{PYTHON}-pandas{_version('pandas')}"


def requirements(extra: Sequence[str] = ()) -> list[str]:
    wanted = {name: name for name in PACKAGES}
    for word in extra:
        if not (match := _REQUIREMENT.fullmatch(word)):
            raise UsageError(f"`{word}` is not a package name. Write NAME or NAME==VERSION.")
        wanted[match[1].lower()] = word
    for name in (*wanted, *USUAL):
        if wanted.get(name, name).lower() == name:
            with suppress(importlib.metadata.PackageNotFoundError):
                wanted[name] = f"{name}=={_version(name)}"
    return sorted(wanted.values())


def _version(name: str) -> str:
    return importlib.metadata.version(name).partition("+")[0]  # a local build is on no index


def dockerfile(extra: Sequence[str] = (), base: str | None = None) -> str:
    if base and not re.fullmatch(r"[\w./:@-]+", base, re.ASCII):
        raise UsageError(f"`{base}` is not the name of an image.")
    text = DOCKERFILE.read_text(encoding="utf-8").partition("\n")[2]
    for name, value in ("BASE", base or f"python:{PYTHON}-slim"), ("PACKAGES", " ".join(requirements(extra))):
        text = re.sub(rf"(?m)^ARG {name}=.*", f'ARG {name}="{value}"', text)
    return text


def build(tag: str, text: str) -> Iterator[str]:
    """Yields lines of progress."""
    from deerflow_nb.sandbox.containers.docker_engine import DockerEngine, asking_docker_to

    engine = DockerEngine()
    last: dict[str, str] = {}
    with asking_docker_to(f"build {tag}"):
        for news in engine.api.build(
            fileobj=io.BytesIO(text.encode()), tag=tag, forcerm=True, rm=True, decode=True
        ):
            if "errorDetail" in news:
                raise SandboxError(f"The image was not built: {news['errorDetail']['message'].strip()}")
            if "stream" in news:
                yield from filter(str.strip, re.sub(r"\x1b\[[\d;]*m", "", news["stream"]).splitlines())
            elif (status := news.get("status")) and last.get(layer := news.get("id", "")) != status:
                last[layer] = status  # of the base image's download
                yield f"{layer} {status}".strip()
