"""A function as a step of a workflow: what it takes, what it gives, and how it is to be run."""

import datetime
import inspect
import math
import re
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from deerflow_nb.errors import UsageError
from deerflow_nb.workflow import hints
from deerflow_nb.workflow.returns import returned_keys, source_of

MAX_CONCURRENCY, MAX_RETRIES = 1000, 100
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400}

Duration = float | str | datetime.timedelta


@dataclass(frozen=True)
class Failed:
    """In a gathered list, in the place of an item that failed."""

    error: str

    def __str__(self) -> str:
        return f"[failed: {self.error}]"


@dataclass(frozen=True, kw_only=True)
class NodeOptions:
    """The keywords of `@node`."""

    name: str = ""
    outputs: str | Iterable[str] | Mapping[str, Any] | None = None
    over: str = ""  # the first parameter takes each item of this list
    when: Callable[..., object] | None = None  # its parameters name values too
    model: str | None = None
    concurrency: int | None = None
    timeout: Duration | None = None  # of each attempt
    retries: int = 0
    memory: bool = False
    cache: bool | Duration = False  # a duration is its expiry
    keep_failures: bool = False


class Node:
    """Calling it calls the function, so that it can be tried alone."""

    def __init__(self, function: Callable[..., Any], options: NodeOptions) -> None:
        self.function, self.options, self.__doc__ = function, options, function.__doc__
        self.name: str = options.name or getattr(function, "__name__", "")
        if not callable(function) or not isinstance(self.name, str) or not self.name.isidentifier():
            raise UsageError(
                f'A node is a function with a name, not {function!r:.80}. Use def, or name="...".'
            )
        self._check_options()
        self.source = source_of(function)
        self.timeout = self._seconds("timeout", options.timeout)
        self.expiry = None if isinstance(options.cache, bool) else self._seconds("cache", options.cache)
        self.parameters = self._parameters(function)
        self.conditions = self._parameters(options.when) if options.when else {}
        self.hints = hints.hints_of(function)
        returns = self.hints.pop("return", None)
        self.item = next(iter(self.parameters), "") if options.over else ""
        if options.over and not self.item:
            raise self._mistake(f"is mapped over `{options.over}`, so it needs a parameter for the item")
        self.outputs = self._outputs(returns)  # None: known only once it has run
        self.takes = {name: optional for name, optional in self.parameters.items() if name != self.item}
        self.needs = dict(self.takes)  # to whether it can do without
        for name, optional in (self.conditions | ({options.over: False} if options.over else {})).items():
            self.needs[name] = optional and self.needs.get(name, True)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        gives = "..." if self.outputs is None else ", ".join(self.outputs)
        return f"<node {self.name}({', '.join(self.needs)}) -> {gives}>"

    def _mistake(self, what: str) -> UsageError:
        return UsageError(f"Node `{self.name}` {what}.")

    def _check_options(self) -> None:
        options = self.options
        width = 1 if options.concurrency is None else options.concurrency
        if not (isinstance(width, int) and 1 <= width <= MAX_CONCURRENCY):
            raise self._mistake(f"needs a `concurrency` from 1 to {MAX_CONCURRENCY:,}")
        if not (isinstance(options.retries, int) and 0 <= options.retries <= MAX_RETRIES):
            raise self._mistake(f"needs `retries` from 0 to {MAX_RETRIES}")
        if not isinstance(options.over, str):
            raise self._mistake('needs the list\'s name for `over`, as in over="questions"')
        if options.when is not None and (
            not callable(options.when) or inspect.iscoroutinefunction(options.when)
        ):
            raise self._mistake("needs a plain function for `when`, as in when=lambda score: score < 0.5")
        if inspect.isgeneratorfunction(self.function) or inspect.isasyncgenfunction(self.function):
            raise self._mistake("yields. Have it return a dict")

    def _seconds(self, option: str, given: Duration | None) -> float | None:
        if isinstance(given, datetime.timedelta):
            given = given.total_seconds()
        elif isinstance(given, str) and (match := re.fullmatch(r"(\d*\.?\d+) ?(s|min|h|d)", given.strip())):
            given = float(match[1]) * _SECONDS[match[2]]
        if given is None or (isinstance(given, int | float) and 0 < given < math.inf):
            return given
        raise self._mistake(f'has {option}={given!r}. Give seconds, or "30s", "5min", "2h" or "7d"')

    def _parameters(self, function: Callable[..., Any]) -> dict[str, bool]:
        found = inspect.signature(function).parameters
        for name, parameter in found.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise self._mistake(f"cannot be given `{name}` by name. Give each input a plain parameter")
        return {name: parameter.default is not parameter.empty for name, parameter in found.items()}

    def _outputs(self, returns: Any) -> dict[str, Any] | None:
        declared = self.options.outputs
        if isinstance(declared, str):
            return {declared: Any if returns is None or hints.can_agree(dict, returns) else returns}
        if declared is not None:
            if not isinstance(declared, Iterable):
                raise self._mistake(
                    "needs a name, a list of names, or a dict of names to types for `outputs`"
                )
            return dict(declared) if isinstance(declared, Mapping) else dict.fromkeys(declared, Any)
        if typing.is_typeddict(returns):
            return hints.hints_of(returns)
        try:  # a decorator may change what is returned
            return None if hasattr(self.function, "__wrapped__") else returned_keys(self.source)
        except TypeError as kind:
            raise self._mistake(f'returns {kind}. Return a dict, or name it: @node(outputs="...")') from None

    def named_outputs(self, returned: Any) -> dict[str, Any]:
        """What one call returned, by name and checked."""
        names = list(self.outputs or ())
        if self.options.outputs is not None:
            if len(names) == 1 and not (isinstance(returned, dict) and list(returned) == names):
                returned = {names[0]: returned}
            elif isinstance(returned, tuple) and len(returned) == len(names):
                returned = dict(zip(names, returned, strict=True))
        if returned is None and not (self.options.outputs and names):
            returned = {}
        if not isinstance(returned, Mapping) or not all(isinstance(name, str) for name in returned):
            what = type(returned).__name__
            raise UsageError(f'It returned {what}. Return a dict of names, or use @node(outputs="...").')
        if self.options.outputs is not None and (missing := [n for n in names if n not in returned]):
            raise UsageError(f"It did not return {listed(missing)}, which its `outputs` promise.")
        if self.outputs is not None and (extra := [name for name in returned if name not in self.outputs]):
            raise UsageError(f"It returned {listed(extra)}, which its `outputs` do not name.")
        for name, hint in (self.outputs or {}).items():
            if name in returned and (found := hints.misfit(returned[name], hint)):
                raise UsageError(f"It returned {found} for `{name}`, not {hints.named(hint)}.")
        return dict(returned)


def listed(names: Iterable[str]) -> str:
    *most, last = [f"`{name}`" for name in names]
    return f"{', '.join(most)} and {last}" if most else last
