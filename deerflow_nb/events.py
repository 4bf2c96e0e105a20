"""Everything that can happen in a run. The stored log is a sequence of these, and nothing else."""

import time
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from deerflow_nb.options import Budget, Options
from deerflow_nb.outputs import Failure, Output

LEAD = "lead"
MEMORY = "memory"  # the reason of a message that holds recalled memory
# The origins of runs that no person began.
BATCH, EVALUATION, SCHEDULE, WORKFLOW = "batch", "evaluation", "schedule", "workflow"

FileOrigin = Literal["user", "web", "skill", "made"]
Ending = Literal["completed", "stopped", "limit", "failed"]
# Skipped: its condition was false, or one before it. Blocked: a node before it failed.
NodeEnding = Literal["completed", "cached", "skipped", "blocked", "stopped", "failed"]


class Value(Struct, frozen=True, omit_defaults=True):
    pass


class ToolCall(Value, frozen=True):
    id: str
    name: str
    arguments: dict[str, Any]
    fault: str = ""  # what was wrong with the call as the model wrote it
    echo: dict[str, Any] = {}  # signatures that go back to the model that sent them


class Usage(Value, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = 0.0  # US dollars; None when a price is unknown
    estimated: bool = False  # some reply came without token counts

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
            self.estimated or other.estimated,
        )


class Todo(Value, frozen=True):
    content: str
    status: Literal["pending", "in_progress", "completed"] = "pending"


class Evidence(Value, frozen=True):
    kind: Literal["step", "profile", "prompt", "source"]
    excerpt: str
    run: str = ""  # of an earlier turn; empty for this one
    step: str = ""


class Claim(Value, frozen=True):
    kind: Literal["number", "citation"]
    text: str
    start: int  # in the answer
    supported: bool
    evidence: Evidence | None = None
    reason: str = ""  # why it is not supported


class NodeShape(Value, frozen=True):
    name: str
    after: tuple[str, ...] = ()  # the nodes that it takes values from
    over: str = ""  # the list that it is mapped over
    conditional: bool = False


class Logged(Value, frozen=True):
    """A value that went into a node or came out."""

    plain: Any = None  # the value itself; with `blob`, a preview
    blob: str = ""


class Base(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=True):
    at: float = field(default_factory=time.time)
    agent: str = LEAD


class RunStarted(Base, frozen=True):
    thread: str
    prompt: str
    options: Options
    history: tuple[str, ...] = ()  # the earlier turns, as run ids
    model: str = ""
    folder: str = ""
    goal: str = ""
    project: str = ""  # its id
    scope: str = ""  # what memory files this run's facts under, if not its folder
    instructions: str = ""  # the project's
    shelf: str = ""  # a fingerprint of the project's documents; empty if it has none
    person: str = ""  # whose memory it uses, if not the store's owner's
    origin: str = ""  # the surface that began it, if not a notebook or a program
    nodes: tuple[NodeShape, ...] = ()  # a workflow's
    parent: str = ""  # the workflow run whose node began this one

    @property
    def resumable(self) -> bool:
        return bool(self.model) and not (self.nodes or self.parent)

    @property
    def memory_scope(self) -> str:
        return self.scope or self.folder


class RunResumed(Base, frozen=True):
    budget: Budget | None = None  # in place of the one it had


class SandboxReady(Base, frozen=True):
    isolation: str


class AgentQueued(Base, frozen=True):
    kind: str
    label: str
    call: str = ""  # the `task` call behind it; empty for the product's own helpers
    inherits: int = 0  # how many of the lead's messages it starts with
    under: str = ""  # the node or agent that one of those helpers works for


class AgentStarted(Base, frozen=True):
    model: str = ""
    opaque: bool = False  # the user's own graph, whose steps are not in the log


class AgentFinished(Base, frozen=True):
    status: Ending
    result: str
    timed_out: bool = False


class NodeStarted(Base, frozen=True):
    """A workflow's node, or one item of a mapped node."""

    id: str
    name: str
    inputs: dict[str, Logged] = {}
    parent: str = ""  # of an item: its node
    item: int = 0
    items: int | None = None  # of a mapped node: how many
    after: tuple[str, ...] = ()
    code: str = ""


class NodeFinished(Base, frozen=True):
    id: str
    status: NodeEnding
    outputs: dict[str, Logged] = {}
    error: str = ""
    retries: int = 0
    cache: str = ""  # blob


class ChildStarted(Base, frozen=True):
    """A node began a run that has a log of its own."""

    node: str
    run: str
    replayed: bool = False


class ChildSpent(Base, frozen=True):
    usage: Usage
    turns: int = 0
    node: str = ""


class Told(Base, frozen=True):
    """A message in the user's role."""

    text: str
    reason: str = "prompt"
    images: tuple[str, ...] = ()  # blobs


class Requested(Base, frozen=True):
    """The agent's conversation as it now stands went to a model."""

    model: str
    header: str  # blob with the rest of the request: system prompt, tools and settings


