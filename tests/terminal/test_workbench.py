"""The workbench and the one-shot form, in a pseudo-terminal."""

import stat
import threading

from support.scripted import KEY, Reply, by_question, call, everything, last, python, tasks
from support.sites import Site, page
from support.terminal import ALT_ENTER, CTRL_C, CTRL_D, UP, Screen
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.door import control

TODOS = [{"content": "Add it up", "status": "in_progress"}, {"content": "Write it down"}]
SUM = "by_region = pd.read_csv('uploads/my sales.csv').groupby('region').sum()\nby_region.plot()\nby_region"
ANSWER = (
    "# Result\n\n**North** has 731, up 48.6%. See `by_region`. [red]x[/red] \x1b]0;owned\x07\n\nLast line"
)


def latest_run(client):
    return client.store.threads.turns(client.store.threads.recent(1)[0].id)[-1].run


def test_a_session(client, model, project, tmp_path):
    (project / "my sales.csv").write_text("region,revenue\nnorth,700\nnorth,31\nsouth,212\n")
    lanes, draft = threading.Event(), threading.Event()
    totals = [call("write_todos", todos=TODOS), tasks("Check north", "Check south"), python(SUM)]
    script = {
        "Totals?": [*totals, Reply(ANSWER, hold=draft)],
        "Check north": [Reply("North is fine", hold=lanes)],
        "Check south": [Reply("South is fine", hold=lanes)],
        "Sleep": [python("print('dozing', flush=True); import time; time.sleep(600)")],
        "Pasted": [python("print(len(by_region))"), "Still here."],
        "Skilled": ["Skill used."],
    }
    model.script(by_question(script))
    with Screen() as screen:
        screen.at_prompt()
        screen.child.send("/attach my")
        screen.sees("› /attach my")
        screen.child.send("\t")
        screen.sees("› /attach my sales.csv")
        screen.child.send("\r")
        screen.sees("1 file will go", "-f my sales.csv")
        screen.enter("Totals?", "▸ Add it up", "coder: Check north", "coder: Check south", "Ctrl-C stops")
        lanes.set()
        streaming = screen.sees("North has 731", "Last line")
        assert "Done" not in streaming and "**" not in streaming
        draft.set()
        done = screen.sees("Done · scripted", "so far")
        assert done.count("North has 731, up 48.6% [not traced].") == done.count("Last line") == 1
        assert "[red]x[/red]" in done and "Ctrl-C stops" not in done and screen.screen.title == ""
        assert "figure-1.png" in done and "by_region.csv" in done

        screen.enter("Sleep", "    dozing")
        screen.child.send(CTRL_C)
        screen.sees("Stopped · scripted")
        screen.at_prompt()
        screen.child.send(f"\x1b[200~Pasted\nover lines\x1b[201~{ALT_ENTER}and {KEY}\r")
        screen.sees("Still here.")
        assert "Pasted\nover lines\nand [hidden key]" in everything(model.requests[-1])
        assert last(model.requests[-1]).strip() == "2"

        asked = len(model.requests)
        screen.enter("/docter", "Did you mean `/doctor`?")
        screen.enter("threads", "Did you mean `/threads`?")
        screen.enter("/export --nope", "`/export --help` lists them")
        screen.enter("/options --budget lots", "Cannot read the budget")
        screen.enter("/help", "/attach", "/compact")
        screen.at_prompt()
        screen.child.send("/thr")
        screen.sees("/threads  List")
        screen.child.send("\t\r")
        screen.sees(client.store.threads.recent(1)[0].id)
        assert len(model.requests) == asked
        skill = client.list_skills()["skills"][0]["name"]
        screen.enter(f"/{skill} Skilled", "Skill used.")
        assert [item.name for item in client.store.logs.load(latest_run(client)).skills] == [skill]
        screen.at_prompt()
        screen.child.send(CTRL_D)
        assert screen.exit_status() == 0
    history = tmp_path / "home/terminal-history-1"
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    assert "Totals?" in history.read_text() and KEY not in history.read_text()

    with Screen("--continue") as screen:
        screen.sees("Continuing after 4 turns")
        screen.at_prompt()
        screen.child.send(UP)
        screen.sees(f"› /{skill} Skilled")


