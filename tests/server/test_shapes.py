"""A tour of every route. Each answer must be the client method's own, in its annotated shape."""

import io
import json
import re
import sys
import typing
import zipfile
from pathlib import Path

import jsonschema
import msgspec
import nbformat
from support.scripted import KEY, call, python
from support.server import frames
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.server.routes import ROUTES

ROOT = Path(__file__).resolve().parents[2]
TIME_SERVER = [sys.executable, "-m", "mcp_server_time"]


class Tour:
    def __init__(self, server, folder):
        self.server, self.folder, self.seen = server, folder, set()
        self.document = server.api.get("openapi.json").json()

    def __call__(self, verb, path, body=None, content=None, **query):
        route = next(r for r in ROUTES if r.verb == verb and r.pattern.fullmatch(path))
        self.seen.add(route)
        query["notebook"] = f"{self.folder.name}/a.ipynb"
        with self.server.api.stream(verb, path, json=body, content=content, params=query) as response:
            assert response.is_success, response.read()
            if route.sends in ("events", "changes"):
                return next(frames(response))
            if route.sends == "file":
                return response.read()
            result = json.loads(response.read() or "null")
        # Converting drops what the shape lacks, so a field too many fails as well.
        method = getattr(DeerFlowClient, route.method, route.function)
        assert msgspec.convert(result, typing.get_type_hints(method)["return"]) == result
        described = self.document["paths"][f"/{route.path}"][verb.lower()]["responses"][
            str(response.status_code)
        ]
        if result is not None:
            schema = described["content"]["application/json"]["schema"]
            jsonschema.Draft202012Validator(schema | {"components": self.document["components"]}).validate(
                result
            )
        return result


def test_every_route_gives_its_methods_shape(server, folder, endpoint):
    server.configure(memory={}, server={"mcp_commands": [" ".join(TIME_SERVER)]})
    go, client = Tour(server, folder), DeerFlowClient(notebook=folder / "a.ipynb", folder=folder)
    client.memory.switch(False)
    assert go("GET", "openapi.json")["servers"] == [
        {"url": server.api.base_url.raw_path.decode().rstrip("/")}
    ]
    for part in (models, mcp, skills, memory, projects, threads_and_runs, schedules):
        part(go, client, endpoint)
    assert go.seen == set(ROUTES)
    assert len({route.name for route in ROUTES}) == len(ROUTES)


def models(go, client, endpoint):
    assert go("GET", "setup")["default"] is None
    endpoint.script("ready", "ready")
    chosen = {"model": "first", "base_url": endpoint.url, "api_key": KEY}
    assert go("POST", "models/test", chosen)["ok"]
    assert go("POST", "models", chosen)["default"] == "first"
    assert go("PUT", "models/default", {"name": "org/second"})["default"] == "org/second"
    assert go("GET", "models") == client.list_models()
    assert go("GET", "models/org%2Fsecond") == client.get_model("org/second")
    (client.folder / "deerflow.yaml").write_text("limits: {usd: 99}")
    waiting = go("GET", "setup")["unapproved"]
    assert (waiting["folder"], waiting["lines"]) == (client.folder.name, ["limits.usd: 99"])
    assert go("POST", "setup/trust", {"digest": waiting["digest"], "approve": True})["unapproved"] is None
    assert client.config.settings.limits.usd == 99


def mcp(go, client, endpoint):
    go("POST", "mcp/servers", {"name": "time", "entry": {"command": TIME_SERVER[0], "args": TIME_SERVER[1:]}})
    assert go("GET", "mcp")["servers"][0]["tools"] is None
    assert "convert_time" in [tool["name"] for tool in go("POST", "mcp/servers/time/test")["tools"]]
    assert go("GET", "mcp") == client.list_mcp_servers()
    assert go("PATCH", "mcp/servers/time", {"enabled": False})["enabled"] is False
    assert go("PUT", "mcp/config", go("GET", "mcp/config")) == client.get_mcp_config()
    go("DELETE", "mcp/servers/time")
    assert client.config.mcp_servers == {}


def skills(go, client, endpoint):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nBe tidy.")
    assert go("POST", "skills", content=packed.getvalue(), filename="tidy.skill")["skill_name"] == "tidy"
    assert go("GET", "skills/tidy")["text"] == "Be tidy."
    assert go("PATCH", "skills/tidy", {"enabled": False})["category"] == "custom"
    assert go("GET", "skills", enabled_only="true") == client.list_skills(True) != client.list_skills()


def memory(go, client, endpoint):
    [fact] = go("POST", "memory/facts", {"content": "Uses euros", "project_only": True})["facts"]
    assert go.server.api.get("memory").json()["facts"] == []  # the root is another project
    assert (
        go("PATCH", f"memory/facts/{fact['id']}", {"content": "Uses yen"})["facts"][0]["content"]
        == "Uses yen"
    )
    assert go("GET", "memory") == client.get_memory()
    assert go("DELETE", f"memory/facts/{fact['id']}")["facts"] == go("DELETE", "memory")["facts"] == []


