"""Code behaves as it would in a notebook cell."""

import base64
import sys

import pandas as pd
import pytest

from deerflow_nb.data.packet import encode
from deerflow_nb.outputs import Displayed, Printed
from deerflow_nb.sandbox.protocol import is_container


def test_nothing_is_bound_at_first_and_results_are_not_cached(start, back_end):
    box = start()
    assert box.isolation == back_end
    box.python("41 + 1")
    assert box.variables() == {}
    assert box.prints("print([name for name in globals() if not name.startswith('__')])") == "[]"
    assert box.prints("print('_' in dir(__builtins__))") == "False"


def test_text_and_displays_keep_their_order(box):
    assert box.outputs("print('a'); display(1); print('b', end=''); 2") == [
        Printed("stdout", "a\n"),
        Displayed({"text/plain": "1"}),
        Printed("stdout", "b"),
        Displayed({"text/plain": "2"}),
    ]


def test_a_semicolon_hides_the_last_expression(box):
    assert box.outputs("1 + 1;  # quietly") == []


def test_magics_shell_escapes_and_await_work(box):
    code = "%matplotlib inline\nword = 'hi'\n!echo {word}\nimport asyncio\nawait asyncio.sleep(0)"
    assert box.prints(code) == "hi"


def test_descriptors_are_captured_and_stdin_is_empty(box):
    code = (
        "import os, sys\nprint('one')\nos.system('echo two; cat')\n"
        "os.write(1, b'\\xff\\x00three\\n')\nprint(repr(sys.stdin.read()), '\\ud800')"
    )
    assert box.prints(code) == "one\ntwo\n\ufffd\x00three\n'' \\ud800"
    assert box.outputs("os.write(2, b'oops');") == [Printed("stderr", "oops")]
    assert box.python("input()").failure.name == "EOFError"


def test_c_code_that_prints_while_holding_the_interpreter_does_not_hang(box):
    code = "import ctypes\nctypes.PyDLL(None).write(1, b'x' * 5_000_000, 5_000_000);"
    assert "characters left out" in box.prints(code)


def test_text_that_c_code_buffers_arrives_with_its_cell(box):
    assert box.prints("import ctypes\nctypes.CDLL(None).printf(b'from C');") == "from C"


def test_text_streams_and_a_faulty_listener_is_harmless(box):
    heard = []
    box.python("print('live')", heard.append)
    assert "".join(heard) == "live\n"
    assert box.text(box.python("print('still')", lambda text: 1 / 0)) == "still\n"


def test_a_forked_copy_does_not_answer_twice(box):
    box.python("import os\nchild = os.fork()\nif child: os.waitpid(child, 0)")
    assert box.prints("print('once')") == "once"


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("plt.plot([1, 2])", 1),
        ("plt.plot([1, 2]); plt.show(); plt.bar([1], [2]); plt.show()", 2),
        ("fig, ax = plt.subplots(); ax.plot([1]); fig", 1),
        ("fig, ax = plt.subplots(); fig.show(); plt.show()", 1),
        ("fig, ax = plt.subplots(); display(fig); ax.set_title('changed')", 2),
        ("plt.switch_backend('Agg'); plt.plot([1]); plt.show()", 1),
        ("plt.figure(); import pandas as pd; pd.DataFrame({'a': [1]}).plot()", 1),
        ("plt.plot([1]); plt.close()", 0),
    ],
)
def test_each_figure_is_shown_once(box, code, count):
    outputs = box.outputs(f"import matplotlib.pyplot as plt\n{code}")
    images = [o.data["image/png"] for o in outputs if isinstance(o, Displayed) and "image/png" in o.data]
    assert [base64.b64decode(image)[:4] for image in images] == [b"\x89PNG"] * count
    assert not [output for output in outputs if isinstance(output, Printed)]
    assert box.outputs("pass") == []


@pytest.mark.parametrize("ending", ["fig", "fig.show()"])
def test_plotly_comes_as_json(box, ending):
    setup = "import plotly.graph_objects as go\nfig = go.Figure(go.Bar(y=[1, float('nan')]))\n"
    (shown,) = box.displays(setup + ending)
    assert shown.data["application/vnd.plotly.v1+json"]["data"][0]["y"] == [1, None]
    assert "text/html" not in shown.data


@pytest.mark.parametrize("ending", ["chart", "chart.show()"])
def test_altair_comes_as_json(box, ending):
    setup = "import altair, pandas\nchart = altair.Chart(pandas.DataFrame({'a': [1]})).mark_bar()\n"
    (shown,) = box.displays(setup + ending)
    (specification,) = [content for mime, content in shown.data.items() if "vegalite" in mime]
    assert specification["mark"] == {"type": "bar"}
    assert "text/html" not in shown.data


def test_a_table_carries_the_digest_of_all_its_rows(box):
    (shown,) = box.displays("import pandas as pd\npd.DataFrame({'a': range(1000)})")
    assert shown.digest == encode(pd.DataFrame({"a": range(1000)}), allow_pickle=False).digest