class RequestFailed(Base, frozen=True):
    error: str
    usage: Usage = Usage()


class Streamed(Base, frozen=True):
    """Text on its way from a model or from running code. Shown, never stored."""

    text: str
    step: str = ""


class Replied(Base, frozen=True):
    model: str
    text: str
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = Usage()
    cut: bool = False  # by the provider's length limit
    echo: dict[str, Any] = {}  # reasoning fields that go back to the model that sent them


class StepStarted(Base, frozen=True):
    call: ToolCall


class StepFinished(Base, frozen=True):
    call: str
    result: str  # as the model sees it
    outputs: tuple[Output, ...] = ()
    failure: Failure | None = None
    ran_code: bool = False  # false when the call was refused, or handled outside the sandbox


class SandboxLost(Base, frozen=True):
    """The process ended, and its variables with it."""


class Compacted(Base, frozen=True):
    summary: str
    kept: int  # the latest messages, which stay as they are
    covers: tuple[str, ...] = ()  # the earlier turns that the summary stands for


class TodosChanged(Base, frozen=True):
    todos: tuple[Todo, ...]


class Asked(Base, frozen=True):
    id: str
    kind: Literal["plan", "question", "approval"]
    text: str
    choices: tuple[str, ...] = ()


class Answered(Base, frozen=True):
    id: str
    reply: str | None  # None: refused, or nobody was there


class LimitsRaised(Base, frozen=True):
    pass


class InputRead(Base, frozen=True):
    """The run saw a notebook variable's content, so it is stale once that changes."""

    name: str
    digest: str
    summary: str
    profile: str = ""
    from_tool: bool = False  # one of the user's own tools returned it


class InputBound(Base, frozen=True):
    name: str
    digest: str


class FileAttached(Base, frozen=True):
    name: str  # under uploads/
    digest: str
    profile: str = ""
    origin: FileOrigin = "user"


class WebAllowed(Base, frozen=True):
    """By the user, for the rest of the thread."""


class Searched(Base, frozen=True):
    query: str
    urls: tuple[str, ...]


class SourceStored(Base, frozen=True):
    url: str
    title: str
    blob: str  # the whole text, with a form feed between pages
    links: str = ""  # blob with a URL on each line

    @property
    def read_at(self) -> float:
        return self.at


class SkillLoaded(Base, frozen=True):
    name: str
    digest: str
    tools: tuple[str, ...] | None = None  # the only ones that it allows
    by_user: bool = False


class Recalled(Base, frozen=True):
    lines: tuple[str, ...]
    upkeep: Usage = Usage()  # what keeping memory has cost since a run last showed it


class PackageInstalled(Base, frozen=True):
    manager: str
    packages: tuple[str, ...]


class VariableShared(Base, frozen=True):
    """A sub-agent's variable was given to the lead."""

    name: str
    lead_name: str
    blob: str


class VariableReturned(Base, frozen=True):
    name: str
    summary: str
    blob: str = ""  # empty: it is the input of that name, unchanged


class FileDelivered(Base, frozen=True):
    name: str
    blob: str
    note: str = ""


class Fingerprinted(Base, frozen=True):
    """The data that the run left in the sandbox, to tell whether a rebuild comes out the same."""

    digests: dict[str, str]


class CodeReused(Base, frozen=True):
    run: str


class Noted(Base, frozen=True):
    text: str
    level: Literal["info", "warning"] = "info"


class Progressed(Base, frozen=True):
    """Shown, never stored."""

    label: str
    fraction: float | None = None


class RunFinished(Base, frozen=True):
    status: Ending
    answer: str = ""
    error: str = ""
    claims: tuple[Claim, ...] = ()


Event = (
    RunStarted
    | RunResumed
    | SandboxReady
    | AgentQueued
    | AgentStarted
    | AgentFinished
    | NodeStarted
    | NodeFinished
    | ChildStarted
    | ChildSpent
    | Told
    | Requested
    | RequestFailed
    | Streamed
    | Replied
    | StepStarted
    | StepFinished
    | SandboxLost
    | Compacted
    | TodosChanged
    | Asked
    | Answered
    | LimitsRaised
    | InputRead
    | InputBound
    | FileAttached
    | WebAllowed
    | Searched
    | SourceStored
    | SkillLoaded
    | Recalled
    | PackageInstalled
    | VariableShared
    | VariableReturned
    | FileDelivered
    | Fingerprinted
    | CodeReused
    | Noted
    | Progressed
    | RunFinished
)
Transient = Streamed | Progressed


def without_memory(event: Event) -> Event:
    """A message keeps its place, since later events count on it."""
    if isinstance(event, Recalled):
        return msgspec.structs.replace(event, lines=())
    return Told("", MEMORY, at=event.at) if isinstance(event, Told) and event.reason == MEMORY else event


encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Event).decode
