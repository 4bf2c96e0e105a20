"""What Tab offers in a `%%deerflow` cell and after `%deerflow`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.verbs import VERBS
from deerflow_nb.data.kinds import is_data
from deerflow_nb.errors import DeerFlowError

from .cell import PARSER
from .notebook import Notebook

_TAKE_VARIABLES = ("-i", "--input", "-o", "--output", "-r", "--run")
_TAKE_PATHS = ("-f", "--file", "--export")


def offers(notebook: Notebook, before: str, word: str) -> dict[str, str] | None:
    """Each completion of `word` with its kind, given the cell's text before it. None leaves it to IPython."""
    found: dict[str, str] | None = {}
    with suppress(DeerFlowError):  # settings that cannot be read: running the cell will say why
        found = _everything(notebook, before, word)
    return found and {text: kind for text, kind in found.items() if text.startswith(word)}


def _everything(notebook: Notebook, before: str, word: str) -> dict[str, str] | None:
    if not before.lstrip().startswith("%%deerflow"):
        return _of_verb(before.rpartition("\n")[2].split()[1:], word)
    options, newline, body = before.lstrip().partition("\n")
    if newline and word.startswith("/") and not body.strip():
        skills = notebook.client.list_skills(enabled_only=True)["skills"]
        return _kind("skill", (f"/{skill['name']}" for skill in skills))
    if newline:
        names = _variables(notebook, only_data=True)
        return names if any(name.startswith(word) for name in names) else None  # it may be a file's name
    option = re.sub(r"(\s+[\w,]+,)+\s*$", "", options).split()[-1]  # `-i a, b,` is still -i
    if option in _TAKE_PATHS:
        return None
    if option in _TAKE_VARIABLES:
        return _variables(notebook, only_data=False)
    if option in ("-m", "--model"):
        return _kind("model", (model["name"] for model in notebook.client.list_models()["models"]))
    return _options(PARSER)


def _of_verb(words: list[str], word: str) -> dict[str, str] | None:
    if not words:
        return _kind("verb", VERBS)
    if words[0] not in VERBS:
        return {}
    VERBS[words[0]].arguments(parser := Parser(words[0]))
    if word.startswith("-"):
        return _options(parser)
    first = next((action for action in parser._actions if not action.option_strings), None)
    return _kind("action", first.choices) if first and first.choices and len(words) == 1 else None


def _options(parser: Parser) -> dict[str, str]:
    return _kind("option", (flag for action in parser._actions for flag in action.option_strings))


def _variables(notebook: Notebook, only_data: bool) -> dict[str, str]:
    """In a question, only data is offered, since nothing else is sent by naming it."""
    hidden = notebook.place.shell.user_ns_hidden
    return {
        name: type(value).__name__
        for name, value in list(notebook.variables.items())
        if name not in hidden and not name.startswith("_")
        if (is_data(value) if only_data else not isinstance(value, ModuleType))
    }


def _kind(kind: str, texts: Iterable[str]) -> dict[str, str]:
    return dict.fromkeys(texts, kind)
