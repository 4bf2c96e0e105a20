"""Reading cases from a DataFrame, a list, or JSON Lines files in a folder for each scenario."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import xxhash

from deerflow_nb.errors import UsageError

Cases = pd.DataFrame | Iterable[Mapping[str, Any]] | str | Path

MAX_CASES, MAX_FILE_BYTES = 100_000, 200_000_000
_FIELDS = ("id", "input", "expected", "tags", "files", "scenario")


@dataclass(frozen=True)
class Case:
    id: str
    input: Any  # a prompt, or a workflow's inputs by name
    expected: Any
    tags: tuple[str, ...]
    files: tuple[Path, ...]
    scenario: str
    fingerprint: (
        str  # of what is asked and expected; a case that was edited is not compared with its old self
    )


def read_cases(cases: Cases) -> list[Case]:
    if isinstance(cases, str | Path):
        items = _in_files(Path(cases).expanduser())
    else:
        rows = cases.head(MAX_CASES + 1).to_dict("records") if isinstance(cases, pd.DataFrame) else cases
        here = Path.cwd()
        items = ((row, f"Case {number}", here, "") for number, row in enumerate(rows, 1))
    if not 0 < len(given := list(islice(items, MAX_CASES + 1))) <= MAX_CASES:
        raise UsageError(f"There are {'too many' if given else '0'} cases. Give from 1 to {MAX_CASES:,}.")
    found = [_case(*item) for item in given]
    [(name, times)] = Counter(case.id for case in found).most_common(1)
    if times > 1:
        raise UsageError(
            f"{times} cases are the same, or have the id `{name}`. Give each an `id` of its own."
        )
    return found


def _in_files(path: Path) -> Iterator[tuple[object, str, Path, str]]:
    found = sorted(path.rglob("*.[jJ][sS][oO][nN][lL]")) if path.is_dir() else [path]
    files = [f for f in found if f == path or not any(p.startswith(".") for p in f.relative_to(path).parts)]
    if not files:
        raise UsageError(
            f"{path} has no .jsonl file. Put a case on each line of one, in a folder for each scenario."
        )
    for file in files:
        scenario = "/".join(file.parent.relative_to(path).parts) if file != path else ""
        folder = file.parent.resolve()
        for number, line in enumerate(_lines(file), 1):
            if line.strip():
                where = f"{file}, line {number},"
                try:
                    yield json.loads(line.strip()), where, folder, scenario
                except (ValueError, RecursionError) as error:
                    problem = getattr(error, "msg", "too large or too deeply nested")
                    raise UsageError(
                        f"{where} is not JSON ({problem}). Put one whole case on each line."
                    ) from None


def _lines(file: Path) -> Iterator[str]:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{file} is over {MAX_FILE_BYTES // 10**6} MB. Split it.")
        with file.open(encoding="utf-8-sig") as lines:
            yield from lines
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def _case(row: object, where: str, folder: Path, scenario: str) -> Case:
    if not isinstance(row, Mapping):
        raise UsageError(f'{where} must name its fields, as in {{"input": ..., "expected": ...}}.')
    for key in row.keys() - set(_FIELDS):  # other fields are the user's own
        near = difflib.get_close_matches(
            str(key).strip().lower(), [f for f in _FIELDS if f not in row], 1, 0.72
        )
        if near:
            raise UsageError(f"{where} has `{key}`. Did you mean `{near[0]}`?")
    given = {key: row[key] for key in _FIELDS if key in row and not _is_missing(row[key])}
    if "input" not in given:
        raise UsageError(f"{where} has no `input`. Give each case one, with `expected` and `tags` as needed.")
    files, scenario = _several(given.get("files"), None), str(given.get("scenario", scenario))
    asked = _digest([scenario, given["input"], files])
    name = given.get("id", asked[:8])
    name = int(name) if isinstance(name, float) and name.is_integer() else name  # a gap makes a column float
    return Case(
        f"{scenario}/{name}" if scenario else str(name),
        given["input"],
        given.get("expected"),
        tuple(dict.fromkeys([*filter(None, [scenario]), *_several(given.get("tags"), ",")])),
        tuple(folder / Path(file).expanduser() for file in files),
        scenario,
        _digest([asked, given.get("expected")]),
    )


def _is_missing(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _several(value: Any, separator: str | None) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str) and separator:
        value = re.split(separator, value)
    items = value if pd.api.types.is_list_like(value) else [value]
    return [text for item in items if (text := str(item).strip())]


def _digest(value: object) -> str:
    def other(item: Any) -> object:
        return (
            item.to_csv()
            if isinstance(item, pd.DataFrame | pd.Series)
            else getattr(item, "tolist", item.__str__)()
        )

    try:
        text = json.dumps(value, sort_keys=True, default=other)
    except TypeError:  # keys that JSON cannot hold or sort
        text = repr(value)
    return xxhash.xxh3_64_hexdigest(text.encode())
