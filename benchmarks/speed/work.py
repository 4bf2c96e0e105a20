"""The data and the pandas steps that every side is given."""

import numpy as np
import pandas as pd

READ = "import pandas as pd\ndf = pd.read_csv({path!r})"
STEPS = [
    "print(df.describe())",
    "print(df.isna().sum())",
    "print(df.groupby('region')['revenue'].agg(['sum', 'mean', 'count']))",
    "print(df['product'].value_counts().head())",
    "print(df.pivot_table(index='region', columns='channel', values='revenue', aggfunc='sum'))",
    "print(df[['price', 'quantity', 'discount', 'revenue']].corr())",
    "print(df.groupby(pd.to_datetime(df['day']).dt.to_period('M'))['revenue'].sum().tail())",
    "print(df.sort_values('revenue').tail())",
    "print(df.groupby('customer')['revenue'].sum().nlargest(5))",
    "print(df.groupby(['region', 'channel'])['price'].quantile(0.9))",
]


def sales(rows: int, seed: int = 0) -> pd.DataFrame:
    """Nine columns, about 100 bytes a row."""
    random = np.random.default_rng(seed)

    def pick(words: list[str]) -> pd.Series:
        return pd.Series(words).take(random.integers(len(words), size=rows)).reset_index(drop=True)

    price, quantity = random.gamma(2, 20, rows).round(2), random.integers(1, 9, rows)
    return pd.DataFrame(
        {
            "day": pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(1000, size=rows), "D"),
            "region": pick(["north-east", "south-west", "midlands", "overseas"]),
            "channel": pick(["online", "in store", "telephone"]),
            "product": pick([f"product {number:04}" for number in range(500)]),
            "customer": random.integers(50_000, size=rows),
            "price": price,
            "quantity": quantity,
            "discount": random.random(rows).round(2),
            "revenue": (price * quantity).round(2),
        }
    )
