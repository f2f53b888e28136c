"""The check query passes for right SQL, and names a row for each mutant."""

import re
from dataclasses import replace

import jinja2
import pytest

from id3gen import InputError, Model
from id3gen.rules.file.loading import parse_rules
from id3gen.sql.engines import dialect_named, engines
from id3gen.targets.sql import check, emitter
from tests.engines.test_readings import model_of
from tests.engines.test_tables import MODEL, RULES
from tests.random_rules import random_ruleset
from tests.support import run
from tests.trees import balanced_tree
from tests.verify.test_mutations import _HEAD, TREE

SPELLED = model_of("type: number, decimal: ',', thousands: '.', missing: [k.A.]", "{above: 0}")
MODELS = {
    "every type": (MODEL, ()),
    "as text": (MODEL, ("rate", "since", "insured")),
    "spelled": (SPELLED, ()),
    "no tests": (Model(replace(MODEL.ruleset, rules=MODEL.rules[-1:])), ()),
    "long": (Model(balanced_tree(60)), ()),
    **{f"random {seed}": (Model(random_ruleset(seed, 12, 6)), ()) for seed in range(100, 104)},
}
# Each changes the label of some row. A pattern stands for every engine's spelling.
MUTANTS = {
    "a bound is left out": (r"(?i)(cost\W*(?:1\.0)?) <= ", r"\1 < "),
    "a comparison turns": (r"(?i)(size\W*(?:1\.0)?) > ", r"\1 < "),
    "a threshold moves a little": (r" <= 20\b", " <= 20.0000001"),
    "a day": ("2024-01-1[01]", "2024-01-12"),
    "a category": ("'green'", "'teal'"),
    "letter case counts": (r"(?i)\b(lower(UTF8)?)\(", "trim("),
    "a gap takes another route": (r"(?i)(cost\W*) IS NULL", r"\1 > 1000"),
    "a label": ("THEN 'lose'", "THEN 'win'"),
    "a rule with the same label": ("THEN 'C'", "THEN 'A'"),
    "no answer": ("ELSE 'win'", "ELSE NULL"),
}


def as_dbt_runs_it(text):
    return f"SELECT count(*) FROM (\n{jinja2.Template(text).render()}\n) AS dbt_internal_test"


@pytest.mark.parametrize(("model", "as_text"), MODELS.values(), ids=MODELS)
def test_right_sql_gives_one_line(engine, model, as_text):
    text = model.to_sql(engine.dialect.name, form="check", as_text=as_text)
    [(verdict, *others)] = engine.query(text)[1]
    assert re.fullmatch(r"([\d,]+) of \1 probes? agreed with the rules", verdict)
    assert set(others) == {None}
    assert model.to_sql(engine.dialect.name, as_text=as_text).split("\nCASE")[-1][-200:-1] in text


@pytest.mark.parametrize(("before", "after"), MUTANTS.values(), ids=MUTANTS)
def test_each_mutant_is_named_by_a_row(engine, before, after):
    model = Model(parse_rules(_HEAD + TREE))
    probes, mark, rest = model.to_sql(engine.dialect.name, form="check").partition("id3gen_scored")
    mutant, changes = re.subn(before, after, rest)
    assert changes
    names, rows = engine.query(probes + mark + mutant)
    assert rows
    cells = [dict(zip(map(str.lower, names[6:]), row[6:], strict=True)) for row in rows]
    for row, at in zip(rows, model.decide(cells), strict=True):
        assert (row[0], *row[2:4]) == ("DISAGREES", model.rules[at].then, model.rules[at].id)
        assert row[2:4] != row[4:6]


def test_as_a_dbt_test_it_gives_no_row_unless_it_fails(engine):
    odd = Model(parse_rules(RULES.replace("home", "'{{ 1 / 0 }}'").replace("gene", "verdict")))
    text = odd.to_sql(engine.dialect.name, form="check")
    assert engine.query(as_dbt_runs_it(text))[1] == [(0,)]
    wrong = text.replace("ELSE 'approve'", "ELSE 'decline'")
    assert engine.query(as_dbt_runs_it(wrong))[1][0][0] > 0


def test_compile_and_verify_run_the_query_itself(engine, tmp_path):
    path = tmp_path / "check.sql"
    report = MODEL.compile(path, db=engine.url, form="check", probabilities=True)
    assert f"runs the rules on {report.probes:,} probes, reaching 6 of 6" in path.read_text()
    path.write_text(path.read_text().replace("ELSE 'approve'", "ELSE 'decline'"))
    report = MODEL.verify(path, db=engine.url)
    assert report.mismatches
    assert "generated:  'decline' by rule default" in str(report)


def test_a_query_that_fails_is_no_pass(tmp_path):
    MODEL.compile(path := tmp_path / "check.sql", form="check")
    path.write_text(path.read_text().replace("SUM(", "SUMS("))
    assert "an error: SQLite: no such function" in str(MODEL.verify(path))


def test_text_columns_are_probed_in_their_own_spelling():
    assert "'k.A.'" in SPELLED.to_sql("duckdb", form="check")


def test_without_the_engine_nothing_is_called_verified(tmp_path):
    MODEL.save(tmp_path / "r.yaml")
    options = "-o", tmp_path / "c.sql", "--dialect", "postgres", "--form", "check"
    done = run("compile", tmp_path / "r.yaml", *options)
    assert "not run: there is no PostgreSQL at hand. Run this query on yours" in done.err
    assert "verified" not in done.err + (tmp_path / "c.sql").read_text()


def test_it_stays_within_the_engines_limit(monkeypatch, start_engine):
    def limited(size):
        dialect = replace(dialect_named("sqlite"), most_bytes=size)
        monkeypatch.setattr(emitter, "dialect_named", lambda _: dialect)
        return MODEL.to_sql(form="check")

    text = limited(9_000)
    assert len(text.encode()) <= 9_000
    assert "reaching 6 of 6 rules" in text
    assert "agreed" in start_engine("sqlite").query(text)[1][0][0]
    with pytest.raises(InputError, match="limit of 3,000 bytes"):
        limited(3_000)


@pytest.mark.engines
@pytest.mark.parametrize("dialect", [each.name for each in engines()])
def test_sqlfluff_parses_it(dialect, monkeypatch):
    import sqlfluff

    monkeypatch.setattr(check, "_PROBES", 1)
    text = model_of("type: number", "{above: 1.5}").to_sql(dialect, form="check")
    sqlfluff.parse(text, dialect={"spark": "sparksql", "sqlserver": "tsql"}.get(dialect, dialect))
