"""The part of the host's file system that a sandbox may read."""

import os
import site
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from deerflow_nb.sandbox.shipping import PACKAGE

# Only these parts of a prefix: its top may hold a pip.conf or a .condarc with a token, or be a project.
PREFIX_PARTS = (
    "bin sbin lib lib32 lib64 libexec include share ssl fonts etc/fonts pyvenv.cfg Python Resources"
)
SYSTEM_PREFIXES = ("/usr", "/usr/local", "/opt/homebrew")
SYSTEM = "/bin /sbin /lib /lib32 /lib64 /nix/store /var/cache/fontconfig /sys/devices/system/cpu"
SETTINGS = (
    "alternatives fonts group hosts ld.so.cache ld.so.conf ld.so.conf.d locale.alias localtime matplotlibrc "
    "mime.types nsswitch.conf os-release passwd protocols services ssl/openssl.cnf timezone"
)
NETWORK_SETTINGS = (
    "ca-certificates crypto-policies gai.conf host.conf pki/ca-trust pki/tls/cert.pem pki/tls/certs "
    "resolv.conf ssl/ca-bundle.pem ssl/cert.pem ssl/certs"
)
CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
)
PROJECT_MARKERS = ("pyproject.toml", "setup.py", ".git", ".env")


@dataclass(frozen=True)
class View:
    """Paths here are real ones. Where a readable and a hidden path nest, the deeper one wins."""

    readable: list[Path]
    hidden: list[Path]
    links: dict[Path, Path]  # the symlinks by which readable paths are usually reached
    editable: dict[str, Path]  # packages that live outside site-packages, by file name


def host_view(private: Iterable[Path], network: bool) -> View:
    hidden = sorted({path.resolve() for path in (Path.home(), *private)})
    editable = {
        name: path.resolve() for name, path in _editable_packages() if _is_only_a_package(name, path, hidden)
    }
    prefixes = {*SYSTEM_PREFIXES, sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix}
    wanted = [
        Path(sys.executable),
        *map(Path, SYSTEM.split()),
        *(Path(prefix, part) for prefix in prefixes for part in PREFIX_PARTS.split()),
        *(Path("/etc", name) for name in SETTINGS.split()),
        *site_folders(),
        *editable.values(),
    ]
    if network:
        wanted += [Path("/etc", name) for name in NETWORK_SETTINGS.split()]
        wanted += [
            Path(os.environ[name]).absolute() for name in CERTIFICATE_VARIABLES if os.environ.get(name)
        ]
    wanted = [path for path in wanted if os.access(path, os.R_OK)]
    real = {path.resolve() for path in wanted}.difference(hidden)
    links = {link: link.readlink() for path in wanted for link in _links_on_the_way(path)}
    return View(
        readable=sorted(path for path in real if not is_covered(path, real, hidden)),
        hidden=hidden,
        links=links,
        editable=editable,
    )


def is_covered(path: Path, readable: Iterable[Path], hidden: Iterable[Path]) -> bool:
    """Whether the path can be read because of a folder above it."""
    for parent in path.parents:
        if parent in hidden:
            return False
        if parent in readable:
            return True
    return False


def site_folders() -> list[Path]:
    """Every folder of installed packages that this process imports from."""
    folders = [Path(entry).absolute() for entry in sys.path]
    return [path for path in folders if path.name in ("site-packages", "dist-packages") and path.is_dir()]


def usual_site_folders() -> list[Path]:
    """Those that a new process of this Python finds by itself."""
    return [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())]


def _editable_packages() -> Iterator[tuple[str, Path]]:
    for module_name, module in sys.modules.copy().items():
        if module_name.startswith("__editable__"):  # a finder that setuptools wrote
            for name, location in getattr(module, "MAPPING", {}).items():
                path = Path(location)
                if "." not in name:
                    yield (name, path) if path.is_dir() else (f"{name}.py", path.with_suffix(".py"))
    for root in _source_roots():
        for marker in root.glob("*/__init__.py"):
            yield marker.parent.name, marker.parent


def _source_roots() -> Iterator[Path]:
    """Folders that PYTHONPATH or a .pth file puts on the path. Each may be a whole project."""
    installed = site_folders()
    for path in map(Path, os.environ.get("PYTHONPATH", "").split(os.pathsep)):
        if path.is_absolute() and path not in installed:
            yield path
    for folder in installed:
        for file in folder.glob("*.pth"):
            lines = file.read_text(errors="replace").splitlines() if os.access(file, os.R_OK) else []
            for line in map(str.strip, lines):
                if line and not line.startswith(("#", "import ", "import\t")):
                    yield folder / line


def _is_only_a_package(name: str, path: Path, hidden: list[Path]) -> bool:
    return (
        name not in (PACKAGE, "tests", "test")
        and path.exists()
        and not any(folder.is_relative_to(path.resolve()) for folder in hidden)
        and not any((path / marker).exists() for marker in PROJECT_MARKERS)
    )


def _links_on_the_way(path: Path) -> Iterator[Path]:
    for step in (*reversed(path.parents), path):
        if step.is_symlink():
            link = step.parent.resolve() / step.name
            yield link
            yield from _links_on_the_way(link.parent / link.readlink())
