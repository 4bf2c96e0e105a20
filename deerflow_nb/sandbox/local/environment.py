"""The sandbox's environment variables: built from nothing, so that no key can slip in."""

import os
import site
import sys
from pathlib import Path

from deerflow_nb.sandbox.local.folders import Folders
from deerflow_nb.sandbox.local.view import CERTIFICATE_VARIABLES, site_folders, usual_site_folders

HARMLESS = (
    "TZ",
    "LD_LIBRARY_PATH",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "POLARS_MAX_THREADS",
)
PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
SYSTEM_PATH = ("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")
FIXED = {
    "PYTHONDONTWRITEBYTECODE": "1",
    "MPLBACKEND": "Agg",
    "PLOTLY_RENDERER": "plotly_mimetype",
    "GIT_CONFIG_NOSYSTEM": "1",  # git stops if that file exists and cannot be read
    "NO_COLOR": "1",
    # pandas frees and asks for column-sized blocks all the time; glibc would get each from the kernel anew.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


def environment(folders: Folders, network: bool) -> dict[str, str]:
    inherited = [*HARMLESS]
    if network:
        inherited += [*CERTIFICATE_VARIABLES, *PROXY_VARIABLES, *map(str.lower, PROXY_VARIABLES)]
    usual = usual_site_folders()
    layered = [folder for folder in site_folders() if folder not in usual]  # as `uv run --with` adds
    return (
        {name: os.environ[name] for name in inherited if name in os.environ}
        | FIXED
        | {
            "PATH": _joined(Path(sys.executable).parent, *filter(Path.is_dir, map(Path, SYSTEM_PATH))),
            "HOME": str(folders.home),
            "TMPDIR": str(folders.temporary),
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "PYTHONPATH": _joined(folders.packages / "python", folders.editable, *layered),
            "PYTHONUSERBASE": site.getuserbase(),
            "NODE_PATH": str(folders.packages / "node_modules"),
            "MPLCONFIGDIR": str(folders.home / ".matplotlib"),
        }
    )


def _joined(*paths: Path) -> str:
    return os.pathsep.join(map(str, paths))
