"""SQL over real tables: their column types, the four forms, and what goes wrong on the way."""

import re

import pytest

from id3gen import InputError, Model
from id3gen.rules.file.loading import parse_rules
from id3gen.sql.connecting import open_database
from id3gen.sql.database import QueryError
from tests.engines.servers import PASSWORD, free_port
from tests.engines.test_cases import written
from tests.support import run
from tests.trees import balanced_tree

RULES = """
format: 1
target: {name: status, labels: [approve, decline]}
features:
  home: {type: text}
  gene: {type: text, match: exact}
  rate: {type: number}
  since: {type: date}
  insured: {type: boolean}
rules:
  - {id: home, if: {home: [rent, 7]}, then: decline, stats: {counts: {approve: 1, decline: 3}}}
  - {id: gene, if: {gene: Aa}, then: decline}
  - {id: rate, if: {rate: {at_most: 0.1}}, then: decline}
  - {id: since, if: {since: {at_most: 2024-01-01}}, then: decline}
  - {id: insured, if: {insured: true}, then: decline}
  - {id: default, then: approve}
"""
MODEL = Model(parse_rules(RULES))
_PLAIN = dict.fromkeys(["home", "gene", "rate", "since", "insured"], "TEXT")
_BLIND = {
    "sqlite": "TEXT COLLATE NOCASE",
    "duckdb": "TEXT COLLATE NOCASE.NOACCENT",
    "postgres": "TEXT COLLATE blind",
    "spark": "STRING COLLATE UNICODE_CI_AI",
}
_ENUMS = {"sqlite": "TEXT", "spark": "STRING", "postgres": "tenure"}


def column_types(engine):
    """For each case: the column, its type, cells as SQL, and whether its rule fires on each."""
    name = engine.name
    blind = _BLIND.get(name, "VARCHAR(9) CHARACTER SET latin1 COLLATE latin1_swedish_ci")
    if name == "spark" and engine.owner.version.startswith("3."):
        blind = "STRING"  # collations came with Spark 4
    stamp = {"mariadb": "DATETIME", "mysql": "DATETIME", "spark": "TIMESTAMP_NTZ"}.get(
        name, "TIMESTAMP"
    )
    typed = "" if name == "sqlite" else "TIMESTAMP "
    return {
        "blind text": ("home", blind, {"' RENT '": True, "'rént'": False}),
        "blind exact": (
            "gene",
            blind,
            {"'Aa'": True, "'AA'": False, "'Aa '": False, "'Aá'": False},
        ),
        "padded": ("home", "CHAR(10)", {"'rent'": True, "'own'": False}),
        "enum": ("home", _ENUMS.get(name, "ENUM('Rent', 'Own')"), {"'Rent'": True, "'Own'": False}),
        # A float32 0.1 is a little above the double 0.1. SQLite has no float32.
        "float32": (
            "rate",
            "FLOAT" + "4" * (name == "postgres"),
            {"0.1": name == "sqlite", "0.05": True},
        ),
        "decimal": ("rate", "DECIMAL(10, 2)", {"0.10": True, "0.11": False}),
        "integer": ("rate", "BIGINT", {"0": True, "9007199254740993": False}),
        "date": (
            "since",
            "DATE",
            {f"{'DATE ' * bool(typed)}'2024-01-0{day}'": day == 1 for day in (1, 2)},
        ),
        "timestamp": (
            "since",
            stamp,
            {f"{typed}'2024-01-0{day} 10:00:00'": day == 1 for day in (1, 2)},
        ),
        "digits in an enum": (
            "rate",
            "ENUM('5', '0')" if name not in _ENUMS else blind,
            {"'0'": True, "'5'": False},
        ),
        "codes in a float": (
            "home",
            engine.dialect.number_type,
            {"7": True, "7.5": False, "70": False},
        ),
        "codes in a decimal": ("home", "DECIMAL(4, 1)", {"7": True, "0.7": False}),
        "boolean": ("insured", "BOOLEAN", {"TRUE": True, "FALSE": False}),
        "flag": ("insured", "INTEGER", {"1": True, "0": False}),
    }


def table_with(engine, column, kind, cells):
    table = engine.create({"n": "INTEGER", **_PLAIN, column: kind}, [])
    rows = (
        ", ".join([str(n), *(cell if c == column else "NULL" for c in _PLAIN)])
        for n, cell in enumerate(cells)
    )
    engine.execute(f"INSERT INTO {table} VALUES ({'), ('.join(rows)})")
    return table


