"""Memory's two moments in a run: recall before the question, and a note of it afterwards."""

import asyncio
from contextlib import suppress
from pathlib import Path

from deerflow_nb import background
from deerflow_nb import events as ev
from deerflow_nb.agent.context import AgentContext, RunContext
from deerflow_nb.config.models import resolve
from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.conversation import MEMORY_OFF, conversation, is_recall
from deerflow_nb.errors import DeerFlowError
from deerflow_nb.memory.keeper import Memory
from deerflow_nb.memory.origin import Origin
from deerflow_nb.models.registry import open_model


def _memory(run: RunContext) -> Memory | None:
    if not (run.options.memory and run.settings.memory.enabled):
        return None
    memory = Memory(run.store, run.settings.memory, person=run.state.start.person)
    return memory if memory.is_on() else None


async def extract_with(config: ModelConfig, system: str, text: str) -> tuple[str, ev.Usage]:
    model = await asyncio.to_thread(open_model, config, False)
    await model.connect(lambda label, fraction: None)
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    reply = await model.reply(model.header(system, ()), messages, len(text) // 3, lambda text: None)
    return reply.text, reply.usage


async def recall(lead: AgentContext, about: str = "") -> list[ev.Event]:
    """Events to put before the question. A fault in memory never costs the answer."""
    run, start = lead.run, lead.run.state.start
    earlier = conversation(run.state, run.history, ev.LEAD)
    try:
        if not (memory := _memory(run)):
            return [ev.Told("", MEMORY_OFF)] if any(map(is_recall, earlier)) else []
        if start.origin != ev.SCHEDULE:
            await memory.catch_up(extract_with, start.thread)
        found, upkeep = await asyncio.to_thread(
            lambda: (memory.recall(about or start.prompt, start.memory_scope), memory.take_usage())
        )
    except DeerFlowError as error:
        run.warn(f"Memory was not used. {error}")
        return []
    lines = (*(summary.text for summary in found.summaries), *(fact.content for fact in found.facts))
    events: list[ev.Event] = [ev.Recalled(lines, upkeep)] if lines or upkeep.total_tokens else []
    said = [entry.text for entry in earlier if isinstance(entry, ev.Told)]
    return events + [ev.Told(found.text, ev.MEMORY)] * bool(found.text and found.text not in said)


async def note(run: RunContext, answer: str) -> None:
    start = run.state.start
    with suppress(DeerFlowError):
        # Not for a schedule: extraction is outside its budget, and it repeats one prompt.
        if start.origin != ev.SCHEDULE and (memory := _memory(run)):
            model = resolve(run.config, run.settings.roles.get("memory") or start.model)
            origin = Origin.of(Path(start.folder), model, run.config.named)
            await asyncio.to_thread(
                memory.note, start.thread, start.memory_scope, start.prompt, answer, origin
            )
            background.submit(memory.drain_when_quiet(extract_with))
