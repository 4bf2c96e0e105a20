import pytest
from evidence.runs import marked, run, shows

from deerflow_nb.evidence.tracing import trace_numbers


@pytest.mark.parametrize(
    ("answer", "numbers"),
    [
        ("It made $1,234.50, or 12%, on 3 March 2024.", ["$1,234.50", "12%", "3 March 2024"]),
        ("From −3.5 to 1.2M in Q3 2024.", ["−3.5", "1.2M", "Q3 2024"]),
        ("共１２３人，约4.5万元，2023年5月", ["１２３", "4.5万", "2023年5月"]),
        ("It is `42`, not `x = 43`.", ["42"]),
        ("We get $R^2 = 0.81$ and $x_1$.", ["0.81"]),
        ("Between 10-20 of the top-5.", ["10", "20", "5"]),
        ("Sizes 3,5,8 took 10ms, 2x more.", ["3", "5", "8", "10", "2"]),
        ('[Up 7%](https://example.org/a_(1)/22 "rose 9% (net)") then 8.', ["7%", "8"]),
        ("| Rank | Town | Sales |\n|---|---|---|\n| 1 | Ayr | 77 |", ["77"]),
        ("## 2. Sales in 2021\r\n\r\n1. First 14\r\n2. Then 15", ["2021", "14", "15"]),
        ("- North\n    - sold 14\n\n> and 15", ["14", "15"]),
        ("The 95% CI [3, 9] holds.", ["95%", "3", "9"]),
        ("It opened at 09:30.", ["09:30"]),
        ("It costs USD120.", ["USD120"]),
    ],
)
def test_each_number_is_one_claim_at_its_offset(answer, numbers):
    claims = trace_numbers(answer, run(), ())
    assert [claim.text for claim in claims] == numbers
    assert all(answer.startswith(claim.text, claim.start) and claim.reason for claim in claims)


@pytest.mark.parametrize(
    "answer",
    [
        "No numbers here.",
        "1. One\n2) Two\n\n### 3.1 Method\n\n**4. Next**\n\n（5）结论\n\n6、总结",
        "Shown before[^1] and elsewhere [2], [3, 4]【5】.\n\n[^1]: A note.\n\n[6]: https://example.org/7",
        "Q3, H2O, col_2, v1.2.3, 1.2.3, COVID-19, GPT-4, 3D, a3f9c2, 2024_sales.csv and report-7.pdf",
        "See step 2, Figure 1, Table 3, 图2 and 第3步.",
        "```python\nx = 42\n```\n\n    y = 43\n\n~~~\n44\n~~~",
        "![Sales in 2020](plot1.png) at https://example.org/2020/5 &#169;",
    ],
)
def test_what_is_not_a_claim_is_left_alone(answer):
    assert trace_numbers(answer, run(), ()) == ()


@pytest.mark.parametrize(
    ("printed", "right", "wrong"),
    [
        ("3.14159", "3.14", "3.15"),
        ("3.14159", "3.142", "3.141"),
        ("2.5", "3", "4"),
        ("0.1234", "12.3%", "12.4%"),
        ("12.34%", "0.123", "0.124"),
        ("0.052", "5.2 percentage points", "52 percentage points"),
        ("0.0025", "25 basis points", "25%"),
        ("1234567.8", "1,234,568", "1,234,567"),
        ("1234567.8", "1.234.567,8", "1.234.567,9"),
        ("1234567.8", "1\u202f234\u202f568", "1\u202f234\u202f569"),
        ("12.54", "12,5", "12,6"),
        ("1,234,567", "1.2M", "1.2B"),
        ("1.234567e+06", "$1.2m", "$1.3m"),
        ("2960000000", "3 billion", "3 million"),
        ("5120", "5k", "5.2k"),
        ("123456789", "1.23亿", "1.23万"),
        ("123456", "１２．３万", "１２．４万"),
        ("45678", "4万多", "5万多"),
        ("0.00012", "1.2 × 10⁻⁴", "1.2 × 10⁻³"),
        ("0.00012", r"$1.2 \times 10^{-4}$", "1.2e4"),
        ("4312", "about 4,300", "4,300"),
        ("4372", "over 4,300", "under 4,300"),
        ("-0.12", "fell 12%", "rose 12%"),
        ("-0.12", "a 12% drop", "12% higher"),
        ("-0.12", "下降了12%", "增长了12%"),
        ("-0.12", "-12%", "+12%"),
        ("change 0.12", "grew by about 12%", "fell by 12%"),
        ("0.12", "fell to 12%", "-12%"),
        ("-0.45", "r = -0.45", "r = 0.45"),
        ("0.041 0.072", "4-7%", "4-8%"),
        ("1200000 3400000", "1.2 to 3.4 million", "1.3 to 3.4 million"),
        ("p 0.00003", "p < 0.001", "p < 0.00001"),
        ("2024-03-05", "March 5, 2024", "March 6, 2024"),
        ("2024-03-05 00:00:00", "2024年3月", "2024年4月"),
        ("2024-03-05", "Q1 2024", "Q2 2024"),
        ("2024-03-05", "in 2024", "5 orders"),
        ("2024-03-05 09:41:07", "at 9:41", "at 19:41"),
        ("£742.6m", "£743 million", "£743"),
        ("170 basis points", "1.7 percentage points", "170%"),
        ("6.24‰", "6.2‰", "6.24%"),
        ("revenue in millions 5.633", "563万", "563"),
        ("2024Q3", "2024年第三季度", "2024年第二季度"),
        ("5 March 2024", "2024-03-05", "2024-05-03"),
        ("np.float64(7.5)", "7.5", "64"),
        ("[1,2,35]", "35", "12"),
        ("id,units,price\n7,100,250\n8,30,45\n", "250", "100,250"),
    ],
)
def test_a_number_matches_only_when_it_is_a_correct_way_to_write_the_output(printed, right, wrong):
    assert marked(right, shows(printed)) == []
    assert marked(wrong, shows(printed)) != []


def test_a_table_heading_gives_its_unit_to_the_cells():
    table = "| Town | Sales ($M) | Share (%) |\n|---|---|---|\n| Ayr | 1.2 | 45.7 |\n| Ely | 1.3 | 45.6 |"
    assert marked(table, shows("1234567 0.4567")) == ["1.3", "45.6"]


def test_a_count_is_not_a_percentage():
    assert marked("12% were late", shows("late 12")) == ["12%"]
