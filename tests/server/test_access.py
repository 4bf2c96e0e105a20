"""Who may ask, and what a request cannot reach."""

import http.client
import re
from urllib.parse import quote, urlsplit

import pytest
from support.scripted import python
from support.waiting import until

from deerflow_nb.server.routes import ROUTES


def statuses(session, routes=ROUTES, **options):
    return {
        (route.verb, route.path): session.request(
            route.verb, re.sub(r"\{\w+\}", "x", route.path), **options
        ).status_code
        for route in routes
    }


def all_refused(found):
    return {route: status for route, status in found.items() if status != 403} == {}


def test_every_route_refuses_without_a_token_or_with_a_wrong_one(server):
    assert len(ROUTES) > 50 and all_refused(statuses(server.session()))
    assert all_refused(statuses(server.session(headers={"Authorization": "Bearer wrong"})))
    assert server.session().get("no/such/route").status_code == 403


def test_every_route_asks_the_authorizer_for_its_own_action(server):
    for action in ("read", "write", "execute"):
        routes = [route for route in ROUTES if route.action == action]
        assert routes and all_refused(statuses(server.api, routes, headers={"X-Deny": action}))
    assert server.api.get("threads", headers={"X-Deny": "write execute"}).status_code == 200
    assert server.api.post("runs", json={"prompt": "Go"}, headers={"X-Deny": "execute"}).status_code == 403


def test_a_cookie_alone_changes_nothing(server):
    browser = server.session()
    browser.get(f"{server.url}login")
    browser.post(f"{server.url}login", data={"password": server.token, "_xsrf": browser.cookies["_xsrf"]})
    assert browser.get("threads").status_code == 200
    assert all_refused(statuses(browser, [r for r in ROUTES if r.verb != "GET" or r.sends == "file"]))
    assert browser.post("threads", headers={"X-XSRFToken": browser.cookies["_xsrf"]}).status_code == 200
    assert browser.get("threads", headers={"Origin": "http://other.example"}).status_code == 404


def test_starting_and_browsing_import_none_of_the_agent_stack(server):
    heavy = ("langchain", "langgraph", "openai", "pandas", "matplotlib", "deerflow_nb.agent")
    assert "deerflow_nb.server.served" in server.first_modules
    assert [name for name in server.first_modules if name.startswith(heavy)] == []


def test_no_path_leaves_the_root(server, api, folder, tmp_path, client, model):
    (secret := tmp_path / "secret.csv").write_text("a\n1\n")
    (folder / "out").symlink_to(tmp_path)
    model.script("Done.")
    run = client.run("Go")
    for outside in ("..", f"{folder.name}/../..", f"{folder.name}/out", "x" * 5000):
        api("GET", "projects", 400, {"folder": outside})
        api("GET", "projects", 400, {"notebook": f"{outside}/a.ipynb"})
        api("POST", f"runs/{run.id}/export", 400, json={"path": f"{outside}/report.md"})
    for file in (str(secret), f"{folder.name}/out/secret.csv", f"{folder.name}/*/secret.csv", "~/.bashrc"):
        api("POST", "runs", 400, json={"prompt": "Go", "files": [file]})
        api("POST", "schedules", 400, json={"prompt": "Go", "cron": "0 9 * * *", "files": [file]})
        api("POST", "schedules", 400, json={"notebook": file, "cron": "0 9 * * *"})
    api("POST", "projects/x/members", 400, json={"path": str(tmp_path)})
    api("POST", f"runs/{run.id}/export", 400, json={"path": "a\0b.md"})
    model.script("Done.")
    started = api("POST", "runs", json={"prompt": f"Read {secret}"})
    until(lambda: api("GET", f"runs/{started['id']}")["ended"])
    assert client.store.logs.load(started["id"]).attachments == {}
    server.configure(server={"follow_links": True})
    api("GET", "projects", 200, {"folder": f"{folder.name}/out"})
    api("GET", "projects", 400, {"folder": ".."})
    model.script("Done.")
    linked = {"folder": f"{folder.name}/out"}
    started = api("POST", "runs", params=linked, json={"prompt": "Linked"})
    until(lambda: api("GET", f"runs/{started['id']}")["ended"])
    report = api("POST", f"runs/{started['id']}/export", params=linked, json={"format": "md"})
    assert (
        report["path"] == f"{folder.name}/out/linked-report.md" and (tmp_path / "linked-report.md").is_file()
    )


