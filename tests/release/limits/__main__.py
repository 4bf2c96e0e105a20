"""python -m limits GROUP RESULTS: runs a group's trials under the cap, which child processes inherit."""

import importlib
import json
import os
import re
import resource
import sys
import tempfile
from pathlib import Path

from deerflow_nb.errors import DeerFlowError
from limits import CAP, TRIALS


def fault_of(words, attempt):
    try:
        said = str(attempt())
    except DeerFlowError as error:
        said = str(error)
    except Exception as error:
        return repr(error)[:300]
    return "" if re.search(words, said) else f"It said: {said[:300]}"


resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
assert fault_of("", lambda: bytearray(CAP)) == "MemoryError()"
importlib.import_module(f"limits.{sys.argv[1]}")
outcomes, here = {}, Path.cwd()
for name, (words, attempt) in TRIALS.items():
    with tempfile.TemporaryDirectory(dir=here) as folder:
        os.chdir(folder)
        print(name, end=": ", flush=True)  # so that one which hangs is named
        outcomes[name] = fault_of(words, attempt)
        print(outcomes[name] or "refused", flush=True)
        os.chdir(here)
Path(sys.argv[2]).write_text(json.dumps(outcomes))
