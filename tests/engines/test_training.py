"""Counting in an engine gives the rules that counting in memory gives."""

import csv
import os
import random
from datetime import date, timedelta

import duckdb
import numpy as np
import pandas as pd
import pytest

import id3gen
from benchmarks.families import Family, table_of
from id3gen.common import limits
from id3gen.common.errors import InputError
from id3gen.sql.engines.duckdb import Driver
from id3gen.warehouse.source import DatabaseSource
from tests.support import TENNIS, run


@pytest.fixture(autouse=True)
def room(monkeypatch):
    """Sets the rows that are fetched at a time: none at first, so that the engine counts."""

    def allow(rows):
        monkeypatch.setattr("id3gen.warehouse.source.room_for", lambda _: rows)

    allow(0)
    return allow


def loans(count, seed=0):
    """Every type, with gaps, respelt categories and labels, an identifier and a weight."""
    rng = random.Random(seed)
    rows = []
    for number in range(count):
        row = {
            "id": number + 1,
            "home": rng.choice(["rent", "rent", " Rent", "own", "St John's", "été", "", None]),
            "gene": rng.choice(["AA", "Aa", "aa"]),
            "income": rng.choice([None, *[round(rng.lognormvariate(10, 1), 2)] * 9]),
            "kids": rng.randrange(4),
            "since": date(2020, 1, 1) + timedelta(rng.randrange(1500)),
            "insured": rng.choice([True, False, None]),
            "share": rng.choice([0, 0.5, 1.25, 3]),
        }
        risky = row["gene"] == "aa" or (row["since"].year > 2022 and not row["insured"])
        risky |= "ent" in (row["home"] or "") and (row["income"] or 0) < 20_000
        label = "bad" if risky != (rng.random() < 0.03) else rng.choice(["good"] * 9 + ["Good "])
        rows.append({**row, "status": rng.choice([label] * 60 + [None, " "])})
    return rows


def stored(engine, rows):
    double = engine.dialect.number_type
    types = {"id": "INTEGER", "income": double, "kids": "INTEGER", "since": "DATE", "share": double}
    # SQLite and MySQL store booleans as numbers, so they hold these as words.
    as_words = engine.dialect.name in ("sqlite", "mysql")
    types["insured"] = "TEXT" if as_words else "BOOLEAN"

    def cell(value):
        return str(value) if as_words and isinstance(value, bool) else value

    return engine.create(
        {name: types.get(name, "TEXT") for name in rows[0]}, (map(cell, r.values()) for r in rows)
    )


OPTIONS = {
    "id3": {"method": "id3", "max_depth": 4},
    "pruned": {"method": "pruned"},
    "default": {},
    "positive": {"positive": "bad", "increasing": ["kids"], "weight": "share"},
    "weighted": {
        "method": "pruned",
        "weight": "share",
        "class_weight": "balanced",
        "categorical": ["kids"],
    },
}


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_every_type_of_column(engine, options):
    rows = loans(5_000 if engine.name == "spark" else 12_000)  # enough to be binned in SQL
    counted = id3gen.train(db=engine.url, table=stored(engine, rows), **options)
    in_memory = id3gen.train(rows, **options)
    assert counted.to_yaml() == in_memory.to_yaml()
    assert counted.ruleset.feature["gene"].match == "case"
    assert counted.notes[1:6] == in_memory.notes[1:6]


REAL = {"mushroom": None, "nursery": None, "adult": 6}


@pytest.mark.parametrize("method", ["id3", "pruned", "compact"])
@pytest.mark.parametrize("name", REAL)
def test_real_tables(engine, name, method, data_folder):
    slow = name != "mushroom" if engine.name == "spark" else name == "adult" and method == "id3"
    if slow and not os.environ.get("ID3GEN_SLOW"):
        pytest.skip("this takes a minute or more; set ID3GEN_SLOW=1")
    path = data_folder / "uci" / f"{name}.csv"
    in_memory = id3gen.train(path, method=method, max_depth=REAL[name])
    header, *records = csv.reader(path.read_text().splitlines())
    numeric = {f.name for f in in_memory.features if f.type == "number"}
    rows = (
        [float(c) if n in numeric else c or None for n, c in zip(header, r, strict=True)]
        for r in records
    )
    table = engine.create({n: "INTEGER" if n in numeric else "TEXT" for n in header}, rows)
    counted = id3gen.train(db=engine.url, table=table, method=method, max_depth=REAL[name])
    assert counted.to_yaml() == in_memory.to_yaml()


