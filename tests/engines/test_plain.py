"""Short lists, as a reviewer reads them: plain, and on any column right or loud."""

import difflib
import math
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import id3gen
from id3gen import InputError, Model
from id3gen.rules.file.loading import parse_rules
from id3gen.rules.values import Between
from id3gen.rules.wording import reason_of
from id3gen.sql.database import QueryError
from id3gen.sql.engines import engines
from id3gen.targets.sql.options import FORMS, SqlOptions, recorded_options
from tests.engines.test_readings import model_of
from tests.engines.test_tables import MODEL, RULES
from tests.support import EXAMPLES, TENNIS, run
from tests.trees import balanced_tree, overlapping_list

PENGUINS = id3gen.load(EXAMPLES / "penguins" / "rules.yaml")
DIALECTS = {dialect.name: dialect for dialect in engines()}
UNREADABLE = object()


def columns(engine):
    """For each name: the feature type that it holds, its SQL type, and cells with their values."""
    name, is_lite = engine.dialect.name, engine.name == "sqlite"
    single = "FLOAT4" if name == "postgres" else "FLOAT"
    stamp = {"mysql": "DATETIME", "spark": "TIMESTAMP_NTZ"}.get(name, "TIMESTAMP")
    day, moment = ("", "") if is_lite else ("DATE ", "TIMESTAMP ")
    moment = "DATETIME " if name == "bigquery" else moment
    nan = (
        {f"CAST('NaN' AS {engine.dialect.number_type})": math.nan} if engine.dialect.has_nan else {}
    )
    return {
        "double": (
            "number",
            engine.dialect.number_type,
            {"0.1": 0.1, "7": 7.0, "206.5": 206.5} | nan,
        ),
        "single": (
            "number",
            single,
            {"0.1": 0.1 if is_lite or name == "bigquery" else 0.10000000149011612, "7": 7.0},
        ),
        "whole": ("number", "BIGINT", {"7": 7, "207": 207, "16777217": 16777217}),
        "keys": ("number", "DECIMAL(38, 0)", {"206": 206, "207": 207}),
        "cents": ("number", "DECIMAL(9, 2)", {"0.10": Decimal("0.1"), "7.25": Decimal("7.25")}),
        "digits": ("text", "TEXT", {"'7'": "7", "'7.4'": "7.4", "'206.9'": "206.9"}),
        "gaps": ("text", "TEXT", {"'NA'": "NA", "''": ""}),
        "words": ("text", "TEXT", {"' YES '": " YES ", "'bİg'": "bİg", "'big'": "big"}),
        "days": ("date", "DATE", {f"{day}'2024-01-0{d}'": date(2024, 1, d) for d in (1, 2)}),
        "times": ("date", stamp, {f"{moment}'2024-01-01 23:00:00'": datetime(2024, 1, 1, 23)}),
        "flags": ("boolean", "BOOLEAN", {"TRUE": True, "FALSE": False}),
    }


FEATURES = {
    "ranges": ("number", "{at_most: 0.1}", "{at_least: 16777217}", "{above: 206.5}"),
    "lists": ("number", "[0.1, 7]"),
    "all but": ("number", "{not: [7]}"),
    "gaps alone": ("number",),
    "dates": ("date", "{at_most: 2024-01-01}"),
    "booleans": ("boolean", "true"),
    "words": ("text", "big", "{not: [small]}"),
    "codes": ("text", "'7'"),
    "answers": ("text, boolean: ['No', 'Yes']", "'Yes'", "'No'"),
}


@pytest.mark.parametrize("feature", FEATURES.values(), ids=FEATURES)
def test_right_on_the_features_type_and_right_or_loud_on_any_other(engine, feature):
    model, found = model_of(f"type: {feature[0]}", *feature[1:]), columns(engine)
    table = engine.create({"n": "INTEGER"} | {n: each[1] for n, each in found.items()}, [])
    cells = [[*each[2], *["NULL"] * 5] for each in found.values()]
    rows = (", ".join([str(n), *(own[n] for own in cells)]) for n in range(5))
    engine.execute(f"INSERT INTO {table} VALUES ({'), ('.join(rows)})")
    for name, (holds, _, values) in found.items():
        try:
            decided = model.decide([{"x": cell} for cell in [*values.values(), *[None] * 5][:5]])
            expected = [model.rules[at].id for at in decided]
        except InputError:
            expected = UNREADABLE
        try:
            scored = engine.query(
                model.to_sql(engine.dialect.name, table=table, column={"x": name})
            )
        except QueryError:
            assert holds != model.features[0].type, name
        else:
            assert [row[-2] for row in sorted(scored[1], key=lambda r: r[0])] == expected, name


