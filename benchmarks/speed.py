"""id3gen beside its peers, in one run: python -m benchmarks.speed [PART ...]

The parts are training, adult, scoring and commands. `adult` needs ID3GEN_DATA. C5.0 needs
Rscript with the C50 package on PATH, and is reported as absent without it.
"""

import json
import math
import os
import shutil
import subprocess
import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import id3gen
from benchmarks.measuring import (
    best_of,
    command,
    describe_machine,
    duration,
    heading,
    row,
    taking_turns,
)
from benchmarks.workloads import as_frame, planted
from id3gen.codegen.lowering import lower
from id3gen.rules.values import OneOf

ROWS = 1_000_000
PATIENCE = 90  # seconds that C5.0 is given, beside those for reading the table
HERE = Path(__file__).parent
COLUMNS = ("Work", "id3gen", "Peer", "Peer's time", "Ratio")


def compare(work, ours, peers):
    for peer, seconds in peers.items():
        figures = (
            ("absent", "") if seconds is None else (duration(seconds), f"{seconds / ours:.1f}×")
        )
        if seconds == math.inf:
            figures = (f"over {PATIENCE} s", f"over {PATIENCE / ours:.0f}×")
        row(work, duration(ours), peer, *figures)


def c50(path, kind):
    if shutil.which("Rscript") is None:
        return None
    try:
        return float(
            subprocess.check_output(["Rscript", HERE / "c50.R", path, kind], timeout=PATIENCE + 30)
        )
    except subprocess.TimeoutExpired:
        return math.inf


def training(folder):
    from lightgbm import LGBMClassifier

    heading(*COLUMNS)
    for categories in (True, False):
        data = planted(ROWS, categories=categories)
        name, depth = ("categories", None) if categories else ("floats", 10)
        path = folder / f"{name}.csv"
        as_frame(data.x).assign(y=data.y).to_csv(path, index=False)

        def ours(data=data, categories=categories, **options):
            seconds, model = best_of(
                lambda: id3gen.train(data.x, data.y, categorical=categories, **options)
            )
            found = (model.predict(data.test_x) == data.test_y).mean()
            return f"{found:.2%} of the planted tree", seconds

        tree = DecisionTreeClassifier(criterion="entropy", max_depth=depth)
        boosted = LGBMClassifier(n_estimators=1, num_leaves=255, max_depth=depth or -1, verbose=-1)
        coded = list(range(20)) if categories else "auto"
        peers = {
            "scikit-learn": best_of(lambda t=tree, d=data: t.fit(d.x, d.y))[0],
            "one LightGBM tree": best_of(
                lambda b=boosted, d=data, c=coded: b.fit(d.x, d.y, categorical_feature=c)
            )[0],
        }
        if categories:
            peers["C5.0 tree"] = c50(path, "tree")
        found, seconds = ours(method="pruned", max_depth=depth)
        compare(f"`pruned`, 1M × 20 {name} ({found})", seconds, peers)
        found, seconds = ours()
        compare(f"default, 1M × 20 {name} ({found})", seconds, {"C5.0 rules": c50(path, "rules")})


def adult(folder):
    from c50py import C5Classifier

    if "ID3GEN_DATA" not in os.environ:
        print("\nadult: not run, since ID3GEN_DATA is not set.")
        return
    path = Path(os.environ["ID3GEN_DATA"], "uci", "adult.csv")
    frame = pd.read_csv(path)
    x, y = frame.drop(columns="income"), frame["income"]
    text = [at for at, name in enumerate(x) if x[name].dtype.kind not in "if"]
    peers = {
        "C5.0 rules": c50(path, "rules"),
        "c50py tree": best_of(lambda: C5Classifier(categorical_features=text).fit(x, y))[0],
    }
    heading(*COLUMNS)
    compare("default, adult, frame to rules", best_of(lambda: id3gen.train(frame), 5)[0], peers)


def scoring(folder):
    """One scikit-learn tree of 440 leaves, imported, so that every tool runs the same tree."""
    data = planted(ROWS, categories=True, columns=8, depth=9, noise=0)
    frame, labels = as_frame(data.x), np.array(["no", "yes"])[data.y]
    pipeline = _fitted(frame[:50_000], labels[:50_000])
    exact = id3gen.from_sklearn(pipeline)
    model = _imported(pipeline)

    heading(*COLUMNS)
    _python("the same tree, 8 columns", model, pipeline, frame)
    wide = planted(50_000, categories=True, depth=9, noise=0)
    on_wide = _fitted(as_frame(wide.x), np.array(["no", "yes"])[wide.y])
    _python("the same tree, 20 columns", _imported(on_wide), on_wide, as_frame(wide.x))
    if "ID3GEN_DATA" in os.environ:
        nursery = pd.read_csv(Path(os.environ["ID3GEN_DATA"], "uci", "nursery.csv"), dtype=str)
        x, y = nursery.drop(columns="class"), nursery["class"]
        _python(
            "each tool's full tree of nursery", id3gen.train(x, y, method="id3"), _fitted(x, y), x
        )
    theirs, expected = best_of(lambda: pipeline.predict(frame))
    ours, predicted = best_of(lambda: model.predict(frame))
    assert (predicted == expected).all()
    compare(
        "`model.predict`, a row of a 1M-row text frame",
        ours / ROWS,
        {"scikit-learn pipeline": theirs / ROWS},
    )
    _sql(model, exact, pipeline, frame)


