"""Asking the person at the terminal: plans, approvals and the model's questions."""

import asyncio
import sys
from collections.abc import Callable
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from rich.console import RenderableType
from rich.panel import Panel
from rich.text import Text

from deerflow_nb.cli.screen.board import console, tell
from deerflow_nb.cli.screen.markdown import Prose
from deerflow_nb.events import Asked
from deerflow_nb.views.text import POLL_SECONDS, one_line, printable

_TITLES = {"plan": "Plan", "question": "Question", "approval": "Approval needed"}


class _Withdrawn(Exception):
    """It was answered elsewhere, as in the sidebar, or the run ended."""


def editing_keys() -> KeyBindings:
    """Enter sends. Alt-Enter, or a backslash before Enter, begins a new line."""
    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.newline(copy_margin=False)
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    return keys


def ask(question: Asked, is_open: Callable[[], bool] = lambda: True) -> str | None:
    """The reply, as `Run.respond` takes it. Ctrl-C and Ctrl-D raise KeyboardInterrupt."""
    # Markdown can hide words, so what is to be permitted is shown letter for letter.
    body: RenderableType = (
        Text(printable(question.text)) if question.kind == "approval" else Prose(question.text)
    )
    _forget_typing()
    console(stderr=True).print(
        Panel(body, title=_TITLES[question.kind], title_align="left", border_style="yellow")
    )
    try:
        return _answer(question, is_open) if question.kind == "question" else _verdict(question, is_open)
    except _Withdrawn:
        return None


def _answer(question: Asked, is_open: Callable[[], bool]) -> str | None:
    numbered = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    for number, choice in numbered.items():
        tell(f"  {number}. {one_line(choice)}", "")
    tell(f"Type {'a number or ' * bool(numbered)}an answer. Enter alone lets it decide.", "dim")
    reply = _read("Your answer: ", is_open)
    # Among choices such as 3, 6 and 12 months, a typed 3 is itself.
    return reply if reply in question.choices else numbered.get(reply, reply) or None


def _verdict(question: Asked, is_open: Callable[[], bool]) -> str | None:
    editable = question.kind == "plan"
    while True:
        reply = _read(f"Approve? [y]es, {'[e]dit, ' * editable}[n]o: ", is_open).lower()
        if reply in ("y", "yes", "approve"):
            return ""
        if reply in ("n", "no", "reject"):
            return None
        if editable and reply in ("e", "edit"):
            tell(
                "Enter approves it as edited. Alt-Enter adds a line; Ctrl-X Ctrl-E opens your editor.", "dim"
            )
            return _read("", is_open, default=printable(question.text)) or None


def _read(message: str, is_open: Callable[[], bool], **more: Any) -> str:
    session: PromptSession[str] = PromptSession(
        [("bold", message)],
        multiline=True,
        key_bindings=editing_keys(),
        enable_open_in_editor=True,
        output=create_output(sys.stderr),
    )

    async def watch() -> None:
        while is_open():
            await asyncio.sleep(POLL_SECONDS)
        if not session.app.is_done:
            session.app.exit(exception=_Withdrawn())

    def begin() -> None:
        session.app.create_background_task(watch())

    clear_typeahead(session.app.input)
    try:
        return session.prompt(pre_run=begin, **more).strip()
    except EOFError:
        raise KeyboardInterrupt from None


def _forget_typing() -> None:
    """What was typed before the question showed is no answer to it."""
    if sys.platform != "win32":
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
