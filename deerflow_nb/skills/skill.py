"""One skill, and what of it reaches the model and the sandbox."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from deerflow_nb.errors import UsageError
from deerflow_nb.skills import front_matter
from deerflow_nb.skills.paths import SKILLS_FOLDER, rewrite_paths

ENTRY = "SKILL.md"
MAX_ENTRY_BYTES = 256_000
MAX_FILES = 4096
MAX_BYTES = 100_000_000
MAX_DESCRIPTION = 1024

Origin = Literal["built-in", "user", "folder"]

_OWN_FOLDER = re.compile(r"\$\{CLAUDE_SKILL_DIR\}|\{baseDir\}")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    origin: Origin
    path: Path  # its SKILL.md, or the lone Markdown file
    place: str  # below its root, as /mnt/skills paths have it
    instructions: str = field(repr=False)  # as written
    allowed_tools: frozenset[str] | None = None  # None: no limit
    needs: str | None = None  # "image" or "video"
    license: str | None = None
    enabled: bool = True

    @property
    def sandbox_folder(self) -> str:
        return f"{SKILLS_FOLDER}/{self.name}"

    def body(self) -> str:
        """The instructions for the model."""
        text = self._rewritten(self.instructions)
        if len(self.file_names()) == 1:
            return text
        return (
            f"This skill's files are in {self.sandbox_folder}/, read-only; "
            f"put that before any path below that is relative to the skill.\n\n{text}"
        )

    def file_names(self) -> list[str]:
        return list(self._paths())

    def files(self) -> dict[str, bytes]:
        """Every file, by its name inside the skill. Paths in those that are text are rewritten."""
        files = self._contents()
        for name, content in files.items():
            if b"\0" not in content and not content.startswith(b"%PDF"):  # a PDF holds byte offsets
                text = self._rewritten(content.decode(errors="surrogateescape"))
                files[name] = text.encode(errors="surrogateescape")
        return files

    def digest(self) -> str:
        """Changes when any of its files does."""
        listed = [(name, hashlib.sha256(content).hexdigest()) for name, content in self._contents().items()]
        return hashlib.sha256(repr(listed).encode()).hexdigest()

    def _rewritten(self, text: str) -> str:
        return _OWN_FOLDER.sub(self.sandbox_folder, rewrite_paths(text, {self.place: self.name}))

    def _contents(self) -> dict[str, bytes]:
        try:
            paths = self._paths()
            if sum(path.stat().st_size for path in paths.values()) > MAX_BYTES:
                raise UsageError(f"The skill in {self.path.parent} is over 100 MB. Remove some of its files.")
            return {name: path.read_bytes() for name, path in paths.items()}
        except OSError as error:
            raise UsageError(f"Cannot read {error.filename}: {error.strerror}. Check the skill.") from None

    def _paths(self) -> dict[str, Path]:
        if not is_entry(self.path.name):
            return {ENTRY: self.path}
        root, found = self.path.parent.resolve(), {}
        for path in _files_under(root):
            found[path.relative_to(root).as_posix()] = path
            if len(found) > MAX_FILES:
                raise UsageError(f"The skill in {root} has over {MAX_FILES:,} files. Remove some of them.")
        return dict(sorted(found.items()))


def is_entry(file_name: str) -> bool:
    return file_name.lower() == ENTRY.lower()


def is_hidden(file_name: str) -> bool:
    return file_name.startswith(".") or file_name in ("__pycache__", "__MACOSX")


def stays_in(path: Path, root: Path) -> bool:
    """Whether a path, with its links followed, is inside the root and not among its dotfiles."""
    real, root = Path(os.path.realpath(path)), Path(os.path.realpath(root))
    return real.is_relative_to(root) and not any(map(is_hidden, real.relative_to(root).parts))


def _files_under(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not is_hidden(name)]
        for path in (Path(folder, name) for name in names if not is_hidden(name)):
            if (not path.is_symlink() or stays_in(path, root)) and path.is_file():
                yield path


def read_skill(path: Path, origin: Origin, place: str) -> Skill | None:
    """None for a Markdown file in a subfolder that does not say it is a skill. Errors do not name the file."""
    in_folder = is_entry(path.name)
    if in_folder and path.is_symlink() and not stays_in(path, path.parent):
        raise UsageError("it is a link out of the skill. Put a copy there.")
    if path.stat().st_size > MAX_ENTRY_BYTES:
        raise UsageError("it is over 256 KB. Move details to files beside it.")
    try:
        fields, markdown = front_matter.split(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError("it is not UTF-8 text. Save it as UTF-8.") from None
    if not in_folder and "/" in place and "description" not in (fields or {}):
        return None
    if not (markdown := markdown.strip()):
        raise UsageError("it has no instructions. Write them below the front matter.")
    fields = fields or {}
    description = fields.get("description") or markdown.partition("\n")[0].lstrip("# ")
    if not isinstance(description, str):
        raise UsageError("its `description` must be text. Put it in quotes.")
    needs = metadata.get("needs") if isinstance(metadata := fields.get("metadata"), dict) else None
    return Skill(
        name=front_matter.skill_name(fields.get("name") or place.rpartition("/")[2]),
        description=_one_line(description)[:MAX_DESCRIPTION],
        origin=origin,
        path=path,
        place=place,
        instructions=markdown,
        allowed_tools=front_matter.allowed_tools(fields.get("allowed-tools", fields.get("allowed_tools"))),
        needs=needs if needs in ("image", "video") else None,
        license=_one_line(terms) if isinstance(terms := fields.get("license"), str) else None,
    )


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
