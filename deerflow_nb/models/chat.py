"""A `ChatModel` on any LangChain chat model. Importing this is slow, so it happens off the event loop."""

import functools
import pkgutil
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from typing import cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, convert_to_messages
from msgspec.structs import replace

from deerflow_nb.config.settings import OPENAI_COMPATIBLE, ModelConfig
from deerflow_nb.errors import ConfigError
from deerflow_nb.events import Replied, Usage
from deerflow_nb.models import quirks
from deerflow_nb.models.faults import classify, words_of
from deerflow_nb.models.openai_compatible import CompatibleChat
from deerflow_nb.models.pacing import pace_of
from deerflow_nb.models.prices import cost_of, listed_window
from deerflow_nb.models.protocol import Dialect, Fault, Header, Json
from deerflow_nb.models.reading import Reading
from deerflow_nb.models.thinking import options_for

ASSUMED_WINDOW = 128_000  # until the endpoint says otherwise
_SHOWN_OPTIONS = ("temperature", "top_p", "max_tokens", "seed", "reasoning_effort")


class LangChainModel:
    direct = False  # never through a proxy

    def __init__(self, config: ModelConfig, thinking: bool) -> None:
        self.name = config.name
        self._config = config
        self._options = options_for(config, thinking)
        self._needs_ending = self._options.pop("require_finish_signal", True)
        self._chat = self._build()
        self._pace = pace_of(
            config.base_url, config.model, config.requests_per_minute, config.tokens_per_minute
        )
        self._refused: frozenset[str] = frozenset()
        self._demanded: frozenset[str] = frozenset()
        self._profile: Json = dict(getattr(self._chat, "profile", None) or {})

    @functools.cached_property
    def context_window(self) -> int:
        """Found when first needed, as the price library is slow to import."""
        known = self._config.context_window or self._profile.get("max_input_tokens")
        return int(known or listed_window(self._config) or ASSUMED_WINDOW)

    def _build(self) -> BaseChatModel:
        config = self._config
        given = {"model": config.model, "base_url": config.base_url, "api_key": config.api_key}
        arguments: Json = {key: value for key, value in given.items() if value} | self._options
        try:
            if config.use != OPENAI_COMPATIBLE:
                return cast(BaseChatModel, pkgutil.resolve_name(config.use)(**arguments))
            return CompatibleChat.create(arguments, self.direct)
        except ImportError as error:
            package = (error.name or "").split(".")[0].replace("_", "-")
            fix = f"Run: pip install {package}" if package else str(error)
            raise ConfigError(f"Model `{self.name}` needs a package. {fix}") from None
        except OSError as error:
            raise ConfigError(f"Cannot read the certificates ({error}). Check SSL_CERT_FILE.") from None
        except (AttributeError, TypeError, ValueError) as error:
            cause = " ".join(str(error).split("[type=")[0].split())
            raise ConfigError(f"Cannot set up model `{self.name}`: {cause}. Check deerflow.yaml.") from None

    @property
    def dialect(self) -> Dialect:
        vision = self._config.supports_vision
        if vision is None:
            vision = self._profile.get("image_inputs", bool(quirks.SEES_IMAGES.search(self._config.model)))
        vision = vision and "images" not in self._refused
        return Dialect(self.name, self._config.supports_tools, vision, self._refused, self._demanded)

    def header(self, system: str, tools: Sequence[Json]) -> Header:
        parameters: Json = {"model": self._config.model, "stream": True}
        if "stream_options" not in self._refused:
            parameters["stream_options"] = {"include_usage": True}
        parameters |= {key: self._options[key] for key in _SHOWN_OPTIONS if key in self._options}
        parameters |= self._options.get("extra_body") or {}
        return Header(self.dialect, system, tools if self._config.supports_tools else (), parameters)

    def cost(self, usage: Usage) -> float | None:
        return cost_of(self._config, usage)

    async def connect(self, on_progress: Callable[[str, float | None], None]) -> None:
        """An endpoint needs no preparing."""

    async def reply(
        self, header: Header, messages: list[Json], tokens: int, on_text: Callable[[str], None]
    ) -> Replied:
        async with self._pace.turn(tokens) as ticket:
            stream = Reading(header, on_text)
            try:
                await stream.read(self._stream(header, messages), self._config.stream_chunk_timeout)
                if stream.ending in quirks.BROKEN_OFF:
                    raise EOFError(f"its finish_reason was `{stream.ending}`")
                if not stream.ending and self._needs_ending:
                    raise EOFError("it had no finish_reason (if this endpoint never sends one, set "
                                   "require_finish_signal: false)")  # fmt: skip
            except Exception as error:
                fault = self._fault(error, header.dialect)
                if fault.remedy == "slow down":
                    self._pace.slow_down(ticket, fault.wait)
                fault.usage = self._priced(stream.usage(tokens)) if stream.parts.size else Usage()
                raise fault from error
            usage = self._priced(stream.usage(tokens))
            ticket.tokens = usage.total_tokens
        if stream.ending in quirks.FILTERED:
            raise Fault(
                f"The content filter of `{self.name}` stopped the reply. Reword it.", "none", usage=usage
            )
        if not stream.parts.text.strip() and not stream.calls():
            why = (
                "used up max_tokens before it wrote anything. Raise it"
                if stream.cut
                else "was empty. Try again"
            )
            raise Fault(f"The reply of `{self.name}` {why}.", "nudge", usage=usage)
        return Replied(self.name, stream.parts.text, stream.calls(), usage, stream.cut, stream.echo())

    def _stream(self, header: Header, messages: list[Json]) -> AsyncGenerator[AIMessageChunk]:
        if isinstance(self._chat, CompatibleChat):
            tools: Json = {"tools": list(header.tools)} if header.tools else {}
            return self._chat.chunks(messages, stream_usage="stream_options" in header.parameters, **tools)
        chat = self._chat.bind_tools(list(header.tools)) if header.tools else self._chat
        return cast(AsyncGenerator[AIMessageChunk], chat.astream(convert_to_messages(messages)))

    def _priced(self, usage: Usage) -> Usage:
        return replace(usage, cost=self.cost(usage))

    def _fault(self, error: Exception, sent: Dialect) -> Fault:
        """Also learns from it what this endpoint takes."""
        fault, text = classify(error, self._config), words_of(error)
        if fault.remedy == "compact" and (stated := quirks.STATED_WINDOW.search(text)):
            self.context_window = min(self.context_window, int(stated[1]))
        elif getattr(error, "status_code", None) in (400, 422):
            if demanded := _named(quirks.DEMAND, quirks.DEMANDED_PARTS, text):
                self._demanded |= demanded
            else:
                self._refused |= _named(quirks.REFUSAL, quirks.OPTIONAL_PARTS, text)
            if self.dialect != sent:  # another agent may have learnt it first
                fault.remedy, fault.wait = "retry", 0
        return fault


def _named(complaint: re.Pattern[str], parts: dict[str, str], text: str) -> set[str]:
    return {part for part, words in parts.items() if complaint.search(text) and re.search(words, text)}
