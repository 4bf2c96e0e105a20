import json
import re
import threading
from pathlib import Path

import nbformat
from support.kernel import Kernel
from support.scripted import last

NOTEBOOK = Path(__file__).resolve().parents[2] / "notebooks/workflow.ipynb"


def test_the_example_finds_its_regression_in_the_trace_diff(model, project):
    together = threading.Barrier(5, timeout=120)  # so the five questions must be under way at once

    def respond(body):
        if "five questions" in (asked := last(body)):
            return json.dumps(
                [f"What about {word}?" for word in ("cost", "efficiency", "tenants", "noise", "space")]
            )
        if asked.endswith("?"):
            together.wait()
            return "It matters."
        return "It depends." if "one short sentence" in asked else "Efficiency, cost, tenants. Limits: many."

    model.respond = respond
    kernel = Kernel(project, load=False)
    try:
        sources = [cell.source for cell in nbformat.read(NOTEBOOK, 4).cells if cell.cell_type == "code"]
        cells = [kernel.run(source) for source in sources]
        assert [cell.error for cell in cells if not cell.ok] == []
        assert kernel.value(
            "[before['score'].mean(), after['score'].mean(), after.comparison.regressed]"
        ) == [1, 0, True]
    finally:
        kernel.close()
    assert "<svg" in cells[1].html and len(model.requests) == 5 * 7
    marked = {tag: " ".join(re.findall(f"<{tag}>(.*?)</{tag}>", cells[-1].html)) for tag in ("ins", "del")}
    assert "one short sentence" in marked["ins"] and "called Limits" in marked["del"]
    assert "sentence" not in marked["del"] and "Topic" not in marked["ins"] + marked["del"]
