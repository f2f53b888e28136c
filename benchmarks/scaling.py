"""Every command at one size and at ten times that: python -m benchmarks.scaling [SHAPE ...]

Time and memory should grow about tenfold at most. The shapes are named in SHAPES.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd

import id3gen
from benchmarks.measuring import command, describe_machine, duration, heading, row
from benchmarks.workloads import as_frame, planted
from tests.trees import balanced_tree, chain, overlapping_list, wide_list


def _noisy(labels, rng):
    return np.where(rng.random(len(labels)) < 0.05, rng.permutation(labels), labels)


def rows(count):
    data = planted(count, categories=True, columns=10)
    numbers = np.random.default_rng(0).random((count, 10)).round(5)
    return as_frame(data.x).join(as_frame(numbers).add_suffix("n")).assign(y=data.y)


def columns(count):
    data = planted(5_000, categories=False, columns=count, depth=3)
    return as_frame(data.x.round(3)).assign(y=data.y)


def categories(count):
    rng = np.random.default_rng(0)
    codes, other = rng.integers(count, size=5 * count), rng.random(5 * count).round(3)
    y = _noisy((codes % 3 == 0) & (other > 0.2), rng)
    return pd.DataFrame({"shop": np.char.add("s", codes.astype(str)), "x": other, "y": y})


def labels(count):
    rng = np.random.default_rng(0)
    x = rng.random((100 * count, 10)).round(4)
    y = (x[:, 0] * count / 10).astype(int) * 10 + (x[:, 1] * 10).astype(int)
    return as_frame(x).assign(y=np.char.add("k", _noisy(y, rng).astype(str)))


def gaps(count):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((count, 40)) < 0.9, np.nan, rng.random((count, 40)).round(3))
    return as_frame(x).assign(y=_noisy((x[:, :5] > 0.3).any(axis=1), rng))


def table_commands(make, size, folder):
    frame, path, rules = make(size), folder / "table.csv", folder / "rules.yaml"
    frame.to_csv(path, index=False)
    with duckdb.connect(folder / "table.duckdb") as connection:
        connection.execute("CREATE TABLE t AS FROM frame")
        connection.execute(f"COPY t TO '{folder}/table.parquet'")
    train = ["train", "-o", folder / "other.yaml"]
    in_duckdb = ["--db", f"duckdb:///{folder}/table.duckdb", "--table", "t"]
    return {
        "build": ["build", path, "-o", folder],
        "train id3": [*train, path, "--method", "id3"],
        "train pruned": [*train, folder / "table.parquet", "--method", "pruned"],
        "train pruned --db": [*train, *in_duckdb, "--method", "pruned"],
        "predict": ["predict", rules, path],
        "audit DATA": ["audit", rules, path],
    }


def loans(count):
    """A rare label whose risk is graded, with dates, gaps and a column of many categories."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(10.5, 0.6, count).round(2),
            "late": rng.poisson(0.5, count),
            "used": np.where(rng.random(count) < 0.1, np.nan, rng.beta(2, 4, count).round(3)),
            "opened": np.datetime64("2020-01-01") + rng.integers(1_500, size=count),
            "home": rng.choice(["rent", "own", "mortgage", "other"], count),
            "branch": np.char.add("b", rng.integers(300, size=count).astype(str)),
        }
    )
    risk = 0.7 * frame.late + 3 * frame.used.fillna(0.5) - np.log(frame.income / 36_000)
    risk += 0.5 * (frame.home == "rent") + rng.logistic(size=count)
    return frame.assign(y=np.where(risk > 5, "bad", "good"))


