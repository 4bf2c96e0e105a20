"""Installs the last commit in each way that people do, in throw-away environments, and uses it there.

    python benchmarks/installs.py [--python PATH] [CASE ...]

The model is a scripted one on loopback. Run it once for each Python. It exits with 1 if a case fails.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import traceback
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support import installed, scripted  # noqa: E402

UV = [sys.executable, "-m", "uv"]
OLDEST = ["--resolution", "lowest-direct", "--only-binary", ":all:"]
ANALYST = [
    "pandas<3",
    "numpy",
    "matplotlib",
    "jupyterlab",
    "ipywidgets",
    "requests",
    "scikit-learn",
    "pyarrow",
]
ANALYST_DATE = "2025-10-01"
# We require this one, for the reason that pyproject.toml gives.
MUST_CHANGE = {"requests"}
# pip takes the newest of whatever is missing. The newest langchain-core, httpx2, jsonpatch and pydantic want these.
MAY_CHANGE = MUST_CHANGE | {"certifi", "idna", "jsonpointer", "typing-extensions"}
BASIC_TOOLS = "sh bash env make git id ln mkdir touch rm cat ls uname sed grep dirname basename"
# The tests use dateutil's time zones, which pandas 2.2 cannot take from dateutil 4.
TEST_TOOLS = ["pytest", "pytest-timeout", "openpyxl", "polars", "python-dateutil<3"]
# Quick tests that lean on the libraries whose versions are in question.
BASE_TESTS = [
    "tests/data/test_round_trip.py::test_column",
    "--deselect=tests/data/test_round_trip.py::test_column[arrow pairs]",  # pandas 2.1 cannot compare them
    "tests/files/test_tables_as_saved.py::test_legacy_encodings_are_read_and_named",
    "tests/notebook/test_markup.py",
    "tests/web/test_reading.py::test_a_page_gives_its_content_links_and_tables",
]
EXTRA_TESTS = [
    "tests/files/test_documents.py",
    "tests/files/test_grouped_headers.py",
    "tests/files/test_tables_as_saved.py::test_a_file_too_large_for_memory_gets_a_duckdb_call_that_reads_the_same",
]
THREADS = """
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(8) as pool:
    list(pool.map(lambda n: print("line", n, flush=True), range(200)))
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


class Trial:
    """A fresh clone, with room for one environment and one project."""

    def __init__(self, scratch, python, model):
        self.scratch, self.python, self.model = scratch, python, model
        self.clone, self.environment = scratch / "clone", scratch / "environment"
        run("git", "clone", "-q", ROOT, self.clone)
        self.project = tomllib.loads((self.clone / "pyproject.toml").read_text())["project"]
        self.extras = {k: v for k, v in self.project["optional-dependencies"].items() if k != "dev"}

    def install(self, *words):
        if not self.environment.exists():
            run(*UV, "venv", "-q", "--python", self.python, self.environment)
        run(*UV, "pip", "install", "-q", "--python", self.environment, *words)

    def wheel(self):
        run(*UV, "build", "-q", "--python", self.python, self.clone)
        return next(self.clone.glob("dist/*.whl"))

    def versions(self):
        listed = json.loads(run(*UV, "pip", "list", "-q", "--format", "json", "--python", self.environment))
        return {package["name"]: package["version"] for package in listed}

    def use(self):
        (folder := self.scratch / "project").mkdir()
        for check in installed.CHECKS:
            check(self.environment, folder, self.model)

    def test(self, *words):
        """The tests import the installed package, as the clone is not on the path."""
        self.install(*TEST_TOOLS)
        options = ["-q", "--tb=short", "--disable-warnings", f"--basetemp={self.scratch / 'tests'}"]
        pytest = self.environment / "bin/pytest"
        subprocess.run([pytest, *options, *BASE_TESTS, *words], cwd=self.clone, check=True)


def wheel(trial):
    trial.install(trial.wheel())
    trial.use()
    trial.test()


