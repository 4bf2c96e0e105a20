"""Sends source code to a bare Python process, so that a sandbox needs no copy of this package."""

import functools
import importlib.util
import json
import re
from pathlib import Path
from typing import Any

from deerflow_nb.errors import SandboxError

PACKAGE = "deerflow_nb"
_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(rf"^\s*(?:from|import) ({PACKAGE}[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)

# For `python -c`. It reads one parcel from standard input, and not a byte more, then calls its entry point.
BOOTSTRAP = """\
import json, os, sys
from importlib.machinery import ModuleSpec
def read(size):
    data = b""
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit()
    return data
parcel = json.loads(read(int.from_bytes(read(4), "big")))
class Shipped:
    sources = parcel["sources"]
    def find_spec(self, name, path=None, target=None):
        return ModuleSpec(name, self, is_package=True) if name in self.sources else None
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        exec(compile(self.sources[module.__name__], f"<{module.__name__}>", "exec"), vars(module))
sys.meta_path.insert(0, Shipped())
__import__(parcel["entry"], fromlist=["main"]).main(Shipped.sources, parcel["settings"])
"""


def parcel(entry: str, settings: Any = None) -> bytes:
    """What `BOOTSTRAP` needs in order to call `main(sources, settings)` in the module `entry`."""
    body = json.dumps({"entry": entry, "settings": settings, "sources": sources_for(entry)}).encode()
    return len(body).to_bytes(4, "big") + body


@functools.cache
def sources_for(module: str) -> dict[str, str]:
    """The module's source, and that of every module of this package that it imports, however late."""
    sources = {module: _own_source(module) if module.startswith(f"{PACKAGE}.") else _other_source(module)}
    if not sources[module]:
        raise SandboxError(f"There is no module named {module} to run in the sandbox.")
    unread = [module]
    while unread:
        for parent, names in _IMPORT.findall(sources[unread.pop()]):
            for name in [parent, *(f"{parent}.{word}" for word in re.findall(r"\w+", names))]:
                if name not in sources and (source := _own_source(name)):
                    sources[name] = source
                    unread.append(name)
    # Packages go empty: their __init__ files serve the host.
    packages = {name[: dot.start()]: "" for name in sources for dot in re.finditer(r"\.", name)}
    return packages | sources


def _own_source(module: str) -> str:
    path = _ROOT.joinpath(*module.split(".")[1:]).with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""


def _other_source(module: str) -> str:
    try:
        spec = importlib.util.find_spec(module)
    except ImportError:
        return ""
    return Path(spec.origin).read_text(encoding="utf-8") if spec and spec.has_location and spec.origin else ""
