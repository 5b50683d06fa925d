"""A traffic report as one would write it in pandas, sharing no code with passby.

`python benchmarks/baselines/pandas_report.py VEHICLES.csv|STORE.db ZONE` prints it as JSON.
"""

import json
import sqlite3
import sys

import pandas as pd


def read(path: str, zone: str) -> pd.DataFrame:
    if path.endswith(".db"):
        query = "SELECT time_s, label, speed_kmh, direction FROM vehicles WHERE NOT withdrawn"
        frame = pd.read_sql(query, sqlite3.connect(path))
        frame["time"] = pd.to_datetime((frame.pop("time_s") * 1000).round(), unit="ms", utc=True)
    else:
        frame = pd.read_csv(path, engine="pyarrow", parse_dates=["time"])
    times = frame["time"].dt
    frame["time"] = times.tz_convert(zone) if times.tz else times.tz_localize(zone)
    frame = frame.astype({"label": "category", "direction": "category"})
    return frame.sort_values("time", kind="stable")


def report(frame: pd.DataFrame) -> dict[str, object]:
    frame["start"] = frame["time"].dt.tz_convert("UTC").dt.floor("15min")
    ahead = frame.groupby("direction")[["time", "start"]].shift()
    headway_s = (frame["time"] - ahead["time"]).dt.total_seconds()
    frame["free_kmh"] = frame["speed_kmh"].where(~(headway_s < 5))
    frame["headway_s"] = headway_s.where(ahead["start"] == frame["start"])

    def flows(keys: list[str]) -> pd.DataFrame:
        groups = frame.groupby(keys)
        table = groups.agg(
            count=("time", "size"),
            mean_speed_kmh=("speed_kmh", "mean"),
            free_flowing=("free_kmh", "count"),
            mean_headway_s=("headway_s", "mean"),
        )
        table["p85_speed_kmh"] = groups["free_kmh"].quantile(0.85)
        return table.join(frame.groupby([*keys, "label"]).size().unstack(fill_value=0))

    bins = flows(["start"])
    quarters = bins["count"].asfreq("15min", fill_value=0).tz_convert(frame["time"].dt.tz)
    peak_end = quarters.rolling(4).sum().idxmax()
    peak = quarters[:peak_end].tail(4)
    days = quarters.resample("D").sum().iloc[1:-1]
    return {
        "bins": _records(bins),
        "directions": _records(flows(["start", "direction"])),
        "count": len(frame),
        "mean_speed_kmh": frame["speed_kmh"].mean(),
        "p85_speed_kmh": frame["free_kmh"].quantile(0.85),
        "peak_hour_factor": peak.sum() / (4 * peak.max()),
        "average_daily_traffic": days.mean(),
    }


def _records(table: pd.DataFrame) -> object:
    return json.loads(
        table.reset_index().to_json(orient="records", date_format="iso", date_unit="s")
    )


if __name__ == "__main__":
    print(json.dumps(report(read(*sys.argv[1:]))))
