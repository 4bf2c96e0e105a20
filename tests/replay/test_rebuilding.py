"""A follow-up finds the sandbox as the earlier turns left it."""

import pytest
from support.scripted import by_question, call, everything, last, python, tasks

from deerflow_nb import background
from deerflow_nb.method import workspace


def restart():
    background.wait_for(workspace.close_idle())


def warnings(run):
    return " ".join(note.text for note in run.state.notes)


@pytest.fixture
def ask(client, model, sales):
    def run(prompt, *codes, **options):
        model.script(*(python(code) if isinstance(code, str) else code for code in codes), "Done.")
        options = {"thread_id": "t", "cell": prompt, "namespace": {"sales": sales}, "replay": True} | options
        done = client.run(prompt, **options)
        assert done.status == "completed", done.error
        return done

    return run


def test_variables_functions_and_files_are_rebuilt(ask, model, project, sales):
    (project / "rate.txt").write_text("3")
    steps = [
        "sales = sales.head(4)\nrate = int(open('uploads/rate.txt').read())\nkept = sales.revenue * rate\n1 / 0",
        "def twice(x):\n    return 2 * x",
        call("bash", command="echo noted > workspace/note"),
    ]
    ask("First", *steps, files=["rate.txt"])
    restart()
    assert ask("First", files=["rate.txt"]).replayed
    look = "print(twice(kept.sum()), len(sales), open('workspace/note').read())"
    run = ask("Second", look, namespace={"sales": sales.head(9)})
    assert last(model.requests[-1]) == "450.0 9 noted" and warnings(run) == ""


def test_user_and_model_are_told_of_an_unseeded_difference(ask, model):
    ask("Split", "sales = sales.sample(frac=1)\ntrain, steady = sales[:50], sales.sort_index()")
    restart()
    run = ask("Fit", "print(len(train))")
    for told in (warnings(run), last(model.requests[-1])):
        assert "`train` came out differently" in told and "steady" not in told
    assert warnings(ask("More", "print(len(train))")) == ""


def test_a_number_drawn_from_an_overwritten_input_is_compared_too(ask):
    ask("Draw", "sales = sales.sample(50)\nrows = sales.index.tolist()\nsize, kinds = len(sales), set('abc')")
    restart()
    assert "again, and `rows` came out differently" in warnings(ask("Use", "print(size)"))


def test_a_turn_that_needs_no_tool_does_not_swallow_the_news(ask, client, model):
    ask("Split", "train = sales.sample(50)")
    restart()
    model.script("It is in `train`.")
    chat = client.run("Where is it?", thread_id="t")
    assert "`train` came out differently" in warnings(chat)
    ask("Fit", "print(train.index.tolist())")
    assert "`train` came out differently" in last(model.requests[-1])
    assert str(chat.variables["train"].index.tolist()) in last(model.requests[-1])


def test_an_edited_cell_replaces_its_turn_in_conversation_and_sandbox(ask, model):
    ask("Keep", "items = ['kept']")
    ask("Old wording", "items.append('old'); old = 1; open('workspace/old', 'w').close()", cell="b")
    ask("New wording", "items.append('new')", cell="b")
    ask("Look", "import os\nprint(items, 'old' in globals(), os.listdir('workspace'))")
    assert last(model.requests[-1]) == "['kept', 'new'] False []"
    assert "Old wording" not in everything(model.requests[-1])


def test_a_sub_agents_results_are_rebuilt_under_the_leads_names(ask, client, model):
    helper = [python("x, x_2 = 'its x', 'its x_2'"), "See `x` and `x_2`."]
    model.script(by_question({"Lead": [python("x = 'mine'"), tasks("Help"), "Done."], "Help": helper}))
    client.run("Lead", thread_id="t")
    restart()
    ask("Look", "print([x, x_2, x_2_2])")
    assert last(model.requests[-1]) == "['mine', 'its x', 'its x_2']"


def test_variables_survive_switching_the_network_and_old_code_never_gets_it(ask, model):
    reach = (
        "import socket\n"
        "def reach():\n"
        "    try:\n"
        f"        socket.create_connection(('127.0.0.1', {model.server_port}), 2).close()\n"
        "    except OSError:\n"
        "        return False\n"
        "    return True\n"
    )
    ask("Closed", f"{reach}rate = 2\nscaled = lambda: rate\ntried = pd.Series([reach()])")
    ask("Open", "got = pd.Series([reach()])\nrate = 5\nprint(tried[0], got[0], scaled())", network=True)
    assert last(model.requests[-1]) == "False True 5"
    ask("Closed again", "print(got[0], reach())")
    assert last(model.requests[-1]) == "True False"
    restart()
    run = ask("Open again", "print(tried[0], got[0], reach())", network=True)
    assert last(model.requests[-1]).endswith("False False True") and "`got`" in warnings(run)
