"""What containers and pods have in common, on a real engine and a real cluster."""

import asyncio
import http.client
import json
import os
import signal
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

import msgspec
import pandas as pd
import pytest
from data.awkward import COLUMNS, INDEXES, OTHERS, assert_same, random_frame, written
from support.containers import OTHER_PANDAS_IMAGE
from support.waiting import until

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.data.packet import load
from deerflow_nb.errors import SandboxError, TransferError
from deerflow_nb.sandbox.containers import image
from deerflow_nb.sandbox.containers.engine import Order
from deerflow_nb.sandbox.containers.records import Record, Records
from deerflow_nb.sandbox.leftovers import remove_leftovers
from deerflow_nb.store.blobs import digest_of

pytestmark = pytest.mark.only("containers")

OWNER = """
import asyncio, msgspec, os, sys
from pathlib import Path
from deerflow_nb.sandbox.protocol import SandboxConfig, SandboxSpec
from deerflow_nb.sandbox.start import start_sandbox

async def main():
    config, folder = msgspec.json.decode(sys.argv[1], type=SandboxConfig), Path(sys.argv[2])
    box = await start_sandbox(SandboxSpec(config, folder / "thread", home=folder / "home"))
    await box.bash("setsid sleep 600 &")
    print("ready", flush=True)
    os.kill(os.getpid(), int(sys.argv[3]))

asyncio.run(main())
"""


@pytest.fixture
def clean(back_end_settings, tmp_path):
    config = SimpleNamespace(
        settings=SimpleNamespace(sandbox=msgspec.convert(back_end_settings, SandboxConfig))
    )
    return lambda **options: remove_leftovers(config, SimpleNamespace(home=tmp_path / "home"), **options)


def test_data_crosses_exactly_to_another_major_version_of_pandas(start, tmp_path):
    box = start(image=OTHER_PANDAS_IMAGE)
    assert box.prints("import pandas; print(pandas.__version__[0])") != pd.__version__[0]
    values = {"columns": COLUMNS, "indexes": INDEXES, "others": OTHERS}
    values["frames"] = [random_frame(seed) for seed in range(30)]
    for name, value in values.items():
        box.bind(name, packet := written(value, tmp_path))
        assert box.fetch(name, tmp_path / name).refusal == ""
        assert_same(load(tmp_path / name, allow_pickle=False), value)
        assert digest_of(tmp_path / name) == packet.name

    table = pd.DataFrame({"word": ["a", None, "c"], "day": pd.date_range("2024", periods=3, tz="Asia/Tokyo")})
    box.bind("latest", written(lambda: table.day.max(), tmp_path, allow_pickle=True))
    assert box.prints("print(latest())") == "2024-01-03 00:00:00+09:00"


def test_a_function_is_refused_by_another_python_and_other_pickles_are_not(box, tmp_path, monkeypatch):
    monkeypatch.setattr(image, "PYTHON", "3.0")
    with pytest.raises(TransferError, match=r"Python 3\.0 cannot run.*sandbox build"):
        box.bind("double", written(lambda x: 2 * x, tmp_path, allow_pickle=True))
    box.bind("options", written(SimpleNamespace(size=3), tmp_path, allow_pickle=True))
    assert box.prints("print(options.size)") == "3"


def test_files_belong_to_the_user_and_links_stay_behind(box):
    box.clear_files()
    box.bash("mkdir -p a/empty; echo 'echo hi' > a/run; chmod 4777 a/run; ln -s /etc a/link; mkfifo a/pipe")
    kept = box.spec.folder / "files/a"
    assert sorted(path.name for path in kept.iterdir()) == ["empty", "run"]
    assert ((kept / "run").stat().st_uid, (kept / "run").stat().st_mode & 0o7777) == (os.getuid(), 0o700)
    assert box.prints("import os; print(os.getuid() != 0)") == "True"


def test_sandboxes_of_a_thread_see_each_others_changes(start):
    first, second = start(), start()

    def listing(box):
        return (
            box.text(box.bash("find workspace -mindepth 1 -printf '%p:%y%s '")).replace("d4096", "d").split()
        )

    first.bash("cd workspace; mkdir -p a/b; echo 1 > a/b/c; echo 1 > swap; echo 'echo ran' > 名; chmod +x 名")
    assert second.text(second.bash("workspace/名")) == "ran\n"
    second.bash("cd workspace; rm -r a swap 名; echo 22 > a; mkdir swap; touch swap/in")
    assert sorted(listing(first)) == ["workspace/a:f3", "workspace/swap/in:f0", "workspace/swap:d"]
    for number in range(10):  # the same size, in quick succession
        first.outputs(f"open('workspace/a', 'w').write('{number}');")
        assert second.read_file("workspace/a", 9) == str(number).encode()
    first.bash("echo report > outputs/r")
    assert first.deliverables() == second.deliverables() != {}


