"""Every source gives the rules and the answers of the same table in one CSV file."""

import bz2
import csv
import gzip
import io
import json
import lzma
import pickle
import random
import tarfile
import zipfile
from datetime import date, timedelta

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather, orc

import id3gen
from id3gen.common import limits
from id3gen.tables.score import streaming
from tests.support import TENNIS, run
from tests.tables.samples import cells_of, write


def made_up():
    chance = random.Random(0)
    for key in range(400):
        row = {
            "year": chance.choice([2023, 2024, 2025]),
            "region": chance.choice(["North/East", "007", "São Tomé", None]),
            "key": key,
            "size": chance.choice([None, *[round(chance.random() * 9, 2)] * 9]),
            "day": date(2024, 1, 1) + timedelta(chance.randrange(90)),
            "paid": chance.random() < 0.5,
        }
        points = (row["year"] > 2023) + (row["region"] == "007") + ((row["size"] or 0) > 4)
        yield row | {"y": "uv"[points + (row["day"].month > 1) + row["paid"] > 2]}


ROWS = list(made_up())
TABLE = pa.Table.from_pylist(ROWS)
CSV = pl.from_arrow(TABLE).write_csv().encode()
JSONL = "".join(
    json.dumps({k: v for k, v in row.items() if v is not None}, default=str) + "\n" for row in ROWS
).encode()


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


def saved(save, table=TABLE):
    save(table, sink := io.BytesIO())
    return sink.getvalue()


def by_arrow(folder):
    pq.write_to_dataset(TABLE, folder, partition_cols=["year", "region"])
    write(folder, "", "_SUCCESS"), write(folder / "_temporary", "PAR1", "half.parquet")
    return folder


def by_duckdb(folder):
    query = f"COPY t TO '{folder}' (FORMAT parquet, PARTITION_BY year)"
    duckdb.connect().register("t", TABLE).execute(query)
    return folder / "*" / "*.parquet"


def by_polars(folder):
    pl.from_arrow(TABLE).write_parquet(folder, partition_by="year")
    return folder


def unlike_parts(folder):
    """Each part has the types and the columns that its own rows show."""
    folder.mkdir()
    bare = next(at for at, row in enumerate(ROWS) if row["size"] is None and at > 50)
    for number, rows in ((1, ROWS[:bare]), (2, ROWS[bare : bare + 1]), (10, ROWS[bare + 1 :])):
        part = pa.Table.from_pylist(rows)
        part = part.select(part.column_names[::-1]) if number == 2 else part
        pq.write_table(part, folder / f"part.{number}")
    pq.write_table(TABLE.slice(0, 0).drop_columns("day"), folder / "part.3")
    return folder


SOURCES = {
    "gz": gzip.compress(CSV),
    "bz2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zst": zstd(CSV[:999]) + zstd(CSV[999:]),
    "zip": zipped({"in/t.csv": CSV, "__MACOSX/._t.csv": "x"}),
    "jsonl": JSONL,
    "jsonl.zst": zstd(JSONL),
    "feather": saved(feather.write_feather),
    "arrow": saved(lambda table, sink: pl.from_arrow(table).write_ipc(sink)),
    **{make.__name__: make for make in (by_arrow, by_duckdb, by_polars, unlike_parts)},
}


@pytest.fixture(params=SOURCES)
def source(request, tmp_path):
    made = SOURCES[request.param]
    # The names tell nothing, since the first bytes decide.
    return made(tmp_path / "Wind=calm") if callable(made) else write(tmp_path, made, "data")


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("csv")
    model = id3gen.train(data := write(folder, CSV), "y", method="id3")
    model.save(folder / "rules.yaml")
    assert len(model.ruleset.tests) == 5
    return model, folder / "rules.yaml", data


@pytest.mark.parametrize("is_large", [False, True])
def test_the_same_rules(source, expected, monkeypatch, is_large):
    for limit in ("MEMORY_PARQUET_CELLS", "MEMORY_TEXT_BYTES", "MEMORY_JSON_BYTES") * is_large:
        monkeypatch.setattr(limits, limit, 0)
    model = id3gen.train(source, "y", method="id3", ignore=["key"])
    assert model.rules == expected[0].rules
    assert {f.name: f.type for f in model.features} == {
        f.name: f.type for f in expected[0].features
    }