def test_nan_that_parquets_statistics_leave_out(tmp_path):
    pq.write_table(pa.table({"x": [1.0, math.nan]}), tmp_path / "t.parquet")
    for tests in (["{at_most: 5}"], ["{above: 0}"]):
        for as_text in ((), "x"):
            sql = model_of("type: number", *tests).to_sql("duckdb", table="t", as_text=as_text)
            with duckdb.connect() as connection:
                connection.execute(f"CREATE VIEW t AS FROM '{tmp_path}/t.parquet'")
                assert [row[2] for row in connection.sql(sql).fetchall()] == ["R1", "gap"]


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "snowflake", "redshift", "sqlserver"])
def test_the_penguins_fit_a_screen(dialect):
    query = PENGUINS.to_sql(dialect, table="penguins").splitlines()
    assert len(PENGUINS.to_sql(dialect).splitlines()) <= 20
    assert len(query) <= 35
    assert any(
        "-- R1 gives Gentoo (123 training rows, 100 percent right)" in line for line in query[:24]
    )


def test_sqlites_query_runs_its_case_once_a_row_whatever_the_columns_are_called():
    rows = [{"type": kind, "Value": "x", "y": kind} for kind in "abc" * 5]
    model, trimmed = id3gen.train(rows, method="id3"), []
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.create_function("trim", 1, lambda text: trimmed.append(text) or text)
        connection.execute("CREATE TABLE t AS SELECT 'a' AS type, 'x' AS value")
        assert connection.execute(model.to_sql(table="t")).fetchall() == [("a", "x", "a", "R1", 1)]
        assert trimmed == ["a"]
        connection.execute("ALTER TABLE t DROP COLUMN type")
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            connection.execute(model.to_sql(table="t"))


def test_sqlites_view_on_text_needs_no_trusted_schema():
    model = id3gen.train(TENNIS)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t AS SELECT 'Rain' Outlook, 'Weak' Wind, '' Humidity")
        connection.executescript(model.to_sql(table="t", form="view") + "; PRAGMA trusted_schema=0")
        assert connection.execute("SELECT rule FROM t_predictions").fetchall() == [("R3",)]


def test_a_list_of_fifty_has_an_arm_for_each_rule_in_order():
    model = Model(balanced_tree(50))
    assert re.findall(r"-- (\w+) gives", model.to_sql("duckdb")) == [r.id for r in model.rules]
    assert model.to_sql("duckdb").count("WHEN ") == 50


@pytest.mark.parametrize("table", [None, "t"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_changing_one_rule_changes_only_its_lines(dialect, table):
    ruleset = overlapping_list(20)
    rules = list(ruleset.rules)
    other = replace(rules[0], when=(Between("n1", 12.25),), then="b", counts={"b": 3, "c": 1})

    def lines(rules):
        """Without the first rule's, and the hashes."""
        text = Model(replace(ruleset, rules=tuple(rules))).to_sql(dialect, table=table)
        text = re.sub(r"(?s) *-- R1 .*?\n(?= *-- R2 )", "", text)
        return [line for line in text.splitlines() if not re.search("'R1'|[0-9a-f]{16}", line)]

    for changed in ([other, *rules[1:]], rules[1:]):
        difference = [d for d in difflib.ndiff(lines(rules), lines(changed)) if d[0] != " "]
        assert difference == []


def test_what_a_table_shows_is_used(engine, tmp_path):
    model = Model(parse_rules(RULES.replace("at_most: 0.1", "above: 0.1")))
    types = {
        "HOME": "TEXT",
        "gene": "TEXT",
        "apr": "INTEGER",
        "Since": "TEXT",
        "insured": "BOOLEAN",
    }
    rows = [["own", "x", 1, "NA", False], ["own", "x", 0, "2023-05-05", False]]
    table, path = engine.create(types, rows), tmp_path / "p.sql"
    report = model.compile(path, db=engine.url, table=table, column=["Rate=APR"])
    assert report.table_rows == 2
    assert sorted(row[-2] for row in engine.query(path.read_text())[1]) == ["rate", "since"]
    assert model.verify(path, db=engine.url).ok
    if engine.dialect.plain:
        assert re.search(r"apr. > 0.1 THEN", path.read_text())
        assert re.findall(r"(\w+) is not a (?:number|date)", path.read_text()) == ["since"]
    with pytest.raises(InputError, match='no column "rate"'):
        model.compile(path, db=engine.url, table=table)


def test_what_a_file_shows_is_used(tmp_path):
    model, path = Model(overlapping_list(2)), tmp_path / "p.sql"
    gappy, *plain = model.ruleset.tests
    lines = [["id", *plain], ["NA", *["1"] * len(plain)], ["2.5", *[""] * len(plain)]]
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, lines)))
    options = {"dialect": "duckdb", "data": tmp_path / "t.csv", "column": f"{gappy}=id"}
    assert model.compile(path, **options).rows == 2
    assert re.findall(r"(\w+) is not a number", path.read_text()) == [gappy]
    assert f'isnan("{plain[0]}")' in path.read_text()  # whole numbers today prove no type

    pq.write_table(pa.table({name: [1, 2] for name in (gappy, *plain)}), tmp_path / "t.parquet")
    assert model.compile(path, dialect="duckdb", data=tmp_path / "t.parquet").rows == 2
    assert "isnan" not in path.read_text()


