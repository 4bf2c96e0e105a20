"""Builds matplotlib's font list once, outside any sandbox, and gives each sandbox its own copy."""

import contextlib
import functools
import hashlib
import importlib.util
import shutil
import site
import subprocess
import sys
import threading
from pathlib import Path

import platformdirs

FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "/Library/Fonts", "/var/cache/fontconfig")

# It stops when its standard input closes, as it does if the notebook ends.
# Its last imports leave bytecode behind, which a sandbox cannot write and some installers skip.
_BUILD = """\
import _thread, os, sys, tempfile
_thread.start_new_thread(lambda: (os.read(0, 1), _thread.interrupt_main()), ())
os.nice(19)
with tempfile.TemporaryDirectory(dir=os.getcwd()) as home:
    os.environ.update(HOME=home, MPLCONFIGDIR=f"{home}/fonts")
    import matplotlib.font_manager
    os.rename(f"{home}/fonts", sys.argv[1])
    import matplotlib.pyplot, matplotlib.backends.backend_agg, pandas
"""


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
    with contextlib.suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True)
        with subprocess.Popen(
            [sys.executable, "-P", "-c", _BUILD, str(cache)],
            env={"PATH": "/usr/local/bin:/usr/bin:/bin", "PYTHONUSERBASE": site.getuserbase()},
            cwd=cache.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as builder:
            builder.wait()
