"""Seeded tables for the scenarios. RandomState gives the same stream in every NumPy version."""

from typing import Any

import numpy as np
import pandas as pd


def sales(rng: np.random.RandomState) -> pd.DataFrame:
    rows = 4800
    frame = pd.DataFrame(
        {
            "date": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.randint(0, 731, rows), unit="D"),
            "region": rng.choice(["North", "South", "East", "West"], rows, p=[0.35, 0.3, 0.2, 0.15]),
            "product": rng.choice(["Laptop", "Phone", "Tablet", "Monitor", "Printer"], rows),
            "units": rng.randint(1, 20, rows),
        }
    )
    return frame.assign(revenue=(frame.units * rng.gamma(4, 60, rows)).round(2))


def patients(rng: np.random.RandomState) -> pd.DataFrame:
    rows = 1372
    age = rng.randint(19, 93, rows)
    return pd.DataFrame(
        {
            "age": age,
            "arm": rng.choice(["placebo", "low dose", "high dose"], rows),
            "bmi": np.where(rng.rand(rows) < 0.06, np.nan, rng.normal(27, 4, rows).round(1)),
            "systolic": (105 + 0.4 * age + rng.normal(0, 12, rows)).round(),
            "readmitted": rng.rand(rows) < age / 300,
        }
    )


def shops(rng: np.random.RandomState) -> pd.DataFrame:
    rows = 2650
    return pd.DataFrame(
        {
            "城市": rng.choice(["北京", "上海", "广州", "深圳", "成都"], rows, p=[0.3, 0.25, 0.2, 0.15, 0.1]),
            "品类": rng.choice(["家电", "服装", "食品"], rows),
            "年份": rng.choice([2022, 2023], rows),
            "销售额": rng.gamma(2, 60000, rows).round(),
            "退货": rng.rand(rows) < 0.08,
        }
    )


def requests(rng: np.random.RandomState) -> pd.DataFrame:
    rows = 52318
    return pd.DataFrame(
        {
            "endpoint": rng.choice(["login", "search", "checkout", "profile"], rows, p=[0.2, 0.5, 0.1, 0.2]),
            "status": rng.choice([200, 404, 500], rows, p=[0.95, 0.035, 0.015]),
            "latency_ms": rng.lognormal(4.6, 0.7, rows).round(1),
            "hour": rng.randint(0, 24, rows),
        }
    )


def staff(rng: np.random.RandomState) -> pd.DataFrame:
    rows = 943
    tenure = rng.randint(0, 25, rows)
    return pd.DataFrame(
        {
            "department": rng.choice(["Engineering", "Marketing", "Finance", "Customer Support"], rows),
            "gender": rng.choice(["female", "male"], rows),
            "tenure": tenure,
            "salary": (48000 + 1700 * tenure + rng.normal(0, 9000, rows)).round(-1),
            "left": rng.rand(rows) < 0.3 - tenure / 120,
        }
    )


def weather(rng: np.random.RandomState) -> pd.DataFrame:
    days = pd.date_range("2021-01-01", "2023-12-31")
    season = -np.cos(np.arange(len(days)) / 365.25 * 2 * np.pi)
    return pd.DataFrame(
        {
            "date": days,
            "temp": (9 + 13 * season + rng.normal(0, 4, len(days))).round(1),
            "rain": (rng.exponential(6, len(days)) * (rng.rand(len(days)) < 0.4)).round(1),
        }
    )


def prices(rng: np.random.RandomState) -> pd.DataFrame:
    walk = np.exp(rng.normal(0.0002, 0.017, (260, 3)).cumsum(axis=0)) * [140, 62, 310]
    days = pd.bdate_range("2024-01-02", periods=260)
    return pd.DataFrame(walk.round(2), index=days, columns=["ACME", "BOLT", "CORE"])


def tables(seed: int) -> dict[str, Any]:
    makers = (sales, patients, shops, requests, staff, weather, prices)
    return {make.__name__: make(np.random.RandomState(seed)) for make in makers}
