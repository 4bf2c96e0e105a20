"""A run's state: a fold of its events, and the only thing that views look at."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.events import LEAD
from deerflow_nb.outputs import Displayed

Status = Literal["running", "waiting", "completed", "stopped", "limit", "failed"]
Message = ev.Told | ev.Replied | ev.StepFinished | ev.Compacted

LIVE_TEXT_CHARS = 2000
CLOSED_TOOLS = {
    *("python", "bash", "read_file", "write_file", "str_replace", "present_files"),
    *("task", "write_todos", "ask_clarification", "skill", "search_sources"),
}


@dataclass
class Step:
    number: int
    agent: str
    call: ev.ToolCall
    started: float
    thought: str = ""  # what the model wrote beside the call
    live_text: str = ""
    end: ev.StepFinished | None = None

    @property
    def code(self) -> str:
        return str(self.call.arguments.get("code") or self.call.arguments.get("command") or "")

    @property
    def label(self) -> str:
        """The model's own label, else the most telling line of the call."""
        given = self.call.arguments
        lines = [line.strip() for line in self.code.splitlines()]
        telling = [line.lstrip("# ") for line in lines if line and not line.startswith(("import ", "from "))]
        others = (value for value in (given.get("prompt"), *given.values()) if isinstance(value, str))
        return " ".join(str(given.get("description") or next(iter(telling), "") or next(others, "")).split())[
            :90
        ]

    @property
    def succeeded(self) -> bool:
        return self.end is not None and self.end.failure is None

    @property
    def ran_code(self) -> bool:
        return self.end is not None and self.end.ran_code

    @property
    def displays(self) -> list[Displayed]:
        return [output for output in self.end.outputs if isinstance(output, Displayed)] if self.end else []


@dataclass
class Agent:
    id: str
    kind: str = LEAD
    label: str = ""
    call: str = ""
    inherits: int = 0
    under: str = ""
    status: Literal["queued", "running"] | ev.Ending = "running"
    started: float | None = None
    ended: float | None = None
    result: str = ""
    messages: list[Message] = field(default_factory=list)
    last_reply: ev.Replied | None = None
    draft: str = ""  # the reply so far
    step: Step | None = None  # the latest
    turns: int = 0
    usage: ev.Usage = field(default_factory=ev.Usage)

    def told(self, reason: str, since: float = 0) -> list[ev.Told]:
        return [m for m in self.messages if isinstance(m, ev.Told) and m.reason == reason and m.at >= since]

    def times_told(self, reason: str, since: float = 0) -> int:
        return len(self.told(reason, since))


@dataclass(slots=True)
class NodeRun:
    start: ev.NodeStarted
    end: ev.NodeFinished | None = None
    items_ended: int = 0
    items_failed: int = 0
    usage: ev.Usage = field(default_factory=ev.Usage)  # with that of its items


