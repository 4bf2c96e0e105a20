"""The texts that a thread has read, which are all that an answer may cite."""

import asyncio
import dataclasses
from collections.abc import Iterable

from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.agent.context import AgentContext, RunContext, prompt
from deerflow_nb.agent.forms import form_in
from deerflow_nb.conversation import conversation


def stored(run: RunContext) -> dict[str, ev.SourceStored]:
    return {url: source for state in (*run.history, run.state) for url, source in state.sources.items()}


def texts(run: RunContext) -> dict[str, str]:
    """Reads from the disk."""
    blobs = run.store.blobs
    return {
        url: blobs.read(source.blob).decode() for url, source in stored(run).items() if blobs.has(source.blob)
    }


async def keep(
    run: RunContext, urls: Iterable[str], title: str, text: str, links: Iterable[str] = ()
) -> None:
    def put() -> tuple[str, str]:
        listed = "\n".join(links).encode(errors="replace")
        return run.store.blobs.put(text.encode(errors="replace")), run.store.blobs.put(
            listed
        ) if listed else ""

    blob, linked = await asyncio.to_thread(put)
    for url in dict.fromkeys(urls):
        run.emit(ev.SourceStored(url, title or url, blob, linked))


def claims_in(run: RunContext, answer: str) -> tuple[ev.Claim, ...]:
    """Slow for a long answer."""
    from deerflow_nb.citations.checking import check_answer  # a first request need not wait for it

    state, read = run.state, texts(run)
    claims = check_answer(answer, state, run.history, read)
    if not (form := form_in(state.start.prompt)):
        return claims
    # A bare value has no words to say what it is, so a like number in a profile or the question proves nothing.
    bare = dataclasses.replace(state, inputs={}, attachments={}, start=replace(state.start, prompt=""))
    again = {claim.start: claim for claim in check_answer(answer, bare, run.history, read)}

    def strictly(claim: ev.Claim) -> ev.Claim:
        if _is_a_result(claim) or not claim.supported or not form.has_value_at(answer, claim.start):
            return claim
        if (other := again.get(claim.start)) and _is_a_result(other):
            return other
        return replace(claim, supported=False, evidence=None, reason="no step computed it")

    return tuple(map(strictly, claims))


def _is_a_result(claim: ev.Claim) -> bool:
    return bool(claim.evidence and claim.evidence.kind in ("step", "source"))


def citing_rules(agent: AgentContext) -> list[str]:
    """Given once there is something to cite, and again if compaction has taken them away."""
    run, rules = agent.run, prompt("citing")
    if not stored(run):
        return []
    entries = conversation(run.state, run.history, agent.id)
    known = any(
        rules in (entry.result if isinstance(entry, ev.StepFinished) else entry.text) for entry in entries
    )
    return [] if known else [rules]


def as_data(label: str, text: str) -> str:
    """The text cannot close its own frame."""
    inner = f"{label}\n{text}".replace("</untrusted", "<\\/untrusted")
    return f"<untrusted>\n{inner}\n</untrusted>\n{prompt('untrusted')}"


def room(agent: AgentContext) -> int:
    """Characters of a source to show at once."""
    return max(600, min(6000, agent.models[0].context_window // 5))


def question_of(agent: AgentContext) -> str:
    task = agent.run.state.steps.get(agent.state.call)
    return str(task.call.arguments.get("prompt", "")) if task else agent.run.state.start.prompt