def test_files_stay_in_their_thread_and_cannot_run_script(server, api, client, model, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("secret")
    made = "for name in ('a.html', 'a.svg', 'a.js'): open(f'outputs/{name}', 'w').write('<script>1</script>')"
    model.script(python(made), "Done.")
    thread, other = client.run("Go").thread_id, api("POST", "threads")["id"]
    (client.store.thread_folder(thread) / "files/outputs/link.txt").symlink_to(secret)
    for name in ("a.html", "a.svg", "a.js"):
        response = server.api.get(f"threads/{thread}/artifacts/outputs/{name}")
        assert response.text == "<script>1</script>" and "script" not in response.headers["Content-Type"]
        assert response.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
        assert response.headers["X-Content-Type-Options"] == "nosniff"
    api("GET", f"threads/{other}/artifacts/outputs/a.html", 404)
    for path in (
        "outputs/link.txt",
        str(secret),
        "uploads/../../../deerflow.sqlite",
        f"uploads/{secret}",
        "uploads/",
    ):
        api("GET", f"threads/{thread}/artifacts/{quote(path, safe='')}", 404)
        api("DELETE", f"threads/{thread}/uploads/{quote(path, safe='')}", 404)
    for name in ("../a.txt", "/a.txt", "a\\b", "..", "", "é" * 200):
        api("POST", f"threads/{thread}/uploads", 400, {"filename": name}, content=b"x")
    name = '<img src=x onerror="1">; é%2F.html'
    [upload] = api("POST", f"threads/{thread}/uploads", params={"filename": name}, content=b"x")["files"]
    response = server.api.get(server.api.base_url.join(upload["artifact_url"]))
    assert (upload["filename"], response.content) == (name, b"x")
    assert response.headers["Content-Disposition"] == f"inline; filename*=utf-8''{quote(name, safe='')}"


def test_a_large_upload_is_refused_before_it_is_sent(server, api):
    server.configure(server={"max_upload_mb": 1})
    thread, url = api("POST", "threads")["id"], urlsplit(server.url)
    assert api("GET", "setup")["max_upload_bytes"] == 1_000_000
    target = f"{url.path}deerflow/api/threads/{thread}/uploads?filename=a&token={server.token}"
    for header, rest in (
        (("Content-Length", "1000001"), b""),
        (("Transfer-Encoding", "chunked"), b"f4241\r\n"),
    ):
        connection = http.client.HTTPConnection(url.netloc, timeout=60)
        connection.putrequest("POST", target)
        connection.putheader(*header)
        connection.endheaders(rest)
        response = connection.getresponse()
        assert (response.status, b"1 MB" in response.read()) == ((400, False) if rest else (413, True))
        connection.close()
    api("POST", f"threads/{thread}/uploads", params={"filename": "b"}, content=b"x" * 1_000_000)
    assert [(f["filename"], f["size"]) for f in api("GET", f"threads/{thread}/uploads")["files"]] == [
        ("b", 10**6)
    ]
    until(lambda: not list(server.scratch.glob("tmp/deerflow-upload-*")))


@pytest.mark.parametrize(
    ("verb", "path", "sent", "status", "says"),
    [
        ("POST", "runs", {"content": b"{"}, 400, "openapi.json"),
        ("POST", "runs", {"content": b'{"prompt": "\xff"}'}, 400, "openapi.json"),
        ("POST", "runs", {"json": {"prompt": 1}}, 400, "`prompt`"),
        ("POST", "runs", {"json": {"prompt": "Go", "cwd": "/"}}, 400, "`cwd`"),
        ("POST", "runs", {"json": {"prompt": "Go"}}, 409, "No model is set up"),
        ("POST", "runs/x/respond", {"json": {}}, 400, "`reply`"),
        ("GET", "threads", {"params": {"limit": "9" * 30}}, 400, "`limit`"),
        ("GET", "runs/%25s/stream", {}, 404, "no run `%s`"),
        ("GET", "models/none", {}, 404, "none of that name"),
        ("PUT", "threads", {}, 405, "no such route"),
    ],
)
def test_a_mistake_gets_its_status_and_a_line(api, verb, path, sent, status, says):
    assert says in api(verb, path, status, **sent)["message"]
