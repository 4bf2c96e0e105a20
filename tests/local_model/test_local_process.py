import asyncio
import shutil
import subprocess
import sys
from dataclasses import replace

import openai
import psutil
import pytest
from local_model.support import ENDLESS, answers, ask, eventually, has_ended, start, workers

from deerflow_nb.errors import ConfigError, ModelError
from deerflow_nb.models.local import catalog, files, process

pytestmark = pytest.mark.usefixtures("no_model_running")


def test_callers_share_one_quiet_process(tiny, capfd):
    async def three_at_once():
        return await asyncio.gather(*(process.endpoint(tiny, lambda *_: None) for _ in range(3)))

    (endpoint,) = set(asyncio.run(three_at_once()))
    progress = []
    assert start(tiny, progress) == endpoint
    assert progress == []
    assert answers(endpoint)
    assert capfd.readouterr() == ("", "")
    server = psutil.Process(endpoint.pid)
    assert endpoint.api_key not in f"{server.cmdline()} {server.environ()} {endpoint}"


def test_a_killed_server_is_replaced(tiny):
    first = start(tiny)
    server, (worker,) = psutil.Process(first.pid), workers(first)
    server.kill()
    assert eventually(lambda: not server.is_running() and has_ended(worker))
    assert answers(start(tiny))


def test_a_killed_worker_costs_at_most_the_reply_it_was_writing(tiny):
    endpoint = start(tiny)
    workers(endpoint)[0].kill()
    stream = ask(endpoint, ENDLESS, stream=True)
    next(stream)
    workers(endpoint)[0].kill()
    with pytest.raises(openai.APIError, match="signal 9"):
        list(stream)
    assert answers(endpoint)


def test_nothing_outlives_a_killed_owner_even_if_it_has_forked(tiny):
    script = f"""
import asyncio, os, sys
from deerflow_nb.models.local import catalog, process
endpoint = asyncio.run(process.endpoint(catalog.choose({tiny.repo!r}), lambda *_: None))
if os.fork():
    print(endpoint.pid, flush=True)
sys.stdin.read()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as owner:
        server = psutil.Process(int(owner.stdout.readline()))
        (worker,) = server.children()
        owner.kill()
        assert eventually(lambda: has_ended(server) and has_ended(worker))


def test_memory_is_bounded_and_callers_do_not_notice(tiny):
    endpoint = start(replace(tiny, cache_gb=0.06))
    loaded, seen = workers(endpoint)[0].memory_info().rss, set()
    for number in range(20):  # left alone, the engine grows by 12 MB with each
        assert ask(endpoint, f"{number} is a number.", max_tokens=1).usage.completion_tokens == 1
        seen.add(workers(endpoint)[-1])
        assert workers(endpoint)[-1].memory_info().rss < loaded + 150e6
    assert 1 < len(seen) < 15


def test_an_idle_model_leaves_memory_and_comes_back(tiny, monkeypatch):
    monkeypatch.setattr(process, "IDLE_SECONDS", 0.2)
    endpoint = start(tiny)
    assert eventually(lambda: not workers(endpoint))
    assert answers(endpoint)


def test_modules_in_the_notebooks_folder_are_not_imported(tiny, tmp_path, monkeypatch):
    (tmp_path / "mistralrs.py").write_text("raise SystemExit('imported from the folder')")
    monkeypatch.chdir(tmp_path)
    assert answers(start(tiny))


def test_the_quantised_copy_is_reused_and_remade_if_damaged(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(files.hub_cache()))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    tiny = replace(tiny, quantisation="Q8_0")
    start(tiny)
    process.shutdown()
    (copy,) = tmp_path.rglob("*.uqff")
    written = copy.stat()
    start(tiny)
    assert copy.stat().st_mtime_ns == written.st_mtime_ns
    process.shutdown()
    copy.unlink()
    copy.write_text("damaged")
    assert answers(start(tiny))
    assert copy.stat().st_size == written.st_size


def test_damaged_weights_give_a_clear_error(tiny, tmp_path):
    folder = shutil.copytree(files.find(tiny.repo), tmp_path / "m", ignore=shutil.ignore_patterns("model.*"))
    (folder / "model.safetensors").write_text("not weights")
    with pytest.raises(ModelError, match="Could not load"):
        start(catalog.choose(str(folder)))


def test_a_missing_extra_gives_the_install_command(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "mistralrs", None)
    with pytest.raises(ConfigError, match="pip install mistralrs huggingface-hub"):
        start(tiny)
