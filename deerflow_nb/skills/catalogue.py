"""Every skill that a folder can use. Reading it again costs a directory walk, and parses only what changed."""

import functools
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from importlib import resources
from pathlib import Path
from typing import Any

from deerflow_nb.config.extensions import extension_files, read_extensions, update_extensions
from deerflow_nb.config.paths import data_home
from deerflow_nb.errors import ConfigError, UsageError
from deerflow_nb.skills.paths import SKILLS_FOLDER, rewrite_paths
from deerflow_nb.skills.skill import Origin, Skill, is_entry, is_hidden, read_skill, stays_in

CUSTOM = Path("skills", "custom")
MAX_DEPTH = 6

_NOT_SKILLS = {"readme", "license", "changelog", "contributing", "agents", "claude"}


@dataclass(frozen=True)
class Catalogue:
    skills: dict[str, Skill]  # by name, those switched off included
    problems: tuple[str, ...]  # a line for each file that could not be used

    def offered(self, media: Collection[str] = ()) -> list[Skill]:
        """Those for the model: switched on, and with the kind of media endpoint that they need."""
        return [skill for skill in self.skills.values() if skill.enabled and skill.needs in (None, *media)]

    def named(self, name: str) -> Skill:
        if skill := self.skills.get(name.lower()):
            return skill
        near = get_close_matches(name.lower(), self.skills, 1)
        fix = f"Did you mean `{near[0]}`?" if near else "`%deerflow skills` lists them."
        raise UsageError(f"There is no skill `{name}`. {fix}")

    def usable(self, name: str, media: Collection[str] = ()) -> Skill:
        """The skill, or an error that says why it is not on offer."""
        skill = self.named(name)
        if not skill.enabled:
            raise UsageError(f"The skill `{name}` is off. Run `%deerflow skills enable {name}`.")
        if skill.needs not in (None, *media):
            raise UsageError(
                f"The skill `{name}` needs an endpoint. Set `media: {{{skill.needs}: {{model: ...}}}}` "
                "in deerflow.yaml; see docs/skills.md."
            )
        return skill

    def rewrite_paths(self, text: str) -> str:
        """As `paths.rewrite_paths`, knowing where each skill lies."""
        return rewrite_paths(text, {skill.place: skill.name for skill in self.skills.values()})

    def mentioned_in(self, text: str) -> list[Skill]:
        """The skills whose files a rewritten text uses. One skill may run another's script."""
        names = dict.fromkeys(re.findall(rf"{SKILLS_FOLDER}/([\w-]+)", text))
        return [skill for name in names if (skill := self.skills.get(name)) and skill.enabled]


def user_root() -> Path:
    return data_home() / CUSTOM


def load_catalogue(folder: Path, config_path: Path | None = None) -> Catalogue:
    """A skill in a later root replaces one of the same name in an earlier root."""
    problems: list[str] = []
    skills = _read_root(
        Path(str(resources.files("deerflow_nb.builtin_skills"))) / "public", "built-in", problems
    )
    skills |= _read_root(user_root(), "user", problems)
    if folder / CUSTOM != user_root():
        skills |= _read_root(folder / CUSTOM, "folder", problems, within=folder)
    for path, _ in extension_files(folder, config_path):
        try:
            off = _switched_off(path)
        except ConfigError as error:
            problems.append(str(error))
        else:
            skills |= {name: replace(skills[name], enabled=False) for name in off & skills.keys()}
    return Catalogue(dict(sorted(skills.items())), tuple(problems))


def switch(name: str, enabled: bool, folder: Path, config_path: Path | None = None) -> None:
    """Either file can switch a skill off, so switching it on changes each that does."""

    def change(raw: dict[str, Any]) -> None:
        raw["skills"] = switches = raw.get("skills") or {}
        switches[name] = switches.get(name, {}) | {"enabled": enabled}

    for path, own in extension_files(folder, config_path):
        off = name in _switched_off(path)
        if off if enabled else own:
            update_extensions(path, change)


def _switched_off(path: Path) -> set[str]:
    switches = read_extensions(path).get("skills") or {}
    if not isinstance(switches, dict) or not all(
        isinstance(entry, dict) and isinstance(entry.get("enabled", True), bool)
        for entry in switches.values()
    ):
        raise ConfigError(f'In {path}, write "skills" as {{"NAME": {{"enabled": false}}}}.')
    return {name for name, entry in switches.items() if entry.get("enabled") is False}


def _read_root(
    root: Path, origin: Origin, problems: list[str], within: Path | None = None
) -> dict[str, Skill]:
    skills: dict[str, Skill] = {}
    for entry, place in _Walk(problems, within).root(root):
        try:
            status = entry.stat()
            read = _read(entry.path, origin, place, (status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        except OSError as error:
            read = f"{error.strerror}. Check its permissions."
        if isinstance(read, Skill) and (first := skills.setdefault(read.name, read)) is not read:
            read = f"{first.path} has the same name. Rename one of them."
        if isinstance(read, str):
            problems.append(f"{entry.path} is left out: {read}")
    return skills


@functools.lru_cache(maxsize=4096)
def _read(path: str, origin: Origin, place: str, stamp: tuple[int, ...]) -> Skill | str | None:
    try:
        return read_skill(Path(path), origin, place)
    except UsageError as error:
        return str(error)


class _Walk:
    """Yields each skill's Markdown file and its place. Links may not lead out of `within`, if it is given."""

    def __init__(self, problems: list[str], within: Path | None) -> None:
        self._problems, self._within = problems, within
        self._followed: set[str] = set()

    def root(self, root: Path) -> Iterator[tuple[os.DirEntry[str], str]]:
        if os.access(root, os.F_OK) and self._may_follow(str(root)):
            yield from self._folder(str(root), ())

    def _folder(self, folder: str, parts: tuple[str, ...]) -> Iterator[tuple[os.DirEntry[str], str]]:
        try:
            with os.scandir(folder) as listed:
                entries = sorted((e for e in listed if not is_hidden(e.name)), key=lambda e: e.name)
            if main := next((e for e in entries if is_entry(e.name) and e.is_file()), None):
                if parts:
                    yield main, "/".join(parts)
                    return
                self._problems.append(f"{main.path} is left out: move it into a folder of its own.")
                entries.remove(main)
            for entry in entries:
                stem, _, suffix = entry.name.rpartition(".")
                if entry.is_symlink() and not self._may_follow(entry.path):
                    continue
                if entry.is_dir() and len(parts) < MAX_DEPTH:
                    yield from self._folder(entry.path, (*parts, entry.name))
                elif suffix.lower() == "md" and stem.lower() not in _NOT_SKILLS and entry.is_file():
                    yield entry, "/".join((*parts, stem))
        except OSError as error:
            self._problems.append(f"Cannot read {folder}: {error.strerror}. Check the folder.")

    def _may_follow(self, link: str) -> bool:
        if (target := os.path.realpath(link)) in self._followed:
            return False
        if not os.access(target, os.F_OK):
            self._problems.append(f"{link} is left out: it is a link to nothing. Remove it.")
        elif self._within and not stays_in(Path(link), self._within):
            self._problems.append(f"{link} is left out: it is a link out of the folder. Put a copy there.")
        else:
            self._followed.add(target)
        return target in self._followed