@pytest.mark.parametrize("kind", ["csv", "parquet", "jsonl"])
def test_the_same_answers(source, expected, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(streaming, "TEXT_BATCH_CELLS", 700)
    monkeypatch.setattr(streaming, "PARQUET_BATCH_CELLS", 700)
    model, rules, data = expected
    done = run("predict", rules, source, "-o", output := tmp_path / f"scored.{kind}")
    assert done.status == 0, done.err
    read = {"csv": pl.read_csv, "parquet": pl.read_parquet, "jsonl": pl.read_ndjson}[kind]
    rows = read(output).to_dicts()
    assert sorted((int(r["key"]), int(r["year"]), r["region"], r["rule"]) for r in rows) == [
        (row["key"], row["year"], row["region"], model.rules[at].id)
        for row, at in zip(ROWS, model.decide(data), strict=True)
    ]


def test_audit_and_verify_read_each_source(source, expected, tmp_path):
    model, rules, data = expected
    assert (
        run("audit", rules, source).out.replace(str(source), str(data))
        == run("audit", rules, data).out
    )
    assert model.compile(tmp_path / "predictor.py", data=source).ok


def test_long_unlike_parts_keep_their_rows_beside_their_answers(tmp_path):
    model = id3gen.train({"n": [1, 2, 8, 9], "y": list("uuvv")}, method="id3", features=["n"])
    model.save(rules := tmp_path / "rules.yaml")
    (tmp_path / "in").mkdir()
    for at, kind in enumerate([pa.int32(), pa.float64(), pa.int64(), pa.int64()]):
        keys = range(at * 70_000, (at + 1) * 70_000)
        part = {"key": keys, "n": pa.array([9 * (k % 7 < at + 1) for k in keys], kind)}
        pq.write_table(pa.table(part), tmp_path / "in" / f"{at}.parquet", row_group_size=9_000)
    assert run("predict", rules, tmp_path / "in", "-o", tmp_path / "out.parquet").status == 0
    scored = pd.read_parquet(tmp_path / "out.parquet")
    assert scored.key.tolist() == list(range(280_000))
    assert ((scored.n == 9) == (scored.prediction == "v")).all()


def test_partition_columns_come_first_with_the_type_that_spells_them(tmp_path):
    for folder in ("n=1/zip=007/day=2024-01-31", "n=20/zip=7/day=__HIVE_DEFAULT_PARTITION__"):
        write(tmp_path / "t" / folder, saved(pq.write_table, pa.table({"y": ["u"]})), "0.parquet")
    write(tmp_path / "t", "words", "README.md")
    assert cells_of(tmp_path / "t") == [
        ["n", "zip", "day", "y"],
        ["1", "007", "2024-01-31", "u"],
        ["20", "7", "", "u"],
    ]
    assert 'other than Parquet: "README.md"' in run("gains", tmp_path / "t").err


def test_an_output_is_never_a_part_of_its_input(tmp_path, expected):
    part = next((folder := by_polars(tmp_path / "t")).rglob("*.parquet"))
    before = part.read_bytes()
    for data in (folder, folder / "*" / "*.parquet"):
        assert "is an input" in run("predict", expected[1], data, "-o", part, "--force").err
        assert "is an input" in run("train", data, "-o", part, "--force").err
        new = part.with_name("scored.parquet")
        assert "would become a part" in run("predict", expected[1], data, "-o", new).err
    assert part.read_bytes() == before


def test_ordered_categories_keep_their_order_in_feather(tmp_path, monkeypatch):
    sizes = pd.Categorical(["S", "M", "L", "XL"] * 9, ["S", "M", "L", "XL"], ordered=True)
    frame = pd.DataFrame({"size": sizes, "y": list("uuvv") * 9})
    frame.to_feather(path := tmp_path / "t.feather")
    assert id3gen.train(path) == id3gen.train(frame)
    monkeypatch.setattr(limits, "MEMORY_PARQUET_CELLS", 0)
    assert id3gen.train(path).rules == id3gen.train(frame).rules


def test_json_lines_keep_their_text_their_types_and_their_late_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "TEXT_BATCH_CELLS", 2)
    id3gen.train({"n": [1, 9], "y": [0, 1]}, method="id3", features=["n"]).save(
        rules := tmp_path / "r.yaml"
    )
    lines = ['{"n": 1.50, "id": 12345678901234567890}', "{}", '{"n":9,"tags":["é"],"ok":true}']
    data = write(tmp_path, "\n\n".join(lines), "t.jsonl")
    assert run("predict", rules, data, "--format", "jsonl").out.splitlines()[0] == (
        '{"n": 1.50, "id": 12345678901234567890,"prediction":0,"rule":"R1","confidence":1.0}'
    )
    assert [row[:4] for row in csv.reader(io.StringIO(run("predict", rules, data).out))] == [
        ["n", "id", "tags", "ok"],
        ["1.5", "12345678901234567890", "", ""],
        ["", "", "", ""],
        ["9", "", '["é"]', "true"],
    ]
    run("predict", rules, data, "-o", tmp_path / "out.parquet")
    kinds = pq.read_schema(tmp_path / "out.parquet").types
    assert list(map(str, kinds[:5])) == ["double", "string", "string", "bool", "int64"]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data.read_bytes())))
    assert 'line 5: the key "ok" is in none of the first rows' in run("predict", rules, "-").err


