"""Installs the programs that the tests drive, where they are missing and that is possible."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def main():
    wanted = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "npm": ("npm",)}
    wanted |= {"bubblewrap": ("bwrap",)} if sys.platform == "linux" else {}
    missing = [package for package, programs in wanted.items() if not any(map(shutil.which, programs))]
    can_install = shutil.which("apt-get") and os.getuid() == 0
    if can_install:  # without these, their tests are left out
        missing += ["postgresql"] * (not list(Path("/usr/lib/postgresql").glob("*/bin/initdb")))
        missing += ["docker.io", "iproute2"] * (not shutil.which("dockerd"))
    if missing and can_install:
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        install = [
            "apt-get",
            "install",
            "-y",
            "-qq",
            "--no-install-recommends",
            "fonts-dejavu-core",
            *missing,
        ]
        subprocess.run(install, check=True, env=quiet, stdout=subprocess.DEVNULL)
        return
    if "chromium" in missing:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False)
        missing.remove("chromium")
    if missing:
        sys.exit(
            f"The tests drive programs that only root can install: sudo apt-get install {' '.join(missing)}"
        )


if __name__ == "__main__":
    main()
