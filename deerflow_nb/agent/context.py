"""What the agents of one run share, and what each has of its own."""

import asyncio
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from deerflow_nb import events as ev
from deerflow_nb.agent.clocks import Clocks
from deerflow_nb.agent.interpreter import Interpreter
from deerflow_nb.config.load import Config
from deerflow_nb.config.models import resolve
from deerflow_nb.config.settings import Settings
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.models.protocol import ChatModel
from deerflow_nb.models.registry import open_model
from deerflow_nb.options import Options
from deerflow_nb.state import Agent, RunState
from deerflow_nb.store.home import Store
from deerflow_nb.store.logs import RunLog
from deerflow_nb.store.threads import new_id

if TYPE_CHECKING:
    from deerflow_nb.agent.team import Team
    from deerflow_nb.agent.tools.base import Tool


@functools.cache
def _template(name: str) -> str:
    return resources.files("deerflow_nb.agent").joinpath(f"prompts/{name}.md").read_text("utf-8").strip()


def prompt(name: str, /, **values: object) -> str:
    return _template(name).format(**values)


def examples(name: str, /, **values: object) -> tuple[str, ...]:
    """Turns for a model to imitate."""
    return tuple(prompt(name, **values).split("\n---\n"))


class RunEnded(Exception):
    """The run ends early, on purpose. The message says why, to the user."""

    def __init__(self, status: ev.Ending, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass
class RunContext:
    config: Config
    store: Store
    log: RunLog
    history: Sequence[RunState]
    inputs: Inputs
    team: "Team"
    attended: bool  # someone can answer questions
    may_go_on: bool = False  # resuming a run that met a limit is the answer to "go on?"
    within: "RunContext | None" = None  # the workflow that pays for this run
    call_ids: set[str] = field(default_factory=set)
    reserved: ev.Usage = field(default_factory=ev.Usage)  # by requests in flight
    in_flight: int = 0
    clocks: Clocks = field(default_factory=Clocks)
    spent: RunEnded | None = None  # once one agent meets a limit, all have
    deciding: asyncio.Lock = field(default_factory=asyncio.Lock)
    consenting: asyncio.Lock = field(default_factory=asyncio.Lock)
    installing: asyncio.Lock = field(default_factory=asyncio.Lock)
    refused: set[str] = field(default_factory=set)  # questions not to put again
    lead: "AgentContext" = field(init=False)
    _replies: dict[str, "asyncio.Future[str | None]"] = field(default_factory=dict)
    _models: dict[tuple[str, bool], list[ChatModel]] = field(default_factory=dict)
    _copies: dict[str, "asyncio.Task[Path]"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.emit = self.log.emit
        self.slots = asyncio.Semaphore(self.settings.subagents.width)
        for state in (*self.history, self.state):
            self.call_ids |= {call.id for e in state.events if isinstance(e, ev.Replied) for call in e.calls}

    @property
    def state(self) -> RunState:
        return self.log.state

    @property
    def options(self) -> Options:
        return self.state.start.options

    @property
    def settings(self) -> Settings:
        return self.config.settings

    async def models_for(self, role: str, name: str | None = None) -> list[ChatModel]:
        """The role's model, then its fallbacks."""
        named = self.settings.roles.get(role) if role != ev.LEAD else None
        first = resolve(self.config, name or named or self.state.start.model)
        configs = [first, *(resolve(self.config, fallback) for fallback in first.fallbacks)]
        thinking = self.settings.thinking if self.options.thinking is None else self.options.thinking
        thinking = thinking and role not in ("summary", "judge")
        if (key := (first.name, thinking)) not in self._models:
            self._models[key] = await asyncio.to_thread(
                lambda: [open_model(each, thinking) for each in configs]
            )
        return self._models[key]

    async def read_input(self, name: str, profile: str = "") -> None:
        digest = await asyncio.to_thread(self.inputs.digest, name)
        if profile or name not in self.state.inputs:
            self.emit(ev.InputRead(name, digest, self.inputs.summary(name), profile))

    async def stored_input(self, name: str) -> Path:
        if name not in self._copies:
            self._copies[name] = asyncio.create_task(asyncio.to_thread(self.inputs.store, name))
        path = await asyncio.shield(self._copies[name])
        if name not in self.state.inputs:
            await self.read_input(name)
        return path

    async def ask(self, question: ev.Asked) -> str | None:
        """None when the user refuses, and at once when nobody is there."""
        waiting: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._replies[question.id] = waiting
        if not self.attended:
            waiting.set_result(None)
        self.emit(question)
        reply: str | None = None
        try:
            with self.clocks.paused():
                reply = await waiting
            return reply
        finally:
            del self._replies[question.id]
            self.emit(ev.Answered(question.id, reply))

    def warn(self, text: str) -> None:
        if all(note.text != text for note in self.state.notes):
            self.emit(ev.Noted(text, "warning"))

    async def approved(self, text: str, agent: str = ev.LEAD) -> bool:
        return await self.ask(ev.Asked(new_id(), "approval", text, agent=agent)) is not None

    def respond(self, question_id: str, reply: str | None) -> None:
        if (waiting := self._replies.get(question_id)) and not waiting.done():
            waiting.set_result(reply)


@dataclass
class AgentContext:
    run: RunContext
    id: str
    models: list[ChatModel]
    instructions: str
    interpreter: Interpreter
    tools: Mapping[str, "Tool"] = field(default_factory=dict)
    max_turns: int | None = None
    compacts: bool = True
    examples: tuple[str, ...] = ()

    @property
    def state(self) -> Agent:
        return self.run.state.agents[self.id]

    def tell(self, text: str, reason: str) -> None:
        self.run.emit(ev.Told(text, reason, agent=self.id))