def policy_commands(size, folder):
    frame, path, rules = loans(size), folder / "table.csv", folder / "rules.yaml"
    frame.to_csv(path, index=False)
    with duckdb.connect(folder / "table.duckdb") as connection:
        connection.execute("CREATE TABLE t AS FROM frame")
        connection.execute(f"COPY t TO '{folder}/table.jsonl'")
        connection.execute(f"COPY t TO '{folder}/parts' (FORMAT parquet, PARTITION_BY home)")
    frame.to_feather(folder / "table.feather")
    model = id3gen.train(frame, positive="bad")
    first, *others = model.rules
    id3gen.Model(replace(model.ruleset, rules=(replace(first, keep=True), *others))).save(rules)
    other = folder / "other.yaml"
    train = ["train", "-t", "y", "-o", other, "--positive", "bad"]
    in_duckdb = ["--db", f"duckdb:///{folder}/table.duckdb", "--table", "t"]
    return {
        "train --positive": [*train, path],
        "train --flag-at-most --increasing": [
            *(*train, path, "--flag-at-most", "10%", "--increasing", "late,used")
        ],
        "train --keep": [*train, path, "--keep", rules],
        "train --keep --db": [*train, *in_duckdb, "--keep", rules],
        "train --test": [*train, path, "--test", folder / "table.feather"],
        "train --cv 5": [*train, path, "--cv", "5"],
        "train, JSON Lines": [*train, folder / "table.jsonl"],
        "train, Feather": [*train, folder / "table.feather"],
        "train, Parquet in parts": [*train, folder / "parts"],
        "train --where": [*train, path, "--where", "opened < 2023-01-01"],
        "gains": ["gains", path],
        "predict, JSON Lines": ["predict", rules, folder / "table.jsonl", "-o", folder / "p.jsonl"],
        "predict --reasons": ["predict", rules, path, "--reasons", "-o", folder / "p.parquet"],
        "audit --html": ["audit", rules, path, "--html", folder / "report.html"],
        "audit --db": ["audit", rules, *in_duckdb],
        "diff --data": ["diff", rules, other, "--data", path],
        **{
            f"compile .{suffix} --data": [
                *("compile", rules, "-o", folder / f"Scorer.{suffix}", "--data", path)
            ]
            for suffix in ("py", "sql", "js", "java")
        },
        "compile --db": ["compile", rules, "-o", folder / "query.sql", *in_duckdb],
    }


def output_commands(size, folder):
    rules = folder / "rules.yaml"
    id3gen.Model(balanced_tree(size)).save(rules)
    compiling = ["compile", rules, "--force", "-o"]
    return {
        **{f"show --format {to}": ["show", rules, "--format", to] for to in ("csv", "svg")},
        **{f"compile .{to}": [*compiling, folder / f"Scorer.{to}"] for to in ("js", "ts", "java")},
        "compile --form check": [*compiling, folder / "check.sql", "--form", "check"],
        **{
            f"compile, {name}": [*compiling, folder / "q.sql", "--dialect", name, "--table", "t"]
            for name in ("duckdb", "snowflake", "sqlserver")
        },
    }


def rule_commands(make, size, folder):
    ruleset, rules = make(size), folder / "rules.yaml"
    id3gen.Model(ruleset).save(rules)
    first, *others = ruleset.rules
    edited = (replace(first, then="a" if first.then != "a" else "b"), *others)
    id3gen.Model(replace(ruleset, rules=edited)).save(folder / "new.yaml")
    return {
        "show": ["show", rules],
        "compile .py": ["compile", rules, "-o", folder / "p.py"],
        "compile .sql": ["compile", rules, "-o", folder / "p.sql"],
        "audit": ["audit", rules],
        "diff": ["diff", rules, folder / "new.yaml"],
    }


SHAPES = {
    "rows": ("1M rows", partial(table_commands, rows), 100_000, 1_000_000),
    "columns": ("2,000 columns", partial(table_commands, columns), 200, 2_000),
    "categories": ("100,000 categories", partial(table_commands, categories), 10_000, 100_000),
    "labels": ("500 labels", partial(table_commands, labels), 50, 500),
    "gaps": ("500,000 rows, 90% missing", partial(table_commands, gaps), 50_000, 500_000),
    "policy": ("1M loans", policy_commands, 100_000, 1_000_000),
    "tree": ("a tree of 50,000 rules", partial(rule_commands, balanced_tree), 5_000, 50_000),
    "outputs": ("a tree of 2,000 rules", output_commands, 200, 2_000),
    # A chain's conditions grow with the square of its depth.
    "chain": ("a chain 632 deep", partial(rule_commands, chain), 200, 632),
    "wide": ("rules on 1,990 columns", partial(rule_commands, wide_list), 199, 1_990),
    "overlap": (
        "10,000 overlapping rules",
        partial(rule_commands, overlapping_list),
        1_000,
        10_000,
    ),
}


def measured(prepare, size):
    with TemporaryDirectory() as folder:
        commands = prepare(size, Path(folder))
        return {name: command(*arguments, statuses=(0, 1)) for name, arguments in commands.items()}


if __name__ == "__main__":
    describe_machine()
    heading("Shape", "Command", "Time", "Growth", "Memory", "Growth")
    for key in sys.argv[1:] or SHAPES:
        title, prepare, *sizes = SHAPES[key]
        small, large = (measured(prepare, size) for size in sizes)
        for name, (seconds, megabytes) in large.items():
            growth = (
                f"{after / before:.1f}×"
                for before, after in zip(small[name], large[name], strict=True)
            )
            row(
                title,
                f"`{name}`",
                duration(seconds),
                next(growth),
                f"{megabytes:,.0f} MB",
                next(growth),
            )
            title = ""
