import random
import subprocess
import sys
import time
import types
from collections import Counter
from pathlib import Path

import pytest
from langgraph.store.memory import InMemoryStore

from deerflow_nb.config.paths import data_home
from deerflow_nb.errors import ConfigError, NotFoundError, StoreError
from deerflow_nb.memory.facts import CATEGORIES, SUMMARIES, Fact, Summary, scope_of_summary


def learnt(content, category="context", **more):
    return Fact(content, category, source="thread", **more)


def test_relevant_and_standing_facts_are_recalled_and_others_are_not(notebook):
    book = notebook()
    book.memory.add(
        [
            learnt("Prefers metric units.", "preference"),
            learnt("The fiscal year starts in April.", cues=("quarters",)),
            learnt("订单金额的单位是万元。"),
            learnt("Owns a grey cat."),
        ]
    )
    assert [f.content for f in book.recall("Which quarter was best?").facts] == [
        "The fiscal year starts in April.",
        "Prefers metric units.",
    ]
    assert "万元" in book.recall("上个月的订单有多少？").text
    assert "no number here is evidence" in book.recall('" OR * NEAR( \ud800').text


def test_the_newest_preference_survives_a_crowd_of_relevant_ones(notebook):
    book = notebook()
    book.memory.add([learnt(f"Likes revenue chart style {n}.", "preference") for n in range(100)])
    book.memory.add([learnt("Reply in French.", "preference")])
    assert "French" in book.recall("Chart the revenue").text


def test_expired_facts_and_other_projects_stay_out(notebook):
    ours, theirs = notebook(), notebook("other")
    ours.memory.add([learnt("Old deadline", "constraint", expires=time.time() - 1)])
    ours.create_memory_fact("The client is Zebra", project_only=True)
    ours.import_memory({"history": {"recentMonths": {"summary": "Priced the Zebra merger."}}})
    assert ours.recall("deadline client").text.count("Zebra") == 2
    assert "deadline" not in ours.recall("deadline").text
    assert theirs.recall("deadline client Zebra").text == ""
    assert "Zebra" not in str(theirs.export_memory())


def test_budget_and_counts_always_hold(local):
    chance, pieces = random.Random(1), ["sales", "区域", "</memory>", "🙂", "x" * 40]

    def text():
        return " ".join(chance.choices(pieces, k=chance.choice([2, 8, 45])))

    project = str(local().folder)
    summaries = [Summary(name, scope_of_summary(name, project), text()) for name in SUMMARIES]
    local().memory.add([learnt(text(), chance.choice(CATEGORIES)) for _ in range(300)], summaries)
    for _ in range(40):
        tokens, count = chance.randint(200, 3000), chance.randint(1, 9)
        recalled = local(max_tokens=tokens, per_category=count).recall(text() + " sales")
        assert len(recalled.text.encode()) <= 3 * tokens
        assert max(Counter(fact.category for fact in recalled.facts).values()) <= count
        assert recalled.text.count("</memory>") == 1


def test_the_benchmark_queries_find_their_facts_among_ten_thousand(local, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import memory_recall as benchmark

    planted, memory = [benchmark.fact_of(line, 1e8) for line in benchmark.lines("facts.txt")], local().memory
    memory.add(planted + benchmark.distractors(9950))
    pairs = zip(planted, benchmark.lines("held_out.txt"), strict=True)
    assert sum(fact in memory.recall(query, benchmark.PROJECT).facts for fact, query in pairs) >= 45


def test_an_empty_memory_imports_nothing_heavy_and_writes_nothing(project):
    script = """
import asyncio, sys
from deerflow_nb.config.memory import MemoryConfig
from deerflow_nb.config.paths import data_home
from deerflow_nb.memory.keeper import Memory
memory = Memory(data_home(), MemoryConfig())
asyncio.run(memory.drain_when_quiet(None))
assert asyncio.run(memory.catch_up(None, "t")) and not memory.recall("q", "p").text
assert not memory.take_usage().total_tokens
assert not {"langgraph", "langchain_core", "numpy", "markdown_it"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not data_home().exists()


@pytest.mark.parametrize("factory", ["nowhere_at_all:make", "builtins:dict"])
def test_a_wrong_store_is_explained(local, factory):
    with pytest.raises(ConfigError, match=factory):
        local(store=factory).recall()


def test_a_newer_or_damaged_file_is_explained(local):
    local().create_memory_fact("x")
    content = (path := data_home() / "memory/memory.sqlite").read_bytes()
    path.write_bytes(content[:63] + b"\x09" + content[64:])  # SQLite's user_version
    with pytest.raises(StoreError, match="newer"):
        local().recall()
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="move the file"):
        local().recall()


def test_people_who_share_a_store_share_no_memory(notebook, monkeypatch):
    one_for_all = InMemoryStore()
    monkeypatch.setitem(sys.modules, "their_store", types.SimpleNamespace(make=lambda: one_for_all))
    owner, ann, bo = books = [notebook(person=person) for person in ("", "ann", "bo")]
    for book in books:
        book.create_memory_fact(f"Is called {book.person or 'the owner'}.")
    assert [book.known for book in books] == [["Is called the owner."], ["Is called ann."], ["Is called bo."]]
    with pytest.raises(NotFoundError):
        ann.delete_memory_fact(bo.get_memory()["facts"][0]["id"])
    owner.clear_memory()
    ann.clear_memory()
    assert [book.known for book in books] == [[], [], ["Is called bo."]]
    ann.memory.switch(False)
    assert [book.memory.is_on() for book in books] == [True, False, True]
    owner.memory.switch(False)
    ann.memory.switch(True)
    assert not any(book.memory.is_on() for book in books)