def git(trial):
    trial.install(f"deerflow-nb[{','.join(trial.extras)}] @ git+{trial.clone.as_uri()}")
    trial.use()
    trial.test(*EXTRA_TESTS)


def lowest(trial):
    trial.install(*OLDEST, trial.wheel(), *trial.project["dependencies"])
    trial.use()
    trial.test()


def lowest_extras(trial):
    extras = [requirement for group in trial.extras.values() for requirement in group]
    trial.install(*OLDEST, trial.wheel(), *trial.project["dependencies"], *extras)
    trial.use()
    trial.test(*EXTRA_TESTS)


def analyst(trial, held=False):
    """Plain pip, into an environment that has been in use for a while."""
    trial.install("--exclude-newer", ANALYST_DATE, "pip", *ANALYST)
    before = trial.versions()
    pip = [trial.environment / "bin/python", "-m", "pip"]
    kept = run(*pip, "list", "--format=freeze", "--exclude", "requests") if held else ""
    (constraints := trial.scratch / "keep.txt").write_text(kept)
    run(*pip, "install", "-qq", "--no-compile", "-c", constraints, trial.wheel())
    after = trial.versions()
    changed = {name: f"{old} to {after.get(name)}" for name, old in before.items() if after.get(name) != old}
    print(f"{len(after) - len(before)} packages added. Of the {len(before)} there, changed: {changed}")
    assert changed.keys() <= (MUST_CHANGE if held else MAY_CHANGE)
    trial.use()
    assert after["ipykernel"].startswith("6.")
    with closing(installed.ColdKernel(trial.scratch, python=trial.environment / "bin/python")) as kernel:
        assert kernel.run(THREADS).text.count("line") == 200  # the extension is loaded by now
    trial.test()


def analyst_held(trial):
    """The same, with the README's constraints file."""
    analyst(trial, held=True)


def make(trial):
    """The README's commands, with nothing on the PATH but Python, make, git and a shell's basic tools."""
    (tools := trial.scratch / "tools").mkdir()
    for name in BASIC_TOOLS.split():
        (tools / name).symlink_to(shutil.which(name))
    (tools / "python3").symlink_to(run(trial.python, "-c", "import sys; print(sys._base_executable)").strip())
    code = "by_weather = seattle.groupby('weather')['temp_max'].mean()\nby_weather.plot.bar();"
    trial.model.script(scripted.python(code), "See `by_weather`.")
    said = run("make", "demo", cwd=trial.clone, env=os.environ | {"PATH": str(tools)})
    assert "Figures: 1" in said and "verified by running it again" in said, said
    with installed.serving(["make", "lab"], trial.clone, PATH=str(tools)) as lab:
        bundle = json.loads((trial.clone / "sidebar/bundle/package.json").read_text())
        entry = bundle["jupyterlab"]["_build"]["load"]
        assert entry in lab.get("lab").text
        lab.get(f"lab/extensions/{bundle['name']}/{entry}").raise_for_status()
        lab.post("deerflow/api/threads").raise_for_status()


CASES = {case.__name__: case for case in (wheel, git, lowest, lowest_extras, analyst, analyst_held, make)}


def passes(case, python):
    model = scripted.ScriptedModel()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        (settings := scratch / "settings.yaml").write_text("memory: {enabled: false}\n")
        os.environ.update(
            model.environment(),
            DEERFLOW_CONFIG=str(settings),
            UV_COMPILE_BYTECODE="0",
            DOCKER_HOST=f"unix://{scratch}/no-engine",
            **{name: str(scratch / name) for name in ("DEERFLOW_HOME", "IPYTHONDIR", "KUBECONFIG")},
        )
        try:
            case(Trial(scratch, python, model))
        except Exception:
            traceback.print_exc()
            return False
        finally:
            model.close()
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(unknown)}")
    failed = False
    for name in options.cases or CASES:
        ok = passes(CASES[name], options.python)
        print(f"{name}: {'ok' if ok else 'FAILED'}", flush=True)
        failed |= not ok
    sys.exit(failed)


if __name__ == "__main__":
    main()
