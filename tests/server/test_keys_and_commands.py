"""Where a key may go, and which commands a request may add."""

import json

import pytest
from support.scripted import KEY, Error, ScriptedModel

from deerflow_nb import DeerFlowClient
from deerflow_nb.config.paths import config_home

ALLOWED = {"mcp_commands": ["uvx mcp-server-time", "files --read-only *"], "mcp_env": ["TZ"]}
TIME = {"command": "uvx", "args": ["mcp-server-time"]}


@pytest.fixture
def other():
    model = ScriptedModel()
    model.key = None
    model.script(lambda body: "ready")
    yield model
    model.close()


def test_a_key_is_saved_only_after_a_test_and_never_comes_back(server, api, endpoint):
    chosen = {"model": "m", "base_url": endpoint.url, "api_key": KEY}
    endpoint.script(Error(400, f"Bad key {KEY}"), "ready")
    answers = [api("POST", "models", 502, json=chosen)]
    assert "Nothing was saved" in answers[0]["message"] and not (config_home() / ".env").exists()
    answers += [api("POST", "models", json=chosen), api("GET", "setup"), api("GET", "models")]
    assert answers[1]["has_key"] and (config_home() / ".env").stat().st_mode & 0o777 == 0o600
    assert KEY not in str(answers) + (server.scratch / "server.log").read_text()
    for bad in (
        {"api_key": "a\nOPENAI_BASE_URL=b"},
        {"api_key": "$OPENAI_API_KEY"},
        {"base_url": "file:///x"},
    ):
        api("POST", "models", 400, json=chosen | bad)


def test_a_stored_key_goes_to_no_other_address(server, api, client, model, other, monkeypatch):
    model.script("ready")
    assert api("POST", "models/test", json={"model": "m", "base_url": f"{model.url}/"})["ok"]
    elsewhere = {"model": "m", "base_url": other.url}
    server.configure(models=[{"name": "own", "api_key": "sk-own-0123456789abcdef"}])
    assert "Model `own` has a key" in api("POST", "models", 409, json=elsewhere)["message"]
    server.configure()
    api("POST", "models/test", json=elsewhere)
    assert api("POST", "models", json=elsewhere)["has_key"] is False
    monkeypatch.setenv("OPENAI_API_KEY", KEY)  # nor does one in the environment
    assert client.run("Go").answer == "ready" and client.test_model("m", f"{other.url}/../v1")
    assert KEY in str(model.keys) and len(other.keys) == 4 and KEY not in str(other.keys)


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "bash", "args": ["-c", "true"]},
        {"command": "bash", "enabled": False},
        {"command": "bash", "type": "http", "url": "http://127.0.0.1:1/"},
        {"command": "uvx mcp-server-time"},
        {"command": "uvx", "args": ["other"]},
        {"command": "uvx", "args": ["--from", "other", "mcp-server-time"]},
        {"command": "uvx", "args": ["mcp-server-time", "more"]},
        TIME | {"command": "./uvx"},
        TIME | {"command": "/somewhere/uvx"},
        TIME | {"cwd": "somewhere"},
        TIME | {"env": {"PATH": "somewhere"}},
        TIME | {"env": {"TZ": "$OPENAI_API_KEY"}},
        {"command": "files", "args": ["--read-only", "-c", "true"]},
        {"command": "files", "args": ["--read-only", "$OPTION"]},
        {"url": "http://127.0.0.1:1/", "headers": {"Authorization": "Bearer $OPENAI_API_KEY"}},
    ],
    ids=json.dumps,
)
def test_no_route_saves_a_command_that_is_not_listed(server, api, entry):
    server.configure(server=ALLOWED)
    api("POST", "mcp/servers", json={"name": "time", "entry": TIME | {"env": {"TZ": "UTC"}}})
    api(
        "POST",
        "mcp/servers",
        json={"name": "files", "entry": {"command": "files", "args": ["--read-only", "a"]}},
    )
    before = (config_home() / "extensions_config.json").read_text()
    api("POST", "mcp/servers", 400, json={"name": "new", "entry": entry})
    for name in ("new", "time"):
        api("PUT", "mcp/config", 400, json={"mcp_servers": {name: entry}})
    assert (config_home() / "extensions_config.json").read_text() == before


def test_the_users_own_entries_can_be_kept_but_not_redirected(api):
    DeerFlowClient().add_mcp_server("own", {"command": "mine", "env": {"TOKEN": KEY}})
    api(
        "POST",
        "mcp/servers",
        json={"name": "web", "entry": {"url": "http://127.0.0.1:1/", "headers": {"K": KEY}}},
    )
    shown = api("GET", "mcp/config")["mcp_servers"]
    assert KEY not in str([shown, api("GET", "mcp")])
    api("PUT", "mcp/config", json={"mcp_servers": {n: e | {"description": "Mine"} for n, e in shown.items()}})
    api(
        "PUT", "mcp/config", 400, json={"mcp_servers": {"web": shown["web"] | {"url": "http://127.0.0.1:2/"}}}
    )
    api("PUT", "mcp/config", 400, json={"mcp_servers": {"own": shown["own"] | {"args": ["-c"]}}})
    assert DeerFlowClient().config.mcp_servers["own"].env == {"TOKEN": KEY}


def test_a_folder_can_neither_widen_the_list_nor_slip_a_command_past_it(api, folder):
    def decide(status, approve):
        digest = api("GET", "setup")["unapproved"]["digest"]
        api("POST", "setup/trust", status, json={"digest": digest, "approve": approve})

    (folder / "deerflow.yaml").write_text("limits: {usd: 9}")
    seen = api("GET", "setup")["unapproved"]["digest"]
    (folder / "deerflow.yaml").write_text("server: {mcp_commands: [bash]}")
    api("POST", "setup/trust", 400, json={"digest": seen, "approve": True})
    decide(200, approve=True)
    api("POST", "mcp/servers", 400, json={"name": "new", "entry": {"command": "bash"}})
    (folder / "extensions_config.json").write_text('{"mcpServers": {"new": {"command": "bash"}}}')
    decide(400, approve=True)
    decide(200, approve=False)
    assert api("GET", "mcp")["servers"] == [] and api("GET", "setup")["unapproved"] is None
