"""Seeded runs in which 30% of model requests fail: python benchmarks/faults.py [--runs 200]

Each run computes in a real sandbox, delegates to two sub-agents and answers. It counts as completed
only if its answer and its DataFrame are exactly right. The server refuses any ill-formed history.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.scripted import ScriptedModel
from team.faulty import FAULTS, tally

from deerflow_nb import DeerFlowClient, background
from deerflow_nb.method.workspace import close_idle


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs, server = parser.parse_args().runs, ScriptedModel()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DEERFLOW_MODEL", None)
        os.environ["DEERFLOW_HOME"] = f"{folder}/home"
        settings = Path(folder, "settings.yaml")
        settings.write_text(json.dumps({"models": [server.entry("faulty", stream_chunk_timeout=2)]}))
        endings, served, errors = tally(DeerFlowClient(settings, folder=folder), server, range(runs))
        background.wait_for(close_idle())
    server.close()
    failed = served.total() - served[None]
    print(f"{served.total()} requests, of which {failed} failed ({failed / served.total():.1%})")
    for fault in FAULTS:
        print(f"  {fault}: {served[fault]}")
    print(f"{len(server.violations)} refused by the strict server")
    for ending in ("completed", "wrong", "failed", "limit", "hung"):
        print(f"{ending}: {endings[ending]}")
    print(*errors, *server.violations, sep="\n")
    bad = endings["hung"] or endings["wrong"] or server.violations
    return 1 if bad or endings["completed"] < 0.99 * runs else 0


if __name__ == "__main__":
    sys.exit(main())