def _fitted(frame, labels):
    hot = OneHotEncoder(sparse_output=False, handle_unknown="ignore")
    tree = DecisionTreeClassifier(max_leaf_nodes=440, random_state=0)
    steps = [("encode", ColumnTransformer([("hot", hot, list(frame))])), ("tree", tree)]
    return Pipeline(steps).fit(frame, labels)


def _imported(pipeline):
    """With the default way of matching text, which costs more than the importer's."""
    ruleset = id3gen.from_sklearn(pipeline).ruleset
    folding = tuple(replace(feature, exact=False) for feature in ruleset.features)
    return id3gen.Model(replace(ruleset, features=folding))


def _python(title, model, pipeline, frame):
    import m2cgen

    # Few enough to stay in the processor's cache, as a row that was just parsed would be.
    # Parsed from text, so that neither tool shares string objects with the rows.
    rows = json.loads(frame.sample(1_000, random_state=0).to_json(orient="records"))
    ours, theirs = {}, {}
    exec(model.to_python(), ours)
    exec(m2cgen.export_to_python(pipeline["tree"]), theirs)
    cells = [(name, word) for name in frame for word in sorted(set(frame[name]))]
    slots = {name: {w: at for at, (n, w) in enumerate(cells) if n == name} for name in rows[0]}
    score, classes = theirs["score"], pipeline.classes_.tolist()

    def with_m2cgen(row):
        encoded = [0.0] * len(cells)
        for name, slot in slots.items():
            encoded[slot[row[name]]] = 1.0
        shares = score(encoded)
        return classes[shares.index(max(shares))]

    assert list(map(ours["predict"], rows)) == list(map(with_m2cgen, rows))
    mine, peer = taking_turns(
        *(partial(_each, f, rows) for f in (ours["predict"], with_m2cgen)), runs=500
    )
    compare(
        f"generated Python, a raw row: {title}",
        mine / len(rows),
        {"m2cgen with its encoding": peer / len(rows)},
    )


def _each(predict, rows):
    return list(map(predict, rows))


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


def _sql(model, exact, pipeline, frame):
    import orbital
    import orbital.types

    connection = duckdb.connect()
    connection.register("frame", frame)
    connection.execute("CREATE TABLE t AS FROM frame UNION ALL FROM frame")

    def counting(query, column="prediction"):
        sql = f"SELECT count(*) FILTER ({column} = 'yes') FROM ({query})"
        return lambda: connection.execute(sql).fetchone()

    def bare(expression):
        return counting(f"SELECT {expression} AS prediction FROM t")

    types = {name: orbital.types.StringColumnType() for name in frame}
    query = orbital.export_sql(
        "t", orbital.parse_pipeline(pipeline, features=types), dialect="duckdb"
    )
    works = (
        counting(query, "output_label"),
        bare(_by_hand(lower(exact.ruleset, 24), exact.rules)),
        bare(model.to_sql("duckdb")),
        counting(model.to_sql("duckdb", table="t")),
        bare(exact.to_sql("duckdb")),
    )
    assert len({work() for work in works}) == 1
    peer, plain, expression, whole, matching_exactly = taking_turns(*works, runs=10)
    compare("DuckDB, 2M rows: the query", whole, {"orbital": peer})
    compare("DuckDB, 2M rows: the expression", expression, {"orbital": peer})
    compare(
        "DuckDB, 2M rows: `match: exact`",
        matching_exactly,
        {"orbital": peer, "a plain CASE": plain},
    )


def commands(folder):
    heading("Command", "Time", "Peak memory")

    def timed(name, *arguments, runs):
        seconds, megabytes = command(*arguments, runs=runs)
        row(name, duration(seconds), f"{megabytes:.0f} MB")

    timed("`--help`", "--help", runs=10)
    timed("`build` on tennis", "build", HERE.parent / "examples/tennis.csv", "-o", folder, runs=5)
    for name in ("categories", "floats"):
        data, path = planted(ROWS, categories=name == "categories"), folder / "table.csv"
        as_frame(data.x).round(4).assign(y=data.y).to_csv(path, index=False)
        timed(f"`build` on a 1M × 20 CSV of {name}", "build", path, "-o", folder, runs=3)
        timed("`predict` on that file", "predict", folder / "rules.yaml", path, runs=1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (training, adult, scoring, commands)}
    describe_machine()
    with TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
