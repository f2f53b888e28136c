"""The scoring part of `benchmarks.speed`: generated Python and generated SQL.

Except on nursery, every tool runs one scikit-learn tree, which id3gen imports.
"""

import json
import os
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import id3gen
from benchmarks.measuring import COLUMNS, compare, heading, taking_turns
from benchmarks.workloads import as_frame, planted
from id3gen.rules.logic.lowering import lower
from id3gen.rules.values import OneOf

ROWS = 1_000_000
TABLES = {
    "20 text columns": {"categories": True},
    "8 text columns": {"categories": True, "columns": 8},
    "20 number columns": {"categories": False},
}


def scoring(folder):
    heading(*COLUMNS)
    for title, shape in TABLES.items():
        data = planted(ROWS, depth=9, noise=0, **shape)
        frame, labels = as_frame(data.x).round(3), np.array(["no", "yes"])[data.y]
        pipeline = _fitted(frame[:50_000], labels[:50_000])
        model = imported(pipeline)
        _python(title, model, pipeline, frame)
        _sql(title, model, pipeline, frame, folder)
    if "ID3GEN_DATA" in os.environ:
        nursery = pd.read_csv(Path(os.environ["ID3GEN_DATA"], "uci", "nursery.csv"), dtype=str)
        x, y = nursery.drop(columns="class"), nursery["class"]
        _python("each tool's tree of nursery", id3gen.train(x, y, method="id3"), _fitted(x, y), x)


def _is_text(frame):
    return frame.dtypes.iloc[0].kind != "f"


def _fitted(frame, labels):
    hot = OneHotEncoder(sparse_output=False, handle_unknown="ignore")
    step = ("cells", hot if _is_text(frame) else "passthrough", list(frame))
    tree = DecisionTreeClassifier(max_leaf_nodes=440, random_state=0)
    return Pipeline([("encode", ColumnTransformer([step])), ("tree", tree)]).fit(frame, labels)


def imported(pipeline):
    """With the default way of matching text, which costs more than the importer's."""
    ruleset = id3gen.from_sklearn(pipeline).ruleset
    folding = tuple(replace(feature, match=None) for feature in ruleset.features)
    return id3gen.Model(replace(ruleset, features=folding))


def _python(title, model, pipeline, frame):
    # Few enough to stay in the processor's cache, as a row that was just parsed would be.
    # Parsed from text, so that neither tool shares string objects with the rows.
    rows = json.loads(frame.sample(1_000, random_state=0).to_json(orient="records"))
    module = {}
    exec(model.to_python(), module)
    predictors = module["predict"], _m2cgen(pipeline, frame, list(rows[0]))
    works = [partial(_each, predict, rows) for predict in predictors]
    assert works[0]() == works[1]()
    ours, theirs = (seconds / len(rows) for seconds in taking_turns(*works, runs=500))
    compare(f"generated Python, a raw row: {title}", ours, {"m2cgen with its encoding": theirs})


def _each(predict, rows):
    return list(map(predict, rows))


def _m2cgen(pipeline, frame, names):
    """From a raw row to a label, with the tightest encoding that we could write for it."""
    import m2cgen

    module = {}
    exec(m2cgen.export_to_python(pipeline["tree"]), module)
    score, classes, numbers = module["score"], pipeline.classes_.tolist(), itemgetter(*names)

    def from_numbers(row):
        shares = score(numbers(row))
        return classes[shares.index(max(shares))]

    if not _is_text(frame):
        return from_numbers
    cells = [(name, word) for name in frame for word in sorted(set(frame[name]))]
    slots = {name: {w: at for at, (n, w) in enumerate(cells) if n == name} for name in names}

    def from_text(row):
        encoded = [0.0] * len(cells)
        for name, slot in slots.items():
            encoded[slot[row[name]]] = 1.0
        shares = score(encoded)
        return classes[shares.index(max(shares))]

    return from_text


def _by_hand(block, rules):
    if isinstance(block, int):
        return f"'{rules[block].then}'"

    def test(condition):
        listed = ", ".join(f"'{value}'" for value in condition.values)
        return (
            f"{condition.feature} {'IN' if isinstance(condition, OneOf) else 'NOT IN'} ({listed})"
        )

    whens = (
        f"WHEN {' AND '.join(map(test, a.tests))} THEN {_by_hand(a.then, rules)}"
        for a in block.arms
    )
    return f"CASE {' '.join(whens)} ELSE {_by_hand(block.otherwise, rules)} END"


def _sql(title, model, pipeline, frame, folder):
    import orbital
    import orbital.types

    connection = duckdb.connect()
    connection.register("frame", frame)
    connection.execute("CREATE TABLE stored AS FROM frame UNION ALL FROM frame")
    connection.execute(f"COPY stored TO '{folder}/t.parquet'")

    def counting(query, column="prediction"):
        sql = f"SELECT count(*) FILTER ({column} = 'yes') FROM ({query})"
        return lambda: connection.execute(sql).fetchone()

    def bare(expression):
        return counting(f"SELECT {expression} AS prediction FROM t")

    kind = orbital.types.StringColumnType if _is_text(frame) else orbital.types.DoubleColumnType
    parsed = orbital.parse_pipeline(pipeline, features={name: kind() for name in frame})
    peers = {"orbital": counting(orbital.export_sql("t", parsed, dialect="duckdb"), "output_label")}
    ours = {
        "the query": counting(model.to_sql("duckdb", table="t")),
        "the expression": bare(model.to_sql("duckdb")),
    }
    if _is_text(frame):
        exact = id3gen.from_sklearn(pipeline)
        ours["`match: exact`"] = bare(exact.to_sql("duckdb"))
        peers["a plain CASE"] = bare(_by_hand(lower(exact.ruleset, 24), exact.rules))
    works, expected = ours | peers, 2 * (pipeline.predict(frame) == "yes").sum()
    for storage, source in (("in memory", "stored"), ("Parquet", f"'{folder}/t.parquet'")):
        connection.execute(f"CREATE OR REPLACE VIEW t AS FROM {source}")
        assert all(work() == (expected,) for work in ours.values())
        # orbital does not round to 32 bits as scikit-learn does, so it differs on a few rows.
        assert all(abs(work()[0] - expected) < ROWS / 100 for work in peers.values())
        times = dict(zip(works, taking_turns(*works.values(), runs=7), strict=True))
        for form in ours:
            beside = peers if "exact" in form else ["orbital"]
            work = f"DuckDB, 2M rows, {storage}, {form}: {title}"
            compare(work, times[form], {peer: times[peer] for peer in beside})
