import pytest
from evidence.runs import SALES, bash, marked, python, run, shows, tool

from deerflow_nb import events as ev
from deerflow_nb.evidence.tracing import trace_numbers
from deerflow_nb.outputs import Displayed, Failure, Printed


def evidence_for(answer, state, history=(), sources=()):
    (claim,) = trace_numbers(answer, state, history, sources)
    assert claim.supported and not claim.reason
    return claim.evidence


def test_evidence_is_the_matching_line_of_its_step():
    state = run(shows("rows 10\nmean 41.97\n", id="a"))
    assert evidence_for("The mean is 42.0.", state) == ev.Evidence("step", "mean 41.97", "", "a")


def test_this_run_is_preferred_to_an_earlier_turn():
    earlier = run(shows("mean 41.97", id="old"), id="before")
    assert evidence_for("The mean is 42.", run(), [earlier]).run == "before"
    assert evidence_for("The mean is 42.", run(shows("mean 41.97", id="new")), [earlier]).step == "new"


def test_the_step_whose_label_fits_is_preferred():
    state = run(shows("77", id="a", label="Count refunds"), shows("77", id="b", label="Count stores"))
    assert evidence_for("There were 77 refunds.", state).step == "a"
    assert evidence_for("There were 77 stores.", state).step == "b"


@pytest.mark.parametrize(
    ("state", "kind"),
    [
        (run(prompt="The budget is 731."), "prompt"),
        (run(cells=("budget = 731",)), "prompt"),
        (run(ev.Answered(id="q", reply="Use 731")), "prompt"),
        (run(ev.InputRead(name="df", digest="", summary="731 rows")), "profile"),
        (run(ev.FileAttached(name="a.csv", digest="", profile="731 rows")), "profile"),
        (run(tool("read_file", "budget: 731", path="uploads/a.txt")), "step"),
        (run(tool("crm_lookup", "budget: 731", customer="Ayr")), "step"),
        (run(bash("wc -l uploads/a.csv", "731 uploads/a.csv")), "step"),
        (run(tool("python", outputs=(Displayed({"text/plain": "731"}),), code="len(df)")), "step"),
        (run(shows("731", failure=Failure("KeyError", "x"))), "step"),
        (run(ev.AgentQueued(agent="sub", kind="analyst", label=""), shows("731", agent="sub")), "step"),
    ],
)
def test_kinds_of_evidence(state, kind):
    assert evidence_for("It is 731.", state).kind == kind


def test_a_source_is_named_by_its_url():
    sources = [("https://example.org/a", "Sales fell 6.5% last year.")]
    found = evidence_for("Sales were down 6.5%.", run(), sources=sources)
    assert (found.kind, found.step) == ("source", "https://example.org/a")
    assert not trace_numbers("Sales rose 6.5%.", run(), (), sources)[0].supported


def test_an_approximate_profile_supports_only_a_hedged_answer():
    profile = ev.InputRead(name="df", digest="", summary="", profile="user: ~8,123 distinct\nage: max 97")
    assert marked("There are 8,123 users, aged up to 97.", profile) == ["8,123"]
    assert marked("There are about 8,100 users.", profile) == []


def test_an_exact_figure_beside_an_approximate_one_needs_no_hedge():
    line = "- 'town' str; 79 null; ~412 or more distinct"
    profile = ev.InputRead(name="df", digest="", summary="", profile=line)
    assert marked("79 are missing, and there are 412 towns.", profile) == ["412"]