@pytest.mark.parametrize("name", ["gz", "zst", "jsonl"])
def test_a_pipe_may_be_compressed_or_json(monkeypatch, expected, name):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SOURCES[name])))
    assert id3gen.train("-", "y", method="id3").rules == expected[0].rules


def as_tar(_, sink):
    with tarfile.open(fileobj=sink, mode="w:gz") as archive:
        archive.add(TENNIS, "tennis.csv")


PARQUET = saved(pq.write_table)
REFUSED = {
    "holds 2 files": zipped({"a.csv": CSV, "b.csv": CSV}),
    "holds Parquet, which is read only from a file of its own": gzip.compress(PARQUET),
    "is a tar archive": saved(as_tar),
    "is an ORC file": saved(orc.write_table),
    "is a Python pickle": pickle.dumps(ROWS),
    "is compressed twice": gzip.compress(SOURCES["xz"]),
    "ended before the end-of-stream": SOURCES["xz"][:-40],
    "cannot be read: Truncated": SOURCES["zst"][:-40],
    "damaged or cut short": SOURCES["zip"][:-40],
    "cannot be read as Feather": SOURCES["feather"][:-40],
    "line 1: a JSON array starts here": json.dumps(ROWS, default=str),
    "line 1: an object runs over several lines": json.dumps(ROWS[0], default=str, indent=1),
    "is one JSON document": '{"a": {"0": 1}, "y": {"0": 2}}',
    'line 401: "{"year": 20" is not a JSON object': JSONL + b'{"year": 20',
    'line 1: "{"a": [{}" is not': '{"a": [{}\n{}]}\n{"a": 1}, {"a": 2}',
    'line 401, column "size"': JSONL + b'{"size": "big", "y": "u"}',
    "is an empty folder": {},
    'holds no Parquet file, only "a.csv"': {"a.csv": CSV},
    "is a Delta Lake table": {"a.parquet": PARQUET, "_delta_log/0.json": "{}"},
    "b.parquet cannot be read as Parquet": {"a.parquet": PARQUET, "b.parquet": ""},
    'the column "year" is BIGINT in': {
        "a.parquet": PARQUET,
        "b.parquet": saved(pq.write_table, pa.table({"year": ["x"]})),
    },
}


@pytest.mark.parametrize(("message", "content"), REFUSED.items(), ids=REFUSED)
def test_a_refusal_names_the_cause(tmp_path, message, content):
    if isinstance(content, dict):
        (tmp_path / "data").mkdir()
        for name, part in content.items():
            write((tmp_path / "data" / name).parent, part, name.rpartition("/")[2])
    else:
        write(tmp_path, content, "data")
    done = run("train", tmp_path / "data", "-t", "y", "-o", "-")
    assert done.status == 2 and message in done.err, done.err


def test_a_pattern_that_matches_nothing(tmp_path):
    assert "names no file" in run("train", tmp_path / "*.parquet", "-o", "-").err
