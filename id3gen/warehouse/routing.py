"""SQL that says which rule, or which node of a tree, each row belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

from id3gen.codegen.sql_case import Case, CaseBuilder
from id3gen.learn.conditions import Path, extended
from id3gen.learn.tree import Node
from id3gen.rules.cells import as_number
from id3gen.rules.values import Between, Condition, Feature, Rule, RuleSet
from id3gen.warehouse.relation import Relation, SqlFeature

Paths = Sequence[Sequence[Condition]]


def paths_of(nodes: Sequence[Node]) -> list[list[Condition]]:
    empty: Path = {}
    return [list(reduce(extended, node.path(), empty).values()) for node in nodes]


def first_match(relation: Relation, paths: Paths, aliases: Mapping[str, str]) -> str:
    """The position of the first path whose conditions all hold, else `len(paths)`."""
    distinct = {condition for path in paths for condition in path}
    spellings = {name: _spellings(relation.columns[name]) for name in {c.feature for c in distinct}}
    on_keys = {
        condition: _on_key(condition, spellings[condition.feature]) for condition in distinct
    }
    rules = [
        Rule(str(at), tuple(map(on_keys.__getitem__, path)), at)
        for at, path in enumerate([*paths, ()])
    ]
    features = [
        Feature(
            name, "text" if relation.columns[name].feature.type == "text" else "number", exact=True
        )
        for name in sorted(spellings)
    ]
    dialect = relation.database.dialect

    def cell(feature: Feature) -> str:
        blanks = ", ".join(map(dialect.literal, spellings[feature.name].get(None, ())))
        alias = aliases[feature.name]
        return f"CASE WHEN {alias} NOT IN ({blanks}) THEN {alias} END" if blanks else alias

    ruleset = RuleSet(relation.target, tuple(features), tuple(rules))
    return _written(CaseBuilder(ruleset, dialect, relation.idioms.long_list).case(cell))


def _spellings(column: SqlFeature) -> dict[object, list[str]]:
    """Every spelling that the table has for each category, and under None for a blank."""
    found: dict[object, list[str]] = {}
    for spelling, position in column.positions.items():
        found.setdefault(column.feature.values[position] if position >= 0 else None, []).append(
            spelling
        )
    return found


def _on_key(condition: Condition, spellings: Mapping[object, list[str]]) -> Condition:
    if isinstance(condition, Between):
        low, high = (
            None if end is None else as_number(end) for end in (condition.low, condition.high)
        )
        return replace(condition, low=low, high=high)
    if spellings:
        return replace(condition, values=tuple(s for v in condition.values for s in spellings[v]))
    return replace(condition, values=tuple(map(as_number, condition.values)))


def _written(case: Case | int) -> str:
    if isinstance(case, int):
        return str(case)
    whens = " ".join(f"WHEN {test} THEN {_written(then)}" for test, then in case.whens)
    return f"CASE {whens} ELSE {case.otherwise} END" if whens else str(case.otherwise)
