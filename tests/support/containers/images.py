"""Writes images in the layout of `docker save`, from this machine's Python and a few of its programs."""

import hashlib
import importlib.metadata
import json
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from deerflow_nb.sandbox.containers.image import PACKAGES
from support.containers import IMAGE, OTHER_PANDAS_IMAGE, PAUSE_IMAGE

EXTRAS = ("altair", "plotly", "polars")
PROGRAMS = "bash sh cat chmod cp env find head ln ls mkdir mkfifo mv nohup rm seq setsid sleep timeout touch"
UNUSED = {"site-packages", "dist-packages", "test", "tests", "idlelib", "tkinter", "lib2to3", "ensurepip"}


def write_images(folder):
    folder.mkdir(parents=True)
    base, other = _layer(folder, _add_base), _layer(folder, _add_other_pandas)
    images = [
        _image(folder, IMAGE, [base], "/opt/packages"),
        _image(folder, OTHER_PANDAS_IMAGE, [base, other], "/opt/other:/opt/packages"),
        _image(folder, PAUSE_IMAGE, [base], "", Entrypoint=["sleep", "infinity"]),
    ]
    (folder / "manifest.json").write_text(json.dumps(images))


def _image(folder, name, layers, python_path, **more):
    config = {
        "os": "linux",
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "config": {"Env": ["PATH=/usr/local/bin:/bin", f"PYTHONPATH={python_path}"], **more},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{layer}" for layer in layers]},
    }
    text = json.dumps(config).encode()
    (path := folder / f"{hashlib.sha256(text).hexdigest()}.json").write_bytes(text)
    return {"Config": path.name, "RepoTags": [name], "Layers": [f"{layer}.tar" for layer in layers]}


def _layer(folder, fill):
    draft = folder / "draft"
    with (
        tempfile.TemporaryDirectory() as scratch,
        tarfile.open(draft, "w", format=tarfile.GNU_FORMAT, dereference=True, copybufsize=1 << 20) as tar,
    ):
        fill(tar, Path(scratch))
    with draft.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    draft.rename(folder / f"{digest}.tar")
    return digest


def _add(tar, source, name):
    def readable(info):
        parts = info.name.split("/")
        if UNUSED.intersection(parts) or ".opt-" in info.name or parts[-1].startswith("config-3"):
            return None
        info.mode |= 0o555 if info.isdir() else 0o444
        return info

    tar.add(source, name, filter=readable)


def _entry(tar, name, kind, mode=0o755, link=""):
    info = tarfile.TarInfo(name)
    info.type, info.mode, info.linkname = kind, mode, link
    tar.addfile(info)


def _add_base(tar, scratch):
    for name in ("bin", "etc", "lib", "lib64", "opt", "opt/packages", "usr", "usr/lib", "usr/local", "var"):
        _entry(tar, name, tarfile.DIRTYPE)
    for name in ("tmp", "var/tmp"):
        _entry(tar, name, tarfile.DIRTYPE, 0o1777)
    python, library = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))
    _add(tar, python, "usr/local/bin/python3")
    _entry(tar, "usr/local/bin/python", tarfile.SYMTYPE, link="python3")
    _add(tar, library, f"usr/local/lib/{library.name}")
    _add(tar, "/usr/share/zoneinfo", "usr/share/zoneinfo")
    programs = {name: shutil.which(name) for name in PROGRAMS.split()}
    for name, path in programs.items():
        _add(tar, path, f"bin/{name}")

    _download(scratch, "pip")
    packages = {path.name: path for path in scratch.iterdir()} | _installed([*PACKAGES, *EXTRAS])
    for name, path in packages.items():
        _add(tar, path, f"opt/packages/{name}")

    compiled = [path for top in (library / "lib-dynload", *packages.values()) for path in top.rglob("*.so*")]
    listed = subprocess.run(["ldd", python, *programs.values(), *compiled], capture_output=True, text=True)
    needed = set(re.findall(r"(/\S+) \(0x", listed.stdout))
    for name, path in {Path(path).name: path for path in needed if "-packages/" not in path}.items():
        _add(tar, path, path[1:] if name.startswith("ld-") else f"usr/lib/{name}")


def _installed(names):
    """The top-level files of these distributions and of all that they require."""
    found, seen, names = {}, set(), list(names)
    while names:
        distribution = importlib.metadata.distribution(names.pop())
        if distribution.name not in seen:
            seen.add(distribution.name)
            tops = {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}
            found |= {top: Path(distribution.locate_file(top)) for top in tops}
            required = map(Requirement, distribution.requires or ())
            names += [r.name for r in required if not r.marker or r.marker.evaluate({"extra": ""})]
    return found


def _add_other_pandas(tar, scratch):
    wanted = "pandas>=3" if importlib.metadata.version("pandas").startswith("2.") else "pandas<3"
    _download(scratch, wanted, "pytz", "tzdata")
    _add(tar, scratch, "opt/other")


def _download(folder, *names):
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable]
    subprocess.run([*install, "--compile-bytecode", "--no-deps", "--target", folder, *names], check=True)
