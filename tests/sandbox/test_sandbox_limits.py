"""Runaway code costs one failure. Each runaway here stops by itself, in case a limit does not hold."""

import asyncio
import subprocess

import numpy as np
import pytest
from support.waiting import until

from deerflow_nb.data.packet import encode
from deerflow_nb.errors import SandboxError
from deerflow_nb.outputs import Displayed
from deerflow_nb.sandbox import channel
from deerflow_nb.sandbox.local.usage import Meter
from deerflow_nb.sandbox.protocol import is_container

ROOMY = {"memory_bytes": 2**40, "processes": 1000, "disk_bytes": 2**40}
DEAF = "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nprint('go')\ntime.sleep(100)"


@pytest.fixture
def patient(monkeypatch):
    """A busy machine must not turn an interrupt into a kill."""
    monkeypatch.setattr(channel, "CANCEL_GRACE_SECONDS", 30)
    monkeypatch.setattr(channel, "TIMEOUT_GRACE_SECONDS", 30)


def test_the_time_limit_interrupts_and_keeps_variables(start, patient):
    box = start(timeout_seconds=0.5)
    while box.python("import time").failure:  # a slow start may itself pass so short a limit
        pass
    failure = box.python("kept = 1\ntime.sleep(100)").failure
    assert (failure.name, failure.line) == ("TimeLimit", 2)
    assert "Variables are kept" in failure.message
    assert "time.sleep(100)" in failure.message
    assert box.bash("sleep 100").failure.name == "TimeLimit"
    assert "kept" in box.variables()


def test_the_time_limit_kills_code_that_ignores_it(start, monkeypatch):
    monkeypatch.setattr(channel, "TIMEOUT_GRACE_SECONDS", 0.3)
    box = start(timeout_seconds=1)
    while box.text(execution := box.python(DEAF)) != "go\n":
        pass
    assert execution.failure.name == "TimeLimit"
    assert "variables are lost" in execution.failure.message
    assert not box.alive


@pytest.mark.parametrize(
    ("verb", "code"),
    [
        ("python", "print('go')\nfor _ in range(10**10): pass"),
        ("python", "import re; print('go'); re.match('(a+)+$', 'a' * 34 + 'b')"),
        ("python", "import os, time; os.system('echo go; sleep 100'); time.sleep(100)"),
        ("python", "for _ in range(10**8): print('go'); display(1)"),
        ("bash", "trap '' INT TERM; echo go; sleep 100 | cat"),
    ],
)
def test_cancelling_keeps_variables(box, patient, verb, code):
    box.outputs("kept = 'yes'")
    box.cancel_once_it_prints(verb, code)
    assert box.prints("print(kept)") == "yes"


def test_cancelling_kills_code_that_ignores_it(start):
    box = start()
    box.cancel_once_it_prints("python", DEAF)
    assert not box.alive
    assert "would not stop" in box.python("1").failure.message


def test_code_cancelled_during_warm_up_or_in_the_queue_never_finishes(start, patient):
    box = start()

    async def cancel_at_once():
        code = "import time; time.sleep(100); ran = True"
        tasks = [asyncio.create_task(box.sandbox.python(code)) for _ in range(2)]
        for _ in range(2):
            await asyncio.sleep(0)
            for task in tasks:
                task.cancel()
        await asyncio.wait(tasks)

    box.wait(cancel_at_once())
    assert box.prints("print('ran' in globals())") == "False"


@pytest.mark.parametrize(
    ("code", "cause"), [("import ctypes; ctypes.string_at(0)", "Segmentation"), ("os._exit(7)", "status 7")]
)
def test_a_crash_is_one_failure(start, code, cause):
    box = start()
    execution = box.python(f"import os; print('before')\n{code}")
    assert cause in execution.failure.message
    assert box.text(execution) == "before\n"
    assert not box.alive
    with pytest.raises(SandboxError, match=cause):
        box.variables()


@pytest.mark.parametrize("allocate", ["b'x' * 2**24", "mmap.mmap(-1, 2**24); held[-1].write(bytes(2**24))"])
def test_memory(start, allocate):
    box = start(memory_mb=300)
    code = f"import mmap, time\nheld = []\nfor _ in range(60): held.append(None); held[-1] = {allocate}\n"
    failure = box.python(code + "time.sleep(30)").failure
    assert failure.name == "MemoryLimit"
    assert "300 MB" in failure.message
    assert not box.alive