@pytest.mark.parametrize(
    "steps",
    [
        [tool("task", "It is 731.", prompt="Count")],
        [tool("write_todos", "731 to do")],
        [ev.Compacted(summary="It was 731.", kept=0), ev.Replied(model="m", text="731")],
        [tool("read_file", "No line 731", failure=Failure("Error", "731"), path="a")],
        [tool("python", "731", outputs=(Printed("stderr", "731"),), failure=Failure("E", "731"), code="f()")],
        [bash("python a.py 2>&1", 'Traceback (most recent call last):\n  File "a", line 731\nKeyError: 731')],
        [tool("python", outputs=(Displayed({"text/plain": "<Figure size 731 with Axes>"}),), code="fig")],
        [tool("crm_lookup", "Nothing for 'budget 731'", query="budget 731")],
        [python("print(731)", "731")],
        [python("731", "731")],
        [python("print('rows:', len(df), 'total: 731')", "rows: 9 total: 731")],
        [python("x = 731.2\nprint(f'total {x:.0f} of {len(df)}')", "total 731 of 9")],
        [python("x = 731"), python("y = x\nprint(round(y * 1 + 0, 2))", "731")],
        [python("%matplotlib inline\nd = {'a': 731, 'b': df.b.sum()}\nprint(d)", "{'a': 731, 'b': 9}")],
        [python("d = {}\nd['a'] = 731\nfor k, v in d.items():\n    print(k, v)", "a 731")],
        [python("def total():\n    return 731\nprint(total())", "731")],
        [python("print('total {}'.format(731))", "total 731")],
        [python("print('total %d' % 731)", "total 731")],
        [python("print(float('731'))", "731.0")],
        [python("pd.DataFrame({'a': [731, 5]})", "     a\n0  731\n1    5")],
        [bash("echo 731", "731")],
        [bash('N=731; echo "total $N of $(wc -l < a)"', "total 731 of 9")],
        [bash("python -c 'print(731)'", "731")],
        [bash("python3 - <<'EOF'\nx = 731\nprint(x)\nEOF", "731")],
        [bash("echo 731 > n.txt"), bash("cat n.txt", "731")],
        [bash("cat > n.txt <<EOF\ntotal 731\nEOF"), tool("read_file", "total 731", path="n.txt")],
        [
            tool("write_file", "Wrote 731", path="n.txt", content="731"),
            tool("read_file", "731", path="./n.txt"),
        ],
        [
            tool("write_file", path="n.txt", content="total 731"),
            python("print(open('n.txt').read())", "total 731"),
        ],
        [tool("write_file", path="n.py", content="print(731)"), bash("python n.py", "731")],
        [python("with open('n.txt', 'w') as f:\n    f.write('731')"), bash("cat n.txt", "731")],
        [SALES, python("s = pd.DataFrame({'revenue': [700, 30, 1]})\nprint(s.revenue.sum())", "731")],
        [SALES, python("rows = [700, 30, 1]"), python("print(sum(rows))", "731")],
        [SALES, python("s = pd.DataFrame({'revenue': np.random.rand(999)})\ns.revenue.sum()", "731")],
        [
            SALES,
            tool("write_file", path="s.csv", content="revenue\n700\n30\n1\n"),
            python("pd.read_csv('s.csv').revenue.sum()", "731"),
        ],
    ],
)
def test_what_a_model_supplied_is_not_evidence(steps):
    assert marked("The total is 731.", *steps) == ["731"]


@pytest.mark.parametrize(
    "steps",
    [
        [python("print(17 * 43)", "731")],
        [bash("echo $((17 * 43))", "731")],
        [bash("echo '17 * 43' | bc", "731")],
        [python("x = 731"), python("x = df.a.sum()\nprint(x)", "731")],
        [SALES, python("n = 0\nfor row in sales.itertuples():\n    n += 1\nprint(n)", "731")],
        [python("print(sum([700, 30, 1]))", "731")],
        [SALES, python("print(sum(len(sales[sales.a > t]) for t in [1, 2, 3]))", "731")],
        [SALES, python("fx = pd.DataFrame({'k': [1, 2, 3]})\nprint(sales.merge(fx).revenue.sum())", "731")],
        [SALES, python("n = 0\nfor t in [1, 2, 3]:\n    n += len(sales) * t\nprint(n)", "731")],
        [SALES, python("print((np.random.rand(1000) < 0.73).sum())", "731")],
        [SALES, python("print(pd.read_csv('uploads/a.csv', usecols=[1, 2, 3]).a.sum())", "731")],
        [python("df.to_csv('out.csv')"), bash("cat out.csv", "731")],
    ],
)
def test_a_real_computation_is_evidence(steps):
    assert marked("The total is 731.", *steps) == []


