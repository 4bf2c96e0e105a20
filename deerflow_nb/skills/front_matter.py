"""The YAML at the top of a skill, in DeerFlow's form and in the Agent Skills form."""

import json
import re
from typing import Any

import yaml

from deerflow_nb.errors import UsageError

MAX_CHARS = 20_000

_BLOCK = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_PLAIN_DESCRIPTION = re.compile(r"^description:[ \t]+([^\s\"'|>].*)$", re.MULTILINE)
# Searching and listing become reading: the shell would be more than the author allowed.
_OUR_TOOLS = {
    "bash": ("bash",),
    "python": ("python",),
    "read_file": ("read", "glob", "grep", "ls"),
    "write_file": ("write",),
    "str_replace": ("edit", "multiedit"),
    "web_search": ("websearch",),
    "web_fetch": ("webfetch",),
    "task": ("task", "agent"),
    "write_todos": ("todowrite",),
    "ask_clarification": ("askuserquestion",),
}
_TOOL_NAMES = {theirs: ours for ours, names in _OUR_TOOLS.items() for theirs in names}


def split(text: str) -> tuple[dict[str, Any] | None, str]:
    """The fields, or None if there is no front matter, and the Markdown. Every scalar is a string."""
    if not (text := text.lstrip()).startswith("---"):
        return None, text
    if not (match := _BLOCK.match(text)):
        raise UsageError("its front matter is not closed. End it with a line of `---`.")
    if len(match[1]) > MAX_CHARS:
        raise UsageError(f"its front matter is over {MAX_CHARS:,} characters. Move text below it.")
    try:
        fields = _load(match[1])
    except UsageError:
        # Many published skills have an unquoted colon in their description.
        quoted = _PLAIN_DESCRIPTION.sub(
            lambda line: f"description: {json.dumps(line[1], ensure_ascii=False)}", match[1]
        )
        fields = _load(quoted)
    if not isinstance(fields, dict):
        raise UsageError("its front matter must hold `name:` and `description:` lines.")
    return fields, text[match.end() :]


def _load(block: str) -> object:
    try:
        return yaml.load(block, yaml.BaseLoader) or {}
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 2}" if error.problem_mark else ""
        raise UsageError(f"its front matter is not valid YAML{line}: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise UsageError("its front matter cannot be read as YAML. Save it as plain UTF-8 text.") from None


def skill_name(given: object) -> str:
    """A name is also a folder in the sandbox, and a word after a slash."""
    name = "-".join(given.lower().split()) if isinstance(given, str) else ""
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise UsageError("a skill's name takes letters, digits and hyphens, up to 64. Rename it.")
    return name


def allowed_tools(given: object) -> frozenset[str] | None:
    """None is no limit. A pattern, as in `Bash(git:*)`, allows the whole tool."""
    if given in (None, "", "~", "null"):
        return None
    items = given if isinstance(given, list) else [given]
    if not all(isinstance(item, str) for item in items):
        raise UsageError("`allowed-tools` must list tool names, such as [python, read_file].")
    names = (name for item in items for name in re.findall(r"([^\s,()]+)(?:\([^)]*\)+)?", str(item)))
    return frozenset(map(_tool_name, names))


def _tool_name(name: str) -> str:
    if not name.startswith("mcp__"):
        return _TOOL_NAMES.get(name.lower(), name)
    server, _, tool = name.removeprefix("mcp__").partition("__")
    return f"{server}_{tool}" if tool and "*" not in name else f"mcp__{server}__{tool or '*'}"
