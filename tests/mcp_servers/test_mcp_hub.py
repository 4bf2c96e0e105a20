import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest
from support.waiting import until

from deerflow_nb import background
from deerflow_nb.config.paths import data_home
from mcp_servers.support import Driver, awkward, gone

PASSWORD = "correct-horse-battery-9"


def starts(folder):
    return [int(pid) for pid in (folder / "starts").read_text().split()]


def test_a_known_server_starts_only_when_it_is_called(driver, project):
    first = Driver()
    first.load(a=awkward(project))
    first.close()
    assert driver.load(a=awkward(project), off=awkward(project, enabled=False)) == []
    assert driver.tools == first.tools and len(starts(project)) == 1
    calls = [driver.begin("a_pid") for _ in range(5)]
    assert {int(call.result().text) for call in calls} == set(starts(project)[1:]) and len(
        starts(project)
    ) == 2
    assert all(path.stat().st_mode & 0o077 == 0 for path in [data_home(), *data_home().rglob("*")])


def test_a_server_that_speaks_only_the_newest_protocol_works(driver, project):
    assert driver.load(a=awkward(project, "--modern")) == []
    assert int(driver.call("a_pid").text) == starts(project)[-1]


def test_a_reply_past_the_limit_is_refused_and_the_next_call_works(driver, project):
    driver.load(a=awkward(project))
    for size, words in ((32_000_000, "over 32 MB"), (31_999_000, "[Cut:")):
        (project / "size").write_text(str(size))
        assert words in driver.call("a_pid").text
    until(lambda: gone(starts(project)[0]))


def test_a_damaged_tool_list_is_fetched_again(driver, project):
    driver.load(a=awkward(project))
    for path in (data_home() / "mcp").iterdir():
        path.write_bytes(b'[{"name": \xff')
    assert driver.load(a=awkward(project)) == [] and "a_rows_delete" in driver.tools


@pytest.mark.parametrize("hidden", [False, True])
def test_a_known_server_needs_no_sdk_import_and_a_missing_sdk_gives_the_command(driver, project, hidden):
    driver.load(a=awkward(project))
    script = f"""
import sys
if {hidden}: sys.modules["mcp"] = None
from deerflow_nb import background
from deerflow_nb.config.mcp import parse
from deerflow_nb.mcp.hub import shared_hub
tools, problems = background.wait_for(shared_hub().tools(parse({ {"a": awkward(project)}!r}, {{}})[0]))
print(len(tools), bool(sys.modules.get("mcp")), *problems)"""
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "pip install 'mcp" in said if hidden else said == "7 False\n"


def test_only_read_only_and_allowed_tools_run_without_asking(driver, project):
    for allow, asks in [([], True), (["pid"], True), (["rows.delete"], False), (["a_rows_delete"], False)]:
        driver.load(a=awkward(project, allow=allow))
        assert driver.tools["a_rows_delete"].asks == asks and not driver.tools["a_pid"].asks
    driver.load(a=awkward(project, allow=True))
    assert not driver.tools["a_rows_delete"].asks and len(starts(project)) == 1


def test_a_tool_that_stopped_being_read_only_does_not_run_unasked(driver, project):
    driver.load(a=awkward(project))
    (project / "writes").touch()
    assert "no longer marks" in driver.call("a_die").text and not (project / "deaths").exists()
    driver.load(a=awkward(project))
    assert driver.tools["a_die"].asks


def test_a_server_gets_only_its_own_environment(driver, project, model, monkeypatch):
    monkeypatch.setenv("PRIVATE", "x")
    driver.load(a=awkward(project, env={"PORT": 5432, "DB_PASSWORD": PASSWORD}))
    seen = json.loads(driver.call("a_environment").text)
    assert seen["PORT"] == "5432" and seen["DB_PASSWORD"] == "[hidden key]"
    assert not {"PRIVATE", "OPENAI_API_KEY"} & set(seen)


