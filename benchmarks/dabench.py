"""Scores the product on InfiAgent-DABench with the configured model.

    python benchmarks/dabench.py FOLDER [--level easy] [--ids 18,19] [-m MODEL] [--save scores.json]

FOLDER holds questions.jsonl, labels.jsonl and tables/, from github.com/InfiAgent/InfiAgent (CC BY-NC 4.0).
Many questions need scipy or scikit-learn in this environment.
"""

import argparse
import json
import re
from pathlib import Path

from deerflow_nb import evaluate
from deerflow_nb.evidence.numerals import values_in


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def cases(folder, level, ids):
    labels = {label["id"]: dict(label["common_answers"]) for label in lines(folder / "labels.jsonl")}
    return [
        {
            "id": question["id"],
            "input": "{question}\n{constraints}\nAnswer in this format: {format}".format(**question),
            "expected": labels[question["id"]],
            "tags": [question["level"], *question["concepts"]],
            "files": [folder / "tables" / question["file_name"]],
        }
        for question in lines(folder / "questions.jsonl")
        if level in (None, question["level"]) and (not ids or str(question["id"]) in ids.split(","))
    ]


def same(given, wanted):
    try:
        return given == wanted or abs(float(given) - float(wanted)) < 1e-6
    except ValueError:
        return False


def by_the_rule(answer, label):
    """Every @name[value] of the label is in the answer. Of a name given twice, the last counts."""
    given = dict(re.findall(r"@(\w+)\[(.*?)\]", answer))
    wrong = [name for name, value in label.items() if name not in given or not same(given[name], value)]
    return not wrong, f"Wrong or missing: {', '.join(wrong)}" * bool(wrong)


def unmarked(run):
    """Answer values that no step printed, however rounded, and that carry no mark. A check apart from the product's."""
    printed = values_in(" ".join(step.end.result for step in run.state.steps.values() if step.end))
    marked = [(claim.start, claim.start + len(claim.text)) for claim in run.claims if not claim.supported]
    return [
        match[0]
        for match in re.finditer(r"(?<=\[)-?\d+(?:\.(\d+))?(?=\])", run.answer)
        if not any(abs(abs(float(match[0])) - v) <= 0.5001 * 10 ** -len(match[1] or "") for v in printed)
        and not any(start < match.end() and match.start() < end for start, end in marked)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    for name in ("--level", "--ids", "--save", "--baseline"):
        parser.add_argument(name)
    parser.add_argument("-m", "--model")
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--resume", action="store_true")
    options = vars(parser.parse_args())
    chosen = cases(options.pop("folder").resolve(), options.pop("level"), options.pop("ids"))
    save = options.pop("save")
    result = evaluate(chosen, score=by_the_rule, progress=True, web=False, **options)
    print(repr(result), end="\n\n")
    print(
        f"Right: {result['score'].sum():.0f} of {len(result)}; median {result['seconds'].median():.0f} s a question."
    )
    missed = {case: numbers for case, run in result.runs.items() if (numbers := unmarked(run))}
    print(f"Marked as unsupported: {result['unsupported'].sum()}.")
    print(f"Not printed by a step, yet unmarked: {sum(map(len, missed.values()))}", missed or "")
    if save:
        result.save(save)


if __name__ == "__main__":
    main()
