"""A run as plain text, for terminals."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from deerflow_nb import events as ev
from deerflow_nb.markup import citations
from deerflow_nb.markup.prose import flag_for
from deerflow_nb.outputs import Displayed, Printed
from deerflow_nb.run import Run
from deerflow_nb.views import wording

POLL_SECONDS = 0.1


def printable(text: str) -> str:
    """Escape sequences from a model or a file could drive the terminal, and bidi overrides reorder a line."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", "", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def say(text: str) -> None:
    """Whatever is not the answer goes to stderr."""
    print(printable(text), file=sys.stderr, flush=True)


def printed_again(run: Run) -> str:
    """Reused code has no prose, so what it printed is its answer."""
    ends = (
        [step.end for step in run.state.steps.values() if step.end and step.succeeded]
        if run.state.reused
        else []
    )
    plain = (
        out
        for end in ends
        for out in end.outputs
        if isinstance(out, Printed) or not (out.is_rich or out.is_figure)
    )
    return "".join(
        out.text * (out.stream == "stdout")
        if isinstance(out, Printed)
        else f"{out.data.get('text/plain', '')}\n"
        for out in plain
    ).rstrip()


def marked(answer: str, claims: Sequence[ev.Claim], mark: Callable[[str], str] = " [{}]".format) -> str:
    """As in the card: a citation keeps its words and loses its link, and each claim that failed says so."""
    numbers = citations.numbered(claims)
    edits: list[tuple[int, int, str]] = []
    for claim in claims:
        start, end = claim.start, claim.start + len(claim.text)
        after = mark(flag_for(claim)) if not claim.supported else ""
        after += mark(str(numbers[start])) if claim.kind == "citation" and start in numbers else ""
        if claim.kind == "citation" and (label := citations.label_of(claim.text)):
            edits += [(start, start + label[0], ""), (start + label[1], end, after)]
        else:
            edits.append((end, end, after))
    parts, done = [], 0
    for start, end, replacement in sorted(edits):
        parts += [answer[done:start], replacement]
        done = max(done, end)
    return "".join([*parts, answer[done:]])


def references(run: Run) -> str:
    return "\n".join(
        one_line(f"[{item.number}] {item.title}" + f" - {item.url}" * (item.url != item.title))
        for item in run.references
    )


def as_text(output: Displayed) -> str:
    """Empty for a figure, and for what has only HTML and an object's name to show."""
    plain = str(output.data.get("text/markdown") or output.data.get("text/plain", ""))
    return "" if output.is_figure or re.fullmatch(r"<.*>", plain) else printable(plain)


def answer(run: Run) -> str:
    return printable(_paragraphs(marked(run.answer, run.claims) or printed_again(run), references(run)))


def answer_with_tables(run: Run) -> str:
    return _paragraphs(answer(run), *(as_text(output) for _, output in run.state.shown))


def summary(run: Run) -> str:
    lines = [run.error, *(note.text for note in wording.notes(run)), *(f"File: {path}" for path in run.files)]
    return printable(_paragraphs(answer(run), "\n".join(filter(None, lines)), " · ".join(wording.facts(run))))


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def ask(question: ev.Asked) -> str | None:
    print(printable("\n".join([question.text, *(f"  - {choice}" for choice in question.choices)])))
    try:
        if question.kind == "question":
            return input("Your answer: ").strip() or None
        edit = ", or a plan of your own" * (question.kind == "plan")
        reply = input(f"Approve? (y, n{edit}): ").strip()
    except EOFError:
        return None
    if reply.lower() in ("y", "yes"):
        return ""
    return reply if edit and reply.lower() not in ("", "n", "no") else None


class Progress:
    """A line for each thing that happens, for logs and for terminals that are not redrawn."""

    def __init__(self) -> None:
        self._said: set[object] = set()

    def draw(self, run: Run) -> None:
        for key, line in () if run.replayed else self._lines(run):
            if key not in self._said:
                self._said.add(key)
                say(one_line(line))

    def _lines(self, run: Run) -> Iterator[tuple[object, str]]:
        state = run.state
        for step in list(state.steps.values()):
            who = "" if step.agent == ev.LEAD else f"{step.agent}, "
            yield step.number, f"{step.number}. {who}{step.call.name}" + f": {step.label}" * bool(step.label)
            if step.end and step.end.failure:
                yield -step.number, f"Step {step.number} failed: {step.end.failure.name}"
        for agent in state.subagents:
            if agent.ended:
                yield agent.id, f"{agent.id} {agent.status}: {agent.label}"
        for todo in state.todos:
            if todo.status != "pending":
                yield todo, f"{'Done' if todo.status == 'completed' else 'Now'}: {todo.content}"
        if now := state.progress:
            tenths = int((now.fraction or 0) * 10)
            yield (now.label, tenths), now.label + f" {tenths}0%" * bool(tenths)


def follow(run: Run) -> None:
    """Block until the run ends, printing each step and asking its questions."""
    progress, answered = Progress(), set()
    while True:
        with suppress(TimeoutError):
            run.wait(POLL_SECONDS)
        ended = run.done.done()
        progress.draw(run)
        for question in run.questions:
            if question.id not in answered and run.attended:
                answered.add(question.id)
                run.respond(ask(question), question.id)
        if ended:
            return


def show(run: Run) -> None:
    tables = (as_text(output) for _, output in run.state.shown)
    figures = f"{wording.counted(len(run.figures), 'figure')}: see run.figures, or export a report."
    print(_paragraphs(summary(run), *tables, figures * bool(run.figures)))


def table(rows: Sequence[Sequence[object]], headers: Sequence[str]) -> str:
    from tabulate import tabulate

    return printable(tabulate(rows, headers, disable_numparse=True))