def test_a_cancelled_transfer_leaves_the_sandbox_usable(box, tmp_path):
    packet = written(os.urandom(30_000_000), tmp_path)

    async def cancel():
        task = asyncio.create_task(box.sandbox.bind("noise", packet))
        await asyncio.sleep(0.01)
        task.cancel()

    box.wait(cancel())
    box.bind("noise", packet)
    assert box.digests(["noise"]) == {"noise": packet.name}


def test_a_web_app_is_reached_on_loopback_by_its_own_name_only(start):
    box = start(network=True)
    assert box.new_apps() == {}
    box.write_file("outputs/big", content := os.urandom(3_000_000))
    box.bash("python -m http.server --bind 127.0.0.1 8123 &")
    url = urlsplit(until(box.new_apps)[8123])
    assert box.new_apps() == {}

    def get(host):
        connection = http.client.HTTPConnection("127.0.0.1", url.port)
        connection.request("GET", "/outputs/big", headers={"Host": host})
        with connection.getresponse() as response:
            return response.status, response.read()

    assert get(url.netloc) == (200, content)
    assert get(f"localhost:{url.port}")[0] == 403
    box.close()
    with pytest.raises(ConnectionRefusedError):
        get(url.netloc)


def test_one_that_the_system_kills_for_memory_says_so(start):
    # Files in memory belong to no process, so only the container's own limit sees them.
    failure = start(memory_mb=200).bash("head -c 195M /dev/zero > /dev/shm/a; sleep 200").failure
    assert failure.name == "MemoryLimit"


def test_an_idle_one_expires_and_a_busy_one_does_not(start, left_running):
    box = start(idle_minutes=0.05)
    assert box.bash("sleep 4").failure is None
    until(lambda: not left_running())
    assert "expired after 0.05 idle minutes" in box.python("1").failure.message


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_it_ends_without_its_owner(back_end_settings, engine, left_running, clean, tmp_path, how):
    settings = back_end_settings | ({"idle_minutes": 0.05} if how == signal.SIGSTOP else {})
    command = [sys.executable, "-c", OWNER, json.dumps(settings), tmp_path, str(how.value)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as owner:
        try:
            assert owner.stdout.readline() == b"ready\n"
            (record,) = (tmp_path / "home/sandboxes").glob("*.json")
            until(lambda: engine.fate(record.stem))
        finally:
            owner.kill()
    assert record.exists()
    assert [record.stem in line for line in clean()] == [True]
    assert (left_running(), record.exists()) == ([], False)


def test_clean_removes_only_our_leftovers(start, engine, left_running, clean, tmp_path):
    box, records = start(), Records(tmp_path / "home")
    (in_use,) = left_running()
    limits = {"memory_bytes": 1 << 28, "processes": 10, "disk_bytes": 1 << 20}
    ours, theirs = f"{in_use}-ours", f"{in_use}-theirs"
    for name, owner in ((ours, records.owner()), (theirs, "another")):
        engine.create(Order(name, owner, box.spec.config.image, False, limits, box.spec.config))
    records.add("far", Record(box.isolation, "another place"))
    records.release("far")
    kept = "far may be left in another place, which was not reached. Its record is kept."
    try:
        assert clean(dry_run=True) == [f"Would remove the {engine.noun} {ours}.", kept]
        assert engine.exists(ours)
        assert clean() == [f"Removed the {engine.noun} {ours}.", kept]
        assert (left_running(), engine.exists(theirs), box.prints("print(1)")) == ([in_use], True, "1")
    finally:
        engine.remove(theirs)


def test_a_record_is_kept_until_the_back_end_confirms(
    start, engine, left_running, clean, tmp_path, monkeypatch
):
    def unreachable(*_):
        raise SandboxError("No answer.")

    box = start()
    (name,) = left_running()
    with monkeypatch.context() as patch:
        patch.setattr(type(engine), "remove", unreachable)
        box.close()
        assert clean() == [f"Could not confirm that {name} is gone, so its record is kept. No answer."]
    assert list(Records(tmp_path / "home").read()) == [name]
    assert clean()[0].startswith("Removed")
    assert (Records(tmp_path / "home").read(), left_running()) == ({}, [])
