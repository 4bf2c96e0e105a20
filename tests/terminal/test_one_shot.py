"""`deerflow-nb "question"` in a pipe."""

import json
import signal
import subprocess
import sys
import threading
from subprocess import DEVNULL, PIPE

import nbformat
import pytest
from support.scripted import Error, Reply, call, everything, last, python
from support.terminal import COMMAND
from support.waiting import until

from deerflow_nb import events as ev
from deerflow_nb.cli import arguments
from deerflow_nb.cli.main import main
from deerflow_nb.door import control

CSV = "region,revenue\nnorth,700\nnorth,31\nsouth,212\n"


def command(*words, piped=""):
    return subprocess.run([COMMAND, *words], input=piped, capture_output=True, text=True)


@pytest.fixture
def here(model, monkeypatch, capfd, request):
    """The same entry point in this process, which spares a start-up. Standard input is empty."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["deerflow-nb", *words])
        result = main(), *capfd.readouterr()
        request.node.add_report_section("call", " ".join(words), repr(result))  # shown if the test fails
        return result

    return run


def test_the_answer_goes_to_stdout_and_results_to_files(client, model, project):
    (project / "data.csv").write_text(CSV)
    code = "totals = pd.read_csv('uploads/data.csv').groupby('region').sum()\nn = len(totals)\ntotals.plot()\ntotals"
    answer = "North has 731, up 48.6%.\x1b[H See `totals`."
    model.script(python(code, description="Add up"), answer, answer)  # it is asked once to mend the number
    done = command("Totals by region?", "-f", "data.csv", "-o", "n", "--export", "report.ipynb")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("North has 731, up 48.6% [not traced].[H See") and "212" in done.stdout
    assert "Add up" not in done.stdout and "\x1b" not in done.stdout + done.stderr
    for part in ("1. python: Add up", "n = 2", "figure-1.png", "Done · scripted", "verified by running"):
        assert part in done.stderr
    (folder,) = (project / "deerflow_outputs").iterdir()
    assert (folder / "totals.csv").read_text() == "region,revenue\nnorth,731\nsouth,212\n"
    assert (folder / "figure-1.png").read_bytes().startswith(b"\x89PNG")
    nbformat.validate(nbformat.read("report.ipynb", 4))
    (run,) = client.thread(client.store.threads.recent(1)[0].id)
    assert run.state.start.origin == "terminal"


def test_piped_text_is_attached_to_a_question_and_its_code_can_be_reused(model, project):
    (project / "private.csv").write_text("a\n1\n")
    model.script(python("print(pd.read_csv('uploads/stdin.csv').revenue.sum())"), "It is 943.")
    assert command("What is the total?", piped=CSV + "private.csv,0\n").stdout == "It is 943.\n"
    assert "uploads/private.csv" not in everything(model.requests[0])
    again = command("What is the total?", "--reuse-code", "-q", piped=CSV + "east,57\n")
    assert (again.stdout, again.stderr, len(model.requests)) == ("1000\n", "", 2)


def test_a_piped_question_with_json_events(model):
    model.script(call("ask_clarification", question="Which?"), "Fine \x9bH é.")
    done = command("--json", piped="\ufeffHow are\r\nyou?\r\n")
    *events, result = done.stdout.splitlines()
    events, result = [ev.decode(line) for line in events], json.loads(result)
    assert done.returncode == 0 and done.stdout.isascii()
    assert events[0].prompt == "How are\nyou?" and events[-1].status == "completed"
    assert "State your assumption" in last(model.requests[1])
    assert (result["type"], result["answer"], result["thread"]) == ("Result", "Fine H é.", events[0].thread)


def test_a_silent_pipe_is_not_waited_for_and_a_closed_one_stops_the_run(client, model):
    def after_the_reader_left(body):
        until(lambda: process.stdout.closed)
        return call("write_todos", todos=[{"content": "Go on"}])

    model.script(after_the_reader_left, Reply("Never", hold=threading.Event()))
    with subprocess.Popen(
        [COMMAND, "Go on for ever", "--json"], stdin=PIPE, stdout=PIPE, stderr=PIPE
    ) as process:
        start = json.loads(process.stdout.readline())
        process.stdout.close()
        said = process.stderr.read().decode()
        assert process.wait() == 141
    assert "Nothing was piped" in said and "Error" not in said
    assert client.store.logs.status(client.store.threads.turns(start["thread"])[0].run) == "stopped"


def test_sigterm_stops_the_run_so_that_it_can_be_resumed(model, here):
    model.script(Reply("Never", hold=threading.Event()), "Finished.")
    with subprocess.Popen([COMMAND, "Take your time"], stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE) as process:
        until(lambda: model.requests)
        process.send_signal(signal.SIGTERM)
        assert "Stopped" in process.stderr.read().decode() and process.wait() == 143
    assert here("resume")[:2] == (0, "Finished.\n")


def test_each_ending_has_its_own_status(client, model, here):
    model.script(Error(400, "No such model"))
    status, out, err = here("Will it fail?", "--export", "no.ipynb")
    assert status == 1 and "No such model" in err and "Wrote" not in err
    model.script(Reply("Never", hold=threading.Event()))
    assert here("Will it end?", "--budget", "0.2s")[0] == 3

    def stop_from_elsewhere(body):
        control.stop(client.store, client.store.threads.turns(client.store.threads.recent(1)[0].id)[0].run)
        return Reply("Never", hold=threading.Event())

    model.script(stop_from_elsewhere)
    assert here("Will it stop?")[0] == 4
    status, out, _ = here("Is it right?", "--json", "--bugdet", "1usd")
    assert status == 2 and "`--budget`" in json.loads(out)["error"]


def test_continue_takes_the_terminals_own_conversation_and_replay_is_asked_for(client, model, here):
    model.script(lambda body: f"Reply {'abcdef'[len(model.requests) - 1]}.")
    assert here("-c", "And then?")[0] == 2
    here("First question")
    client.run("From a chat", origin="slack")
    here("--continue", "And then?")
    assert "First question" in everything(model.requests[-1])
    assert "From a chat" not in everything(model.requests[-1])
    assert here("First question", "--replay")[1] == "Reply a.\n"
    assert here("First question")[1] == "Reply d.\n" and "And then" not in everything(model.requests[-1])
    here("new")
    here("-c", "Anew?")
    assert "First question" not in everything(model.requests[-1])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["docter"], "Did you mean `doctor`?"),
        (["modles", "use", "x"], "Did you mean `models`?"),
        (["nwe"], "Did you mean `new`?"),
        (["status"], "Unknown verb"),
        (["-m", "x", "doctor"], "goes first"),
        (["show", "threads"], "in quotes"),
        (["new", "customers", "by", "region"], "put all of it in quotes"),
        (["goal", "of", "this", "project"], "Put the goal in quotes"),
        (["help", "me", "out"], "To ask it as a question"),
        (["data.csv"], "-f data.csv"),
        (["-f", "data.csv", "data.csv"], "No question came"),
        ([], "No question came"),
        ([""], "empty"),
        (["Why so?", "--plan"], "needs someone"),
        (["Why so?", "-f", "gone.csv"], "No file matches"),
        (["Why so?", "-f", "-"], "was empty"),
        (["Why so?", "--export", "data.csv"], ".ipynb"),
        (["Why so?", "--thread", "nope"], "`deerflow-nb threads`"),
        (["/no-such-skill Why?"], "`deerflow-nb skills`"),
    ],
)
def test_bad_usage_costs_nothing(client, model, here, project, words, said):
    (project / "data.csv").write_text(CSV)
    status, out, err = here(*words)
    assert (status, out, model.requests) == (2, "", []) and said in err
    assert client.store.threads.latest_in(str(project)) is None


@pytest.mark.parametrize(
    ("words", "question"),
    [
        (["clean the data"], "clean the data"),
        (["--", "docter"], "docter"),
        (["Summarise"], "Summarise"),
        (["-5 is less than what?"], "-5 is less than what?"),
        (["-f", "a.csv", "b.csv", "Compare them"], "Compare them"),
        (["long " * 2000 + "one"], "long " * 2000 + "one"),
    ],
    ids=range(6),
)
def test_what_counts_as_a_question(project, words, question):
    for name in ("a.csv", "b.csv"):
        (project / name).touch()
    options = arguments.read(words)
    assert (options.question, options.file) == (question, [word for word in words if word.endswith(".csv")])


def test_help_and_version_load_nothing_heavy(project):
    code = """
import sys
from deerflow_nb.cli.main import main
for sys.argv[1:] in (["--help"], ["--version"]):
    assert main() == 0
print({"rich", "prompt_toolkit", "pandas", "langgraph", "IPython"} & {*sys.modules})"""
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "--continue" in out and "doctor" in out and "\ndeerflow-nb 0." in out and out.endswith("set()\n")
