"""What `evaluate` returns."""

import html
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from deerflow_nb.evaluation import baseline, statistics
from deerflow_nb.evaluation.baseline import Comparison

_TO_READ = ["input", "expected", "output", "score", "reason", "run"]
SAMPLED, SHOWN_CHARS = 5, 300


class Evaluation(pd.DataFrame):
    """A row for each case. Whatever is derived from it is a plain DataFrame."""

    _metadata = ["runs", "comparison"]
    _internal_names = [*pd.DataFrame._internal_names, *_metadata]  # type: ignore[attr-defined]
    _internal_names_set = set(_internal_names)

    runs: Mapping[str, Any]  # each case's Run
    comparison: Comparison | None  # with the baseline, if one was given

    @property
    def summary(self) -> pd.DataFrame:
        """For each tag: the mean score with its 95% interval, and the cost."""
        return statistics.summary(self)

    def to_read(self, count: int = SAMPLED) -> pd.DataFrame:
        """A sample that is the same each time: mostly the worst, and some of the best, since scorers err too."""
        ranked = self.sample(frac=1, random_state=0).sort_values("score", kind="stable", na_position="first")
        best = count // 3 if len(ranked) > count else 0
        return pd.concat([ranked.head(count - best), ranked.tail(best)])[_TO_READ]

    def trace(self, case: object) -> pd.DataFrame:
        found: pd.DataFrame = self.runs[str(case)].trace
        return found

    def save(self, path: str | Path) -> Path:
        """As a baseline."""
        return baseline.save(self, Path(path).expanduser())

    def compare(self, before: "pd.DataFrame | str | Path", allowed_drop: float = 0.0) -> Comparison:  # type: ignore[override]
        """With a saved baseline, or an earlier result."""
        rows = before if isinstance(before, pd.DataFrame) else baseline.load(Path(before).expanduser())
        return baseline.compare(rows, self, allowed_drop)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled, or sent to an agent, it is the table alone: a Run belongs to its process."""
        return pd.DataFrame, (pd.DataFrame(self),)

    def _sample(self) -> pd.DataFrame:
        def short(value: object) -> object:
            text = " ".join(str(value).split())
            return value if isinstance(value, float) else text[:SHOWN_CHARS] + "…" * (len(text) > SHOWN_CHARS)

        return self.to_read().map(short)

    def __repr__(self) -> str:
        lines = [self.summary.round(3).to_string()]
        for case, row in self._sample().iterrows():
            lines += [f"\n{case}: score {row['score']:g}, run {row['run']}"]
            lines += [
                f"  {name}: {row[name]}" for name in ("input", "expected", "output", "reason") if row[name]
            ]
        return "\n".join(lines) + (f"\n\n{self.comparison!r}" if self.comparison else "")

    def _repr_html_(self) -> str:
        # The classes keep dollar signs from being set as maths.
        tables = [
            table.reset_index().to_html(classes="tex2jax_ignore mathjax_ignore", index=False)
            for table in (self.summary.round(3), self._sample())
        ]
        compared = f"<pre>{html.escape(repr(self.comparison))}</pre>" if self.comparison else ""
        which = f"A sample of the {len(self):,} cases" if len(self) > SAMPLED else "The cases"
        return f"{tables[0]}<p>{which}, to read:</p>{tables[1]}{compared}"
