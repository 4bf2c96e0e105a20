import json
import os
import signal
import sys

import psutil
from support.kernel import Kernel
from support.waiting import until

from mcp_servers.support import Guarded, awkward, gone

SETUP = """
from deerflow_nb import background
from deerflow_nb.config.mcp import parse
from deerflow_nb.mcp.hub import shared_hub

servers, _ = parse({entries!r}, {{}})
tools, problems = background.wait_for(shared_hub().tools(servers))
tools = {{tool.name: tool for tool in tools}}

def call(name, **arguments):
    return background.wait_for(shared_hub().call(servers[tools[name].server], tools[name], arguments))
"""


def test_third_party_servers_work_in_a_kernel_and_end_when_it_is_killed(
    project, model, everything, serve_everything, request
):
    request.addfinalizer((guarded := Guarded("http")).close)
    entries = {
        "time": {"command": sys.executable, "args": ["-m", "mcp_server_time", "--local-timezone", "UTC"]},
        "stdio": {"command": "npx", "args": ["--no", "mcp-server-everything"], "cwd": str(everything)},
        "sse": serve_everything("sse").entry,
        "http": serve_everything("http").entry,
        "guarded": guarded.entry(grant_type="refresh_token", refresh_token=guarded.refresh_token),
        "awkward": awkward(project),
    }
    request.addfinalizer((kernel := Kernel(project)).close)
    cell = kernel.run(SETUP.format(entries=entries))
    assert cell.ok and cell.text == ""  # no server's log or SDK's traceback reaches the cell
    assert kernel.value("problems") == []

    zones = "source_timezone='Asia/Shanghai', time='09:30', target_timezone='Asia/Tokyo'"
    converted = json.loads(kernel.value(f"call('time_convert_time', {zones}).text"))
    assert "T10:30:00+09:00" in converted["target"]["datetime"]
    assert kernel.value("call('time_get_current_time', timezone='Nowhere/Land').is_error")
    for kind in ("stdio", "sse", "http"):
        assert "42" in kernel.value(f"call('{kind}_get-sum', a=40, b=2).text")
        assert "你好" in kernel.value(f"call('{kind}_echo', message='你好').text")
        assert kernel.value(f"[mime for mime, _ in call('{kind}_get-tiny-image').images]") == ["image/png"]
        assert "humidity" in kernel.value(f"call('{kind}_get-structured-content', location='Chicago').text")
        assert kernel.value(
            f"[tools['{kind}_' + name].asks for name in ('echo', 'toggle-simulated-logging')]"
        ) == [
            False,
            True,
        ]
    environment = json.loads(kernel.value("call('stdio_get-env').text"))
    assert "PATH" in environment and "OPENAI_API_KEY" in os.environ and "OPENAI_API_KEY" not in environment

    guarded.valid.clear()
    assert kernel.value("call('guarded_token').text") == "You sent [hidden key]"
    assert [grant["refresh_token"][-1] for grant in guarded.grants] == ["0", "1"]

    orphan = int(kernel.value("call('awkward_spawn').text"))
    process = psutil.Process(kernel.value("__import__('os').getpid()"))
    family = process.children(recursive=True)
    assert sum("mcp-server-everything" in " ".join(member.cmdline()) for member in family) >= 3  # npx's too
    kernel.send("call('awkward_hang')")
    until((project / "hanging").exists)
    process.send_signal(signal.SIGKILL)
    until(lambda: gone(orphan) and all(gone(member.pid) for member in family))
