"""Reads a table both ways: with read_table, and with the call that the model is shown."""

from pathlib import Path

import pandas as pd

from deerflow_nb.files.tables import describe_table, read_table


def call_in(description, name="df"):
    return next(line for line in description.splitlines() if line.startswith(f"{name} = ")).partition(" = ")[
        2
    ]


def read(path, content=None):
    if content is not None:
        Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    frame = read_table(path)
    shown = eval(call_in(describe_table(str(path))), {"pd": pd})
    pd.testing.assert_frame_equal(shown, frame, check_exact=True)
    return frame
