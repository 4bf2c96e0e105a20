"""nbclient, papermill, terminal IPython and the command line."""

import json
import subprocess
import sys
from pathlib import Path

import nbformat
import papermill
import pexpect
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from support.scripted import KEY, Error, Reply, by_question, call, last, python

COMMAND = Path(sys.executable).with_name("deerflow-nb")


def notebook(*sources):
    cells = [nbformat.v4.new_code_cell(source) for source in ("%load_ext deerflow_nb", *sources)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def command(*words):
    return subprocess.run([COMMAND, *words], capture_output=True, text=True, stdin=subprocess.DEVNULL)


def test_nbclient_saves_static_output_never_waits_and_stops_at_a_failure(model):
    asks = [
        call("ask_clarification", question="Which?"),
        python("n = 6 * 7; plt.plot([n]);"),
        "It is in `n`.",
    ]
    model.script(
        by_question({"Compute": asks, "Later": [Reply("Finished later.", delay=0.5)], "Break": [Error(400)]})
    )
    book = notebook(
        "%%deerflow\nCompute",
        "assert n == 42",
        "%%deerflow --background -r run\nLater",
        "run.wait();",
        "%%deerflow\nBreak",
        "print('no')",
    )
    with pytest.raises(CellExecutionError, match="HTTP 400"):
        NotebookClient(book).execute()
    nbformat.validate(book)
    assert "State your assumption and go on" in last(model.requests[1])
    assert (
        "It is in" in book.cells[1].outputs[0].data["text/html"]
        and "image/png" in book.cells[1].outputs[1].data
    )
    assert "Finished later." in book.cells[3].outputs[0].data["text/html"]
    assert book.cells[-1].outputs == [] and "widget-" not in json.dumps(book.metadata)


def test_papermill(model, project):
    model.script(python("n = 6 * 7"), "See `n`.")
    nbformat.write(notebook("%%deerflow\nCompute", "print(n)"), "in.ipynb")
    done = papermill.execute_notebook("in.ipynb", "out.ipynb", progress_bar=False)
    assert done.cells[2].outputs[0].text == "42\n"


def test_terminal_ipython_shows_text_and_asks_for_approval(model):
    model.script("1. Multiply", python("n = 6 * 7\nprint(n)"), "It is 42, in `n`.\x1b[Htitle")
    shell = pexpect.spawn(
        sys.executable,
        ["-m", "IPython", "--simple-prompt", "--ext", "deerflow_nb"],
        timeout=120,
        use_poll=True,
        encoding="utf-8",
    )
    shell.expect_exact("In [1]:")
    shell.sendline("get_ipython().run_cell_magic('deerflow', '--plan', 'Multiply'); print('n =', n)")
    shell.expect_exact("Approve?")
    shell.sendline("y")
    shell.expect_exact("n = 42")
    assert "It is 42" in shell.before and "\x1b[Htitle" not in shell.before
    shell.close(force=True)


def test_the_command_shares_the_verbs(client, model, project):
    model.script(python("print(6 * 7)"), "It is 42.", "ready")
    client.run("Multiply")
    assert "Multiply" in command("threads").stdout and "scripted *" in command("models").stdout
    assert (
        "verified by running" in command("export", "out.html").stdout
        and "42" in (project / "out.html").read_text()
    )
    doctor = command("doctor")
    assert (
        doctor.returncode == 0 and "isolated by" in doctor.stdout and "`scripted` answered" in doctor.stdout
    )
    command("new")
    failed = command("export")
    assert failed.returncode == 2 and "no finished run" in failed.stderr and "Traceback" not in failed.stderr
    model.key = "another"
    doctor = command("doctor")
    assert doctor.returncode == 1 and "FAIL  model" in doctor.stdout and KEY not in doctor.stdout
