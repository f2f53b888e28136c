"""The rules as a decision table in CSV: a line for each rule and a column for each feature."""

import csv
import io
import re

from id3gen.common.text import printable
from id3gen.rules.cells import MONTHS, spell
from id3gen.rules.values import Rule, RuleSet
from id3gen.show.listing import EVERY_RULE, RuleFilter
from id3gen.show.words import words
from id3gen.tables.score.csv_output import is_formula

_BOM = "\ufeff"  # without it, Excel takes the file for the computer's own encoding
# What a spreadsheet would turn into a number, a date, a time or a truth value, as it does 007.
_is_value = re.compile(
    rf"(?=.*\d)([\W\d]|{'|'.join(sorted(MONTHS, reverse=True))}|[ap]m|(?<=[\d.])[et](?=[-+\d]))*+"
    "| *(true|false) *",
    re.IGNORECASE,
).fullmatch


def decision_table(ruleset: RuleSet, chosen: RuleFilter = EVERY_RULE) -> str:
    """A test starts with "is", so it stays text. An empty cell tests nothing."""
    numbered = [(at + 1, ruleset.rules[at]) for at in chosen.positions(ruleset)]
    rules = [rule for _, rule in numbered]
    tests = [{test.feature: test for test in rule.when} for rule in rules]
    columns: list[tuple[str, list[object]]] = [
        ("Order", [number for number, _ in numbered]),
        ("Rule", [_text(rule.id) for rule in rules]),
    ]
    for name in (name for name in ruleset.tests if any(name in own for own in tests)):
        phrases = (words(own[name])[1:] if name in own else () for own in tests)
        columns.append((f"If {name}", [" ".join(w.text for w in each) for each in phrases]))
    columns.append((f"Then {ruleset.target.name}", list(map(_answer, rules))))
    rates: dict[str, list[object]] = {}
    if (positive := ruleset.target.positive) is not None:
        rates[f"Rate of {spell(positive)}"] = [
            round(rule.probabilities.get(positive, 0), 6) if rule.counts else None for rule in rules
        ]
    where_given: dict[str, list[object]] = {
        "Rows": [rule.support for rule in rules],
        "Confidence": [rule.confidence and round(rule.confidence, 6) for rule in rules],
        "Lift": [rule.lift for rule in rules],
        **rates,
        "Fallback": ["yes" if rule.fallback else None for rule in rules],
        "Reason": [rule.reason and _text(rule.reason) for rule in rules],
        "Note": [rule.note and _text(rule.note) for rule in rules],
    }
    columns += (pair for pair in where_given.items() if set(pair[1]) - {None})
    # Text is quoted, since a spreadsheet may also split at semicolons and tabs.
    writer = csv.writer(table := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(zip(*([printable(name), *cells] for name, cells in columns), strict=True))
    return _BOM + table.getvalue().removesuffix("\n")


def _answer(rule: Rule) -> object:
    if isinstance(rule.then, str):
        return _text(rule.then)
    return spell(rule.then) if isinstance(rule.then, bool) else rule.then


def _text(text: str) -> str:
    text = printable(" ".join(text.splitlines()))
    is_misread = is_formula(text.lstrip()) or _is_value(text) or text.lstrip().startswith("=")
    return f"'{text}" if is_misread else text
