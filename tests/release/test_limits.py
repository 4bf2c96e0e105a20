"""Input past each limit in docs/limits.md is refused or cut, in a process that has 1 GB to do it in."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("group", ["of_files", "of_requests", "of_runs", "of_streams"])
def test_input_past_a_limit_is_refused_under_a_memory_cap(group, project, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    # The cap counts memory that is only reserved, as allocators and thread pools do by the core.
    modest = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    environment |= modest | {"MALLOC_ARENA_MAX": "2", "PYTHONPATH": f"{HERE}{os.pathsep}{HERE.parent}"}
    results = tmp_path / "results.json"
    subprocess.run([sys.executable, "-m", "limits", group, results], env=environment, check=True, timeout=900)
    outcomes = json.loads(results.read_text())
    assert outcomes and {name: fault for name, fault in outcomes.items() if fault} == {}
