"""The magics in a real kernel."""

import json
import threading

import psutil
from support.scripted import KEY, Error, Reply, by_question, call, everything, last, python, tasks
from support.waiting import until

TOTALS = "totals = sales.groupby('region')['revenue'].sum()\ntotals.plot.bar()\nplt.show()\ntotals"
WIDGET = "application/vnd.jupyter.widget-view+json"


def test_a_cell_gives_an_answer_a_figure_a_table_and_a_variable(kernel, model):
    model.script(python(TOTALS, description="Total by region"), "West has 55, in `totals`.")
    cell = kernel.run("%%deerflow -r run --export report.ipynb\nWho leads {in} $sales @`sales`?", "ask")
    assert cell.ok, cell.error
    assert "Who leads {in} $sales @`sales`?" in everything(model.requests[0])
    first_shown = next(message for message in cell.messages if message["msg_type"] == "display_data")
    assert {WIDGET, "text/html"} <= first_shown["content"]["data"].keys()

    answer, figure, table, steps = (output["data"] for output in cell.outputs)
    assert "West has" in answer["text/html"] and "West has 55" in answer["text/markdown"]
    assert "image/png" in figure and "<table" in table["text/html"]
    assert "<details><summary>1 step" in steps["text/html"] and "Total by region" in steps["text/html"]
    assert "What was sent" in steps["text/html"] and "careful analyst" in steps["text/html"]
    assert WIDGET not in json.dumps(cell.outputs) and kernel.widgets == {}
    assert "verified by running it again" in answer["text/plain"]
    assert kernel.value("[int(totals['w']), run.status]") == [55, "completed"]
    assert KEY not in str(cell.messages)


def test_a_returned_variable_replaces_only_an_untouched_earlier_result(kernel, model):
    model.script(by_question({f"Set {n}": [python(f"x = [{n}]"), "See `x`."] for n in range(1, 5)}))
    kernel.run("%%deerflow\nSet 1", "a")
    kernel.run("%%deerflow\nSet 2", "b")
    assert kernel.value("x") == [2]
    kernel.run("x.append('mine')")
    cell = kernel.run("%%deerflow -r run\nSet 3", "c")
    assert (
        kernel.value("[x, run.variables['x']]") == [[2, "mine"], [3]] and "Your own `x` was kept" in cell.text
    )
    kernel.run("%%deerflow -o x\nSet 4", "d")
    assert kernel.value("x") == [4]


def test_cells_are_one_conversation_with_current_inputs(kernel, model):
    model.script(
        python("sales = sales.head(2); kept = 7"),
        "Trimmed.",
        python("print(len(sales), kept, double(2))"),
        "Ok.",
        "New.",
    )
    kernel.run("%%deerflow\nTrim `sales`", "a")
    kernel.run("sales = sales.head(9)\ndef double(n): return 2 * n", "b")
    kernel.run("%%deerflow -i double --cells 1\nAnd now?", "c")
    assert last(model.requests[3]) == "9 7 4"
    assert "Trimmed." in everything(model.requests[2]) and "sales.head(9)" in last(model.requests[2])
    assert "Trim `sales`" in kernel.run("%deerflow threads").text
    kernel.run("%deerflow new", "d")
    kernel.run("%%deerflow\nHello", "e")
    assert "Trimmed." not in everything(model.requests[4])


