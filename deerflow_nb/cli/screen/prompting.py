"""The workbench's input line: history and completion."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.screen.questions import editing_keys
from deerflow_nb.config.paths import data_home
from deerflow_nb.views.text import one_line

HISTORY_FILE = "terminal-history-1"
_PRIVATE = re.compile(r" |/mcp\s+add\b|.*://[^/\s]*:[^/\s]*@", re.DOTALL)  # these may hold a new key


class _History(FileHistory):
    def __init__(self, hide: Callable[[str], str]) -> None:
        data_home().mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path, self._hide = data_home() / HISTORY_FILE, hide
        super().__init__(self._path)

    def store_string(self, string: str) -> None:
        if not _PRIVATE.match(string[:2000]):
            self._path.touch(mode=0o600)
            self._path.chmod(0o600)
            super().store_string(self._hide(string).encode(errors="replace").decode())


class _Words(Completer):
    """Commands and skills after a leading slash, then a command's own words; on Tab, paths anywhere."""

    def __init__(
        self, commands: Callable[[], Mapping[str, str]], parser_of: Callable[[str], Parser | None]
    ) -> None:
        self._commands, self._parser_of = commands, parser_of

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed, word = document.text_before_cursor, document.get_word_before_cursor(WORD=True)
        if re.fullmatch(r"/[\w-]*", typed):
            for name, about in self._commands().items():
                if name.startswith(word[1:]):
                    yield Completion(f"/{name}", -len(word), display_meta=one_line(about))
        elif event.completion_requested:
            parser = self._parser_of(typed.split()[0][1:]) if typed.startswith("/") else None
            own = [other for other in _words_of(parser) if other.startswith(word)] if parser else []
            paths = PathCompleter(expanduser=True).get_completions(Document(word), event)
            yield from [Completion(other, -len(word)) for other in own] or paths


def _words_of(parser: Parser) -> Iterable[str]:
    return (str(word) for action in parser._actions for word in action.option_strings or action.choices or ())


def session(
    commands: Callable[[], Mapping[str, str]],
    parser_of: Callable[[str], Parser | None],
    hide: Callable[[str], str],
) -> PromptSession[str]:
    return PromptSession(
        [("bold ansicyan", "› ")],
        multiline=True,
        prompt_continuation="  ",
        key_bindings=editing_keys(),
        history=_History(hide),
        completer=_Words(commands, parser_of),
        enable_open_in_editor=True,
        enable_suspend=True,
        reserve_space_for_menu=6,
    )