def test_a_gap_word_among_plain_numbers_shows_text(tmp_path):
    report = PENGUINS.compile(tmp_path / "p.sql", dialect="duckdb", data=EXAMPLES / "penguins.csv")
    assert "bill_length_mm=text, flipper_length_mm=text" in (tmp_path / "p.sql").read_text()
    assert report.readings == {}


def test_a_boolean_column_for_two_categories_is_probed_in_full(tmp_path):
    model, path = model_of("type: text, boolean: ['No', 'Yes']", "'Yes'"), tmp_path / "p.sql"
    report = model.compile(path, dialect="duckdb", data=[{"x": True}, {"x": False}])
    assert "x=boolean" in path.read_text()
    assert report.probes == model.compile(path, dialect="duckdb").probes


def test_wrong_names_in_options_are_refused():
    for options, message in (
        ({"as_text": "rates"}, 'Did you mean "rate"'),
        ({"column": "rate"}, "NAME=COLUMN"),
        ({"column": {"rate": "Home"}}, "the same column"),
        ({"form": "function"}, "cannot write a function for SQLite"),
    ):
        with pytest.raises(InputError, match=message):
            MODEL.to_sql(**options)


def test_the_header_keeps_any_name():
    odd = 'a. b, c: d=e ~7e~ %s\n"é".'
    options = SqlOptions(
        dialect="duckdb",
        form="view",
        table=odd,
        as_text=(odd, "x"),
        column={odd: odd},
        reasons=False,
    )
    assert recorded_options(f"-- {options.header()}\n") == options
    assert not re.search("[%\n]", options.header())


@pytest.mark.parametrize("as_text", [(), ("rate", "since")])
def test_a_function(engine, as_text, tmp_path):
    if engine.name == "sqlite" or (engine.name == "spark" and engine.owner.version < "4"):
        pytest.skip("this engine has no functions in SQL")
    name, number = f"score{len(as_text)}", "TEXT" if as_text else engine.dialect.number_type
    types = {"home": "TEXT", "gene": "TEXT", "rate": number, "since": "TEXT" if as_text else "DATE"}
    early, low = ("2023-01-01", "0.1") if as_text else (date(2023, 1, 1), 0.1)
    rows = [[1, " RENT", *[None] * 4], [2, None, "aa", low, None, False]]
    rows += [[3, *[None] * 3, early, None], [4, "own", "AA", None, None, False]]
    table = engine.create({"n": "INTEGER", **types, "insured": "BOOLEAN"}, rows)
    MODEL.compile(tmp_path / "f.sql", db=engine.url, form="function", name=name, as_text=as_text)
    engine.execute((tmp_path / "f.sql").read_text())
    called = f"SELECT {name}(home, gene, rate, since, insured) FROM {table} ORDER BY n"
    assert engine.query(called)[1] == [("decline",)] * 3 + [("approve",)]


def test_reasons_and_about(engine, tmp_path):
    text = RULES.replace("format: 1", "format: 2\nabout: {name: card-risk}")
    model = Model(parse_rules(text.replace("{id: gene,", "{id: gene, reason: '5%; it''s odd',")))
    types = dict.fromkeys(["home", "gene", "rate", "since", "insured", "reason"], "TEXT")
    table = engine.create(types, [[None, "Aa", None, None, None, "theirs"], ["rent", *[None] * 5]])
    model.compile(tmp_path / "p.sql", db=engine.url, table=table, probabilities=True)
    names, rows = engine.query((tmp_path / "p.sql").read_text())
    assert names[8:11] == ["confidence", "reason_2", "probability_approve"]
    assert {row[9] for row in rows} == {
        "5%; it's odd",
        reason_of(model.rules[0]),
    }
    assert "-- name: card-risk" in (tmp_path / "p.sql").read_text()
    assert model.compile(tmp_path / "p.sql", db=engine.url, table=table, reasons=False).ok
    assert engine.query((tmp_path / "p.sql").read_text())[0][-1] == "confidence"


