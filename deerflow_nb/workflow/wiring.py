"""Joining nodes by the names that they take and give, and finding what is wrong before anything runs."""

import difflib
import graphlib
from collections.abc import Iterable, Mapping
from typing import Any

from deerflow_nb.data.kinds import kind_of
from deerflow_nb.errors import UsageError
from deerflow_nb.events import NodeShape
from deerflow_nb.workflow import hints
from deerflow_nb.workflow.nodes import Failed, Node, listed


class Wiring:
    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = {node.name: node for node in nodes}
        self.producers: dict[str, Node] = {}
        for node in self.nodes.values():
            for name in node.outputs or ():
                if name in self.producers:
                    raise UsageError(twice(name, self.producers[name], node))
                self.producers[name] = node
        # Their outputs are known only once they have run.
        self.unread = [node for node in self.nodes.values() if node.outputs is None]
        self.shapes = tuple(self._shape(self.nodes[name]) for name in self._order())
        for node in self.nodes.values():
            self._check_hints(node)

    def _shape(self, node: Node) -> NodeShape:
        before = makers(node.needs, self.producers)
        return NodeShape(node.name, before, node.options.over, node.options.when is not None)

    def _order(self) -> list[str]:
        try:
            before = {name: makers(node.needs, self.producers) for name, node in self.nodes.items()}
            return list(graphlib.TopologicalSorter(before).static_order())
        except graphlib.CycleError as error:
            cycle = " → ".join(f"`{name}`" for name in error.args[1])
            raise UsageError(
                f"These nodes wait for each other in a cycle: {cycle}. Give one of the outputs a new name."
            ) from None

    def _check_hints(self, node: Node) -> None:
        wanted = {name: node.hints[name] for name in node.takes if name in node.hints}
        if node.options.over:
            item = node.hints.get(node.item, Any)
            wanted[node.options.over] = Iterable[item]  # type: ignore[valid-type]
        for name, hint in wanted.items():
            if not (producer := self.producers.get(name)):
                continue
            given = (producer.outputs or {})[name]
            given = list[given] if producer.options.over else given  # type: ignore[valid-type]
            if not hints.can_agree(given, hint) or (name == node.options.over and given is str):
                takes = (
                    "a list" + f" of {hints.named(item)}" * (item is not Any)
                    if name == node.options.over
                    else hints.named(hint)
                )
                raise UsageError(
                    f"Node `{node.name}` takes `{name}` as {takes}, but `{producer.name}` gives "
                    f"{hints.named(given)}. Change one of them."
                )

    @property
    def inputs(self) -> dict[str, bool]:
        """The names that no node is known to give, each with whether all can do without it."""
        found: dict[str, bool] = {}
        for name, optional in (need for node in self.nodes.values() for need in node.needs.items()):
            if name not in self.producers:
                found[name] = optional and found.get(name, True)
        return found

    def final(self, names: Iterable[str]) -> list[str]:
        taken = {name for node in self.nodes.values() for name in node.needs}
        return [name for name in names if name not in taken]

    def check(self, given: Mapping[str, Any]) -> None:
        if not self.nodes:
            raise UsageError("This workflow has no nodes. Add one with add_node.")
        inputs = self.inputs
        for name in given:
            if name in self.producers:
                raise UsageError(
                    f"`{name}` is given as an input, but node `{self.producers[name].name}` gives it too. "
                    "Leave it out, or rename one."
                )
            if name not in inputs:
                near = difflib.get_close_matches(name, inputs, 1)
                fix = f"The inputs are {listed(inputs)}." if inputs else "This workflow has no inputs."
                raise UsageError(
                    f"No node takes `{name}`. " + (f"Did you mean `{near[0]}`?" if near else fix)
                )
        for node in self.nodes.values():
            absent = [
                n for n, optional in node.needs.items() if not optional and n in inputs and n not in given
            ]
            if absent and all(other is node for other in self.unread):
                raise UsageError(self.missing(absent[0]))
            check_values(node, given, {})

    def missing(self, name: str) -> str:
        waiting = [node.name for node in self.nodes.values() if node.needs.get(name) is False]
        near = difflib.get_close_matches(name, self.producers, 1)
        hint = f" Node `{self.producers[near[0]].name}` gives `{near[0]}`." if near else ""
        return (
            f"No node gives `{name}`, which is needed by {listed(waiting)}. Pass it: run({name}=...).{hint}"
        )


def makers(names: Iterable[str], producers: Mapping[str, Node]) -> tuple[str, ...]:
    """The nodes that give these values."""
    return tuple(dict.fromkeys(producers[name].name for name in names if name in producers))


def twice(name: str, one: Node, other: Node) -> str:
    return f"Nodes `{one.name}` and `{other.name}` both give `{name}`. Rename one of the outputs."


def check_values(node: Node, values: Mapping[str, Any], producers: Mapping[str, Node]) -> None:
    def refuse(name: str, wanted: str, found: str) -> UsageError:
        source = f"`{producers[name].name}` gave" if name in producers else "the input is"
        return UsageError(f"Node `{node.name}` takes `{name}` as {wanted}, but {source} {found}.")

    for name in node.takes.keys() & node.hints.keys() & values.keys():
        if found := hints.misfit(_without_failed(values[name]), node.hints[name]):
            raise refuse(name, hints.named(node.hints[name]), found)
    if (over := node.options.over) in values:
        if (items := items_of(values[over])) is None:
            raise refuse(over, "a list", type(values[over]).__name__)
        hint = node.hints.get(node.item, Any)
        if hint is not Any and (found := hints.misfit(_without_failed(items), list[hint])):  # type: ignore[valid-type]
            raise refuse(over, f"a list of {hints.named(hint)}", found)


def _without_failed(value: Any) -> Any:
    return [item for item in value if not isinstance(item, Failed)] if type(value) is list else value


def items_of(value: Any) -> list[Any] | None:
    """A table's items are its rows, as dicts."""
    match kind_of(value):
        case "DataFrame":
            return list(value.to_dict("records"))
        case "polars DataFrame":
            return list(value.to_dicts())
    ordered = hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping | set | frozenset)
    return list(value) if ordered and isinstance(value, Iterable) else None
