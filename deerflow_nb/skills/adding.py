"""New skills, from an archive or from a run. Each is built in a hidden folder and appears whole."""

import os
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import yaml

from deerflow_nb.errors import UsageError
from deerflow_nb.skills.catalogue import user_root
from deerflow_nb.skills.front_matter import skill_name
from deerflow_nb.skills.skill import ENTRY, MAX_BYTES, MAX_FILES, Skill, is_entry, is_hidden, read_skill

# ELF, and Mach-O in its widths and byte orders.
_PROGRAMS = tuple(
    map(bytes.fromhex, ("7f454c46", "feedface", "feedfacf", "cefaedfe", "cffaedfe", "cafebabe", "cafebabf"))
)

_SAVED = """\
---
{front}---

Repeat this method on the data at hand. It was worked out for this request:

{request}
{steps}{expects}
{verdict}

Check that the variables and columns that the code uses exist, and adapt names, filters and dates. Then run it
with `python`. Report only numbers from the new run.

{fence}python
{code}
{fence}
"""


def install_archive(archive: Path, folder: Path | None = None) -> Skill:
    """Unpack a `.skill` ZIP into a root of custom skills, by default the user's."""
    with _draft(folder or user_root(), f"install {archive.name}") as draft:
        if not archive.is_file():
            raise UsageError(f"there is no file {archive}. Give the path of a .skill archive.")
        if archive.stat().st_size > MAX_BYTES:
            raise UsageError("it is over 100 MB. Remove some of its files.")
        try:
            with zipfile.ZipFile(archive) as zipped:
                for member, parts in _members(zipped):
                    _unpack(zipped, member, draft.joinpath(*parts))
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError):
            raise UsageError("it is not a ZIP archive, or it is damaged. Get a new copy.") from None
        inside = list(draft.iterdir())
        top = inside[0] if len(inside) == 1 and inside[0].is_dir() else draft
        return _publish(top, archive.stem if top == draft else top.name, folder or user_root())


def save_skill(
    name: str,
    question: str,
    code: str,
    folder: Path | None = None,
    steps: Sequence[str] = (),
    expects: Sequence[str] = (),
    verdict: str = "The code is not verified.",
) -> Skill:
    """Write a run's method into a root of custom skills, by default the user's."""
    with _draft(folder or user_root(), f"save `{name}`") as draft:
        if not code.strip():
            raise UsageError("the run left no code to keep. Save one that computed its answer.")
        fields = {"name": skill_name(name), "description": " ".join(question.split())[:300]}
        numbered = "".join(f"{number}. {step}\n" for number, step in enumerate(dict.fromkeys(steps), 1))
        text = _SAVED.format(
            front=yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=1000),
            request="\n".join(f"> {line}" for line in question.strip().splitlines()),
            steps=numbered and f"\nIts steps were:\n\n{numbered}",
            expects="".join(["\nThe code expects:\n\n" * bool(expects), *(f"- {x}\n" for x in expects)]),
            verdict=verdict,
            fence="`" * (1 + max(map(len, re.findall("`+", f"{code} ``")))),
            code=code.strip(),
        )
        (draft / ENTRY).touch(mode=0o600)
        (draft / ENTRY).write_text(text, encoding="utf-8", errors="replace")
        return _publish(draft, name, folder or user_root())


@contextmanager
def _draft(root: Path, purpose: str) -> Iterator[Path]:
    try:
        for place in reversed((root, *root.parents[:2])):  # mkdir gives its mode only to the last folder
            place.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=root) as drafts:
            (draft := Path(drafts, "skill")).mkdir(mode=0o700)
            yield draft
    except UsageError as error:
        raise UsageError(f"Cannot {purpose}: {error}") from None
    except OSError as error:
        raise UsageError(f"Cannot {purpose}: {error.strerror}. Check it, and the folder {root}.") from None


def _publish(draft: Path, default_name: str, root: Path) -> Skill:
    entry = next((path for path in draft.iterdir() if is_entry(path.name) and path.is_file()), None)
    if not entry or not (skill := read_skill(entry, "user", default_name)):
        raise UsageError(f"it has no {ENTRY} at the top or in a single top folder. Pack it again.")
    for taken in (root / skill.name, root / f"{skill.name}.md"):
        if os.path.lexists(taken):
            raise UsageError(f"{taken} is already there. Remove it first, or use another name.")
    draft.chmod(0o700)
    placed = draft.rename(root / skill.name)
    origin = skill.origin if root == user_root() else "folder"
    return replace(skill, path=placed / entry.name, place=skill.name, origin=origin)


def _members(zipped: zipfile.ZipFile) -> Iterator[tuple[zipfile.ZipInfo, list[str]]]:
    members = zipped.infolist()
    # zipfile never gives more of a member than its stated size.
    if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_BYTES:
        raise UsageError(f"it unpacks to over {MAX_FILES:,} files or 100 MB. Remove some of its files.")
    for member in members:
        name = member.filename.replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.startswith("/") or ":" in name or ".." in parts or len(parts) > 32:
            raise UsageError(f"{name!r} is not a plain path inside the skill. Pack it again without that.")
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise UsageError(f"{name!r} is a link or a device. Pack it again with plain files.")
        # The other methods inflate a whole block at once, however large.
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UsageError("it is encrypted or unusually compressed. Pack it again as a plain ZIP.")
        if parts and not name.endswith("/") and not any(map(is_hidden, parts)):
            yield member, parts


def _unpack(zipped: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600, exist_ok=False)
    except (FileExistsError, NotADirectoryError):
        raise UsageError(f"{member.filename!r} clashes with another entry. Pack it again.") from None
    with zipped.open(member) as source, path.open("wb") as target:
        head = source.read(64)
        if head.startswith(_PROGRAMS) or (head.startswith(b"MZ") and b"\0" in head):
            raise UsageError(f"{member.filename!r} is a compiled program. Pack it again with scripts only.")
        target.write(head)
        shutil.copyfileobj(source, target)