BY_HAND = "CASE WHEN age >= 18 AND visits < 3 THEN 1.5 ELSE 2 END"
OWN_RULES = """
format: 2
target: {name: fee, type: number, labels: [1.5, 2.0]}
features: {age: {type: number}, visits: {type: number}}
rules:
  - {id: R1, if: {age: {at_least: 18}, visits: {below: 3}}, then: 1.5}
  - {id: R2, then: 2.0}
"""


@pytest.mark.parametrize(
    "text",
    [
        "{case}",
        "-- Ours\nselect id, {case} AS fee from {table};",
        "SELECT *, {case} AS fee FROM {table}",
    ],
)
def test_anyones_sql_is_checked_by_its_labels(engine, text, tmp_path):
    table = engine.create(
        dict.fromkeys(["id", "age", "visits"], "INTEGER"), [[1, 30, 2], [2, 9, 0]]
    )
    (tmp_path / "r.yaml").write_text(OWN_RULES)
    command = ["verify", tmp_path / "r.yaml", tmp_path / "own.sql", "--db", engine.url]
    (tmp_path / "own.sql").write_text(text.format(case=BY_HAND, table=table))
    done = run(*command, "--table", table)
    assert (done.status, "verified on" in done.out) == (0, True), done.out + done.err
    (tmp_path / "own.sql").write_text(text.format(case=BY_HAND.replace(">=", ">"), table=table))
    done = run(*command, "--table", table)
    assert (done.status, "age = 18.0" in done.out) == (1, True)


def test_someones_query_over_a_schema_or_over_no_named_table(start_engine, tmp_path):
    engine, model = start_engine("duckdb"), Model(parse_rules(OWN_RULES))
    table = engine.create({"age": "INTEGER", "visits": "INTEGER"}, [[30, 2]])
    (tmp_path / "own.sql").write_text(f'SELECT *, {BY_HAND} AS fee FROM main."{table}"')
    assert model.verify(tmp_path / "own.sql", db=engine.url, table=f"main.{table}").table_rows == 1
    with pytest.raises(InputError, match="needs --db and --table"):
        model.verify(tmp_path / "own.sql")


@pytest.mark.engines
@pytest.mark.parametrize("size", ["short", "long"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_sqlfluff_parses_every_form(dialect, size):
    import jinja2
    import sqlfluff

    spelled = (
        "number, decimal: ',', thousands: '.', unit: '%'",
        "date, date_format: DD/MM/YY, zone: UTC",
    )
    short = [PENGUINS, MODEL, *(model_of(f"type: {declared}") for declared in spelled)]
    models = {
        "short": [*((model, ()) for model in short), (MODEL, MODEL.ruleset.tests)],
        "long": [(Model(balanced_tree(51)), ())],
    }
    for model, as_text in models[size]:
        for form in FORMS[: None if DIALECTS[dialect].function else -1]:
            if form == "check":
                continue  # its own tests parse a small one
            try:
                sql = model.to_sql(dialect, form=form, table="t", as_text=as_text)
            except InputError:
                assert (dialect, form) == ("trino", "function")
                continue
            sql = f"SELECT {sql} FROM t" if form == "expression" else sql
            if form == "dbt":
                sql = jinja2.Template(sql + "{{ id3gen_predict('t') }}").render()
            if (dialect, form) == ("clickhouse", "function"):  # sqlfluff lacks its CREATE FUNCTION
                sql = "SELECT " + sql.partition(") ->\n")[2]
            named = {"spark": "sparksql", "sqlserver": "tsql"}.get(dialect, dialect)
            # A number with a unit and a decimal comma is read by calls that nest past its default.
            settings = {"dialect": named, "max_parse_depth": 2_000}
            sqlfluff.parse(sql, config=sqlfluff.core.FluffConfig(overrides=settings))


@pytest.mark.parametrize("cell", ["a\N{KELVIN SIGN}", "a\N{LATIN SMALL LETTER LONG S}"])
def test_a_long_duckdb_expression_folds_no_look_alike(cell):
    others = (f"w{number}" for number in range(50))
    model = model_of("type: text", "[ak, al, ar]", "[am, as, az]", *others)
    [[rule]] = duckdb.sql(f"SELECT {model.to_sql('duckdb')} FROM (SELECT '{cell}' AS x)").fetchall()
    assert rule == model.predict([{"x": cell}])[0]