@pytest.mark.parametrize("table", ["pd.Series([1])", "pl.Series([1])", "pl.DataFrame({'a': [1]})"])
def test_other_tables_have_html_text_and_a_digest(box, table):
    (shown,) = box.displays(f"import pandas as pd, polars as pl\ndisplay({table})")
    assert set(shown.data) == {"text/plain", "text/html"}
    assert shown.digest


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_wide_tables_hide_no_column(box, library):
    (shown,) = box.displays(f"import {library} as lib\nlib.DataFrame({{f'c{{i}}x': [i] for i in range(40)}})")
    assert all(f"c{i}x" in shown.data["text/plain"] for i in range(40))


@pytest.mark.parametrize(
    "mistake",
    [
        "sales['Revenue']",
        "sales.revenu",
        "sales[['region', 'revenu']]",
        "sales.groupby('revenu').sum()",
        "sales.groupby('region')['revenu'].sum()",
        "sales.loc[:, 'revenu']",
        "sales.sort_values('revenu')",
        "polar['revenu']",
        "polar.revenu",
        "polar.select(pl.col('revenu') * 2)",
        "polar.lazy().filter(pl.col('revenu') > 1).collect()",
    ],
)
def test_a_wrong_column_gets_near_matches(box, mistake):
    box.outputs(
        "import pandas as pd, polars as pl\ndata = {'region': ['n'], 'revenue': [1]}\n"
        "sales, polar = pd.DataFrame(data), pl.DataFrame(data)"
    )
    message = box.python(mistake).failure.message
    assert message.startswith(f"Line 1: {mistake}\n")
    assert message.endswith("Did you mean 'revenue'?")
    assert len(message) < 400


def test_a_styled_table_has_its_text(box):
    (shown,) = box.displays("import pandas as pd\npd.DataFrame({'a': [0.461]}).style.format('{:.0%}')")
    assert "46%" in shown.data["text/plain"] and "46%" in shown.data["text/html"]


def test_an_unlike_column_gets_the_list(box):
    failure = box.python("import pandas as pd\npd.DataFrame({'a': [1], 'b': [2]})['zzz']").failure
    assert failure.message.endswith("Columns: 'a', 'b'")


def test_a_wrong_variable_gets_near_matches(box):
    assert box.python("by_region = 1\nby_regoin").failure.message.endswith("Did you mean 'by_region'?")


def test_a_failure_shows_only_the_users_lines(box):
    box.outputs("import json\ndef parse(text):\n    return json.loads(text)")
    failure = box.python("x = 1\nparse('')").failure
    assert failure.message.splitlines() == [
        "Line 2: parse('')",
        "Line 3, in parse: return json.loads(text)",
        "JSONDecodeError: Expecting value: line 1 column 1 (char 0)",
    ]
    assert failure.line == 2


def test_the_failing_line_counts_leading_blank_lines(box):
    assert box.python("\n\nx = 1\n1 / 0").failure.line == 4


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("x = (", "SyntaxError"),
        ("if 1:\npass", "IndentationError"),
        ("%no_such_magic", "UsageError"),
        ("raise SystemExit(2)", "SystemExit"),
        ("def f(): f()\nf()", "RecursionError"),
        ("raise ValueError('x' * 10**6)", "ValueError"),
        ("class Odd:\n    def __repr__(self): raise OSError\nOdd()", "OSError"),
    ],
)
def test_other_failures_are_short(box, code, name):
    execution = box.python(code)
    assert (execution.failure.name, execution.outputs) == (name, [])
    assert len(execution.failure.message) < 1200


def test_exit_ends_only_the_cell(box):
    assert box.outputs("kept = 1\nexit()\nkept = 2") == []
    assert box.prints("import sys\nprint(kept, sys.stdin.closed)") == "1 False"


def test_bash_is_a_new_shell_with_this_python(box):
    box.bash("export KEPT=1; cd workspace")
    execution = box.bash(
        "echo ${KEPT:-new}; ls -d outputs; python -c 'import sys; print(sys.prefix)'; exit 3"
    )
    assert box.text(execution).split() == ["new", "outputs", box.prints("import sys; print(sys.prefix)")]
    assert is_container(box) or box.text(execution).endswith(f"{sys.prefix}\n")
    assert "status 3" in execution.failure.message


def test_a_background_job_neither_hangs_bash_nor_leaks_into_later_output(box):
    box.bash("(until [ -e go ]; do sleep 0.02; done; echo late; echo > done; sleep 600) &")
    assert box.text(box.bash("echo > go; until [ -e done ]; do sleep 0.02; done; echo now")) == "now\n"


def test_the_timeout_program_works(box):
    assert "status 124" in box.bash("timeout 0.1 sleep 60").failure.message


def test_a_process_pool_works_or_says_what_to_use(box):
    execution = box.python(
        "import multiprocessing as mp\nwith mp.Pool(2) as pool: print(pool.map(abs, [-1]))"
    )
    if box.isolation == "landlock":
        assert execution.failure.message.endswith("Use threads.")
    else:
        assert box.text(execution) == "[1]\n"