def test_plans_and_questions(client, model):
    thinking = threading.Event()
    which = call("ask_clarification", question="Which year?", options=["The first", "The second"])
    model.script(
        *(Reply("1. Guess", hold=thinking), "1. Count", "Counted.", "1. Add", "Added."),
        *(which, "Chosen.", which, "Told elsewhere.", which),
    )
    with Screen(columns=44, rows=20) as screen:
        screen.enter("/plan One", "Guess")
        screen.child.send("y\r")  # before the question, so no answer to it
        thinking.set()
        screen.sees("Approve? [y]es, [e]dit, [n]o:")
        screen.child.send("n\r")
        screen.sees("The plan was rejected")

        screen.enter("/plan Two", "Count")
        until(lambda: screen.text.endswith("[n]o:"))
        screen.child.send("e\r")
        until(lambda: screen.text.endswith("\n1. Count"))
        screen.child.send(" twice\r")
        screen.sees("Counted.")
        assert "1. Count twice" in last(model.requests[-1])

        screen.enter("/options --plan", "› Ask with --plan")
        screen.enter("Three", "Add")
        until(lambda: screen.text.endswith("[n]o:"))
        screen.child.send("y\r")
        screen.sees("Added.")

        screen.enter("/options clear", "/options clear")
        screen.enter("Four", "2. The second", "Your answer:")
        screen.child.send("2\r")
        screen.sees("Chosen.")
        assert "answered: The second" in last(model.requests[-1])

        screen.enter("Five")
        until(lambda: screen.text.endswith("Your answer:"))
        control.respond(client.store, latest_run(client), "From the sidebar")
        screen.sees("Told elsewhere.")

        screen.enter("Six")
        until(lambda: screen.text.endswith("Your answer:"))
        screen.child.send(CTRL_C)
        screen.sees("Stopped. What was done is kept.")
        screen.enter("/exit")
        assert screen.exit_status() == 0


def test_first_run_asks_about_the_folder_and_says_how_to_set_up(project):
    (project / "deerflow.yaml").write_text("web: {allow_hosts: [127.0.0.1]}")
    with Screen() as screen:
        screen.sees("web.allow_hosts.0: 127.0.0.1", "Approve? [y]es, [n]o:")
        assert DeerFlowClient().config.unapproved
        screen.child.send("y\r")
        screen.sees("No model is set up yet", "/models use MODEL")
        assert DeerFlowClient().config.settings.web.allow_hosts
        screen.enter("Anything?", "No model is set up. Set")
        screen.enter("/models use local", "local *")


def test_one_question_with_citations_then_ctrl_c(model, configure):
    configure(web={"allow_hosts": ["127.0.0.1"]})
    site = Site(routes={"/a": page("Otters \x1b]0;owned\x07", "Sea otters hold hands while they sleep.")})
    url = site.url("/a")
    cited = f'They [hold hands]({url} "otters hold hands while they sleep") and [fly]({url} "otters can fly far").'
    model.script(call("web_fetch", url=url), cited, cited, Reply("Slowly", hold=threading.Event()))
    with Screen(f"Read {url}") as screen:
        assert screen.exit_status() == 0
        screen.sees("They hold hands [1] and fly [citation not verified].", "[1] Otters", url)
        assert "\x1b]" not in screen.raw
    site.close()
    model.script(Reply("Slowly", hold=threading.Event()))
    with Screen("Take your time") as screen:
        screen.sees("Slowly")
        screen.child.send(CTRL_C)
        assert screen.exit_status() == 130 and "Stopped" in screen.text
        assert not screen.screen.cursor.hidden