def test_threads_forks_and_mapped_inputs_fit_in_a_small_allowance(start, tmp_path):
    with (tmp_path / "big").open("wb") as file:
        encode(np.zeros(60_000_000), allow_pickle=False).write(file)
    box = start(memory_mb=400, processes=8)
    box.bind("big", tmp_path / "big")
    code = (
        "import os, threading, time, numpy as np, polars as pl, pyarrow as pa\n"
        "np.ones((300, 300)) @ np.ones((300, 300))\n"
        "pl.DataFrame({'a': [1]}).group_by('a').len(); pa.table({'a': [1]}).to_pandas()\n"
        "for _ in range(100): threading.Thread(target=time.sleep, args=(1,)).start()\n"
        "shared = b'x' * 100_000_000\n"
        "for _ in range(5):\n    if not os.fork(): time.sleep(0.5); os._exit(0)\n"
        "print(big.sum()); time.sleep(0.5)"
    )
    assert box.python(code).failure is None
    (tmp_path / "big").unlink()


@pytest.mark.parametrize(
    ("verb", "bomb"),
    [
        ("bash", "b() { if [ $1 -gt 0 ]; then b $(($1-1)) & b $(($1-1)) & fi; sleep 30; }; b 6"),
        ("python", "import os, time\nfor _ in range(7): os.fork() or os.setpgid(0, 0)\ntime.sleep(30)"),
    ],
)
def test_a_fork_bomb(start, left_running, verb, bomb):
    box = start(processes=20)
    assert getattr(box, verb)(bomb).failure.name == "ProcessLimit"
    assert not box.alive
    assert left_running() == []


def test_disk_and_tidying_up_afterwards(start):
    box = start(disk_mb=20)
    assert "File too large" in box.python("open('big', 'wb').truncate(30 * 2**20)").failure.message
    failure = box.bash("for n in 1 2 3 4 5; do head -c 10M /dev/zero > workspace/$n; done; sleep 30").failure
    assert failure.name == "DiskLimit"
    again = start(disk_mb=20)
    # A container's files are kept when a step ends, and that one never did.
    tidy = 'test -z "$(ls workspace)"' if is_container(again) else "sleep 0.5; rm workspace/*"
    assert again.bash(tidy).failure is None


def test_deleted_files_that_are_still_open_count_as_disk(start):
    code = (
        "import tempfile, time\nheld = [tempfile.TemporaryFile() for _ in range(5)]\n"
        "for file in held: file.write(bytes(10 * 2**20))\ntime.sleep(30)"
    )
    assert start(disk_mb=20).python(code).failure.name == "DiskLimit"


def test_a_fetch_larger_than_the_disk_limit_is_refused(start, tmp_path):
    box = start(disk_mb=5)
    box.outputs("big = bytes(10 * 2**20)")
    with pytest.raises(SandboxError, match="disk_mb"):
        box.fetch("big", tmp_path / "out")
    assert "big" in box.variables()
    assert not (tmp_path / "out").exists()


def test_a_gigabyte_of_printing_keeps_its_head_and_tail(box):
    text = box.prints("print('first')\nfor _ in range(1000): print('x' * 999_999)\nprint('last')")
    assert text.startswith("first\n")
    assert text.endswith("\nlast")
    assert f"{10**9 + 11 - 30_000:,} characters left out" in text
    assert len(text) < 31_000


def test_a_flood_from_bash_is_clipped_too(box):
    text = box.text(box.bash("seq 2000000"))
    assert text.endswith("\n2000000\n")
    assert len(text) < 31_000


def test_displays_are_capped_in_number_and_size(box):
    many = box.python("for n in range(5000): display(n)")
    assert sum(isinstance(output, Displayed) for output in many.outputs) == 50
    assert "4,950 more displays" in box.text(many)
    assert "left out" in box.prints("from IPython.display import HTML\nHTML('x' * 20_000_000)")
    assert len(box.displays("'x' * 20_000_000")[0].data["text/plain"]) < 31_000


WAKERS = {
    "MemoryLimit": "python3 -c \"import time; held = b'x' * 2**29; time.sleep(30)\"",
    "ProcessLimit": "for n in $(seq 40); do sleep 30 & done; wait",
    "DiskLimit": "for n in 1 2 3; do head -c 10M /dev/zero > workspace/$n; done",
}


@pytest.mark.only("landlock")
@pytest.mark.parametrize("limit", WAKERS)
def test_a_job_left_asleep_is_held_to_the_limits_when_it_wakes(start, processes_in, tmp_path, limit):
    box = start(memory_mb=400, processes=20, disk_mb=20)
    assert box.bash(f"mkfifo alarm; (read < alarm; {WAKERS[limit]}) &").failure is None
    meter = Meter(lambda: [process.pid for process in processes_in(tmp_path)], ROOMY, [])
    until(lambda: not meter.passed_limit() and meter.resting)
    (box.spec.folder / "files" / "alarm").write_text("\n")
    until(lambda: not box.alive)
    assert box.python("1").failure.name == limit


def test_a_meter_rests_only_while_no_process_runs():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cat:
        meter = Meter(lambda: [cat.pid], ROOMY, [])
        until(lambda: not meter.passed_limit() and meter.resting)
        cat.stdin.write(b"x")
        until(lambda: not meter.passed_limit() and not meter.resting)
