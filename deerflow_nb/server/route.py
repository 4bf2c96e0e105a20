"""What a row of the route table means. Nothing here loads the client until a shape is asked for."""

import functools
import inspect
import re
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

PREFIX = "deerflow/api"
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Route:
    verb: str
    path: str
    method: str
    sends: Literal["json", "file", "events", "changes"] = "json"
    upload: str = ""  # the parameter that gets the request's body, as a file
    paths: tuple[str, ...] = ()  # parameters that name files under the server's root
    without: tuple[str, ...] = ()  # parameters that a request may not give
    runs_code: bool = False  # or decides what code will run, or where data will go

    @property
    def action(self) -> str:
        """What Jupyter's Authorizer is asked to allow."""
        return "execute" if self.runs_code else "read" if self.verb == "GET" else "write"

    @property
    def resource(self) -> str:
        return f"deerflow:{self.path.partition('/')[0].removesuffix('.json')}"

    @property
    def in_path(self) -> list[str]:
        return _PLACEHOLDER.findall(self.path)

    @property
    def takes_json(self) -> bool:
        return self.verb not in ("GET", "DELETE") and not self.upload

    @functools.cached_property
    def pattern(self) -> re.Pattern[str]:
        """Only the last part of a file's address may hold slashes."""
        named = _PLACEHOLDER.sub(r"(?P<\1>[^/]+)", self.path.replace(".", r"\."))
        return re.compile(named.replace("<path>[^/]", "<path>."))

    @property
    def function(self) -> Callable[..., Any]:
        from deerflow_nb.server.served import ServedClient

        return typing.cast(Callable[..., Any], getattr(ServedClient, self.method))

    @functools.cached_property
    def result(self) -> Any:
        return typing.get_type_hints(self.function)["return"]

    @functools.cached_property
    def request(self) -> type[msgspec.Struct]:
        """The method's other parameters, which come in the JSON body or else in the query."""
        hints = typing.get_type_hints(self.function, include_extras=True)
        hints |= {name: list[str] if name == "files" else str | None for name in self.paths}
        fields = [
            (name, hints[name]) if given.default is given.empty else (name, hints[name], given.default)
            for name, given in inspect.signature(self.function).parameters.items()
            if name not in ("self", self.upload, *self.in_path, *self.without)
        ]
        title = f"{self.name[0].upper()}{self.name[1:]}Request"
        return msgspec.defstruct(title, fields, kw_only=True, forbid_unknown_fields=True)

    @property
    def name(self) -> str:
        """Unique, though two routes may share a method."""
        first, *rest = self.method.split("_")
        in_thread = "thread_id" in self.in_path and self.path.endswith("/runs")
        streamed = self.sends in ("events", "changes")
        return first + "".join(map(str.title, rest)) + "InThread" * in_thread + "Stream" * streamed
