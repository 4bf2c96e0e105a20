"""A run as plain text, for terminals."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from deerflow_nb import events as ev
from deerflow_nb.markup.prose import flag_for
from deerflow_nb.outputs import Printed
from deerflow_nb.run import Run
from deerflow_nb.views import wording

POLL_SECONDS = 0.1


def printable(text: str) -> str:
    """Escape sequences from a model or a file could drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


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


def summary(run: Run) -> str:
    answer = run.answer or printed_again(run)
    for claim in sorted(
        (claim for claim in run.claims if not claim.supported), key=lambda claim: -claim.start
    ):
        end = claim.start + len(claim.text)
        answer = f"{answer[:end]} [{flag_for(claim)}]{answer[end:]}"
    lines = [run.error, *(note.text for note in wording.notes(run)), *(f"File: {path}" for path in run.files)]
    return printable(
        "\n\n".join(filter(None, [answer, "\n".join(filter(None, lines)), " · ".join(wording.facts(run))]))
    )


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


def follow(run: Run) -> None:
    """Block until the run ends, printing each step and asking its questions."""
    printed, answered, label = 0, set(), ""
    while True:
        with suppress(TimeoutError):
            run.wait(POLL_SECONDS)
        steps = [] if run.replayed else list(run.state.steps.values())
        for step in steps[printed:]:
            print(printable(f"{step.number}. {step.call.name}: {step.label}"), file=sys.stderr)
        printed = len(steps)
        if (now := run.state.progress) and (
            line := now.label + f" {now.fraction or 0:.0%}" * bool(now.fraction)
        ) != label:
            print(label := line, file=sys.stderr)
        for question in run.questions:
            if question.id not in answered and run.attended:
                answered.add(question.id)
                run.respond(ask(question), question.id)
        if run.done.done():
            return


def show(run: Run) -> None:
    tables = [str(output.data.get("text/plain", "")) for _, output in run.state.shown if not output.is_figure]
    figures = [f"{wording.counted(len(run.figures), 'figure')}: see run.figures, or export a report."] * bool(
        run.figures
    )
    print(printable("\n\n".join([summary(run), *tables, *figures])))


def table(rows: Sequence[Sequence[object]], headers: Sequence[str]) -> str:
    from tabulate import tabulate

    return printable(tabulate(rows, headers, disable_numparse=True))
