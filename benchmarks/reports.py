"""Exports varied runs, then runs each report under nbclient in an environment without this package.

    python benchmarks/reports.py [--python PATH] [CASE ...]

The model is scripted; sandboxes and kernels are real. Without --python, the environment links to the
packages installed here, less this one.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.pop(0)  # or this file would hide tests/reports
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from reports import cases
from support.scripted import ScriptedModel

from deerflow_nb import DeerFlowClient

UNSTEADY = {
    "unseeded": "print(np.random.rand())",
    "clock": "import time\nprint(time.time())",
    "shuffled table": "sales.sample(frac=1)",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", type=Path)
    parser.add_argument("names", nargs="*", metavar="CASE")
    options = parser.parse_args()
    names, model, passed, caught = options.names or list(cases.CASES), ScriptedModel(), 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        os.environ.pop("DEERFLOW_CONFIG", None)
        os.environ.update(model.environment(), DEERFLOW_HOME=f"{root}/home", XDG_CONFIG_HOME=f"{root}/config")
        interpreter = options.python or cases.python_without_us(root / "plain")

        def export(name: str, case: cases.Case) -> object:
            (root / name).mkdir()
            client = DeerFlowClient(folder=root / name)
            return client.export(cases.perform(case, client, model), root / name / "report.ipynb")

        for name in names:
            try:
                cases.check(cases.CASES[name], export(name, cases.CASES[name]), interpreter)
            except AssertionError as error:
                print(f"FAILED  {name}: {error}", flush=True)
            else:
                passed += 1
                print(f"ok      {name}", flush=True)
        for name, code in UNSTEADY.items():
            report = export(name, cases.Case([[code]], ""))
            caught += not report.verified
            print(f"{name}: {report.differences}")
    print(f"{passed} of {len(names)} verified and ran without this package.")
    print(f"{caught} of {len(UNSTEADY)} non-deterministic runs were reported as not verified.")
    return int(passed < len(names) or caught < len(UNSTEADY))


if __name__ == "__main__":
    sys.exit(main())
