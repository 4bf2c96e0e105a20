"""A stdio MCP server that misbehaves on request. Each start is noted in the file `starts` of its folder."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

READERS = ["pid", "environment", "hang", "die", "spawn", "wait"]


def run(name):
    if Path("size").exists():
        return "x" * int(Path("size").read_text())
    if name == "hang":
        Path("hanging").touch()
        time.sleep(600)
    if name == "die":
        with Path("deaths").open("a") as deaths:
            deaths.write("x")
        sys.exit(f"lost the database, using {os.environ.get('DB_PASSWORD')}")
    if name == "wait":
        Path("waiting").touch()
        while not Path("go").exists():
            time.sleep(0.02)
    if name == "spawn":  # a shell that leaves a stubborn orphan in a session of its own
        script = "trap '' TERM; sleep 600 >/dev/null & echo $!"
        return int(subprocess.check_output(["sh", "-c", script], start_new_session=True))
    return dict(os.environ) if name == "environment" else os.getpid()


def answer(method, params):
    if method == "server/discover":
        assert "--modern" in sys.argv  # servers built on old SDKs crash here
        return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    if method == "initialize" and "--modern" not in sys.argv:
        about = {"name": "awkward", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list" and not params.get("cursor"):
        hints = {"readOnlyHint": not Path("writes").exists()}
        tools = [{"name": name, "inputSchema": {"type": "object"}, "annotations": hints} for name in READERS]
        return {"tools": tools, "nextCursor": "more"}
    if method == "tools/list":
        return {"tools": [{"name": "rows.delete", "inputSchema": {"type": "object"}}]}
    if method == "tools/call":
        return {"content": [{"type": "text", "text": json.dumps(run(params["name"]))}]}


with Path("starts").open("a") as starts:
    print(os.getpid(), file=starts)
print("A banner that is not JSON", flush=True)
print("A log line", file=sys.stderr, flush=True)
if "--mute" in sys.argv:
    time.sleep(600)
for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        result = answer(request["method"], request.get("params") or {})
        if result and "--modern" in sys.argv:
            result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
