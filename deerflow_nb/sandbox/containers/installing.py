"""Packages for an image, which may have another Python and another processor than the notebook."""

import asyncio
import glob
import os
import shutil
from pathlib import Path

from deerflow_nb.sandbox.containers.mirror import IMAGE_PACKAGES
from deerflow_nb.sandbox.placing import explained
from deerflow_nb.sandbox.protocol import Sandbox

INDEX_VARIABLES = ("PIP_INDEX_URL", "PIP_TRUSTED_HOST", "NPM_CONFIG_REGISTRY")


async def install_for_image(
    clean: Sandbox, folder: Path, manager: str, names: list[str], thread: Path
) -> None:
    """`clean` has run no code, has the network, and keeps its files in `folder`."""
    settings = {name: os.environ[name] for name in INDEX_VARIABLES if name in os.environ}
    function = f"deerflow_nb.sandbox.containers.installer:{manager}"
    await clean.call(function, names=names, settings=settings)

    def keep() -> None:
        target = thread / IMAGE_PACKAGES
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("python", "node_modules"):
            if (made := folder / "files" / name).is_dir():
                # Merged, as packages may share a top-level folder. Another version's metadata must go.
                for about in made.glob("*.dist-info"):
                    for old in (target / name).glob(
                        f"{glob.escape(about.name.partition('-')[0])}-*.dist-info"
                    ):
                        shutil.rmtree(old)
                shutil.copytree(made, target / name, dirs_exist_ok=True)
        os.utime(target)  # tells the thread's containers

    with explained("keep the packages"):
        await asyncio.to_thread(keep)
