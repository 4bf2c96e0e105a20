"""Builds matplotlib's font list once, outside any sandbox, and gives each sandbox its own copy."""

import contextlib
import functools
import hashlib
import importlib.util
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import platformdirs

FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "/Library/Fonts", "/var/cache/fontconfig")

# Importing also leaves bytecode behind, which a sandbox cannot write and some installers skip.
_BUILD = "import os; os.nice(19); import matplotlib.pyplot, matplotlib.backends.backend_agg, pandas, IPython"


def seed(config_folder: Path) -> None:
    """The very first sandbox finds no copy yet, and builds its own list if it draws."""
    with contextlib.suppress(OSError):
        cache = platformdirs.user_cache_path("deerflow-nb") / "fonts" / _fingerprint()
        if cache.is_dir():
            shutil.copytree(cache, config_folder)
        else:
            _build_in_background(cache)


def _fingerprint() -> str:
    spec = importlib.util.find_spec("matplotlib")
    paths = [Path(path) for path in (spec and spec.origin, *FONT_FOLDERS) if path]
    stamps = [(str(path), path.stat().st_mtime_ns) for path in paths if path.exists()]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]


@functools.cache
def _build_in_background(cache: Path) -> None:
    threading.Thread(target=_build, args=(cache,), name="deerflow-fonts", daemon=True).start()


def _build(cache: Path) -> None:
    import site

    with contextlib.suppress(OSError, subprocess.SubprocessError), tempfile.TemporaryDirectory() as empty:
        cache.parent.mkdir(parents=True, exist_ok=True)
        # The builder itself puts the result in place, so that it counts even if this process ends first.
        script = (
            f"import os, shutil, tempfile; draft = tempfile.mkdtemp(dir={str(cache.parent)!r})\n"
            f"os.environ.update(MPLCONFIGDIR=draft, HOME=draft)\ntry:\n {_BUILD}\n"
            f" os.rename(draft, {str(cache)!r})\nfinally:\n shutil.rmtree(draft, ignore_errors=True)"
        )
        subprocess.run(
            [sys.executable, "-P", "-c", script],
            env={"PATH": "/usr/local/bin:/usr/bin:/bin", "PYTHONUSERBASE": site.getuserbase()},
            cwd=empty,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
            check=False,
        )
