"""A run, as a chat shows it."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path

from deerflow_nb import events as ev
from deerflow_nb.channels.files import safe_name
from deerflow_nb.channels.outbox import Outbox
from deerflow_nb.channels.platform import MB, ChannelError, Place
from deerflow_nb.channels.spans import Span, from_markdown, paragraphs, unlinked
from deerflow_nb.markup.prose import safe_markdown
from deerflow_nb.run import Run
from deerflow_nb.views import wording
from deerflow_nb.views.text import printed_again

MAX_STEPS, MAX_TABLES, MAX_TABLE_CHARS, MAX_UPLOADS = 4, 3, 2500, 10
_FOR_THE_OWNER = re.compile(r" To go further, `resume`.*")


def progress(run: Run) -> str:
    state = run.state
    steps = list(state.steps.values())
    if run.done.done():
        return " · ".join([*wording.facts(run), wording.counted(len(steps), "step")])
    lines = [
        f"{'…' if not step.end else '✓' if step.succeeded else '✗'} {step.call.name}: {step.label}"
        for step in steps[-MAX_STEPS:]
    ]
    todo = [f"{sum(item.status == 'completed' for item in state.todos)} of {len(state.todos)} to-dos done"]
    status = wording.STATUS["waiting" if state.questions else "running"]
    head = [status, *[wording.counted(len(steps), "step")] * bool(steps), *todo * bool(state.todos)]
    return unlinked("\n".join([" · ".join(head), *lines]))  # Slack cannot be told not to preview an edit


def question(asked: ev.Asked, seconds: float, tip: str) -> list[Span]:
    how = {
        "plan": "Reply yes to go ahead, no to drop it, or write a plan of your own.",
        "approval": "Reply yes or no.",
        "question": "Reply with a number, or in your own words." if asked.choices else "Reply to answer.",
    }[asked.kind]
    # What is approved must be seen as it is, and Markdown can hide words.
    text = from_markdown(asked.text) if asked.kind == "question" else [Span(asked.text)]
    choices = "\n".join(f"{number}. {choice}" for number, choice in enumerate(asked.choices, 1))
    wait = wording.counted(round(seconds / 60), "minute") if seconds >= 60 else f"{seconds:g} s"
    return paragraphs(text, [Span(choices)], [Span(f"{how} I will wait {wait}.{tip}", "italic")])


def answer(run: Run, endpoints: Sequence[str]) -> list[Span]:
    tables = [str(shown.data.get("text/plain", "")) for _, shown in run.state.shown if not shown.is_figure]
    sources = (
        [Span(f"[{item.number}] "), Span(item.title[:200] or item.url[:200], url=item.url)]
        for item in run.references
    )
    # A failure may quote the owner's paths and provider, so the caller says where to find it.
    ending = "" if run.status == "failed" else _FOR_THE_OWNER.sub("", run.error)
    notes = "\n".join(filter(None, [ending, *(note.text for note in wording.notes(run))]))
    for host in endpoints:
        notes = re.sub(rf"(?<![\w`]){re.escape(host)}(?!\w)", "[the model's endpoint]", notes)
    return paragraphs(
        from_markdown(safe_markdown(run.answer, run.claims)),
        [Span(printed_again(run), "pre")],
        *([Span(table, "pre")] for table in tables[-MAX_TABLES:] if len(table) <= MAX_TABLE_CHARS),
        paragraphs(*sources, between="\n"),
        [Span(notes, "italic")],
    )


async def send_run(outbox: Outbox, place: Place, run: Run) -> list[str]:
    """The answer and the figures. Returns a line for each thing that was left out."""
    await outbox.say(place, await asyncio.to_thread(answer, run, outbox.endpoints))
    pictures = [png for figure in run.figures if (png := figure.png)][:MAX_UPLOADS]
    problems = []
    for number, png in enumerate(pictures, 1):
        problems += await _upload(outbox, place, f"figure-{number}.png", png, picture=True)
    if others := len(run.figures) - len(pictures):
        problems.append(f"The report has {wording.counted(others, 'more figure')}.")
    return problems


async def send_files(outbox: Outbox, place: Place, paths: Sequence[Path]) -> list[str]:
    """Returns a line for each thing that was left out."""
    problems, most = [], outbox.platform.max_file_bytes
    for path in paths[:MAX_UPLOADS]:
        name = safe_name(path.name)
        try:
            if 0 < (size := path.stat().st_size) <= most:
                problems += await _upload(outbox, place, name, await asyncio.to_thread(path.read_bytes))
            else:
                problems.append(
                    f"{name} was not sent: it is {f'over {most / MB:g} MB' if size else 'empty'}."
                )
        except OSError as error:
            problems.append(f"{name} was not sent: {error.strerror}.")
    if others := len(paths[MAX_UPLOADS:]):
        problems.append(f"Not sent: {wording.counted(others, 'more file')}. Ask for them in one zip.")
    return problems


async def _upload(
    outbox: Outbox, place: Place, name: str, content: bytes, picture: bool = False
) -> list[str]:
    try:
        await outbox.upload(place, name, content, picture)
    except ChannelError as error:
        return [f"{name} was not sent. {error}"]
    return []
