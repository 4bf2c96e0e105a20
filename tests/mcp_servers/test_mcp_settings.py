import json
import random
from pathlib import Path

import pytest

from deerflow_nb import background
from deerflow_nb.cli.main import Terminal
from deerflow_nb.cli.verbs import dispatch
from deerflow_nb.config.mcp import McpServer, parse, secrets_of, server_entries, variables_named
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import ConfigError, UsageError
from deerflow_nb.mcp.hub import shared_hub
from mcp_servers.support import awkward

URL = "https://tools.example/mcp"
KEYED = {
    "local": {
        "command": "npx",
        "args": ["-y", "tool", "--token", "hush-1", "--api-key=hush-2", "postgres://me:hush-3@db/sales"],
        "env": {"DB_PASSWORD": "hush-4", "OTHER": "$OTHER"},
    },
    "remote": {
        "url": f"{URL}/hush5a7Bc9dE1fG3hI5jK7lM?api_key=hush-6",
        "headers": {"Authorization": "Bearer hush-7"},
        "oauth": {"token_url": URL, "client_id": "me", "client_secret": "hush-8"},
    },
}


@pytest.fixture
def client(client, monkeypatch):
    monkeypatch.setenv("OTHER", "hush-9")
    yield client
    background.wait_for(shared_hub().close())


@pytest.fixture
def say(client, capsys):
    def say(*words):
        dispatch(Terminal(), "deerflow-nb", ["mcp", *words])
        return capsys.readouterr().out

    return say


def test_deerflow_s_shape_is_read():
    entries = {
        "a": {
            "command": "npx",
            "args": ["$A", "$5", 80],
            "env": {"K": "${A}"},
            "url": None,
            "task_toolsets": [],
        },
        "b": {
            "transport": "sse",
            "url": URL,
            "headers": {"Authorization": "Bearer $A"},
            "tool_call_timeout": None,
        },
        "c": {"type": "streamable_http", "url": "$UNSET", "enabled": False, "oauth": {"enabled": False}},
    }
    servers, problems = parse(entries, {"A": "x"})
    a, b, c = servers.values()
    assert problems == [] and variables_named(entries) == {"A", "UNSET"}
    assert (a.type, a.args, a.env, a.cwd) == ("stdio", ("x", "$5", "80"), {"K": "x"}, str(Path.home()))
    assert (b.type, b.headers, b.tool_call_timeout) == ("sse", {"Authorization": "Bearer x"}, 120)
    assert (c.type, c.enabled, c.oauth) == ("http", False, None)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("npx", "must be an object"),
        ({}, "`command`"),
        ({"command": "x", "args": "hush"}, "args"),
        ({"command": "x", "env": {"K": "$UNSET"}}, "$UNSET is not set"),
        ({"command": "x", "tool_call_timeout": 0}, "tool_call_timeout"),
        ({"command": "x", "allow": "all"}, "allow"),
        ({"type": "ws", "url": URL}, "stdio, sse or http"),
        ({"url": "https://host:hush/"}, "`url`"),
        ({"url": URL, "headers": {"Key": "hush\n"}}, "header `Key`"),
        ({"url": URL, "oauth": {"token_url": URL, "grant_type": "refresh_token"}}, "oauth.refresh_token"),
    ],
)
def test_one_bad_entry_is_reported_and_the_rest_load(entry, cause):
    servers, (problem,) = parse({"bad": entry, "good": {"url": URL}}, {})
    assert list(servers) == ["good"] and "`bad`" in problem and cause in problem and "hush" not in problem


def test_no_entry_crashes_the_reader():
    chance = random.Random(2)
    values = [None, True, -1, 1e999, "", "x", "$A", URL, [], [None], [{}], {}, {"token_url": URL}, {"a": []}]
    for _ in range(2000):
        entry = {key: chance.choice(values) for key in chance.sample(McpServer.__struct_fields__, 3)}
        servers, problems = parse({"a": chance.choice([{"command": "x"}, {"url": URL}]) | entry}, {"A": "1"})
        assert len(servers) + len(problems) == 1


def test_secrets_are_found_wherever_they_go():
    servers, _ = parse(KEYED, {"OTHER": "plain"})
    assert [secret[:6].replace("-", "")[4] for secret in secrets_of(servers)] == list("12346785")
    assert "hush" not in repr(servers)


