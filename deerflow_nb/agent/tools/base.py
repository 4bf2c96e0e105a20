"""A tool is a typed function. Its signature is its schema, and checks what the model sends."""

import difflib
import inspect
import typing
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from deerflow_nb.agent.context import AgentContext
from deerflow_nb.errors import DeerFlowError
from deerflow_nb.events import Streamed, ToolCall
from deerflow_nb.outputs import Failure, Output


class Refused(DeerFlowError):
    """The call cannot be carried out as written. The message is for the model."""


@dataclass(frozen=True)
class Outcome:
    text: str
    outputs: list[Output] = field(default_factory=list)
    failure: Failure | None = None
    ran_code: bool = False


@dataclass(frozen=True)
class Job:
    """One call of a tool by one agent."""

    agent: AgentContext
    call: ToolCall

    def stream(self, text: str) -> None:
        self.agent.run.emit(Streamed(text, self.call.id, agent=self.agent.id))


Action = Callable[..., Awaitable[Outcome | str]]


@dataclass(frozen=True)
class Tool:
    name: str
    schema: dict[str, Any]
    parameters: dict[str, tuple[Any, bool]]  # type, and whether it is required
    action: Action
    concurrent: bool = False  # may run beside its neighbours in one reply
    advertised: bool = True

    async def __call__(self, job: Job) -> Outcome:
        result = await self.action(job, **self._checked(job.call.arguments))
        return Outcome(result) if isinstance(result, str) else result

    def _checked(self, given: dict[str, Any]) -> dict[str, Any]:
        checked = {}
        for name, (kind, required) in self.parameters.items():
            if given.get(name) is not None:
                try:
                    checked[name] = msgspec.convert(given[name], kind, strict=False)
                except msgspec.ValidationError as error:
                    raise Refused(f"Wrong `{name}` for {self.name}: {error}") from None
            elif required:
                near = difflib.get_close_matches(name, given, 1, 0.3)
                raise Refused(f"{self.name} needs `{name}`" + (f", not `{near[0]}`." if near else "."))
        return checked


def tool(
    action: Action, *, like: Callable[..., Any] | None = None, description: str = "", **traits: bool
) -> Tool:
    """`action` takes the job first. With `like`, the name, text and parameters are that function's."""
    source = like or action
    hints = typing.get_type_hints(source, include_extras=True)
    listed = list(inspect.signature(source).parameters.values())[0 if like else 1 :]
    parameters = {
        item.name: (hints.get(item.name, Any), item.default is item.empty)
        for item in listed
        if item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD)
    }
    schemas, definitions = msgspec.json.schema_components(
        [kind for kind, _ in parameters.values()], ref_template="{name}"
    )
    shape = {
        "type": "object",
        "properties": {
            name: _plain(item, definitions) for name, item in zip(parameters, schemas, strict=True)
        },
        "required": [name for name, (_, required) in parameters.items() if required],
    }
    about = description or inspect.getdoc(source) or source.__name__
    function = {"name": source.__name__, "description": " ".join(about.split()), "parameters": shape}
    return Tool(source.__name__, {"type": "function", "function": function}, parameters, action, **traits)


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without references, null branches and titles: several providers refuse them, and all bill for them."""
    if "$ref" in schema:
        rest = {name: item for name, item in definitions.items() if name != schema["$ref"]}
        return _plain(definitions.get(schema["$ref"], {"type": "object"}), rest)
    if len(options := [item for item in schema.get("anyOf", ()) if item != {"type": "null"}]) == 1:
        return _plain(options[0], definitions)
    plain = {key: value for key, value in schema.items() if key not in ("title", "default")}
    if "enum" in plain and all(isinstance(value, str) for value in plain["enum"]):
        plain["type"] = "string"
    if isinstance(plain.get("items"), dict):
        plain["items"] = _plain(plain["items"], definitions)
    if "properties" in plain:
        plain["properties"] = {name: _plain(item, definitions) for name, item in plain["properties"].items()}
    return plain
