"""What the client's methods for models, threads and runs return. Times are seconds since 1970."""

from typing import Any, Literal, NotRequired, TypedDict

RunStatus = Literal["running", "waiting", "completed", "stopped", "limit", "failed", "killed"]


class ModelInfo(TypedDict):
    name: str
    model: str
    display_name: str | None
    description: str | None
    supports_thinking: bool
    supports_reasoning_effort: bool
    supports_vision: bool


class TokenUsage(TypedDict):
    enabled: bool


class ModelList(TypedDict):
    models: list[ModelInfo]
    token_usage: TokenUsage


class Unapproved(TypedDict):
    folder: str
    lines: list[str]
    digest: str  # names these very settings when they are approved or ignored


class Setup(TypedDict):
    default: str | None  # None until a model is set up
    base_url: str
    has_key: bool
    problem: str  # why a run could not use the default model, or why a choice did not take effect
    unapproved: Unapproved | None
    max_upload_bytes: int
    mcp_commands: list[str]


class Trial(TypedDict):
    ok: bool
    message: str


class Upload(TypedDict):
    filename: str
    size: int
    path: str
    virtual_path: str
    artifact_url: str
    original_filename: NotRequired[str]


class Uploaded(TypedDict):
    success: bool
    files: list[Upload]
    message: str


class UploadList(TypedDict):
    files: list[Upload]
    count: int


class ThreadInfo(TypedDict):
    id: str
    title: str
    folder: str
    notebook: str  # empty if it has none
    goal: str
    created: float
    updated: float
    archived: bool
    turns: int


class ThreadPage(TypedDict):
    threads: list[ThreadInfo]
    more: bool


class Spent(TypedDict):
    input_tokens: int
    output_tokens: int
    cost: float | None  # US dollars; None when a price is unknown
    estimated: bool


class Lane(TypedDict):
    id: str
    kind: str
    label: str
    status: Literal["queued", "running", "completed", "stopped", "limit", "failed"]
    doing: str  # its latest step, or the start of its result
    started: float | None
    ended: float | None
    usage: Spent


class TodoInfo(TypedDict):
    content: str
    status: Literal["pending", "in_progress", "completed"]


class OpenQuestion(TypedDict):
    id: str
    kind: Literal["plan", "question", "approval"]
    text: str
    choices: list[str]


class RunSummary(TypedDict):
    id: str
    thread_id: str
    title: str  # the start of its question
    status: RunStatus
    model: str
    origin: str  # empty for a notebook or a program
    folder: str
    notebook: str
    cell: str  # the id of the notebook's cell; empty once another run has taken its turn
    started: float
    ended: float | None
    doing: str
    error: str
    usage: Spent
    lanes: list[Lane]
    todos: list[TodoInfo]
    questions: list[OpenQuestion]
    events: int  # how many its log holds


class RunList(TypedDict):
    runs: list[RunSummary]
    more: bool


class Moment(TypedDict):
    kind: Literal["model", "tool"]
    agent: str
    name: str  # of the model or the tool
    label: str
    status: Literal["running", "completed", "failed", "unfinished"]
    started: float
    ended: float | None
    input: str  # a tool's code or arguments
    output: str


class Artifact(TypedDict):
    name: str
    path: str  # for `get_artifact`
    size: int
    run_id: str


class ArtifactList(TypedDict):
    artifacts: list[Artifact]


class SourceInfo(TypedDict):
    title: str
    url: str
    link: str | None  # the address, if it is a web page


class Note(TypedDict):
    text: str
    level: Literal["info", "warning"]


class RunDetail(RunSummary):
    prompt: str
    answer: str  # Markdown, as the model wrote it
    answer_html: str  # sanitised
    outputs_html: list[str]  # its tables and figures, sanitised
    notes: list[Note]
    timeline: list[Moment]
    files: list[Artifact]
    sources: list[SourceInfo]


class RunEvent(TypedDict):
    id: int
    type: str
    data: dict[str, Any]


class RunEvents(TypedDict):
    events: list[RunEvent]
    ended: RunStatus | None  # set once no more events will follow


class RunCode(TypedDict):
    cells: list[str]


class Report(TypedDict):
    path: str
    verified: bool
    differences: list[str]
