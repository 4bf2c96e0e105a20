"""Real kernels on one queue."""

import threading
import time
from pathlib import Path

import pytest
from support.kernel import Kernel


@pytest.fixture
def kernel(project, extractor):
    started = []

    def start(**settings):
        started.append(new := Kernel(project))
        tests = str(Path(__file__).parents[1])
        cell = new.run(
            f"import runpy, sys; sys.path.append({tests!r})\n"
            f"book = runpy.run_path({tests!r} + '/memory/conftest.py')['Notebook']({str(project)!r}, **{settings})"
        )
        assert cell.ok, cell.error
        return new

    yield start
    for each in started:
        if each.manager.has_kernel:
            each.close()


@pytest.mark.parametrize("during_extraction", [False, True])
def test_a_preference_outlives_its_killed_kernel(kernel, local, extractor, during_extraction):
    first = kernel(quiet_seconds=0 if during_extraction else 1000)
    extractor.server.script(lambda body: extractor.reply(hold=threading.Event()))
    assert first.run("book.say('Use metric units.'); book.start_draining()").ok
    while during_extraction and not extractor.prompts:
        time.sleep(0.01)
    first.close()
    extractor.server.script(extractor.echo)
    second = local("other", quiet_seconds=1000, catch_up_seconds=200)
    assert second.catch_up()
    assert "Use metric units." in second.recall("How tall is it?").text


def test_four_kernels_lose_nothing_and_extract_nothing_twice(kernel, local, extractor):
    kernels = [kernel() for _ in range(4)]
    source = """
for n in range(10):
    book.say(f"Said {k} {{n}}", thread="thread {k}")
    book.start_draining()
    book.create_memory_fact(f"Added {k} {{n}}")
book.drain()
"""
    cells = [each.send(source.format(k=k)) for k, each in enumerate(kernels)]
    assert [each.finish(cell).error for each, cell in zip(kernels, cells, strict=True)] == [""] * 4
    said, added = ([f"{verb} {k} {n}" for k in range(4) for n in range(10)] for verb in ("Said", "Added"))
    assert sorted(extractor.prompts) == said
    assert local().known == added + said
    assert local().memory.spending.read().requests == len(extractor.server.requests)
