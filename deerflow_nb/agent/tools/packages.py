"""Installing a package for one thread, once the user agrees. None of the package's code runs on the host."""

import asyncio
import importlib
import json
import re
import shutil
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from deerflow_nb import events as ev
from deerflow_nb.agent.tools.base import Job, Refused
from deerflow_nb.errors import SandboxError
from deerflow_nb.method.workspace import PACKAGES, Workspace, discard
from deerflow_nb.sandbox.protocol import is_container

TIMEOUT_SECONDS = 600
_COMMAND = re.compile(r"^[ \t]*[%!]?(?:uv |python3? -m )?(pip|npm)3? +(?:install|i) +(.*)$", re.MULTILINE)
_NAMES = {
    "pip": re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w,-]+\])?([=<>~!]=?[\w.*]+,?)*", re.ASCII),
    "npm": re.compile(r"(@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*(@[~^]?[a-z0-9][\w.-]*)?", re.ASCII),
}
_HARMLESS_FLAGS = {"-q", "-qq", "--quiet", "-U", "--upgrade", "--user", "--save", "-g", "2>&1"}
_ARCHIVES = (".whl", ".zip", ".gz", ".tgz", ".tar", ".bz2")


def requested_in(code: str) -> tuple[str, list[str]] | None:
    """The package manager and the packages, when the code starts with an install command."""
    if not (match := _COMMAND.match(code.lstrip())):
        return None
    words = [word.strip("'\"") for word in match[2].split() if word not in _HARMLESS_FLAGS]
    plain = all(_NAMES[match[1]].fullmatch(word) and not word.endswith(_ARCHIVES) for word in words)
    if not words or not plain or code.lstrip()[match.end() :].strip():
        raise Refused(f"Nothing ran. Send `{match[1]} install NAME ...` alone, with only package names.")
    return match[1], words


async def install(job: Job, manager: str, names: list[str]) -> str:
    run, listed = job.agent.run, ", ".join(names)
    policy = run.settings.sandbox.install_packages
    question = f"Install {listed} with {manager}, for this thread only?"
    own = run.store.thread_folder(run.state.start.thread) / PACKAGES
    workspace, contained = (
        job.agent.interpreter.workspace,
        is_container(await job.agent.interpreter.sandbox()),
    )
    if contained and not run.options.network:
        raise Refused(
            f"Installing {listed} here needs the network. Do without it, or tell the user to add --network, "
            f"or to put it in the image with `deerflow-nb sandbox build --with NAME`."
        )
    async with run.installing:  # sub-agents tend to want the same package, and the user is asked once
        done = [e for e in run.state.events if isinstance(e, ev.PackageInstalled) and e.manager == manager]
        if not set(names) <= {name for event in done for name in event.packages}:
            refused = policy == "never" or question in run.refused
            if refused or (policy == "ask" and not await run.approved(question, job.agent.id)):
                run.refused.add(question)
                raise Refused(
                    f"Installing {listed} was not approved. Do without it, or say that it is needed."
                )
            if contained:
                await _for_image(job, manager, names, own)
            else:
                await (_pip if manager == "pip" else _npm)(names, own)
            if (seen := workspace.spec.folder / PACKAGES) != own:
                await asyncio.to_thread(shutil.copytree, own, seen, symlinks=True, dirs_exist_ok=True)
            run.emit(ev.PackageInstalled(manager, tuple(names), agent=job.agent.id))
    await (await job.agent.interpreter.sandbox()).python("__import__('importlib').invalidate_caches()")
    return f"Installed {listed}."


async def _for_image(job: Job, manager: str, names: list[str], packages: Path) -> None:
    """In a container of its own, which has the image's Python and the network, and none of the user's data."""
    from deerflow_nb.sandbox.containers.installing import install_for_image

    run = job.agent.run
    folder, claim = run.store.passing_folder()
    installer = Workspace(replace(job.agent.interpreter.workspace.spec, folder=folder, network=True), claim)
    try:
        await install_for_image(await installer.sandbox(), folder, manager, names, packages.parent)
    except SandboxError as error:
        raise _failed(str(error)) from None
    finally:
        await asyncio.shield(discard(installer))


async def _pip(names: list[str], folder: Path) -> None:
    """Only what the user's environment lacks is added, so their pandas is used unless it is too old."""
    (target := folder / "python").mkdir(parents=True, exist_ok=True)
    wheels = ["--only-binary", ":all:"]  # building from source would run the package's code
    importlib.invalidate_caches()
    if find_spec("pip"):
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *wheels]
        plan, _ = await _run([*pip, "--dry-run", "--report", "-", *names], folder)
        needed = [
            f"{item['metadata']['name']}=={item['metadata']['version']}"
            for item in json.loads(plan)["install"]
        ]
    elif uv := shutil.which("uv") or shutil.which("uv", path=str(Path(sys.executable).parent)):
        pip = [uv, "pip", "install", "--python", sys.executable, "--color", "never", *wheels]
        _, plan = await _run([*pip, "--dry-run", *names], folder)
        needed = re.findall(r"^ \+ (\S+==\S+)$", plan, re.MULTILINE)
    else:
        raise Refused("This Python has neither pip nor uv, so nothing can be installed.")
    if needed:
        await _run([*pip, "--no-deps", "--upgrade", "--target", str(target), *needed], folder)


async def _npm(names: list[str], folder: Path) -> None:
    if not (npm := shutil.which("npm")):
        raise Refused("npm is not installed on this machine.")
    folder.mkdir(parents=True, exist_ok=True)
    inert = ["--ignore-scripts", "--git", "/dev/null"]  # a dependency from git is built, scripts or not
    await _run([npm, "install", *inert, "--no-audit", "--no-fund", "--prefix", str(folder), *names], folder)


async def _run(command: list[str], folder: Path) -> tuple[str, str]:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, cwd=folder, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe
    )
    try:
        out, err = await asyncio.wait_for(process.communicate(), TIMEOUT_SECONDS)
    except TimeoutError:
        raise Refused(f"The installation did not end within {TIMEOUT_SECONDS} s.") from None
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise _failed(err.decode(errors="replace"))
    return out.decode(errors="replace"), err.decode(errors="replace")


def _failed(complaint: str) -> Refused:
    cause = re.sub(r"\w+://\S+", "(the index)", complaint)  # URLs can hold passwords
    return Refused(f"The installation failed: {cause.strip()[-600:]}")
