"""Train on, and score, a Parquet file of 50 million rows by 20 columns.

Usage: python -m benchmarks.large_file [ROWS [METHOD]]. It needs about 6 GB of temporary disk.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

import id3gen
from benchmarks.measuring import command, describe_machine, duration, heading, row

_LABEL = """
CASE WHEN t0 IN ('North', 'East') THEN n0 > 0.3 AND t1 <> 'West'
     WHEN n1 <= 0.6 THEN t2 = 'South' OR n2 > 0.8
     ELSE n3 < 0.5 END <> (random() < 0.1)
"""


def write_table(path, rows):
    words = "['North', 'South', 'East', 'West', 'Centre'][1 + CAST(floor(random() * 5) AS INTEGER)]"
    cells = [f"{words} AS t{at}" for at in range(10)]
    cells += (f"round(random(), 6) AS n{at}" for at in range(9))
    table = f"SELECT *, {_LABEL} AS y FROM (SELECT {', '.join(cells)} FROM range({rows}))"
    duckdb.execute(f"SET enable_progress_bar = false; COPY ({table}) TO '{path}'")


if __name__ == "__main__":
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000_000
    method = sys.argv[2] if len(sys.argv) > 2 else "auto"
    describe_machine()
    with TemporaryDirectory() as scratch:
        table, rules = Path(scratch, "table.parquet"), Path(scratch, "rules.yaml")
        write_table(table, rows)
        heading(f"{rows:,} rows", "Time", "Peak memory")
        for name, *arguments in (
            ("train", table, "-o", rules, "--method", method),
            ("predict", rules, table, "-o", Path(scratch, "scored.parquet")),
        ):
            seconds, megabytes = command(name, *arguments)
            row(f"`{name}`", duration(seconds), f"{megabytes:,.0f} MB")
        print(f"\n{id3gen.load(rules)}")
