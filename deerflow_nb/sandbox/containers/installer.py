"""Runs in a container that is started for one installation. Neither manager runs a package's own code."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys

from deerflow_nb.errors import SandboxError


def pip(names: list[str], settings: dict[str, str]) -> None:
    """Only what the image lacks is added."""
    if not importlib.util.find_spec("pip"):
        raise SandboxError("The image has no pip.")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    install += ["--only-binary", ":all:", "--no-cache-dir"]
    plan = json.loads(_run([*install, "--dry-run", "--report", "-", *names], settings))
    if needed := ["{name}=={version}".format(**item["metadata"]) for item in plan["install"]]:
        _run([*install, "--no-deps", "--target", "python", *needed], settings)


def npm(names: list[str], settings: dict[str, str]) -> None:
    if not shutil.which("npm"):
        raise SandboxError("The image has no npm.")
    inert = ["--ignore-scripts", "--git", "/dev/null"]
    _run(["npm", "install", *inert, "--no-audit", "--no-fund", "--prefix", ".", *names], settings)


def _run(command: list[str], settings: dict[str, str]) -> str:
    done = subprocess.run(
        command, env=os.environ | settings, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        # Whole lines only: half of an index's URL would not be known for one, and its password would show.
        lines = [line for line in done.stderr.splitlines() if len(line) <= 600]
        raise SandboxError("\n".join(lines[-3:]))
    return done.stdout
