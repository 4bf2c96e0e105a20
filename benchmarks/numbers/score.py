"""Scores number tracing on model-labelled answers: python benchmarks/numbers/score.py [--misses] [SET ...]

In answers.txt, «right|wrong|label:wrong|chance:wrong» is a right number and the plants for its place.
An answer is traced once with every number right, then once for each plant.
"""

import argparse
import random
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scenarios import run_scenario

from deerflow_nb.events import Claim
from deerflow_nb.evidence.tracing import trace_numbers

HERE = Path(__file__).parent
SLOT = re.compile("«(.*?)»")
SPLIT_SEED = 2024
ROWS = {
    "right": "right numbers marked",
    "wrong": "wrong numbers marked",
    "label": "wrong label marked",
    "chance": "chance match marked",
}


class Outcome(NamedTuple):
    kind: str
    claims: list[Claim]
    context: str

    @property
    def marked(self) -> bool:
        return any(not claim.supported for claim in self.claims)


def load(name: str) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """A folder, or half of one. The split is by scenario, so that the halves share no run."""
    folder, _, half = name.partition(":")
    scenarios = tomllib.loads((HERE / folder / "scenarios.toml").read_text("utf-8"))
    _, *parts = re.split(r"^=== (\w+)\n", (HERE / folder / "answers.txt").read_text("utf-8"), flags=re.M)
    names = sorted(scenarios)
    random.Random(SPLIT_SEED).shuffle(names)
    for chosen in {"": names, "open": names[::2], "aside": names[1::2]}[half]:
        answers = [text for owner, text in zip(parts[::2], parts[1::2], strict=True) if owner == chosen]
        yield scenarios[chosen], answers


def judge(scenario: dict[str, Any], templates: Sequence[str]) -> Iterator[Outcome]:
    state = run_scenario(scenario)
    sources = [(url, text) for url, text in scenario.get("sources", [])]

    def outcome(kind: str, before: str, number: str, after: str) -> Outcome:
        start, end = len(before), len(before + number)
        claims = trace_numbers(before + number + after, state, (), sources)
        inside = [claim for claim in claims if claim.start < end and claim.start + len(claim.text) > start]
        return Outcome(kind, inside, f"{before[-40:]}«{number}»{after[:25]}".replace("\n", " "))

    for template in templates:
        for slot in SLOT.finditer(template):
            before, after = all_right(template[: slot.start()]), all_right(template[slot.end() :])
            right, *plants = slot[1].split("|")
            yield outcome("right", before, right, after)
            for plant in plants:
                kind, _, number = plant.rpartition(":")
                yield outcome(kind or "wrong", before, number, after)
        yield from strays(template, trace_numbers(all_right(template), state, (), sources))


def strays(template: str, claims: Sequence[Claim]) -> Iterator[Outcome]:
    """Claims on what should have been left alone, such as list numbering."""
    labelled: set[int] = set()
    for slot in SLOT.finditer(template):
        start = len(all_right(template[: slot.start()]))
        labelled.update(range(start, start + len(all_right(slot[0]))))
    for claim in claims:
        if labelled.isdisjoint(range(claim.start, claim.start + len(claim.text))):
            yield Outcome("stray", [claim], claim.text)


def all_right(template: str) -> str:
    return SLOT.sub(lambda slot: slot[1].split("|")[0], template)


def report(name: str, show_misses: bool) -> None:
    outcomes = [outcome for scenario, templates in load(name) for outcome in judge(scenario, templates)]
    totals = Counter(outcome.kind for outcome in outcomes)
    marked = Counter(outcome.kind for outcome in outcomes if outcome.marked)
    print(name)
    for kind, title in ROWS.items():
        print(f"  {title:22} {marked[kind]:3} of {totals[kind]:3}  {marked[kind] / totals[kind]:.1%}")
    print(f"  {'numbers overlooked':22} {sum(not outcome.claims for outcome in outcomes):3}")
    print(f"  {'other text claimed':22} {totals['stray']:3}")
    for outcome in outcomes if show_misses else ():
        if outcome.kind == "stray" or not outcome.claims or outcome.marked == (outcome.kind == "right"):
            found = [claim.evidence.excerpt if claim.evidence else claim.reason for claim in outcome.claims]
            print(f"    {outcome.kind}: {outcome.context}\n        {found}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["first", "second", "third"])
    parser.add_argument("--misses", action="store_true", help="list every number judged wrongly")
    arguments = parser.parse_args()
    for name in arguments.sets:
        report(name, arguments.misses)
