"""What the embedded model's processes say to each other: one JSON object to a line."""

from typing import Literal

from msgspec import Struct


class _Message(Struct, tag=True, frozen=True):
    pass


class Fetch(_Message, frozen=True):
    repo: str
    cache: str


class Progress(_Message, frozen=True):
    done_bytes: int
    total_bytes: int


class Load(_Message, frozen=True):
    folder: str
    quantisation: str | None
    context_window: int


class Serve(_Message, frozen=True):
    load: Load
    model_id: str
    api_key: str
    cache_gb: float
    idle_seconds: float


class Listening(_Message, frozen=True):
    port: int


class Ready(_Message, frozen=True):
    pass


class Generate(_Message, frozen=True):
    """Answered by any number of `Text`, then one `Finished` or `Failed`."""

    messages: list[dict[str, str]]
    temperature: float
    max_tokens: int | None
    stop: list[str]


class Cancel(_Message, frozen=True):
    pass


class Text(_Message, frozen=True):
    text: str


class Finished(_Message, frozen=True):
    reason: str
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Failed(_Message, frozen=True):
    message: str
    code: Literal["context_length_exceeded", "crashed", "failed"] = "failed"


Message = Fetch | Progress | Load | Serve | Listening | Ready | Generate | Cancel | Text | Finished | Failed
