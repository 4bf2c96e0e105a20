"""Which files a run is given: those that `-f` names, and data files that the prompt names by path."""

import glob
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from deerflow_nb.errors import UsageError
from deerflow_nb.state import RunState
from deerflow_nb.store.blobs import digest_of

MAX_FILES = 2000
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_KINDS = "csv|tsv|xlsx|xlsm|xls|parquet|feather|jsonl|ndjson|json|sqlite3?|db|pdf|docx|pptx|html?|txt|md"
_SUFFIX = re.compile(rf"\.(?:{_KINDS})(?:\.(?:gz|bz2|xz|zst|zip))?(?![A-Za-z0-9_]|\.\w)", re.IGNORECASE)
_MAX_PATH_CHARS = 240


@dataclass(frozen=True)
class Attachment:
    name: str  # under uploads/
    source: Path
    digest: str


def gather(patterns: Iterable[str], prompt: str, folder: Path) -> list[Attachment]:
    found: dict[Path, str] = {}
    for pattern in patterns:
        for path, name in islice(expand(pattern, folder), MAX_FILES + 1):
            found.setdefault(path, name)
    for path in _named_in(prompt, folder):
        found.setdefault(path, path.name)
    if len(found) > MAX_FILES:
        raise UsageError(f"That is over {MAX_FILES:,} files. Attach fewer, or one archive of them.")
    attachments: dict[str, Attachment] = {}
    for path, name in found.items():
        while name in attachments:
            name = f"{path.parent.name or 'other'}/{name}"
        try:
            attachments[name] = Attachment(name, path, digest_of(path))
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    return list(attachments.values())


def as_they_are_now(history: Sequence[RunState], folder: Path, project: str) -> dict[str, Attachment | None]:
    """Each file that the earlier turns attached, by name; None for one that can no longer be found."""
    current: dict[str, Attachment | None] = {}
    for turn in (turn for turn in history if turn.user_files):
        start, names = turn.start, turn.user_files
        found = {file.name: file for file in _still_there(start.options.files, start.prompt, folder)}
        for name, file in list(found.items()):
            # With its namesake gone, a file would take that one's name.
            if (longer := f"{file.source.parent.name}/{name}") in names and longer not in found:
                found[longer] = replace(found.pop(name), name=longer)
        if start.folder != project:  # a path in another project's recording is not this user's choice
            found = {n: file for n, file in found.items() if file.source.resolve().is_relative_to(folder)}
        written = "\n".join([start.prompt, *start.options.files])
        for name in names:
            # A turn that did not ask for a file only took it over, and knows no better where it is.
            if name in found or name not in current or Path(name).name in written:
                current[name] = found.get(name)
    return current


def _still_there(patterns: Sequence[str], prompt: str, folder: Path) -> list[Attachment]:
    present = []
    for pattern in patterns:
        with suppress(UsageError, OSError):
            next(expand(pattern, folder))
            present.append(pattern)
    try:
        return gather(present, prompt, folder)
    except (UsageError, OSError):
        return []


def expand(pattern: str, folder: Path) -> Iterator[tuple[Path, str]]:
    path = folder / Path(pattern).expanduser()
    if path.is_file():
        yield path, path.name
        return
    # The glob module leaves dotfiles out, which pathlib's does not.
    inside = f"{glob.escape(str(path))}/**" if path.is_dir() else str(Path(pattern).expanduser())
    matches = (folder / match for match in glob.iglob(inside, root_dir=folder, recursive=True))  # noqa: PTH207
    files = sorted(islice((match for match in matches if match.is_file()), MAX_FILES + 1))
    if path.is_dir():  # a link in a folder that someone else made could point anywhere
        files = [file for file in files if file.resolve().is_relative_to(path.resolve())]
    if not files:
        raise UsageError(f"No file matches `{pattern}` in {folder}. Check the path.")
    for file in files:
        yield file, f"{path.resolve().name}/{file.relative_to(path)}" if path.is_dir() else file.name


def _named_in(prompt: str, folder: Path) -> Iterator[Path]:
    """For each suffix, the longest text before it that is a file, since a path may hold spaces."""
    for suffix in islice(_SUFFIX.finditer(prompt), MAX_FILES):
        before = prompt[max(0, suffix.start() - _MAX_PATH_CHARS) : suffix.start()].rpartition("\n")[2]
        for start in range(len(before)):
            if start and re.match(r"[\w./~-]", before[start - 1], re.ASCII):
                continue
            written = Path(before[start:] + suffix[0])
            try:
                path = folder / written.expanduser()
                if not path.is_file():
                    continue
            except (OSError, RuntimeError, ValueError):
                continue
            target = path.resolve()
            beyond = target.relative_to(folder) if target.is_relative_to(folder) else target
            if not any(part.startswith(".") and part != ".." for part in (*written.parts, *beyond.parts)):
                yield path
            break