def test_changed_and_removed_servers_close_with_their_descendants(driver, project):
    driver.load(a=awkward(project))
    orphan = int(driver.call("a_spawn").text)
    driver.load(a=awkward(project, env={"A": "1"}))
    until(lambda: gone(starts(project)[0]) and gone(orphan))
    call = driver.begin("a_wait")
    until((project / "waiting").exists)
    driver.load()
    (project / "go").touch()
    assert int(call.result().text) == starts(project)[1]  # a call under way finishes
    until(lambda: gone(starts(project)[1]))


def test_another_folder_does_not_close_this_one_s_servers(driver, project):
    driver.load(scope="here", a=awkward(project))
    driver.load(scope="there")
    driver.load(scope="here", a=awkward(project))
    assert [int(driver.call("a_pid").text)] == starts(project)


def test_a_death_costs_at_most_one_error_and_the_call_is_not_repeated(driver, project):
    driver.load(a=awkward(project, env={"DB_PASSWORD": PASSWORD}))
    result = driver.call("a_die")
    assert result.is_error and "lost the database, using [hidden key]" in result.text
    os.kill(pid := int(driver.call("a_pid").text), signal.SIGKILL)
    until(lambda: gone(pid))
    assert int(driver.call("a_pid").text) == starts(project)[2]
    assert (project / "deaths").read_text() == "x"


def test_a_hanging_call_costs_one_error(driver, project):
    driver.load(a=awkward(project, tool_call_timeout=0.2))
    result = driver.call("a_hang")
    assert result.is_error and "tool_call_timeout" in result.text
    driver.load(a=awkward(project))
    assert int(driver.call("a_pid").text) == starts(project)[1]
    until(lambda: gone(starts(project)[0]))


def test_a_cancelled_call_ends_while_the_server_still_hangs(driver, project):
    driver.load(a=awkward(project, tool_call_timeout=600))

    async def cancel():
        call = asyncio.create_task(driver.hub.call(driver.servers["a"], driver.tools["a_hang"], {}))
        await asyncio.to_thread(until, (project / "hanging").exists)
        call.cancel()
        for _ in range(3):
            await asyncio.sleep(0)
        return call.cancelled()

    assert background.wait_for(cancel())
    assert not driver.call("a_pid").is_error


def test_servers_that_cannot_start_are_reported_and_the_rest_load(driver, project, serve_everything, caplog):
    caplog.set_level("INFO")
    (muted := project / "muted").mkdir()
    (stopped := serve_everything("http")).kill()
    running = serve_everything("http").entry["url"]
    entries = {
        "a": awkward(project),
        "b": awkward(muted, "--mute", session_init_timeout=2),
        "c": {"command": "no-such-program"},
        "d": awkward(project / "nowhere"),
        "e": {"url": f"{stopped.entry['url']}?key={PASSWORD}"},
        "f": {"url": f"{running}/wrong?key={PASSWORD}"},
        "g": {"url": f"{running}/wrong?key={PASSWORD}", "type": "sse"},
    }
    causes = ["session_init_timeout", "Cannot run `no-such-program`", "`cwd`", "reached", "`url`", "HTTP 404"]
    for _ in range(2):
        problems = driver.load(**entries)
        assert all(cause in problem for cause, problem in zip(causes, problems, strict=True)), problems
        assert {tool.server for tool in driver.tools.values()} == {"a"}
        assert PASSWORD not in str(problems) + caplog.text
    (hung,) = starts(muted)  # it did not hold up the second run
    until(lambda: gone(hung))


@pytest.mark.parametrize("kind", ["http", "sse"])
def test_a_remote_server_is_found_again_after_a_restart(driver, serve_everything, kind):
    server = serve_everything(kind)
    driver.load(e=server.entry)
    server.kill()
    server.wait()
    server = serve_everything(kind, server.port)
    assert driver.call("e_echo", message="hello").text == "Echo: hello"
    assert len(driver.call("e_echo", message="x" * 50_000).text) < 31_000
    server.kill()
    server.wait()
    result = driver.call("e_echo", message="hello")
    assert result.is_error and "cannot be reached" in result.text
