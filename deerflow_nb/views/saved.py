"""A finished run as static outputs: the answer, then its figures and tables, then the steps, folded."""

import os
import re
import uuid
from html import escape
from typing import Any
from urllib.parse import quote, unquote

from deerflow_nb.events import Claim
from deerflow_nb.markup.bundles import output_html, preformatted, safe_bundle
from deerflow_nb.markup.citations import reference_list
from deerflow_nb.markup.prose import plain_html, plain_markdown, prose_html, safe_markdown
from deerflow_nb.run import Run
from deerflow_nb.views import graph, pieces, text, wording

Bundle = dict[str, Any]

MAX_SHOWN = 40


def message(markdown: str, status: str, title: str) -> Bundle:
    html = pieces.boxed(
        pieces.head(status, [title]), f'<div class="df-answer">{prose_html(markdown)}</div>', kind="df-card"
    )
    return {
        "text/html": pieces.style() + html,
        "text/markdown": safe_markdown(markdown),
        "text/plain": markdown,
    }


def outputs(run: Run, single: bool = False) -> list[Bundle]:
    """With `single`, all in one: once its cell has ended, an output can be updated but not added to."""
    state, prefix = run.state, f"df-{uuid.uuid4().hex[:8]}"
    shown = [output for _, output in state.shown]
    # Figures are kept before tables, and later ones before earlier ones.
    kept = sorted(sorted(range(len(shown)), key=lambda index: (shown[index].is_figure, index))[-MAX_SHOWN:])
    steps = _steps(run, prefix, len(shown) - len(kept))
    top = _top(run, prefix)
    if single:
        top["text/html"] += pieces.boxed(*(output_html(shown[index]) for index in kept)) + steps
        return [top]
    if not kept:
        top["text/html"] += steps
        return [top]
    return [top, *(safe_bundle(shown[index].data) for index in kept), {"text/html": steps, "text/plain": ""}]


def _top(run: Run, prefix: str) -> Bundle:
    state = run.state

    anchors: set[str] = set()

    def link(claim: Claim) -> str | None:
        step = state.steps.get(claim.evidence.step) if claim.evidence and not claim.evidence.run else None
        anchors.update([anchor := f"{prefix}-{step.number}"] if step else [])
        return anchor if step else None

    cited = reference_list(run.references)
    links = {path.name: quote(os.path.relpath(path, run.folder)) for path in run.files}
    files = ", ".join(f'<a href="{escape(href)}">{plain_html(name)}</a>' for name, href in links.items())
    errors = run.error.splitlines() if state.start.nodes else filter(None, [run.error])
    html = pieces.boxed(
        pieces.head(state.status, wording.facts(run)),
        graph.of_run(state),
        *(pieces.note(line, "error" if state.status == "failed" else "warning") for line in errors),
        f'<div class="df-answer">{_with_delivered_links(prose_html(run.answer, run.claims, link), run)}</div>',
        f'<div class="df-references">{prose_html(cited)}</div>' if cited else "",
        preformatted(printed) if (printed := text.printed_again(run)) else "",
        pieces.notes(run),
        f'<p class="df-note">Files: {files}</p>' if files else "",
        kind="df-card",
    )
    markdown = [
        safe_markdown(run.answer, run.claims),
        safe_markdown(cited),
        *(
            f"> {safe_markdown(line)}"
            for line in filter(None, [run.error, *(item.text for item in wording.notes(run))])
        ),
        *(f"- [{plain_markdown(name)}]({href})" for name, href in links.items()),
        f"*{plain_markdown(' · '.join(wording.facts(run)))}*",
    ]
    return {
        "text/html": pieces.style() + _revealing(anchors) + html,
        "text/markdown": "\n\n".join(filter(None, markdown)),
        "text/plain": text.summary(run),
    }


def _with_delivered_links(html: str, run: Run) -> str:
    """The model links to outputs/ in its sandbox. That leads to the delivered copy, or is no link."""
    delivered = dict(zip(run.state.files, run.files, strict=False))

    def relinked(match: re.Match[str]) -> str:
        path = delivered.get(unquote(match[1]))
        return f'<a href="{quote(os.path.relpath(path, run.folder))}">{match[2]}</a>' if path else match[2]

    return re.sub(r'<a href="(?:\./)?outputs/([^"]*)"[^>]*>(.*?)</a>', relinked, html, flags=re.DOTALL)


def _revealing(anchors: set[str]) -> str:
    """JupyterLab follows a link by scrolling, which unfolds nothing, so a focused number unfolds its step."""
    rules = (
        f'.jp-OutputArea:has([href="#{anchor}"]:focus,#{anchor}:hover) details:has(#{anchor})::details-content'
        "{content-visibility:visible}"
        for anchor in sorted(anchors)
    )
    return f"<style>{''.join(rules)}</style>" if anchors else ""


def _steps(run: Run, prefix: str, hidden: int) -> str:
    state = run.state
    if state.start.nodes:
        return pieces.boxed(pieces.background(run))
    listed = "".join(
        pieces.step(step, f"{prefix}-{step.number}", figures=bool(hidden)) for step in state.steps.values()
    )
    title = wording.counted(len(state.steps), "step")
    title += f", {wording.counted(len(state.subagents), 'sub-agent')}" * bool(state.subagents)
    title += f", with {hidden} more tables and figures" * bool(hidden)
    body = pieces.todos(state.todos) + pieces.lanes(state) + listed
    return pieces.boxed(
        pieces.folded(title, body) if body else "", pieces.background(run), pieces.sent(run.first_request)
    )
