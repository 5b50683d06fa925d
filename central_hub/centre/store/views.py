"""The typed views that users query. They have the same columns in SQLite and PostgreSQL."""

from dataclasses import dataclass

from roadside.messages.hub_status import SILENT_HUB_S

_NAMES = "vehicles", "bins", "bin_classes", "alerts", "sites", "status", "faults"
_ESTIMATE = {
    "estimate": "estimate.count",
    "estimate_low": "estimate.low",
    "estimate_high": "estimate.high",
}


@dataclass(frozen=True)
class Dialect:
    """Pieces of SQL. A payload's field is named by `path`, as a.b[0], or by `steps`, as a,b,0."""

    now_s: str
    time: str  # of epoch seconds
    time_field: str
    field: str
    members: str  # a table of `key` and `value`


def create_views(dialect: Dialect) -> str:
    """It replaces the views, so a migration may run it again to add a column."""
    time = dialect.time.format

    def read(template: str, path: str, type_: str = "") -> str:
        steps = path.replace(".", ",").replace("[", ",").replace("]", "")
        return template.format(path=path, steps=steps, type=type_)

    def fields(type_: str, *names: str, **paths: str) -> str:
        template = dialect.time_field if type_ == "time" else dialect.field
        named = {name: name for name in names} | paths
        return ", ".join(f'{read(template, path, type_)} AS "{n}"' for n, path in named.items())

    def count_of(direction: str) -> str:
        own = read(dialect.field, f"directions.{direction}.count", "bigint")
        return f"coalesce({own}, 0 * count) AS {direction}_count"  # null for a gap

    # The first three columns of vehicles and bins are those of release 0.1.0.
    record = f"site, time_s, payload, {time('time_s')} AS time, revision"
    is_online = f"(online AND heard_s > {dialect.now_s} - {SILENT_HUB_S})"
    is_today = f"day_end_s > {dialect.now_s}"
    return f"""
        {"".join(f"DROP VIEW IF EXISTS {name};" for name in _NAMES)}
        CREATE VIEW vehicles AS SELECT {record}, id, label, speed_kmh, direction, crowded,
            {fields("float8", "confidence")}
            FROM records WHERE record = 'vehicles' AND NOT withdrawn;
        CREATE VIEW bins AS SELECT {record}, {time("time_s")} AS start, {time("end_s")} AS "end",
            count, {count_of("forward")}, {count_of("backward")}, coverage, crowded,
            {fields("boolean", "final", "congested")}, {fields("bigint", "free_flowing")},
            {fields("float8", "mean_speed_kmh", "p85_speed_kmh", "mean_headway_s")},
            {fields("float8", "heavy_share", "queue_share")}, {fields("bigint", **_ESTIMATE)}
            FROM records WHERE record = 'bins';
        CREATE VIEW bin_classes AS SELECT site, {time("time_s")} AS time, class.key AS label,
            CAST(class.value AS BIGINT) AS count
            FROM records, {read(dialect.members, "classes")} AS class WHERE record = 'bins';
        CREATE VIEW alerts AS SELECT {record}, id, label, speed_kmh,
            {fields("text", "kind", "detail", from_node="between[0]", to_node="between[1]")},
            {fields("time", "until")}
            FROM records WHERE record = 'alerts' AND NOT withdrawn;
        CREATE VIEW sites AS SELECT site, time_zone, latitude, longitude,
            CASE WHEN {is_today} THEN today_count END AS today_count,
            CASE WHEN {is_today} THEN usual_count END AS usual_count
            FROM site_states;
        CREATE VIEW status AS SELECT site, {time("heard_s")} AS time, {is_online} AS online,
            nodes, nodes_well, {fields("text", "software")}, {fields("time", "last_vehicle")},
            {fields("boolean", "clock_synchronised")}, {fields("float8", "coverage")},
            {fields("bigint", "uplink_backlog")}
            FROM site_states;
        CREATE VIEW faults AS SELECT site, nullif(node, '') AS node, reason, detail,
            {time("since_s")} AS since
            FROM site_faults;
    """