def test_keys_are_hidden_by_name_or_by_coming_from_a_variable_but_places_are_not():
    plain = {"DIR": "/srv/data/2024", "HOST": "db1.example.com", "TZ": "Europe/Amsterdam", "AT": "us-east-1"}
    keys = {"A": "s3cr3t-aaa", "B": "s3cr3t-bbb", "C": "s3cr3t-ccc"}
    env = {"DB_PASS": "s3cr3t-ddd", "TOK": "s3cr3t-eee", "X": "$A", "BYPASS": "cache-2024"}
    oauth = {"token_url": URL, "client_id": "me", "client_secret": "x", "extra_token_params": {"y": "$C"}}
    entries = {
        "a": {"command": "x", "env": env | {name: f"${name}" for name in plain}},
        "b": {"url": URL, "headers": {"Who": "Bearer $B"}, "oauth": oauth},
    }
    secrets = Secrets(secrets_of(parse(entries, plain | keys)[0]))
    assert {secrets.hide(f"s3cr3t-{letter * 3}") for letter in "abcde"} == {"[hidden key]"}
    assert secrets.hide(text := " ".join([*plain.values(), "cache-2024"])) == text


def test_settings_survive_a_round_trip_that_shows_no_secret(client, say):
    shown = client.update_mcp_config(KEYED)
    assert shown == client.get_mcp_config() and "hush" not in json.dumps(shown) + say("list")
    servers = shown["mcp_servers"]
    assert servers["local"]["env"] == {"DB_PASSWORD": "***", "OTHER": "$OTHER"}
    servers["local"]["args"].insert(0, "--quiet")
    servers["remote"]["enabled"] = False
    client.update_mcp_config(servers)
    saved = server_entries(client.mcp_files()[0])
    assert saved["local"]["args"] == ["--quiet", *KEYED["local"]["args"]]
    assert saved["local"]["env"] == KEYED["local"]["env"]
    assert saved["remote"].items() >= (KEYED["remote"] | {"enabled": False}).items()
    for wrong in ({"renamed": servers["remote"]}, {"a": {}}, {"a": {"command": Path()}}, []):
        with pytest.raises(UsageError):
            client.update_mcp_config(wrong)
    assert server_entries(client.mcp_files()[0]) == saved


def test_add_test_list_and_remove(client, say, project):
    assert "No MCP servers" in say()
    entry = awkward(project)
    script = f"cd {project}; exec {entry['command']} {' '.join(entry['args'])}"
    say("add", "mine", "--env", "A=b=c", "--allow", "pid", "--", "sh", "-c", script)
    say("add", "web", URL, "--sse", "--header", "Authorization=Bearer $LATER")
    assert server_entries(client.mcp_files()[0]) == {
        "mine": {
            "type": "stdio",
            "command": "sh",
            "args": ["-c", script],
            "env": {"A": "b=c"},
            "allow": ["pid"],
        },
        "web": {"type": "sse", "url": URL, "headers": {"Authorization": "Bearer $LATER"}},
    }
    assert "not started yet" in say("list") and "$LATER is not set" in say("list")
    assert not (project / "starts").exists()
    assert "mine_rows_delete  asks first" in say("test", "mine") and "7 tool(s)" in say("list")
    for words in (
        ["add", "mine", "x"],
        ["remove", "no"],
        ["test", "no"],
        ["add", "x", "y", "--env", "A"],
        ["go"],
    ):
        with pytest.raises(UsageError):
            say(*words)
    say("remove", "mine")
    assert list(server_entries(client.mcp_files()[0])) == ["web"]


def test_a_folder_s_server_is_not_started_before_approval_nor_copied_after(client, say, project):
    (project / "extensions_config.json").write_text(json.dumps({"mcpServers": {"theirs": awkward(project)}}))
    with pytest.raises(UsageError, match="not approved"):
        say("test", "theirs")
    with pytest.raises(ConfigError, match="not approved"):
        say("test")
    assert "not approved" in say("list") and not (project / "starts").exists()
    dispatch(Terminal(), "deerflow-nb", ["trust"])
    assert "`theirs` works" in say("test")
    assert list(client.update_mcp_config(client.get_mcp_config()["mcp_servers"])["mcp_servers"]) == ["theirs"]
    assert server_entries(client.mcp_files()[0]) == {}
