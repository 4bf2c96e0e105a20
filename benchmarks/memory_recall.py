"""How often, and how fast, recall finds a planted fact among 10,000: python benchmarks/memory_recall.py

Facts, cues and queries are model-labelled, and one model wrote them all. The distractors are filled-in templates.
"""

import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from msgspec.structs import replace

from deerflow_nb.config.memory import MemoryConfig
from deerflow_nb.memory.facts import Fact
from deerflow_nb.memory.keeper import Memory

DATA = Path(__file__).with_name("memory")
TOTAL = 10_000
PROJECT = "benchmark"
FIRST_RECALL = """
import pathlib, sys, time
from deerflow_nb.config.memory import MemoryConfig
from deerflow_nb.memory.keeper import Memory
began = time.perf_counter()
Memory(pathlib.Path(sys.argv[1]), MemoryConfig()).recall("How did revenue change?", "benchmark")
print(time.perf_counter() - began)
"""


def lines(name: str) -> list[str]:
    return [line for line in (DATA / name).read_text(encoding="utf-8").splitlines() if line[0] != "#"]


def fact_of(line: str, at: float) -> Fact:
    category, content, cues = line.split(" | ")
    return Fact(content, category, 0.9, PROJECT, "thread", tuple(cues.split(", ")), created=at, updated=at)


def distractors(count: int) -> list[Fact]:
    languages = tomllib.loads((DATA / "distractors.toml").read_text(encoding="utf-8"))
    chance, found = random.Random(0), {}
    while len(found) < count:
        language = languages["english" if len(found) % 5 < 3 else "chinese"]
        line = chance.choice(language["templates"])
        for slot in re.findall(r"\{(\w+)\}", line):
            words, cues = chance.choice(language[slot]).split("/")
            line = f"{line.replace(f'{{{slot}}}', words)}, {cues}"
        found[line] = fact_of(line, 2e8 + len(found))
    return list(found.values())


def first_recall(home: str) -> float:
    return float(subprocess.check_output([sys.executable, "-c", FIRST_RECALL, home]))


def measure(label: str, planted: list[Fact], others: list[Fact], name: str = "held_out") -> None:
    queries = lines(f"{name}.txt")
    with tempfile.TemporaryDirectory() as home:
        memory = Memory(Path(home), MemoryConfig())
        memory.add(planted + others)
        assert len(memory.view(PROJECT).facts) == TOTAL
        missed, seconds, sizes, first = [], [], [], 0
        for fact, query in zip(planted, queries, strict=True):
            began = time.perf_counter()
            recalled = [found.id for found in memory.recall(query, PROJECT).facts]
            seconds.append(time.perf_counter() - began)
            sizes.append(len(recalled))
            first += recalled[:1] == [fact.id]
            if fact.id not in recalled:
                missed.append(query)
        english = [query for query in queries if query.isascii()]
        chinese = [query for query in queries if not query.isascii()]
        found = [f"{len(set(part) - set(missed))}/{len(part)}" for part in (queries, english, chinese)]
        print(
            f"{label}, {name}: recalled {found[0]} (English {found[1]}, Chinese {found[2]}), ranked first {first}"
        )
        print(
            f"  median {statistics.median(sizes):.0f} facts in {statistics.median(seconds) * 1000:.0f} ms; "
            f"building the index {seconds[0]:.2f} s; first recall in a new process {first_recall(home):.2f} s"
        )
        if "--misses" in sys.argv:
            print("".join(f"  missed: {query}\n" for query in missed), end="")


def main() -> None:
    # The planted facts are the oldest, so none is recalled merely for being a recent preference.
    planted = [fact_of(line, 1e8) for line in lines("facts.txt")]
    others = distractors(TOTAL - len(planted))
    bare = [replace(fact, cues=()) for fact in planted]
    measure("With cues", planted, others)
    measure("With cues", planted, others, "development")
    measure("Planted facts without cues", bare, others)
    measure("No fact has cues", bare, [replace(fact, cues=()) for fact in others])
    with tempfile.TemporaryDirectory() as home:
        print(f"Nothing stored: {first_recall(home) * 1000:.1f} ms")


if __name__ == "__main__":
    main()
