"""Saves a value in an ordinary format, for reports that must run without this package."""

import json
import pickle
import re
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from deerflow_nb.data.kinds import kind_of
from deerflow_nb.data.packet import encode
from deerflow_nb.errors import TransferError


@dataclass
class _Format:
    suffix: str
    write: Callable[[Path], object]
    loader: str


def save_plain(value: Any, folder: Path, name: str) -> tuple[Path, str]:
    """Write `value` as `folder/name.<suffix>`, replacing any such file.

    Gives the file and an expression that loads it, with `{path}` standing for a quoted path. The
    expression uses only `pd`, `np`, `pl`, `json`, `pickle` and `Path`. Functions and classes from a
    notebook go in a pickle that loads only where cloudpickle is installed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    stem = re.sub(r"[^\w-]", "_", name) or "value"
    # Trials happen aside, so that a format that fails leaves nothing and replaces nothing.
    with tempfile.TemporaryDirectory(dir=folder, prefix=".saving-") as trials:
        for candidate in _ordinary_formats(value):
            trial = Path(trials, stem + candidate.suffix)
            if _gives_back(value, candidate, trial):
                return trial.replace(folder / trial.name), candidate.loader
        trial = Path(trials, f"{stem}.pkl")
        _write_pickle(value, trial, name)
        return trial.replace(folder / trial.name), "pickle.loads(Path({path}).read_bytes())"


def _ordinary_formats(value: Any) -> Iterator[_Format]:
    kind = kind_of(value)
    if kind == "DataFrame":
        yield _Format(".parquet", value.to_parquet, "pd.read_parquet({path})")
    elif kind == "Series":
        frame = value.to_frame("value") if value.name is None else value.to_frame()
        frame.attrs = value.attrs
        unnamed = ".rename(None)" if value.name is None else ""
        yield _Format(".parquet", frame.to_parquet, "pd.read_parquet({path}).iloc[:, 0]" + unnamed)
    elif kind == "polars DataFrame":
        yield _Format(".parquet", value.write_parquet, "pl.read_parquet({path}, glob=False)")
    elif kind == "polars Series":
        loader = "pl.read_parquet({path}, glob=False).to_series()"
        yield _Format(".parquet", value.to_frame().write_parquet, loader)
    elif kind == "array" or isinstance(value, np.generic):
        loader = "np.load({path})" if kind else "np.load({path})[()]"
        yield _Format(".npy", lambda path: np.save(path, value, allow_pickle=False), loader)
    else:
        loader = "json.loads(Path({path}).read_bytes())"
        yield _Format(".json", lambda path: _write_json(value, path), loader)


def _write_json(value: object, path: Path) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


def _gives_back(value: object, candidate: _Format, path: Path) -> bool:
    """Whether the very expression that the report will hold gives a value with the same fingerprint."""
    names = {"pd": pd, "np": np, "pl": sys.modules.get("polars"), "json": json, "Path": Path}
    try:
        with warnings.catch_warnings(action="ignore"):  # about losses, which the comparison finds
            expected = encode(value, allow_pickle=False).digest
            candidate.write(path)
            loaded = eval(candidate.loader.format(path=repr(str(path))), names)
            return encode(loaded, allow_pickle=False).digest == expected
    except Exception:  # each library refuses in its own way; a full disk fails the pickle too
        return False


def _write_pickle(value: object, path: Path, name: str) -> None:
    # Not loaded back as a check: loading a notebook's class here would overwrite the user's own.
    with path.open("wb") as file:
        try:
            cloudpickle.dump(value, file, protocol=pickle.HIGHEST_PROTOCOL)
        except OSError:
            raise
        except Exception as error:
            raise TransferError(f"`{name}` cannot be saved with the report: {error}") from error
