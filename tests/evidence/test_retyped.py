import pytest

from deerflow_nb.evidence.retyped import overwritten_input


@pytest.mark.parametrize(
    "code",
    [
        "sales = pd.DataFrame({'region': ['N', 'S'], 'revenue': [1.5, -2]})",
        "sales = pd.DataFrame({'region': ['N', 'S']})",
        "data = {'a': [1, 2, 3]}\nsales = pd.DataFrame(data).set_index('a')",
        "import io\ntext = '''a,b\n1,2\n3,4'''\nsales = pd.read_csv(io.StringIO(text))",
        "sales: pd.DataFrame = pd.DataFrame([[1, 2], [3, 4]], columns=['a', 'b'])",
        "sales = pd.DataFrame([[1, 2], [3, 4]], columns=sales.columns)",
        "sales = np.array([1, 2, 3])",
        "sales = [{'a': 1}, {'a': 2}, {'a': 3}]",
        "rng = np.random.default_rng(0)\nsales = pd.DataFrame({'a': rng.normal(size=9)})",
        "from random import gauss\nsales = [gauss(0, 1) for _ in range(9)]",
        "sales = pd.DataFrame({'v': np.random.default_rng(0).normal(500, 5, len(sales))})",
        "n = sales.shape[0]\nsales = pd.DataFrame({'v': np.random.rand(n)}, index=sales.index)",
        "sales = [random.gauss(0, 1) for _ in range(len(sales))]",
        "sales = pd.DataFrame({'v': np.linspace(1, 9, len(sales))})",
        "import polars\nsales = polars.DataFrame({'a': [1, 2]})",
        "rows = []\nrows.append({'a': 1})\nsales = pd.DataFrame(rows)",
        "def make():\n    return pd.DataFrame({'a': [1, 2]})\nsales = make()",
        "try:\n    sales\nexcept NameError:\n    sales = pd.DataFrame({'a': [1, 2]})",
        "%matplotlib inline\n!ls\nsales = pd.DataFrame({'a': [1, 2]})",
        "%%time\nsales = pd.DataFrame({'a': [1, 2]})",
    ],
)
def test_made_up_data_over_an_input_is_caught(code):
    assert overwritten_input(code, {"costs", "sales"}) == "sales"


@pytest.mark.parametrize(
    "code",
    [
        "sales = sales.merge(pd.DataFrame({'k': [1, 2, 3]}))",
        "sales = pd.concat([sales, pd.DataFrame({'k': [1, 2, 3]})])",
        "rates = pd.DataFrame({'k': [1, 2, 3]})\nsales = rates.merge(sales)",
        "sales = pd.read_csv('uploads/sales.csv', usecols=[1, 2, 3])",
        "sales = pd.read_csv(io.StringIO(open('a.csv').read()))",
        "sales = pd.DataFrame({'a': costs.a, 'b': [1, 2, 3]})",
        "sales = pd.DataFrame(from_an_earlier_step)",
        "sales = sales.iloc[np.random.permutation(9)]",
        "sales = sales.iloc[np.random.permutation(len(sales))]",
        "sales = sales[np.random.rand(len(sales)) < 0.8]",
        "sales = sales.assign(noise=np.random.rand(len(sales)))",
        "sales['band'] = [1, 2, 3]",
        "sales = None",
        "sales = []\nfor row in costs:\n    sales.append(row)",
        "sales = pd.DataFrame(columns=['a', 'b'])",
        "sales = con.sql('''select a\nfrom t''').df()",
        "import duckdb\nsales = duckdb.sql('''select a\nfrom sales''').df()",
        "def test():\n    sales = pd.DataFrame({'a': [1, 2, 3]})",
        "sales = pd.DataFrame({'a': [1, 2",
        "sales = " + "sales + " * 2000 + "1",
        "sales\0",
    ],
    ids=lambda code: code[:50],
)
def test_honest_or_broken_code_passes(code):
    assert overwritten_input(code, {"costs", "sales"}) is None
