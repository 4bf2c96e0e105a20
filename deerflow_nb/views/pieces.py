"""The parts of a card as HTML. The live card and the saved one are made of the same parts."""

import functools
import json
import re
import time
from collections.abc import Iterable
from html import escape
from importlib import resources
from typing import Any

from deerflow_nb import events as ev
from deerflow_nb.markup.bundles import output_html, preformatted
from deerflow_nb.markup.prose import plain_html
from deerflow_nb.outputs import Displayed
from deerflow_nb.run import Run
from deerflow_nb.state import Agent, RunState, Step
from deerflow_nb.views import wording

_TICKS = {"pending": ("☐", ""), "in_progress": ("▸", "df-now"), "completed": ("☑", "df-done")}
_LANE_STATUS = {"completed": "done", "limit": "failed"}
_SHOWN_CHARS = 6000
_SANDBOX_APP = re.compile(r"http://[0-9a-f]{32}\.localhost:\d+/")


@functools.cache
def style(sheet: str = "card.css") -> str:
    return f"<style>{resources.files('deerflow_nb.views').joinpath(sheet).read_text('utf-8')}</style>"


def boxed(*parts: str, kind: str = "") -> str:
    return f'<div class="df {kind}">{"".join(parts)}</div>' if any(parts) else ""


def head(status: str, facts: list[str]) -> str:
    first, *rest = map(plain_html, facts)
    spans = " ".join(f"<span>{fact}</span>" for fact in rest)
    return f'<p class="df-head"><b class="df-dot df-{status}">{first}</b> {spans}</p>'


def note(text: str, level: str = "info") -> str:
    spans = (
        f"<code>{plain_html(part)}</code>" if i % 2 else plain_html(part)
        for i, part in enumerate(text.split("`"))
    )
    linked = _SANDBOX_APP.sub(
        r'<a href="\g<0>" target="_blank" rel="noopener noreferrer">\g<0></a>', "".join(spans)
    )
    return f'<p class="df-note df-{level}">{linked}</p>'


def notes(run: Run) -> str:
    return "".join(note(item.text, item.level) for item in wording.notes(run))


def progress(event: ev.Progressed | None) -> str:
    if not event:
        return ""
    bar = (
        ""
        if event.fraction is None
        else f' <progress value="{event.fraction:.3f}"></progress> {event.fraction:.0%}'
    )
    return f'<p class="df-note">{plain_html(event.label.replace("`", ""))}{bar}</p>'


def todos(items: Iterable[ev.Todo]) -> str:
    rows = "".join(
        f'<li class="{_TICKS[t.status][1]}">{_TICKS[t.status][0]} {plain_html(t.content)}</li>' for t in items
    )
    return f'<ul class="df-todos">{rows}</ul>' if rows else ""


def lanes(state: RunState) -> str:
    rows = "".join(_lane(agent, state) for agent in state.subagents)
    return f'<div class="df-lanes">{rows}</div>' if rows else ""


def _lane(agent: Agent, state: RunState) -> str:
    status = "stopped" if state.end and not agent.ended else agent.status
    doing = agent.result if agent.ended else agent.draft[-80:] or (agent.step.label if agent.step else "")
    until = agent.ended or (state.end.at if state.end else time.time())
    seconds = wording.duration(until - agent.started) if agent.started else ""
    cells = (agent.label, doing[:120], _LANE_STATUS.get(status, status), seconds, wording.tokens(agent.usage))
    spans = " ".join(f"<span>{plain_html(cell)}</span>" for cell in cells)
    return f'<div class="df-lane"><b class="df-dot df-{status}">{plain_html(agent.kind)}</b> {spans}</div>'


def folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>{body}</details>"


def background(run: Run) -> str:
    """What the run drew on besides the question: memory, skills and the web."""
    state = run.state
    web = [
        f"{'Searched' if step.call.name == 'web_search' else 'Read'}: {given}"
        + " (not done)" * bool(step.end and step.end.failure)
        for step in list(state.steps.values())
        if step.call.name in ("web_search", "web_fetch")
        and (given := step.call.arguments.get("query") or step.call.arguments.get("url"))
    ]
    recalled = list(state.recalled.lines) if state.recalled else []
    skills = list(dict.fromkeys(skill.name for skill in list(state.skills)))
    groups = {
        "Recalled from memory": recalled,
        "Skills": skills,
        "Searches and pages": list(dict.fromkeys(web)),
    }
    return "".join(
        folded(f"{title} ({len(lines)})", preformatted("\n".join(lines), "df-sent"))
        for title, lines in groups.items()
        if lines
    )


def step(item: Step, anchor: str = "", figures: bool = True) -> str:
    end, call = item.end, item.call
    outcome = "running" if not end else f"{end.at - item.started:.1f} s"
    outcome = f'<span class="df-bad">{escape(end.failure.name)}</span>' if end and end.failure else outcome
    who = "" if item.agent == ev.LEAD else f"{item.agent} · "
    label = plain_html(item.label or call.name)
    summary = f"{item.number}. <b>{label}</b> <small>{escape(who + call.name)} · {outcome}</small>"
    written = item.code or json.dumps(call.arguments, ensure_ascii=False, indent=1)[:_SHOWN_CHARS]
    body = [preformatted(written, "df-code" if item.code else "df-code df-words")]
    if end and end.ran_code:
        body += [
            output_html(out)
            for out in end.outputs
            if figures or not (isinstance(out, Displayed) and out.is_figure)
        ]
        body += [preformatted(end.failure.message)] if end.failure else []
    elif end:
        body.append(preformatted(end.result[:_SHOWN_CHARS], "df-out df-words"))
    identity = f' id="{anchor}"' if anchor else ""
    return folded(summary, f"<div{identity}>{''.join(body)}</div>")


def sent(request: dict[str, Any] | None) -> str:
    """The first request, word for word. Each later one adds only the steps that the card shows."""
    if not request:
        return ""
    parts = []
    for message in request["messages"]:
        content = message["content"]
        if not isinstance(content, str):
            content = "\n".join(part.get("text", "[an image]") for part in content)
        calls = [
            f"{call['function']['name']} {call['function']['arguments']}"
            for call in message.get("tool_calls", ())
        ]
        parts.append("\n".join([f"[{message['role']}]", content, *calls]))
    # Earlier turns are in their own cards; repeating them would make a notebook grow with the square.
    hidden = [f"[{wording.counted(len(parts) - 2, 'message')} of earlier turns]"] * (len(parts) > 2)
    tools = ", ".join(tool["function"]["name"] for tool in request.get("tools", ()))
    text = "\n\n".join([parts[0], *hidden, parts[-1], *[f"[tools] {tools}"] * bool(tools)])
    more = note("Later requests add each step's code and output. `run.requests` has every request in full.")
    return folded("What was sent to the model", preformatted(text, "df-sent") + more)