@pytest.mark.parametrize(
    ("table", "is_made_up"),
    [
        ("{'revenue': np.random.default_rng(0).normal(500, 5, len(sales))}", True),
        ("{'revenue': np.random.rand(sales.shape[0])}", True),
        ("{'region': ['N', 'S'], 'revenue': [700, 31]}", True),
        ("[['N', 700], ['S', 31]], columns=sales.columns", True),
        ("{'revenue': np.random.choice(sales.revenue, len(sales))}", False),
        ("{'heads': np.random.binomial(len(sales), 0.5, 100)}", False),
        ("{'region': ['N', 'S'], 'revenue': [len(sales), 2]}", False),
        ("{'fee': [700, 31]}", False),
    ],
)
def test_a_table_that_poses_as_the_input_is_not_evidence(table, is_made_up):
    step = python(f"d = pd.DataFrame({table})\nprint(d.sum().iloc[-1])", "731")
    assert marked("The total is 731.", SALES, step) == ["731"] * is_made_up


def test_rows_that_the_user_gave_may_be_typed_in():
    step = python("print(sum([700, 30, 1]))", "731")
    assert marked("It is 731.", SALES, step, prompt="Add 700, 30 and 1.") == []


def test_a_real_result_beside_a_retyped_one_still_counts():
    code = "print('sample sum', sum([700, 30, 1]))\nprint('real sum', sales.revenue.sum())"
    assert marked("731 and 958", SALES, python(code, "sample sum 731\nreal sum 958")) == ["731"]


def test_the_next_turn_has_the_real_input_again():
    earlier = run(SALES, python("sales = pd.DataFrame({'revenue': [7, 8, 9]})"), id="before")
    assert evidence_for("731", run(python("sales.revenue.sum()", "731")), [earlier]).kind == "step"


@pytest.mark.parametrize(
    ("code", "as_parameter", "as_result"),
    [
        ("df[df.age > 65]", "people over 65", "There are 65 people."),
        ("limit = 65\ndf[df.age >= limit]", "65岁以上", "共65人"),
        ("df.query('age > 65')", "those 65 or older", "It sold 65."),
        ("con.sql('select * from t where age > 65')", "older than 65", "It sold 65."),
        ("df.head(5)", "the top 5", "5 stores closed"),
        ("df.a.quantile(0.95)", "the 95th percentile", "95% were late"),
        ("m + 1.96 * se", "the 95% confidence interval", "95% were late"),
        ("df.a.rolling(7).mean()", "a 7-day average", "7 stores closed"),
        ("KMeans(n_clusters=4).fit(df)", "4 clusters", "4 stores closed"),
        ("df.a.std() * 252", "assuming 252 days", "252 stores closed"),
        ("df[df.day >= '2023-04-01']", "since April 2023", "since May 2023"),
    ],
)
def test_a_parameter_supports_only_its_use_as_one(code, as_parameter, as_result):
    assert marked(as_parameter, python(code)) == []
    assert marked(as_result, python(code)) != []
    assert marked(as_parameter, python(code, failure=Failure("NameError", "df"))) != []


@pytest.mark.parametrize(("typed", "growth", "traced"), [(701, "9.53", True), (710, "10.94", False)])
def test_one_miscopied_figure_spoils_rows_typed_from_a_source(typed, growth, traced):
    sources = [("uploads/a.pdf", "Revenue was 455, 512, 587, 640 and 701 in those years.")]
    code = f"revenue = pd.Series([455, 512, 587, 640, {typed}])\nprint(revenue.pct_change().iloc[-1] * 100)"
    state = run(ev.FileAttached("a.pdf", "", profile="A report"), python(code, growth))
    assert [claim.supported for claim in trace_numbers(f"It grew {growth}%.", state, (), sources)] == [traced]