def test_a_table_imported_as_text_from_the_command_line(engine, tmp_path):
    header, *rows = csv.reader(TENNIS.read_text().splitlines())
    table = engine.create(dict.fromkeys(header, "TEXT"), rows)
    done = run("build", "--db", engine.url, "--table", table, "-o", tmp_path)
    assert (done.status, "14 rows of the table" in done.err) == (0, True), done.err
    assert id3gen.load(tmp_path / "rules.yaml") == id3gen.train(TENNIS)


def test_a_callers_connection_says_that_it_had_no_snapshot(engine):
    table = stored(engine, loans(100))
    with engine.connected() as connection:
        model = id3gen.train(db=connection, table=table, max_depth=1)
    assert model == id3gen.train(loans(100), max_depth=1)
    assert any("without a snapshot" in note for note in model.notes)


@pytest.fixture
def after_profiling(monkeypatch):
    """Runs a step between the first counts and the rest."""

    def arrange(step):
        start = DatabaseSource.__init__
        monkeypatch.setattr(DatabaseSource, "__init__", lambda *given: (start(*given), step())[0])

    return arrange


def test_a_change_without_a_snapshot_is_refused(engine, after_profiling):
    table = stored(engine, loans(100))
    with engine.connected() as connection:
        run_sql = connection.sql if engine.name == "spark" else connection.cursor().execute
        after_profiling(lambda: run_sql(f"INSERT INTO {table} SELECT * FROM {table}"))
        with pytest.raises(InputError, match="changed during training"):
            id3gen.train(db=connection, table=table)


def test_a_url_sees_one_snapshot(engine, after_profiling):
    if engine.dialect.name not in ("postgres", "mysql"):
        pytest.skip("only servers with transactions let a writer in beside a reader")
    table = stored(engine, loans(100))
    after_profiling(lambda: engine.execute(f"DELETE FROM {table}"))
    assert id3gen.train(db=engine.url, table=table) == id3gen.train(loans(100))


def test_a_sample_is_bounded_and_ignores_row_order(engine, monkeypatch):
    samples = []

    def sample_only(source, _):
        samples.append(source.sample([40, 60]))
        raise StopIteration

    monkeypatch.setattr("id3gen.warehouse.training.learn_from", sample_only)
    rows = [{**row, "id": 1} for row in loans(500)]
    rows += [{**rows[0], "status": "good"}] * 5_000
    for ordered in (rows, rows[::-1]):
        with pytest.raises(StopIteration):
            id3gen.train(db=engine.url, table=stored(engine, ordered))
    first, second = (
        sorted(zip(s.labels.tolist(), s.columns["since"].tolist(), strict=True)) for s in samples
    )
    assert first == second
    assert [label for label, _ in first] == [0] * 40 + [1] * 60
    assert first.count((1, rows[0]["since"])) > 50  # the row with many copies has its share


def test_an_exact_cut_among_many_values_takes_few_queries(start_engine, monkeypatch):
    engine = start_engine("duckdb")
    engine.execute(
        "CREATE TABLE many AS SELECT sqrt(n) * 100 AS x, x > 10000 AS y FROM range(1000000) AS r(n)"
    )
    sizes, arrays = [], Driver.arrays
    monkeypatch.setattr(Driver, "arrays", lambda *a: (r := arrays(*a), sizes.append(len(r[0])))[0])
    model = id3gen.train(db=engine.url, table="many", method="id3")
    assert [rule.counts for rule in model.rules[:2]] == [{False: 10_001}, {True: 989_999}]
    assert len(sizes) < 25
    assert max(sizes) < 5_000


FAULTS = {
    "a stray word": ([f"{n}.5" for n in range(30)] + ["oops"], '"oops" is not a number'),
    "no rows": ([], "has no rows"),
}


