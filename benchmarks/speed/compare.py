"""deerflow-nb beside deepagents, against one scripted server on loopback. Run it with `make benchmark`."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import table

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PEER_PACKAGES = ["deepagents==0.7.32", "langchain-openai"]


class Bench:
    def __init__(self, scratch, model, peer_python, repeats, dabench):
        self.folder, self.home, self._scratch = scratch / "project", scratch / "home", scratch
        self.model, self.repeats, self._peer_python = model, repeats, peer_python
        self.dabench = dabench and dabench.resolve()
        self.folder.mkdir()

    def environment(self):
        """With an empty store, so that no measurement gains from the one before."""
        shutil.rmtree(self.home, ignore_errors=True)
        places = {"DEERFLOW_HOME": self.home, "XDG_CONFIG_HOME": self._scratch / "config", "PYTHONPATH": HERE}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("DEERFLOW_")}
        return inherited | self.model.environment() | {name: str(path) for name, path in places.items()}

    def _output(self, command, **variables):
        return subprocess.check_output(
            command, cwd=self.folder, env=self.environment() | variables, text=True
        )

    def script(self, python, name, *arguments, **variables):
        return self._output([python, HERE / name, *arguments], **variables)

    def ours(self, job, prompt, **variables):
        return float(self.script(sys.executable, "ours.py", job, prompt, **variables))

    def peer(self, job, prompt):
        return float(self.script(self._peer_python, "peer.py", job, prompt))

    def wall(self, command):
        started = time.perf_counter()
        self._output(command)
        return time.perf_counter() - started

    def medians(self, *measures):
        """Taken in turns, so that a noisy spell falls on every side."""
        rounds = [[measure() for measure in measures] for _ in range(self.repeats)]
        return [statistics.median(column) for column in zip(*rounds, strict=True)]


def peer_environment():
    folder, uv = ROOT / ".venv-peer", [sys.executable, "-m", "uv"]
    if not folder.exists():
        subprocess.run([*uv, "venv", "-q", "--python", sys.executable, folder], check=True)
    subprocess.run(
        [*uv, "pip", "install", "-q", "--compile-bytecode", "--python", folder, *PEER_PACKAGES], check=True
    )
    return folder / "bin/python"


def main():
    sys.path.insert(0, str(ROOT / "tests"))
    from rows import ROWS
    from support.scripted import ScriptedModel

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; default: all")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--dabench", type=Path, metavar="FOLDER", help="the questions that accuracy needs")
    options = parser.parse_args()
    known = [name for name in ROWS if name != "accuracy" or options.dabench]
    if unknown := set(options.rows) - set(known):
        parser.error(
            f"cannot measure {', '.join(unknown)}. Choose from {', '.join(known)}; accuracy needs --dabench"
        )
    # An installed package has its bytecode; a checkout may not.
    subprocess.run(
        [sys.executable, "-m", "compileall", "-q", ROOT / "deerflow_nb", ROOT / "magics"], check=True
    )
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            Path(scratch), ScriptedModel(strict=False), peer_environment(), options.repeats, options.dabench
        )
        lines = [line for name in options.rows or known for line in ROWS[name](bench)]
    print(table.markdown(lines))
    if not options.rows:
        table.write(ROOT / "docs/speed.md", lines)
    return not all(line.met for line in lines)


if __name__ == "__main__":
    sys.exit(main())
