"""The model's key, put into everything that can carry text, must come out of nothing."""

import re
import zipfile

import pandas as pd
from support.scripted import KEY, Error, everything, python

from deerflow_nb import Workflow, call_model, evaluate, node
from deerflow_nb.server.routes import ROUTES
from deerflow_nb.views import saved, text


def contents(path):
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return path.read_bytes()


def test_a_planted_key_is_in_no_output_log_recording_report_or_reply(server, api, client, model, folder):
    @node
    def echo(words: str):
        return {"said": call_model(f"Repeat {words}")}

    model.script(
        python(f"print(settings.value[0]); display(settings)  # {KEY}", text=f"Using {KEY}"),
        python("raise ValueError(settings.value[0])"),
        f"The key is {KEY}.",
        Error(400, f"Bad request with {KEY}"),
        f"It is {KEY}",
        f"It is {KEY}",
    )
    project = client.update_project(instructions=f"Sign with {KEY}")["id"]
    client.create_memory_fact(f"My key is {KEY}")
    run = client.run(f"Is {KEY} in `settings`?", {"settings": pd.DataFrame({"value": [KEY]})})
    failed = client.run(f"And {KEY}?", thread_id=run.thread_id)
    flow = Workflow([echo]).with_options(client=client).run(words=KEY).run
    scores = evaluate([{"input": "Say it", "expected": "no"}], client)
    schedule = api("POST", "schedules", json={"name": "n", "prompt": f"Use {KEY}", "cron": "0 0 1 1 *"})["id"]
    assert (run.status, failed.status) == ("completed", "failed") and "[hidden key]" in run.answer
    for suffix in ("ipynb", "html", "md"):
        run.export(folder / f"report.{suffix}")
    client.export_recordings([run], folder / "shared")

    seen = {f"request {number}": everything(body) for number, body in enumerate(model.requests)}
    seen["scores"] = repr(scores) + scores.to_csv() + repr(client.config) + repr(client.config.settings)
    for each in (run, failed, flow):
        seen[f"views of {each}"] = f"{saved.outputs(each)} {text.summary(each)} {each.trace.to_csv()}"
        values = {"run_id": each.id, "thread_id": each.thread_id, "project": project, "schedule": schedule}
        for route in (route for route in ROUTES if route.verb == "GET" and route.sends != "changes"):
            path = re.sub(
                r"\{(\w+)\}", lambda name, values=values: values.get(name[1], "scripted"), route.path
            )
            seen[path] = server.api.get(path, params={"folder": folder.name}).text
    # Copies of the user's own inputs are theirs, as they gave them.
    files = [*folder.rglob("*"), *client.store.home.rglob("*"), server.scratch / "server.log"]
    seen |= {
        str(path): contents(path).decode("latin-1")
        for path in files
        if path.is_file() and path.parent.name != "inputs"
    }
    assert len(seen) > 40 and [place for place, content in seen.items() if KEY in content] == []
