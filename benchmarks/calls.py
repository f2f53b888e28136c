"""Each Python call at one size and at ten times that: python -m benchmarks.calls

`benchmarks.scaling` does the same for whole commands.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl
import pyarrow as pa

import id3gen
from benchmarks.measuring import best_of, describe_machine, duration, heading, row
from benchmarks.scaling import rows as mixed_table
from tests.trees import balanced_tree


def table_calls(size, folder):
    frame = mixed_table(size)
    x, y = frame.drop(columns="y"), frame["y"]
    frame.to_csv(folder / "t.csv", index=False)
    frame.to_csv(
        folder / "t.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1}
    )
    frame.to_excel(folder / "t.xlsx", index=False)
    duckdb.from_df(frame).write_parquet(str(folder / "t.parquet"))
    sources = {
        "pandas": frame,
        "polars": pl.from_pandas(frame),
        "Arrow": pa.table(frame),
        "an object array": frame.to_numpy(),
        "a list of dicts": frame.to_dict("records"),
        "CSV": folder / "t.csv",
        "gzipped CSV": folder / "t.csv.gz",
        "Parquet": folder / "t.parquet",
        "Excel": folder / "t.xlsx",
    }
    model, estimator = id3gen.train(frame), id3gen.ID3Classifier().fit(x, y)
    return {
        **{
            f"`train`, `pruned`, from {name}": partial(id3gen.train, data, method="pruned")
            for name, data in sources.items()
        },
        **{
            f"`train`, `{method}`": partial(id3gen.train, frame, method=method)
            for method in ("id3", "compact", "auto")
        },
        "`predict`": partial(model.predict, x),
        "`predict_proba`": partial(model.predict_proba, x),
        "`audit`, with rows": partial(model.audit, frame),
        "`compile`, with rows": partial(model.compile, folder / "p.py", data=frame),
        "estimator, `fit`": partial(id3gen.ID3Classifier().fit, x, y),
        "estimator, `predict`": partial(estimator.predict, x),
    }


def rule_calls(size, folder):
    """Each call gets rules of its own, so that none gains by what another has worked out."""

    def fresh(method, *arguments, **options):
        model = id3gen.Model(balanced_tree(size))
        return partial(getattr(model, method), *arguments, **options)

    rules, module = folder / "rules.yaml", folder / "p.py"
    cells = {feature.name: None for feature in balanced_tree(size).features}
    return {
        "`save`": fresh("save", rules),
        "`load`": partial(id3gen.load, rules),
        "`to_python`": fresh("to_python"),
        **{
            f"`to_sql`, {dialect}": fresh("to_sql", dialect, table="t")
            for dialect in ("sqlite", "duckdb", "postgres", "mysql", "spark")
        },
        "`compile`, Python": fresh("compile", module),
        "`compile`, SQLite": fresh("compile", folder / "s.sql"),
        "`compile`, DuckDB": fresh("compile", folder / "d.sql", dialect="duckdb"),
        "`verify`, Python": fresh("verify", module),
        "`explain`": fresh("explain", cells),
        "`audit`": fresh("audit"),
        "`diff`": fresh("diff", rules),
    }


def measured(prepare, size):
    with TemporaryDirectory() as folder:
        calls = prepare(size, Path(folder))
        return {name: best_of(call, runs=1)[0] for name, call in calls.items()}


if __name__ == "__main__":
    describe_machine()
    for title, prepare, size in (("rows", table_calls, 200_000), ("rules", rule_calls, 10_000)):
        measured(prepare, size // 100)  # so that no import is timed
        small, large = measured(prepare, size // 10), measured(prepare, size)
        heading(f"On {size:,} {title}", "Time", "Growth")
        for name, seconds in large.items():
            row(name, duration(seconds), f"{seconds / small[name]:.1f}×")