def projects(go, client, endpoint):
    path = f"projects/{go('POST', 'projects', {'name': 'Survey'})['id']}"
    assert go("POST", f"{path}/members")["members"] == [f"{client.folder.name}/a.ipynb"]
    assert go("PATCH", path, {"instructions": "Be brief."})["instructions"] == client.project.instructions
    assert go("GET", "projects")["current"] == go("GET", path)["id"]
    assert (
        go("POST", f"{path}/documents", content=b"# Notes\nText", filename="n.md")["documents"][0]["size"]
        == 12
    )
    assert go("DELETE", f"{path}/documents/n.md")["documents"] == []
    go("DELETE", "projects/membership")
    assert client.project.folder
    go("DELETE", path)


def threads_and_runs(go, client, endpoint):
    thread = f"threads/{go('POST', 'threads')['id']}"
    go("POST", f"{thread}/uploads", content=b"a\n1\n2\n", filename="a.csv")
    endpoint.script(
        call("ask_clarification", question="Which?"),
        python("import pandas as pd\ntable = pd.read_csv('uploads/a.csv')"),
        python("1 / 0"),
        python("table.to_csv('outputs/b.csv', index=False)\ntable"),
        "Done.",
        "Again.",
    )
    run = f"runs/{go('POST', f'{thread}/runs', {'prompt': 'Copy it', 'attended': True})['id']}"
    [asked] = until(lambda: go.server.api.get(run).json()["questions"])
    assert go("GET", "runs/stream")[2]["runs"][0] == go("GET", "runs")["runs"][0]
    go("POST", f"{run}/respond", {"reply": "That", "question_id": asked["id"]})
    until(lambda: go.server.api.get(run).json()["ended"])
    detail = go("GET", run)
    assert (detail["answer"], detail["origin"], detail["folder"]) == ("Done.", "api", client.folder.name)
    assert [m["status"] for m in detail["timeline"] if m["name"] == "python"] == [
        "completed",
        "failed",
        "completed",
    ]
    assert "<table" in detail["outputs_html"][0] and detail["sources"][0]["title"] == "a.csv"
    assert go("GET", f"{run}/events") == client.get_run_events(detail["id"])
    assert go("GET", f"{run}/stream", after=0)[0] == 1
    assert go("GET", f"{thread}/artifacts")["artifacts"] == detail["files"]
    assert go("GET", f"{thread}/artifacts/{detail['files'][0]['path']}") == b"a\n1\n2\n"
    first, second = go("POST", f"{run}/code")["cells"]
    assert "read_csv" in first and "to_csv" in second and "1 / 0" not in first + second
    (client.folder / "copy-it-report.ipynb").write_text("mine")
    report = go("POST", f"{run}/export")
    assert report == {
        "path": f"{client.folder.name}/copy-it-report-2.ipynb",
        "verified": True,
        "differences": [],
    }
    nbformat.validate(nbformat.read(go.server.root / report["path"], 4))
    go("POST", f"runs/{go('POST', 'runs', {'prompt': 'Other'})['id']}/stop")
    assert [item["id"] for item in go("GET", f"{thread}/runs")["runs"]] == [detail["id"]]
    assert (
        go("PATCH", thread, {"title": "Copying"})
        == go("GET", thread)
        == go("GET", "threads", query="copying")["threads"][0]
    )
    go("DELETE", f"{thread}/uploads/a.csv")
    assert go("GET", f"{thread}/uploads")["count"] == 0
    go("DELETE", thread)
    assert not client.store.thread_folder(detail["thread_id"]).exists()


def schedules(go, client, endpoint):
    go.server.configure(schedules={"in_server": False})
    assert len(go("GET", "schedules/preview", cron="0 9 * * 1", count=3)["times"]) == 3
    nbformat.write(nbformat.v4.new_notebook(), client.folder / "b.ipynb")
    made = go("POST", "schedules", {"notebook": f"{client.folder.name}/b.ipynb", "cron": "0 9 1 1 *"})
    assert made["notebook"].endswith("b.ipynb") and made["folder"] == client.folder.name
    path = f"schedules/{made['id']}"
    assert go("POST", f"{path}/pause")["status"] == go("GET", path)["status"] == "paused"
    assert go("POST", f"{path}/resume") in go("GET", "schedules")["schedules"]
    assert go("POST", f"{path}/run")["id"] == go("GET", f"{path}/history")["firings"][0]["id"]
    go("DELETE", path)


def test_the_manuals_script_runs(server, model, monkeypatch, capsys):
    monkeypatch.setenv("JUPYTER_URL", server.url)
    monkeypatch.setenv("JUPYTER_TOKEN", server.token)
    model.script("North sold most.")
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/http-api.md").read_text(), re.DOTALL)[1], {})
    assert capsys.readouterr().out.endswith("RunFinished\nend\nNorth sold most.\n")
    assert "sales.csv" in json.dumps(model.requests)