def test_real_column_types(engine, tmp_path):
    if engine.name == "postgres":
        blind = "provider = icu, locale = 'und-u-ks-level1', deterministic = false"
        engine.execute(
            f"CREATE COLLATION blind ({blind})", "CREATE TYPE tenure AS ENUM ('Rent', 'Own')"
        )
    for case, (column, kind, fires) in column_types(engine).items():
        table = table_with(engine, column, kind, [*fires, "NULL"])
        expected = [column if fired else "default" for fired in [*fires.values(), False]]
        scored = engine.query(MODEL.to_sql(engine.dialect.name, table=table, as_text=_PLAIN))[1]
        assert [row[-2] for row in sorted(scored)] == expected, case
        report = MODEL.compile(tmp_path / "p.sql", db=engine.url, table=table, form="expression")
        assert report.table_rows == len(expected), case


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *(("rate", cell) for cell in ("12abc", "1,5", "1_0", "inf", "0x1", "1e")),
        *(("since", cell) for cell in ("2023-02-30", "01/02/2023", "2023-01-01T10:00:00Z", "2023")),
        ("insured", "2"),
    ],
)
def test_an_unreadable_cell_raises(engine, column, cell):
    table = table_with(engine, column, "TEXT", [engine.dialect.literal(cell)])
    expression = MODEL.to_sql(engine.dialect.name, as_text=_PLAIN)
    for sql in (
        f"SELECT {expression} FROM {table}",
        MODEL.to_sql(engine.dialect.name, table=table, as_text=_PLAIN),
    ):
        with pytest.raises(QueryError, match=f"(?i){column} is not a|date"):
            engine.query(sql)


def test_an_absent_column_raises(engine):
    table = engine.create({"home": "TEXT"}, [["rent"]])
    with pytest.raises(QueryError, match=r"gene|rate|since|insured"):
        engine.query(f"SELECT {MODEL.to_sql(engine.dialect.name)} FROM {table}")


def test_a_view_over_a_qualified_table(engine, tmp_path):
    schema = "main" if engine.name == "sqlite" else "sales"
    if schema != "main":
        engine.execute(f"CREATE SCHEMA {schema}")
    rows = [[1, "rent", *[None] * 4], [2, "own", *[None] * 4]]
    table = engine.create({"n": "INTEGER", **_PLAIN}, rows, f"{schema}.loans")
    MODEL.compile(tmp_path / "v.sql", db=engine.url, table=table, form="view", probabilities=True)
    engine.execute((tmp_path / "v.sql").read_text())

    names, scored = engine.query(f"SELECT * FROM {table}_predictions ORDER BY n")
    assert names[6:] == [
        "prediction",
        "rule",
        "confidence",
        "probability_approve",
        "probability_decline",
    ]
    assert [row[6:] for row in scored] == [
        ("decline", "home", 0.75, 0.25, 0.75),
        ("approve", "default", None, 1, 0),
    ]
    assert MODEL.verify(tmp_path / "v.sql", db=engine.url).table_rows == 2


def test_an_input_column_named_prediction(engine, tmp_path):
    table = engine.create({**_PLAIN, "prediction": "TEXT"}, [["rent", *[None] * 4, "stale"]])

    MODEL.compile(tmp_path / "p.sql", db=engine.url, table=table)
    names, [row] = engine.query((tmp_path / "p.sql").read_text())
    assert dict(zip(names[5:], row[5:], strict=True)) == {
        "prediction": "stale",
        "prediction_2": "decline",
        "rule_2": "home",
        "confidence_2": 0.75,
    }

    # Where the table's columns are unknown, the clash is an error, which a prefix mends.
    with pytest.raises(QueryError, match=r"(?i)ambiguous"):
        engine.query(MODEL.to_sql(engine.dialect.name, table=table, as_text=_PLAIN))
    with pytest.raises(QueryError, match=r"(?i)ambiguous"):
        engine.query(
            written("home: {type: text}", "home: rent").to_sql(engine.dialect.name, table=table)
        )
    names, _ = engine.query(
        MODEL.to_sql(engine.dialect.name, table=table, prefix="new_", as_text=_PLAIN)
    )
    assert names[5:7] == ["prediction", "new_prediction"]


