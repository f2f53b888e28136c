"""The SQL of a table's default rules, beside orbital's with a tree that is as accurate.

`python -m benchmarks.queries FILE ...`, for CSV files with the label last. Each ratio is orbital's
time over id3gen's, for the query and then the expression.
"""

import sqlite3
import sys
import warnings
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import orbital
import orbital.types
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder

import id3gen
from benchmarks.measuring import describe_machine, heading, row, taking_turns
from benchmarks.modules import equal_tree

ROWS, SQLITE_ROWS = 1_000_000, 100_000


def read(path):
    """orbital's trees take no gaps, so a number's are filled and text's are a category."""
    table = pd.read_csv(path, na_values=["?", ""], keep_default_na=False)
    table = table.sample(frac=1, random_state=0).set_axis(range(table.shape[1]), axis=1)
    x, y = table.iloc[:, :-1].add_prefix("c"), table.iloc[:, -1].astype(str)
    numbers = list(x.select_dtypes("number"))
    x = x.astype(dict.fromkeys(numbers, float)).fillna(x.median(numeric_only=True).fillna(0))
    texts = [name for name in x if name not in numbers]
    return x.assign(**{name: x[name].fillna("unknown").astype(str) for name in texts}), y, texts


def peer(x, y, texts, cut, accuracy):
    hot = OneHotEncoder(sparse_output=False, handle_unknown="ignore")
    steps = [("text", hot, texts), ("numbers", "passthrough", [n for n in x if n not in texts])]
    encoder = ColumnTransformer([step for step in steps if step[2]]).fit(x[:cut])
    encoded = encoder.transform(x)
    tree = equal_tree(encoded[:cut], y[:cut], encoded[cut:], y[cut:], accuracy)
    kinds = orbital.types.DoubleColumnType, orbital.types.StringColumnType
    pipeline = Pipeline([("encode", encoder), ("tree", tree)])
    parsed = orbital.parse_pipeline(pipeline, features={n: kinds[n in texts]() for n in x})
    return parsed, tree.get_n_leaves()


def ratios(connection, queries, label):
    def counted(query):
        sql = f"SELECT count(*) FILTER (WHERE label = '{label}') FROM ({query}) AS scored"
        return connection.execute(sql).fetchone()

    try:
        theirs, *ours = taking_turns(*(partial(counted, query) for query in queries), runs=3)
    except sqlite3.OperationalError:
        connection.execute(queries[1]), connection.execute(queries[2])
        return "orbital's is refused"
    return ", ".join(f"{theirs / seconds:.2f}×" for seconds in ours)


def compare(path):
    x, y, texts = read(path)
    cut = len(x) * 7 // 10
    model = id3gen.train(x[:cut], y[:cut])
    parsed, leaves = peer(x, y, texts, cut, (model.predict(x[cut:]).astype(str) == y[cut:]).mean())

    def queries(dialect):
        return [
            f"SELECT output_label AS label FROM ({orbital.export_sql('t', parsed, dialect)})",
            f"SELECT prediction AS label FROM ({model.to_sql(dialect, table='t')})",
            f"SELECT {model.to_sql(dialect)} AS label FROM t",
        ]

    frame, found, label = x.sample(ROWS, replace=True, random_state=0), [], y.iloc[0]
    with duckdb.connect() as connection, TemporaryDirectory() as folder:
        connection.register("frame", frame)
        connection.execute(f"CREATE TABLE kept AS FROM frame; COPY kept TO '{folder}/t.parquet'")
        in_duckdb = queries("duckdb")
        for source in ("kept", f"'{folder}/t.parquet'"):
            connection.execute(f"CREATE OR REPLACE VIEW t AS FROM {source}")
            found.append(ratios(connection, in_duckdb, label))
    with closing(sqlite3.connect(":memory:")) as connection:
        frame[:SQLITE_ROWS].to_sql("t", connection, index=False)
        found.append(ratios(connection, queries("sqlite"), label))
    row(path.stem, len(model.rules) - 1, leaves, *found)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    describe_machine()
    heading("Table", "Rules", "Leaves", "DuckDB, in memory", "DuckDB, Parquet", "SQLite")
    for name in sys.argv[1:]:
        compare(Path(name))
