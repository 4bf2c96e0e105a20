"""Saved scores, and what has changed since."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pandas as pd

from deerflow_nb.errors import UsageError
from deerflow_nb.evaluation.statistics import by_tag, sign_test

FORMAT = 1
MAX_BYTES = 200_000_000


class _Version(msgspec.Struct):
    format: int


class _Saved(msgspec.Struct):
    fingerprint: str
    score: float | None
    run: str


class _Baseline(_Version):
    cases: dict[str, _Saved]


def save(rows: pd.DataFrame, path: Path) -> Path:
    """Scores and run ids only, so that it can be kept in git."""
    cases = {
        str(case): _Saved(fingerprint, None if math.isnan(score) else score, run)
        for case, fingerprint, score, run in rows[["fingerprint", "score", "run"]].itertuples()
    }
    if path.exists():
        load(path)  # nothing but a baseline is replaced
    part = path.with_name(f"{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        part.write_bytes(msgspec.json.format(msgspec.json.encode(_Baseline(FORMAT, cases))) + b"\n")
        return part.replace(path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def load(path: Path) -> pd.DataFrame:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES // 10**6} MB")
        text = path.read_text("utf-8-sig")
        if msgspec.json.decode(text, type=_Version).format > FORMAT:
            raise UsageError(f"{path} was written by a newer deerflow-nb. Upgrade to open it.")
        cases = msgspec.json.decode(text, type=_Baseline).cases
    except OSError as error:
        raise UsageError(f"Cannot read the baseline {path}: {error.strerror}. Save one first.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a baseline ({error}). Give another path.") from None
    rows = map(msgspec.structs.astuple, cases.values())
    return pd.DataFrame(rows, list(cases), list(_Saved.__struct_fields__)).astype({"score": float})


@dataclass(frozen=True, repr=False)
class Comparison:
    by_tag: pd.DataFrame
    changed: pd.DataFrame  # the cases whose score moved, worst first, with the run behind each side
    left_out: int  # cases that are new, gone, edited or unscored on either side
    allowed_drop: float

    @property
    def regressions(self) -> list[str]:
        """The tags whose score fell by more than is allowed."""
        return list(self.by_tag.index[self.by_tag["change"] < -self.allowed_drop - 1e-9])

    @property
    def regressed(self) -> bool:
        return bool(self.regressions)

    def __repr__(self) -> str:
        lines = [f"Regression in: {', '.join(self.regressions)}" if self.regressed else "No regression."]
        lines.append(self.by_tag.round(3).to_string())
        lines += [f"{self.left_out:,} cases are not in both as they were, and are left out."] * bool(
            self.left_out
        )
        for case, before, after, first, second in self.changed.head(5).itertuples():
            lines.append(f"{case}: {before:g} to {after:g}. See where they part: trace {first} {second}")
        return "\n".join(lines)


def check(before: pd.DataFrame, fingerprints: Mapping[str, str], allowed_drop: float) -> None:
    """Refuses a comparison that could never find a regression."""
    if not (isinstance(allowed_drop, int | float) and 0 <= allowed_drop < 1):
        raise UsageError(f"The allowed drop is a fraction of 1, such as 0.05; not {allowed_drop!r}.")
    if not fingerprints.items() & before.dropna(subset="score")["fingerprint"].to_dict().items():
        raise UsageError(
            "No case has a score in the baseline under the same id, input and expected output. "
            "Check its path, or save a new one."
        )


def compare(before: pd.DataFrame, after: pd.DataFrame, allowed_drop: float) -> Comparison:
    """Case by case, so that adding an easy case cannot hide a regression."""
    check(before, dict(after["fingerprint"]), allowed_drop)
    old = before[["fingerprint", "score", "run"]].add_prefix("old_")
    both = after[["fingerprint", "score", "run", "tags"]].join(old, how="inner").dropna()
    both = both[both["fingerprint"] == both["old_fingerprint"]]
    if both.empty:
        raise UsageError("No scored case is the same in the baseline. Check its path, or save a new one.")
    both = both.assign(change=both["score"] - both["old_score"])

    def line(group: pd.DataFrame) -> dict[str, float]:
        better, worse = int((group["change"] > 0).sum()), int((group["change"] < 0).sum())
        means = {"before": group["old_score"], "after": group["score"], "change": group["change"]}
        counts = {"better": better, "worse": worse, "p": sign_test(better, worse)}
        return {"cases": len(group)} | {name: scores.mean() for name, scores in means.items()} | counts

    groups = by_tag(both)
    names = {"old_score": "before", "score": "after", "old_run": "run_before", "run": "run_after"}
    return Comparison(
        pd.DataFrame(map(line, groups.values()), index=pd.Index(list(groups), name="tag")),
        both[both["change"] != 0].sort_values("change")[list(names)].rename(columns=names),
        len(before.index.union(after.index)) - len(both),
        allowed_drop,
    )