@pytest.mark.parametrize(("cells", "message"), FAULTS.values(), ids=FAULTS)
def test_bad_tables_are_named(start_engine, cells, message):
    engine = start_engine("sqlite")
    table = engine.create({"x": "TEXT", "y": "TEXT"}, ([c, "ab"[len(c) % 2]] for c in cells))
    with pytest.raises(InputError, match=message):
        id3gen.train(db=engine.url, table=table)


def test_text_is_read_as_it_is_in_a_file(engine, tmp_path):
    rows = [
        {"rent": f"1.{n:03},5", "day": f"{n % 28 + 1}/2/2024", "y": "ab"[n < 40 and n % 28 < 15]}
        for n in range(90)
    ]
    rows.append({"rent": "NULL", "day": "NA", "y": "a"})
    table = engine.create(dict.fromkeys(rows[0], "TEXT"), map(dict.values, rows))
    model = id3gen.train(db=engine.url, table=table, method="id3")
    assert model.to_yaml() == id3gen.train(rows, method="id3").to_yaml()
    assert [f.written.decimal or f.written.date_format for f in model.features] == [
        ",",
        "DD/MM/YYYY",
    ]
    assert model.compile(tmp_path / "p.sql", db=engine.url, table=table).table_rows == 91


def test_too_many_categories_are_refused_unless_they_identify_rows(start_engine, monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_CATEGORIES", 5)
    engine = start_engine("duckdb")
    columns = dict.fromkeys(["key", "town", "kind", "y"], "TEXT")
    table = engine.create(
        columns, ([f"k{n}", f"t{n % 9}", "ab"[n % 2], "ab"[n % 2]] for n in range(40))
    )
    with pytest.raises(InputError, match=r'"town".*--ignore'):
        id3gen.train(db=engine.url, table=table)
    assert [f.name for f in id3gen.train(db=engine.url, table=table, ignore="town").features] == [
        "kind"
    ]


@pytest.mark.engines
@pytest.mark.xdist_group("spark")
def test_a_spark_frame_stays_cached(start_engine):
    engine = start_engine("spark")
    frame = engine.owner.table(stored(engine, loans(300))).filter("id > 0").cache()
    assert id3gen.train(frame, "status", max_depth=2) == id3gen.train(loans(300), max_depth=2)
    assert frame.storageLevel.useMemory


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_a_file_past_the_memory_limit(kind, tmp_path, monkeypatch):
    path, frame = tmp_path / f"loans[1].{kind}", pd.DataFrame(loans(3_000))
    if kind == "parquet":
        frame.to_parquet(path)
    else:
        path.write_text(
            "Loans\n" + frame.to_csv(index=False, sep=";", decimal=","), encoding="utf-8"
        )
    in_memory = id3gen.train(path, method="pruned")
    monkeypatch.setattr(limits, "MEMORY_PARQUET_CELLS", 1)
    monkeypatch.setattr(limits, "MEMORY_TEXT_BYTES", 1)
    monkeypatch.setattr("id3gen.warehouse.large_files._BATCH_CELLS", 9_000)
    counted = id3gen.train(path, method="pruned")
    assert "DuckDB" in counted.notes[0]
    assert counted.to_yaml() == in_memory.to_yaml()


def test_other_types_are_left_out_and_long_labels_keep_their_digits(engine):
    binary = {"postgres": "bytea", "spark": "BINARY"}.get(engine.name, "BLOB")
    table = engine.create({"raw": binary, "kind": "TEXT", "y": "BIGINT"}, [])
    cell = {"postgres": "'1st'", "duckdb": "CAST('1st' AS BLOB)"}.get(engine.name, "X'317374'")
    rows = [f"({cell}, '{'ab'[n % 2]}', {2**53 + n % 2})" for n in range(10)]
    engine.execute(f"INSERT INTO {table} VALUES {', '.join(rows)}")

    model = id3gen.train(db=engine.url, table=table)
    assert model.predict([{"kind": "a"}, {"kind": "b"}]).tolist() == [2**53, 2**53 + 1]
    assert 'Left out for their type: "raw".' in model.notes
    with pytest.raises(InputError, match="cannot test its type"):
        id3gen.train(db=engine.url, table=table, features=["raw", "kind"])


def test_a_level_too_wide_for_one_query(engine, monkeypatch):
    if engine.name == "spark" and not os.environ.get("ID3GEN_SLOW"):
        pytest.skip("slow to plan; set ID3GEN_SLOW=1")
    monkeypatch.setattr("id3gen.warehouse.source._NODES_A_QUERY", 250)
    rng = random.Random(0)
    rows = [
        {"shop": shop, "x": x, "y": "a" if (x == rare) == (rare % 2 == 0) else "b"}
        for shop in [None, *(f"s{at}" for at in range(520))]
        for rare in [rng.randrange(4)]
        for x in range(4)
    ]
    table = engine.create({"shop": "TEXT", "x": "INTEGER", "y": "TEXT"}, map(dict.values, rows))
    counted = id3gen.train(db=engine.url, table=table, method="id3")
    assert len(counted.rules) > 1_000
    assert counted == id3gen.train(rows, method="id3")


@pytest.mark.parametrize("name", ["sqlite", "duckdb"])
@pytest.mark.parametrize("rows", [1_000, 60], ids=["whole", "node by node"])
@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_fetched_rows_give_the_same_rules(start_engine, room, name, rows, options):
    engine = start_engine(name)
    table = stored(engine, loans(400))
    counted = id3gen.train(db=engine.url, table=table, **options)
    room(rows)
    assert id3gen.train(db=engine.url, table=table, **options).to_yaml() == counted.to_yaml()


def test_fetched_rows_that_have_changed_are_refused(start_engine, room, after_profiling):
    engine = start_engine("duckdb")
    table = stored(engine, loans(100))
    room(1_000)
    with engine.connected() as connection:
        after_profiling(lambda: connection.execute(f"UPDATE {table} SET gene = 'new'"))
        with pytest.raises(InputError, match="changed during training"):
            id3gen.train(db=connection, table=table)


@pytest.mark.parametrize("rows", [0, 12_000])
@pytest.mark.parametrize("is_awkward", [False, True], ids=["plain", "gaps, dates and weights"])
def test_looking_ahead_gives_the_same_rules(room, rows, is_awkward):
    table = table_of(Family(depth=4, values=(2, 4), columns=7, numbers=3), 60_000)
    frame = pd.DataFrame(table.x, columns=list("abcdefg"))
    options = {"method": "pruned", "categorical": list("defg")}
    if is_awkward:
        rng = np.random.default_rng(0)
        frame["a"] = pd.Timestamp("2020-01-01") + pd.to_timedelta((frame.a * 900).round(), "D")
        frame["g"] = "k" + (frame.g + 4 * rng.integers(12, size=len(frame))).astype(str)
        frame = frame.mask(rng.random(frame.shape) < 0.05)
        frame["w"] = rng.integers(1, 4, len(frame))
        options |= {"weight": "w", "min_support": 20}
    frame["y"] = table.y
    room(rows)
    with duckdb.connect() as connection:
        connection.register("planted", frame)
        counted = id3gen.train(db=connection, table="planted", **options)
    assert counted.rules == id3gen.train(frame, **options).rules


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"positive": "rare"}], ids=str)
def test_a_list_from_a_large_sample_is_exact_on_the_whole_table(room, options):
    room(10_000)
    with duckdb.connect() as connection:
        connection.execute(
            "CREATE TABLE many AS SELECT sqrt(n) AS x, 'k' || n % 3 AS kind, 1 + n % 7 AS w, "
            "CASE WHEN n < 50 THEN 'rare' WHEN n > 123456 AND n % 3 = 0 THEN 'a' ELSE 'b' END AS y "
            "FROM range(400000) AS r(n)"
        )
        model = id3gen.train(db=connection, table="many", features=["x", "kind"], **options)
    assert sum(rule.support for rule in model.rules) == 400_000
    assert sum(rule.support for rule in model.rules if rule.then == "rare") == 50
    if "positive" not in options:
        assert all(len(rule.counts) == 1 for rule in model.rules if rule.support)