@dataclass
class RunState:
    id: str
    start: ev.RunStarted
    end: ev.RunFinished | None = None
    events: list[ev.Event] = field(default_factory=list)
    agents: dict[str, Agent] = field(default_factory=lambda: {LEAD: Agent(LEAD)})
    steps: dict[str, Step] = field(default_factory=dict)
    nodes: dict[str, NodeRun] = field(default_factory=dict)  # by id, items included
    stages: dict[tuple[str, str], NodeRun] = field(default_factory=dict)  # by agent and name, without items
    todos: tuple[ev.Todo, ...] = ()
    questions: dict[str, ev.Asked] = field(default_factory=dict)  # those still open
    inputs: dict[str, ev.InputRead] = field(default_factory=dict)
    attachments: dict[str, ev.FileAttached] = field(default_factory=dict)
    variables: dict[str, ev.VariableReturned] = field(default_factory=dict)
    files: dict[str, ev.FileDelivered] = field(default_factory=dict)
    sources: dict[str, ev.SourceStored] = field(default_factory=dict)
    searches: list[ev.Searched] = field(default_factory=list)
    skills: list[ev.SkillLoaded] = field(default_factory=list)
    recalled: ev.Recalled | None = None
    web_allowed: bool = False
    fingerprints: dict[str, str] = field(default_factory=dict)
    notes: list[ev.Noted] = field(default_factory=list)
    progress: ev.Progressed | None = None
    isolation: str = ""
    reused: str = ""  # the recording whose code this run ran
    usage: ev.Usage = field(default_factory=ev.Usage)
    turns: int = 0
    known_cost: float = 0.0  # of the replies that have a price
    allowances: int = 1  # how many times over the default limits may be spent
    resumed: float = 0.0  # when it last was

    @classmethod
    def fold(cls, run_id: str, events: Iterable[ev.Event]) -> "RunState":
        start, *rest = events
        assert isinstance(start, ev.RunStarted)
        state = cls(run_id, start, events=[start])
        for event in rest:
            state.apply(event)
        return state

    @property
    def status(self) -> Status:
        return self.end.status if self.end else "waiting" if self.questions else "running"

    @property
    def answer(self) -> str:
        return self.end.answer if self.end else ""

    @property
    def lead(self) -> Agent:
        return self.agents[LEAD]

    @property
    def subagents(self) -> list[Agent]:
        return [agent for agent in list(self.agents.values()) if agent.call]

    @property
    def shown(self) -> list[tuple[Step, Displayed]]:
        """The tables and figures that are outputs of the run. A critic's are its own working."""
        steps = (step for step in list(self.steps.values()) if self.agents[step.agent].kind != "critic")
        return [
            (step, output) for step in steps for output in step.displays if output.is_figure or output.is_rich
        ]

    @property
    def saw_the_world(self) -> bool:
        """Whether it read anything that can change unnoticed: the network, or a tool beyond the sandbox."""
        return (
            self.start.options.network
            or any(step.call.name not in CLOSED_TOOLS for step in self.steps.values() if step.succeeded)
            or any(isinstance(event, ev.AgentStarted) and event.opaque for event in self.events)
        )

    @property
    def user_files(self) -> dict[str, ev.FileAttached]:
        return {name: file for name, file in list(self.attachments.items()) if file.origin == "user"}

    @property
    def holds_data(self) -> bool:
        """Whether a model may have seen something of the user's beyond the question."""
        own_tools = (step for step in list(self.steps.values()) if step.call.name not in CLOSED_TOOLS)
        told = any(
            step.succeeded and not step.call.name.startswith(("web_", "generate_")) for step in own_tools
        )
        remembered = self.recalled and self.recalled.lines
        of_project = self.start.instructions or self.start.shelf
        return bool(
            self.inputs or self.user_files or self.start.options.cells or told or remembered or of_project
        )

    def apply(self, event: ev.Event) -> None:
        if not isinstance(event, ev.Transient):
            self.events.append(event)
        if isinstance(event, ev.AgentQueued):
            self.agents[event.agent] = Agent(
                event.agent, event.kind, event.label, event.call, event.inherits, event.under, "queued"
            )
        self._apply_to_agent(event, self.agents[event.agent])
        self._apply_to_run(event)

    def _apply_to_agent(self, event: ev.Event, agent: Agent) -> None:
        if isinstance(event, Message):
            agent.messages.append(event)
        match event:
            case ev.AgentStarted():
                agent.status, agent.started = "running", agent.started or event.at
            case ev.AgentFinished():
                agent.status, agent.result, agent.ended = event.status, event.result, event.at
            case ev.Streamed(step=""):
                agent.draft += event.text
            case ev.Streamed():
                step = self.steps[event.step]
                step.live_text = (step.live_text + event.text)[-LIVE_TEXT_CHARS:]
            case ev.Replied() | ev.RequestFailed():
                agent.draft = ""
                self._spend(agent, event.usage)
                if isinstance(event, ev.Replied):
                    agent.last_reply = event
                    agent.turns += 1
                    self.turns += 1
            case ev.StepStarted(call=call):
                reply = agent.last_reply
                thought = reply.text if reply and reply.calls and reply.calls[0].id == call.id else ""
                number = self.steps[call.id].number if call.id in self.steps else len(self.steps) + 1
                agent.step = self.steps[call.id] = Step(number, agent.id, call, event.at, thought)
            case ev.StepFinished():
                self.steps[event.call].end = event
            case ev.ChildSpent():
                self._spend(agent, event.usage)
                self._charge_node(event.node, event.usage)
                self.turns += event.turns

    def _spend(self, agent: Agent, usage: ev.Usage) -> None:
        agent.usage += usage
        self.usage += usage
        self.known_cost += usage.cost or 0
        if node := self.nodes.get(agent.under):
            self.agents[node.start.agent].usage += usage
            self._charge_node(agent.under, usage)

    def _charge_node(self, node_id: str, usage: ev.Usage) -> None:
        if node := self.nodes.get(node_id):
            node.usage += usage
            self._charge_node(node.start.parent, usage)

    def _apply_to_run(self, event: ev.Event) -> None:
        match event:
            case ev.Progressed():
                self.progress = event if event.label else None
            case ev.SandboxReady():
                self.isolation = event.isolation
            case ev.TodosChanged():
                self.todos = event.todos
            case ev.Asked():
                self.questions[event.id] = event
            case ev.Answered():
                self.questions.pop(event.id, None)
            case ev.LimitsRaised():
                self.allowances += 1
            case ev.InputRead():
                self.inputs[event.name] = event
            case ev.FileAttached():
                self.attachments[event.name] = event
            case ev.SourceStored():
                self.sources[event.url] = event
            case ev.Searched():
                self.searches.append(event)
            case ev.SkillLoaded():
                self.skills.append(event)
            case ev.Recalled():
                self.recalled = event
            case ev.WebAllowed():
                self.web_allowed = True
            case ev.VariableReturned():
                self.variables[event.name] = event
            case ev.FileDelivered():
                self.files[event.name] = event
            case ev.Fingerprinted():
                self.fingerprints = event.digests
            case ev.CodeReused():
                self.reused = event.run
            case ev.Noted():
                self.notes.append(event)
            case ev.NodeStarted():
                self.nodes[event.id] = NodeRun(event)
                if not event.parent:
                    self.stages[event.agent, event.name] = self.nodes[event.id]
            case ev.NodeFinished():
                self.nodes[event.id].end = event
                if whole := self.nodes.get(self.nodes[event.id].start.parent):
                    whole.items_ended += event.status != "stopped"
                    whole.items_failed += event.status == "failed"
            case ev.RunResumed():
                self.end, self.questions, self.resumed = None, {}, event.at
                for agent in self.subagents:
                    agent.status = agent.status if agent.ended else "queued"
                if event.budget:
                    self.start = replace(
                        self.start,
                        options=replace(
                            self.start.options,
                            budget=(self.start.options.budget or event.budget) | event.budget,
                        ),
                    )
            case ev.RunFinished():
                self.end, self.questions, self.progress = event, {}, None
