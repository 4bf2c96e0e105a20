"""Scores for each tag, with how far chance alone could move them."""

import math

import pandas as pd

ALL = "(all)"
Z = 1.959964  # 95%


def interval(mean: float, count: int) -> tuple[float, float]:
    """Wilson's. For scores between 0 and 1 it errs on the wide side."""
    if not count:
        return math.nan, math.nan
    centre, weight = mean + Z**2 / (2 * count), 1 + Z**2 / count
    spread = Z * math.sqrt(mean * (1 - mean) / count + Z**2 / (4 * count**2))
    return max(0.0, (centre - spread) / weight), min(1.0, (centre + spread) / weight)


def sign_test(better: int, worse: int) -> float:
    """How often chance would give a split at least this uneven."""
    changed = better + worse
    log_all = math.lgamma(changed + 1) - changed * math.log(2)
    ways = (math.lgamma(n + 1) + math.lgamma(changed - n + 1) for n in range(min(better, worse) + 1))
    return min(1.0, 2 * sum(math.exp(log_all - way) for way in ways))


def by_tag(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    tagged = rows.explode("tags").groupby("tags")
    return {ALL: rows} | {str(tag): group for tag, group in tagged}


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    def line(group: pd.DataFrame) -> dict[str, float]:
        scored = group["score"].dropna()
        low, high = interval(scored.mean(), len(scored))
        return {
            "cases": len(group),
            "score": scored.mean(),
            "low": low,
            "high": high,
            "unfinished": int((group["status"] != "completed").sum()),
            "unscored": len(group) - len(scored),
            "tokens": group["tokens"].sum(),
            "cost": group["cost"].sum(skipna=False),
        }

    groups = by_tag(rows)
    return pd.DataFrame(map(line, groups.values()), index=pd.Index(list(groups), name="tag"))