@pytest.mark.parametrize("size", [2, 60], ids=["short", "long"])
def test_a_column_named_like_one_of_the_querys_own_is_never_the_answer(engine, size):
    model = Model(balanced_tree(size))
    kinds = {f.name: "TEXT" if f.type == "text" else "INTEGER" for f in model.features}
    own = {"id3gen_outcome": "TEXT", "id3gen_rule": "INTEGER", "id3gen_decided": "INTEGER"}
    table = engine.create(kinds | own, [[*[None] * len(kinds), "xyz", 1, 1]])
    expected = model.rules[model.decide([dict.fromkeys(kinds)])[0]]
    _, [row] = engine.query(model.to_sql(engine.dialect.name, table=table))
    assert tuple(row[-3:-1]) == (expected.then, expected.id)


def test_an_unknown_table_or_column_is_one_message(engine, tmp_path):
    (tmp_path / "rules.yaml").write_text(RULES)
    table = engine.create({"homes": "TEXT"}, [])
    for name, cause in (("nowhere", "nowhere"), (table, 'Did you mean "homes"?')):
        done = run(
            "compile",
            tmp_path / "rules.yaml",
            "-o",
            tmp_path / "p.sql",
            "--db",
            engine.url,
            "--table",
            name,
        )
        assert (done.status, done.err.count("\n")) == (2, 1)
        assert cause in done.err
    assert [path.name for path in tmp_path.iterdir()] == ["rules.yaml"]


def test_our_connections_cannot_write(engine):
    if engine.name == "spark":
        pytest.skip("a Spark session has no read-only mode")
    with (
        open_database(engine.url) as database,
        pytest.raises(QueryError, match=r"(?i)read.?only|denied"),
    ):
        database.query("CREATE TABLE made (x INTEGER)")


@pytest.mark.engines
@pytest.mark.xdist_group("postgres")
def test_a_connection_lost_midway(start_engine, tmp_path):
    engine = start_engine("postgres")
    table = engine.create(_PLAIN, [[None] * 5])
    hang_up = "pg_terminate_backend(pg_backend_pid())"
    engine.execute(f"CREATE VIEW lost AS SELECT * FROM {table} WHERE {hang_up}")
    with pytest.raises(InputError, match="connection"):
        MODEL.compile(tmp_path / "p.sql", db=engine.url, table="lost")
    assert not list(tmp_path.iterdir())


@pytest.mark.engines
@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
@pytest.mark.parametrize(
    "password",
    [
        "hunter2@a%z",
        "a@ hunter2",
        "hunter2",
        "hunter2/x",
        "hunter2@x",
        "hunter2#x",
        "1?hunter2",
        "hunter2%zz",
    ],
)
def test_no_password_reaches_a_message(scheme, password, tmp_path):
    (tmp_path / "rules.yaml").write_text(RULES)
    url = f"{scheme}://me:{password}@127.0.0.1:{free_port()}/bank"
    done = run("compile", tmp_path / "rules.yaml", "-o", tmp_path / "p.sql", "--db", url)
    assert done.status == 2
    assert re.search("cannot connect|cannot be read", done.err)
    assert "hunter2" not in done.out + done.err


def test_no_password_reaches_a_file(engine, tmp_path):
    report = MODEL.compile(tmp_path / "p.sql", db=engine.url)
    assert PASSWORD[:6] not in (tmp_path / "p.sql").read_text() + str(report)
    assert (tmp_path / "p.sql").read_text() == MODEL.to_sql(engine.dialect.name)


@pytest.mark.parametrize(
    "command",
    ["train URL", "predict r.yaml x.csv --db URL", "show URL", "build a.csv --dialect URL"],
)
@pytest.mark.parametrize(
    "url", ["postgresql://me:hunter2@127.0.0.1/bank", "mysql://127.0.0.1/b?password=hunter2"]
)
def test_a_url_in_the_wrong_place_is_not_quoted_whole(command, url):
    done = run(*command.replace("URL", url).split())
    assert (done.status, "hunter2" in done.err) == (2, False)


def test_verifying_leaves_a_callers_transaction_alone(engine, tmp_path):
    if engine.name == "spark":
        pytest.skip("Spark has no transactions")
    table = engine.create(_PLAIN, [])
    with engine.connected() as connection:
        cursor = connection if engine.name == "duckdb" else connection.cursor()
        cursor.execute("BEGIN")
        cursor.execute(f"INSERT INTO {table} (home) VALUES ('rent')")
        assert MODEL.compile(tmp_path / "p.sql", db=connection, table=table).table_rows == 1
        cursor.execute("COMMIT")
    assert engine.query(f"SELECT home FROM {table}")[1] == [("rent",)]
