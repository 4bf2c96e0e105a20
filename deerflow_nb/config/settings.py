"""The shape of `deerflow.yaml`, with every default."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from deerflow_nb.config.channels import ChannelsConfig
from deerflow_nb.config.database import DatabaseConfig, StorageConfig
from deerflow_nb.config.media import MediaConfig
from deerflow_nb.config.memory import MemoryConfig
from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.config.schedules import SchedulesConfig
from deerflow_nb.config.section import Count, Positive, Price, Section
from deerflow_nb.config.server import ServerConfig
from deerflow_nb.config.web import WebConfig

OPENAI_COMPATIBLE = "langchain_openai:ChatOpenAI"
EMBEDDED = "local"


class Pricing(Section, frozen=True):
    """US dollars per million tokens."""

    input: Price
    output: Price
    cached_input: Price | None = None


class ModelConfig(Section, frozen=True):
    name: str
    model: str = ""
    use: str = OPENAI_COMPATIBLE
    base_url: str | None = None
    api_key: str | None = None
    display_name: str | None = None
    description: str | None = None
    supports_tools: bool = True
    supports_vision: bool | None = None  # None: look the model up
    supports_thinking: bool = False
    supports_reasoning_effort: bool | None = None
    when_thinking_enabled: dict[str, Any] | None = None
    when_thinking_disabled: dict[str, Any] | None = None
    context_window: Count | None = None
    pricing: Pricing | None = None
    fallbacks: tuple[str, ...] = ()
    requests_per_minute: Count | None = None
    tokens_per_minute: Count | None = None
    stream_chunk_timeout: Positive = 240
    options: dict[str, Any] = {}  # every other key; goes to the model's class

    def __repr__(self) -> str:
        return f"ModelConfig(name={self.name!r})"  # never the key


class SubagentConfig(Section, frozen=True):
    description: str = ""
    system_prompt: str = ""
    tools: tuple[str, ...] | None = None  # None: every tool that a sub-agent may have
    model: str | None = None
    graph: str | None = None  # "module:name" of a compiled LangGraph graph
    max_turns: Count = 150
    timeout_seconds: Positive | None = None


class SubagentsConfig(Section, frozen=True):
    width: Annotated[int, Meta(ge=1, le=64)] = 8
    timeout_seconds: Positive = 1800
    agents: dict[str, SubagentConfig] = {}


class LimitsConfig(Section, frozen=True):
    """Where a run stops to ask, unless the cell gives a budget."""

    turns: Count = 500
    usd: Positive = 5.0
    batch_usd: Positive = 25.0  # over all the runs of a batch or an evaluation
    unpriced_tokens: Count = 5_000_000
    revisions: Count = 2
    goal_rounds: Count = 8


class Settings(Section, frozen=True):
    models: tuple[ModelConfig, ...] = ()
    roles: dict[str, str] = {}  # "lead", "summary", "judge" or a sub-agent, to a model
    thinking: bool = True
    profile: Literal["full", "names"] = "full"
    sandbox: SandboxConfig = SandboxConfig()
    subagents: SubagentsConfig = SubagentsConfig()
    tools: tuple[str, ...] = ()  # "module:function"
    limits: LimitsConfig = LimitsConfig()
    storage: StorageConfig = StorageConfig()
    web: WebConfig = WebConfig()
    memory: MemoryConfig = MemoryConfig()
    media: MediaConfig = MediaConfig()
    database: DatabaseConfig = DatabaseConfig()
    server: ServerConfig = ServerConfig()
    schedules: SchedulesConfig = SchedulesConfig()
    channels: ChannelsConfig = ChannelsConfig()
