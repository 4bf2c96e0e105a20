"""What callers send, and what servers send back."""

import base64
import itertools
import json
import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from support.server import jupyter_server
from support.sites import Response, Site, redirect

from deerflow_nb import DeerFlowClient, background, evaluate, node
from deerflow_nb.agent.forms import form_in
from deerflow_nb.channels import files as chat_files
from deerflow_nb.channels.platform import Attached
from deerflow_nb.citations.quotes import Quotable
from deerflow_nb.config.media import MediaEndpoint
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.config.web import WebConfig
from deerflow_nb.data.packet import encode
from deerflow_nb.evidence import numerals
from deerflow_nb.mcp.results import read_result
from deerflow_nb.media.generation import generate_image, generate_video
from deerflow_nb.web.extract import extract
from deerflow_nb.web.fetch import fetch
from deerflow_nb.web.search import search
from deerflow_nb.workflow.asking import Question
from limits import CAP, says, sparse, trial

client = DeerFlowClient()
wait = background.wait_for


def over(limit):
    return "x" * (limit + 1)


def endless(request):
    return Response(itertools.repeat(b" " * 2**16))


trial("a question", "a million", lambda: client.run(over(10**6)))
trial("a goal", "4,000 char", lambda: client.set_goal("thread", over(4000)))
trial("a budget", "Cannot read the budget", lambda: client.run("Why?", budget=f"{10**12}usd"))
trial("a title", "200 char", lambda: client.create_thread(over(200)))
trial("a search of threads", "200 char", lambda: client.search_threads(over(200)))
trial("a page of a list", "1 to 500", lambda: client.list_runs(limit=501))
trial("an offset", "10,000,000", lambda: client.list_runs(offset=10**7 + 1))
trial("a project's name", "100 char", lambda: client.create_project(over(100)))
trial("instructions", "8,000", lambda: client.create_project("Pricing", over(8000)))
trial("a fact", "2,000 char", lambda: client.create_memory_fact(over(2000)))
trial("imported facts", "50,000 facts", lambda: client.import_memory({"facts": [{"content": "x"}] * 50_001}))
trial(
    "a model's name", "one line of plain text", lambda: client.set_up_model(over(4000), "http://127.0.0.1:1")
)
trial("a schedule's name", "80 char", lambda: client.create_schedule("Why?", cron="@daily", name=over(80)))
trial(
    "a cron expression", "Cannot use the cron", lambda: client.preview_schedule(cron="1," * 200 + "1 * * * *")
)
trial("a preview", "1 to 100", lambda: client.preview_schedule(cron="@daily", count=101))
trial("rows of a batch", "100,000 rows", lambda: client.batch(itertools.repeat("Why?")))
trial("rows at once", "1 to 64", lambda: client.batch(["Why?"], concurrency=65))
trial("cases", "1 to 100,000", lambda: evaluate(itertools.repeat({"input": "Why?"})))
trial("items at once", "1 to 1,000", lambda: node(concurrency=1001)(over))
trial("retries", "0 to 100", lambda: node(retries=101)(over))
trial("a node's prompt", "4,000,000", lambda: Question(over(4 * 10**6), None, None, None))
trial("a quote", "longer than 2000", lambda: Quotable("Some text.").find("word " * 401))
trial("a tool's name", "plain name", lambda: client.add_tool(type(over(64), (), {})))
trial("a deep value", "too deeply", lambda: encode(json.loads("[" * 101 + "]" * 101), allow_pickle=False))
trial("a numeral", r"^\[1, 0\]$", lambda: [len(numerals.read("1" * digits)) for digits in (60, 61)])
trial("a form", "^2000$", lambda: len(form_in("Format: @total[number] " + over(2000)).text))


def served(route, ask, **more):
    def attempt():
        with Site(routes={"/": route, "/search": route} | more) as site:
            return wait(ask(site, WebConfig(**site.settings() | {"allow_hosts": (site.host,)})))

    return attempt


def fetching(route):
    return served(route, lambda site, config: fetch(site.url(), config))


trial("a download", "over 50 MB", fetching(endless))
trial("redirects", "10 times", fetching(redirect("/")))
trial("search results", "over 5 MB", served(endless, lambda _, config: search("tea", config, {})))
trial("a query", "400 char", served("", lambda _, config: search(over(400), config, {})))


