"""Recordings from someone else are data."""

import json
import pickle
import random
import zipfile
from pathlib import Path

import pytest
import xxhash
from support.scripted import KEY, Error, last, python, tasks

from deerflow_nb import DeerFlowClient
from deerflow_nb.errors import DeerFlowError, StoreError, UsageError
from deerflow_nb.views import saved

QUESTION = "Scale `sales` by rate.txt"
CODE = (
    "top = sales.tail(2).revenue * int(open('uploads/rate.txt').read())\ntop.to_csv('outputs/top.csv')\ntop"
)


@pytest.fixture
def shared(client, model, sales, project, configure):
    configure(
        models=[{"name": "house-model", "model": "house-model-v2", "base_url": model.url, "api_key": KEY}]
    )
    (project / "rate.txt").write_text("2")
    down = Error(400, "down at private-endpoint")
    model.script(python(CODE), tasks("Help"), down, "See `top`.", python("x = 1"), down)
    run = client.run(QUESTION, {"sales": sales}, budget="777777tokens")
    failed = client.run("And then?", thread_id=run.thread_id)
    return client.export_recordings([run, failed], "analysis")


@pytest.fixture
def colleague(shared, sales, tmp_path, monkeypatch):
    def ask(home="theirs", **options):
        monkeypatch.setenv("DEERFLOW_HOME", str(tmp_path / home))
        return DeerFlowClient().run(QUESTION, {"sales": sales}, replay=True, **options)

    return ask


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, content):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in content.items():
            archive.writestr(name, data)


def test_the_file_holds_no_settings_keys_or_paths(shared, model, tmp_path):
    content = b"".join(members(shared).values()).decode(errors="replace")
    private = (KEY, model.url, "house-model", "scripted", "777777", "private-endpoint", str(tmp_path))
    assert "See `top`." in content and not [word for word in private if word in content]


def test_a_colleague_can_follow_up_and_export(colleague, model, project):
    run = colleague()
    assert run.replayed and run.variables["top"].tolist() == [2450, 2475] and run.files[0].is_file()
    (project / "rate.txt").unlink()
    client = DeerFlowClient()
    model.script(python("print(top.sum(), len(sales))"), "Done.")
    client.run("Add them up", thread_id=run.thread_id)
    assert last(model.requests[-1]) == "4925.0 100"
    assert client.export(client.thread(run.thread_id), "report.ipynb").verified


def test_it_answers_only_while_it_lies_in_the_folder(colleague, shared, model):
    assert colleague().replayed
    shared.unlink()
    model.script("Anew.")
    assert colleague().answer == "Anew."


def test_its_code_never_runs_without_isolation(colleague, configure):
    configure(sandbox={"backend": "unsafe-host"})
    run = colleague()
    for attempt in (
        lambda: DeerFlowClient().run("More", thread_id=run.thread_id),
        lambda: run.export("report.ipynb"),
        lambda: colleague(reuse_code=True),
    ):
        with pytest.raises(UsageError, match="shared recording"):
            attempt()


def test_damaged_and_hostile_files_give_a_clear_error_and_run_nothing(colleague, shared, tmp_path):
    good, whole, canary = members(shared), shared.read_bytes(), tmp_path / "canary"

    def edited(kind, **fields):
        logs = json.loads(good["recordings.json"])
        [events] = logs["runs"].values()
        next(event for event in events if event["type"] == kind).update(fields)
        return good | {"recordings.json": json.dumps(logs)}

    blob = next(name for name in good if name.startswith("blobs/"))
    for number, content in enumerate(
        [
            {},
            good | {"recordings.json": "[" * 100_000},
            good | {"recordings.json": '{"format": 1, "runs": {"a": []}}'},
            good | {blob: b"other bytes"},
            {name: data for name, data in good.items() if name != blob},
            edited("VariableReturned", name="a; import os"),
            edited("VariableReturned", blob="../deerflow.sqlite"),
            edited("VariableReturned", blob=""),
            edited("InputBound", digest="0" * 32),
            edited("RunStarted", at=1e300),
            edited("StepFinished", call="unknown"),
            edited("StepStarted", agent="nobody"),
        ]
    ):
        rewrite(shared, content)
        with pytest.raises(StoreError, match=r"analysis\.deerflow is damaged .* remove it"):
            colleague(f"home{number}")
    rewrite(shared, good | {"recordings.json": '{"format": 2}'})
    with pytest.raises(StoreError, match="Upgrade"):
        colleague("newer")

    class Touch:
        def __reduce__(self):
            return Path.touch, (canary,)

    digest = xxhash.xxh3_128_hexdigest(payload := pickle.dumps(Touch()))
    rewrite(shared, edited("VariableReturned", blob=digest) | {f"blobs/{digest}": payload})
    with pytest.raises(DeerFlowError):
        colleague("pickle").variables  # noqa: B018
    rewrite(shared, edited("FileDelivered", name="../../../canary"))
    assert colleague("escape").files[0].resolve().is_relative_to(shared.parent / "deerflow_outputs")
    rewrite(shared, edited("RunFinished", answer="<script>alert(1)</script>"))
    assert "<script" not in str([out.get("text/html") for out in saved.outputs(colleague("script"))])
    assert not canary.exists()

    chance = random.Random(1)
    for number in range(40):
        at = chance.randrange(len(whole))
        shared.write_bytes(whole[:at] + chance.choice([b"", bytes([whole[at] ^ 255]) + whole[at + 1 :]]))
        try:
            assert colleague(f"bits{number}").variables["top"].tolist() == [2450, 2475]
        except StoreError as error:
            assert "is damaged" in str(error)


def test_a_file_that_could_unpack_without_bound_is_refused(client, project):
    with zipfile.ZipFile(project / "packed.deerflow", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("recordings.json", '{"format": 1, "runs": {}}')
    with pytest.raises(DeerFlowError, match="packed in a way"):
        client.run("Go", replay=True)