def test_mistakes_take_a_line_or_two_and_stop_run_all(kernel, model, project):
    def complaint(source, before=""):
        kernel.run(f"import os\n{before}")
        cell = kernel.run(source)
        kernel.run(f"os.environ.update({model.environment()!r})")
        assert not cell.ok and len(cell.error.splitlines()) <= 2 and len(cell.error) < 400, cell.error
        assert KEY not in str(cell.outputs) and "Working" not in cell.html
        return cell.error

    ask = "%%deerflow\nHello"
    model.script(lambda body: Error(404, "The model `nope` does not exist", code="model_not_found"))
    assert "Did you mean `sales`?" in complaint("%%deerflow -i slaes\nHello")
    assert "No file matches `gone.csv`" in complaint("%%deerflow -f gone.csv\nHello")
    assert "Did you mean `--plan`?" in complaint("%%deerflow --paln\nHello")
    assert "lines below" in complaint("%%deerflow what is this\nHello")
    assert ".ipynb" in complaint("%%deerflow --export report.doc\nHello")
    assert "Did you mean `doctor`?" in complaint("%deerflow docter")
    assert "does not know the model `nope`" in complaint("%%deerflow -m nope\nHello")
    wrong = complaint(ask, "os.environ['OPENAI_API_KEY'] = 'sk-wrong-0123456789'")
    assert "did not accept the API key" in wrong and "sk-wrong" not in wrong
    assert "Set OPENAI_API_KEY" in complaint(
        ask, "del os.environ['OPENAI_API_KEY'], os.environ['OPENAI_BASE_URL']"
    )
    closed = "import socket; s = socket.socket(); s.bind(('127.0.0.1', 0)); port = s.getsockname()[1]"
    assert "Cannot connect" in complaint(
        ask, f"{closed}; os.environ['OPENAI_BASE_URL'] = f'http://127.0.0.1:{{port}}/v1'"
    )
    (project / "deerflow.yaml").write_text(f"models:\n  - name: a\n   api_key: {KEY}\n")
    assert "not valid YAML at line 3" in complaint(ask)


def test_without_a_model_a_cell_shows_the_set_up_card(kernel, model, tmp_path):
    kernel.run(
        f"import os; del os.environ['DEERFLOW_MODEL']; os.environ['HF_HOME'] = {str(tmp_path / 'hub')!r}"
    )
    cell = kernel.run("%%deerflow\nHello")
    assert not cell.ok and "models use local" in cell.html and not (tmp_path / "hub").exists()
    model.script("Hi.")
    assert "scripted *" in kernel.run("%deerflow models use scripted").text
    assert "Hi." in kernel.run("%%deerflow\nHello").text


def test_folder_settings_are_approved_in_the_card(kernel, model, project):
    (project / "deerflow.yaml").write_text("sandbox: {backend: unsafe-host}")
    model.script(lambda body: "Hi.")
    assert "need your approval" in kernel.run("%%deerflow\nHello", attended=False).error
    assert model.requests == []
    cell = kernel.send("%%deerflow\nHello")
    kernel.until(lambda: "sandbox.backend: unsafe-host" in kernel.live_html())
    kernel.click("Approve")
    assert "No isolation" in kernel.finish(cell).html
    assert "No isolation" in kernel.run("%%deerflow\nHello").html


def test_output_from_the_model_or_the_sandbox_cannot_run_or_fetch(kernel, model):
    hostile = "<script>alert(1)</script><img src='http://127.0.0.1:9/x' onerror='alert(2)'><b>bold</b>"
    code = f"from IPython.display import HTML, Javascript\ndisplay(HTML({hostile!r}), Javascript('alert(3)'))"
    model.script(python(code), f"{hostile} ![x](http://127.0.0.1:9/y) [z](javascript:alert)", "Same.")
    cell = kernel.run("%%deerflow\nShow")
    assert "<b>bold</b>" in cell.html
    assert not any(
        text in cell.html for text in ("<script", '<img src="http', 'onerror="', 'href="javascript')
    )
    assert "application/javascript" not in json.dumps([list(output["data"]) for output in cell.outputs])


def test_plotly_and_altair_figures_show_through_their_json(kernel, model):
    code = (
        "import plotly.express as px, altair as alt\npx.bar(sales, x='region', y='revenue').show()\n"
        "alt.Chart(sales).mark_bar().encode(x='region', y='revenue')"
    )
    model.script(python(code), "Drawn.")
    cell = kernel.run("%%deerflow -r run\nChart `sales`")
    plotly, altair = (
        next(v for k, v in out["data"].items() if k.startswith("application/")) for out in cell.outputs[1:3]
    )
    assert plotly["data"][0]["type"] == "bar" and len(next(iter(altair["datasets"].values()))) == 20
    assert kernel.value("len(run.figures)") == 2


def test_a_busy_run_stays_far_under_the_message_limit(kernel, model):
    words = Reply("word " * 300, drip=0.005)
    model.script(by_question({"Fan out": [tasks(*["Talk"] * 32), "Done."], "Talk": [words]}))
    cell = kernel.run("%%deerflow\nFan out")
    moments = [message["header"]["date"].timestamp() for message in cell.messages]
    # The server's limit is 1,000 a second, and the card is paced by a clock: a slow machine only sends fewer.
    assert cell.ok and max(sum(0 <= later - at < 1 for later in moments) for at in moments) < 200
    assert cell.html.count('class="df-lane"') == 32


