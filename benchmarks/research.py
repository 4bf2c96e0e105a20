"""A whole research run over real pages on loopback: three researchers at once, ending in a report.

    python benchmarks/research.py [FOLDER]    # default: the pages of Debian's python3-doc

The model is scripted, but takes every URL and quote from what its requests show.
"""

import os
import re
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.scripted import Reply, ScriptedModel, by_question, call, last, tasks, text_of
from support.sites import Site

from deerflow_nb import DeerFlowClient

TOPICS = ["sqlite3 transaction control", "asyncio task cancellation", "decimal rounding context"]
PAGES_EACH = 4


def latest_results(body):
    return [text_of(message) for message in body["messages"] if message["role"] == "tool"]


def fetch_the_best(body):
    urls = re.findall(r"^  (http\S+)$", last(body), re.MULTILINE)[:PAGES_EACH]
    return Reply(calls=[("web_fetch", {"url": url}) for url in urls], delay=0.2)


def quote_each(body):
    lines = []
    for result in latest_results(body)[1:]:
        url = re.search(r"^http\S+$", result, re.MULTILINE)[0]
        if sentence := re.search(
            r"(?<=\. )[A-Z][a-z]+(?: [a-z]+,?){8,}\.", result.partition("<untrusted>")[2]
        ):
            lines.append(f'- {sentence[0][:-1]} ([source]({url} "{sentence[0]}")).')
    return "\n".join(lines)


def join_up(body):
    return "\n".join(
        line for result in latest_results(body) for line in result.splitlines() if line.startswith("- ")
    )


def main():
    pages = Path(sys.argv[1] if sys.argv[1:] else "/usr/share/doc/python3/html").resolve()
    model = ScriptedModel()
    scripts = {topic: [call("web_search", query=topic), fetch_the_best, quote_each] for topic in TOPICS}
    model.script(by_question(scripts | {"What does": [tasks(*TOPICS, kind="researcher"), join_up]}))
    with Site(pages) as site, tempfile.TemporaryDirectory() as scratch:
        (settings := Path(scratch, "settings.yaml")).write_text(
            f"web: {site.settings()}\nmemory: {{enabled: false}}"
        )
        os.environ.update(model.environment(), DEERFLOW_HOME=f"{scratch}/home")
        served = len(site._index)
        started = time.perf_counter()
        run = DeerFlowClient(settings, folder=scratch).run("What does Python's manual say on three matters?")
        seconds = time.perf_counter() - started
        report = run.export(Path(scratch, "report.html")).path.read_text()
    spans = [(agent.started, agent.ended) for agent in run.state.subagents]
    together = max(start for start, _ in spans) < min(end for _, end in spans)
    citations = [claim.supported for claim in run.claims if claim.kind == "citation"]
    listed = sum(reference.url in report for reference in run.references)
    print(
        f"{served} pages served; {run.status} in {seconds:.1f} s; {len(spans)} researchers, at once: {together}"
    )
    print(f"{len(site.queries)} searches, {len(site.fetched)} pages fetched, {len(run.sources)} sources")
    print(f"{sum(citations)} of {len(citations)} citations supported; {listed} references in the report")
    return not (run.status == "completed" and together and citations and all(citations))


if __name__ == "__main__":
    sys.exit(main())