@says("^0 tables$")
def cells_of_a_page():
    page = extract("<table>" + "<tr><td colspan=9999 rowspan=9999>x" * 20_000 + "</table>")
    return f"{len(page.tables)} tables"


def media(generate, routes, prompt="A deer", **options):
    def ask(site, config):
        return generate(MediaEndpoint("model", site.url(""), "key"), prompt, **options)

    return served("", ask, **routes)


DONE = {"/videos": {"id": "a", "status": "completed"}}
trial("an image", "over 50 MB", media(generate_image, {"/images/generations": endless}))
trial("a video's job", "over 1 MB", media(generate_video, {"/videos": endless}))
trial("a video", "over 500 MB", media(generate_video, DONE | {"/videos/a/content": endless}))
trial(
    "a video's redirects",
    "too many",
    media(generate_video, DONE | {"/videos/a/content": redirect("content")}),
)
trial("a video's length", "1 to 120", media(generate_video, {}, seconds=121))
trial("an image's prompt", "32,000", media(generate_image, {}, over(32_000)))


def from_mcp(*content, **more):
    return read_result({"content": list(content)} | more, Secrets()).text


def picture(size):
    return {"type": "image", "data": base64.b64encode(b"\x89PNG" + bytes(size)).decode()}


trial("an MCP reply", "over 32 MB", lambda: from_mcp({"text": over(32 * 10**6)}))
trial("MCP text", r"\[Cut: 1 more", lambda: from_mcp({"text": over(30_000)}))
trial("an MCP image", "Left out", lambda: from_mcp(picture(10**7)))
trial("MCP images", r"Image 8: image/png\]\n\[Left out", lambda: from_mcp(*[picture(1)] * 9))
trial("MCP rows", "past 100,000 rows", lambda: from_mcp(structuredContent={"a": [{"n": 1}] * 100_001}))


@says(r"^\[1, 0\]$")
def depth_of_mcp_tables():
    def tables(depth):
        content = json.loads('{"a":' * depth + '[{"n": 1}]' + "}" * depth)
        return len(read_result({"structuredContent": content}, Secrets()).tables)

    return [tables(4), tables(5)]


def from_chat(*attached):
    return lambda: wait(chat_files.take_in(None, attached, client, "thread", 20 * 10**6))


def chat_download(site, config):
    return chat_files.fetch("Slack", site.url(), {}, Path("a.csv").absolute(), 20 * 10**6)


trial("files in a message", "10 files", from_chat(*[Attached("a.csv", 1, "")] * 11))
trial("a file in a chat", "20 MB", from_chat(Attached("a.csv", 9 * CAP, "")))
trial("a file in a chat that is larger than it says", "20 MB", served(endless, chat_download))


def piped(*words):
    with sparse("input", 9 * CAP).open("rb") as endless_input:
        command = [sys.executable, "-m", "deerflow_nb", *words]
        environment = os.environ | {"TMPDIR": str(Path.cwd())}
        return subprocess.run(command, stdin=endless_input, capture_output=True, env=environment).stderr


trial("a piped question", "too long for a question", lambda: piped("-"))
trial("piped data", "Over 1 GB", lambda: piped("What is this?"))


def announced(server, path, size):
    """The refusal comes before the body, so none is sent."""
    url = urlsplit(f"{server.url}deerflow/api/{path}")
    with closing(HTTPConnection(url.netloc, timeout=120)) as connection:
        headers = {"Authorization": f"Bearer {server.token}", "Content-Length": size}
        connection.request("POST", f"{url.path}?{url.query}", headers=headers)
        return f"{(reply := connection.getresponse()).status} {reply.read()}"


@says("413 .* 5 MB.*\n413 .* 100 MB.*\n400 .* 200 bytes")
def bodies_over_http():
    with jupyter_server(Path.cwd()) as server:
        upload = f"threads/{server.api.post('threads').json()['id']}/uploads?filename="
        sizes = {"threads": 5 * 10**6 + 1, f"{upload}a.csv": 10**8 + 1, upload + over(200): 0}
        return "\n".join(announced(server, path, size) for path, size in sizes.items())