def test_no_process_outlives_a_killed_kernel(kernel, model):
    model.script(call("bash", command="setsid sleep 500 & sleep 0.2; echo star''ted; sleep 500"))
    kernel.send("%%deerflow\nSleep")
    kernel.until(lambda: "started" in kernel.live_html())
    owner = psutil.Process(kernel.manager.provisioner.pid)
    children = owner.children(recursive=True)
    assert any(child.name() == "sleep" for child in children)
    owner.kill()

    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    until(lambda: not any(map(alive, children)))


def test_resume_goes_on_after_the_kernel_is_killed(kernel, model):
    never = threading.Event()
    model.script(python("half = len(sales) // 2"), Reply(hold=never), python("print(half)"), "Half is 10.")
    kernel.send("%%deerflow\nHalve `sales`", "ask")
    kernel.until(lambda: len(model.requests) == 2)
    kernel.restart()
    cell = kernel.run("%deerflow resume", "resume")
    assert "Half is 10." in cell.text and len(model.requests) == 4 and last(model.requests[3]) == "10"
    assert model.requests[2] == model.requests[1]
    never.set()


def test_goal_and_compact(kernel, model):
    verdicts = iter(['{"satisfied": false, "reason": "no count"}', '{"satisfied": true}'])

    def respond(body):
        system = body["messages"][0]["content"]
        if "Judge" in system or "Summarise" in system:
            return next(verdicts, "They counted rows.")
        return python("print(len(sales))") if "no count" in last(body) else "Done."

    model.script(respond)
    assert "The goal is met" in kernel.run('%deerflow goal "rows of sales are counted"', "goal").text
    assert "no goal" in kernel.run("%deerflow goal").text
    assert "went from about" in kernel.run("%deerflow compact").text
    kernel.run("%%deerflow\nNext", "next")
    assert "They counted rows." in everything(model.requests[-1])


def test_the_users_later_work_is_never_overwritten_or_ignored(kernel, model):
    release = threading.Event()
    slow = Reply(calls=[("python", {"code": "sales = sales.head(1)"})], hold=release)
    model.script(by_question({"Rate": [python("rate = 1 / 10"), "See `rate`."], "Trim": [slow, "Done."]}))
    kernel.run("%%deerflow\nRate", "a")
    kernel.run("rate = 0.5")
    assert "Add `-i rate`" in kernel.run("%%deerflow\nApply `rate`", "b").error
    kernel.run("%%deerflow --background -o sales -r job\nTrim", "c")
    kernel.run("sales['mine'] = 7")
    release.set()
    assert kernel.value("[len(job.wait().variables['sales']), list(sales.shape)]") == [1, [20, 3]]


def test_nothing_goes_on_spending_unseen(kernel, model, project):
    counting = [python(f"print({n} + len(sales))") for n in range(4)]
    model.script(by_question({"Forever": [Reply("Hmm", ending="stall")], "Count": [*counting, "Counted."]}))
    assert not kernel.run('%deerflow goal "anything" --budget 2dollars').ok
    assert "no goal" in kernel.run("%deerflow goal").text

    kernel.run("%%deerflow --budget 3000tokens --budget 5min -r run --export report.md\nCount", "count")
    assert kernel.value("run.status") == "limit"
    kernel.run("%%deerflow --background -r job\nForever", "job")
    kernel.run("first = job")
    kernel.run("%%deerflow --background -r job\nForever", "job")
    assert kernel.value("[first.wait(30).status, job.status]") == ["stopped", "running"]
    kernel.run("%deerflow resume --budget 90000tokens")
    assert kernel.value("[run.status, run.state.start.options.budget.seconds]") == ["completed", 300]
    assert "Counted." in (project / "report.md").read_text()


def test_reused_code_shows_what_it_prints(kernel, model):
    model.script(python("print(sales.revenue.sum())"), "It is 190.")
    kernel.run("%%deerflow\nSum `sales`", "a")
    kernel.run("sales['revenue'] *= 3")
    assert kernel.run("%%deerflow --reuse-code\nSum `sales`", "a").text.startswith("570")
