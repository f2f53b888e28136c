"""From a RuleSet to YAML that reads the same in any YAML library, with the same bytes anywhere."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256

from id3gen.common.errors import InputError, quoted
from id3gen.common.files import seal
from id3gen.common.text import filled, printable
from id3gen.rules.cells import spell
from id3gen.rules.file.declarations import declared
from id3gen.rules.file.loading import FORMAT
from id3gen.rules.values import Between, Condition, Feature, Label, OneOf, Rule, RuleSet, Value

_HEADER = "# The first rule that matches a row decides it. Edit freely, then run `id3gen audit`."
_PLAIN = re.compile(r"[^\W\d_](?:[\w./ -]*[\w.])?")
_RETYPED = {"y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_LONGEST_SIMPLE_KEY = 250  # characters; YAML allows 1,024 bytes
_LIST_WIDTH = 70
_RANGE_KEYS = {">": "above", ">=": "at_least", "<": "below", "<=": "at_most"}


def dump_rules(ruleset: RuleSet) -> str:
    """The rule file's text, under its checksum."""
    return seal("\n".join([_HEADER, *_matching(ruleset), *_lines(ruleset), ""]))


def _matching(ruleset: RuleSet) -> Iterator[str]:
    if any(feature.type == "text" for feature in ruleset.tested):
        yield "# Unless its feature says otherwise, text matches in any case and without outer"
        yield "# spaces, and NA, N/A, NaN, NULL, None and #N/A are missing, like an empty cell."
    if any(feature.type != "text" for feature in ruleset.tested):
        yield "# In a number, date or boolean, NA, N/A, NaN and ? are missing, as is an empty cell."


def fingerprint(ruleset: RuleSet) -> str:
    """A hash of all that generated code gives. Notes, layout and untested features are not."""
    digest = sha256()
    target = ruleset.target
    tested = [
        (f.name, f.type, f.match, [entry for entry in f.written.entries() if entry[1]])
        for f in ruleset.tested
    ]
    digest.update(ascii((target.name, target.labels, sorted(map(ascii, tested)))).encode())
    meanings = {test: meaning(test) for tests in ruleset.tests.values() for test in tests}
    for rule in ruleset.rules:
        conditions = sorted(meanings[condition] for condition in rule.when)
        counts = sorted((label, float(count)) for label, count in rule.counts.items())
        digest.update(ascii((rule.id, conditions, rule.then, counts)).encode())
        digest.update(ascii(rule.reason).encode() if rule.reason else b"")
    digest.update(ascii(sorted(ruleset.about.items())).encode() if ruleset.about else b"")
    return digest.hexdigest()[:16]


def meaning(condition: Condition) -> tuple[str, str]:
    """Equal for conditions that differ only in the order of their values."""
    if not isinstance(condition, Between):
        condition = replace(condition, values=tuple(sorted(set(condition.values))))
    return condition.feature, _test(condition)


def _lines(ruleset: RuleSet) -> Iterator[str]:
    target = ruleset.target
    yield f"format: {FORMAT}"
    if about := [f"{_key(scalar(key))}: {scalar(text)}" for key, text in ruleset.about.items()]:
        yield f"about: {_mapping(about)}"
    if ruleset.last_id:
        yield f"last_id: {scalar(ruleset.last_id)}"
    yield "target:"
    yield f"  name: {scalar(target.name)}"
    yield f"  type: {target.type}"
    yield f"  labels: {_list(map(_label, target.labels), '    ')}"
    if target.positive is not None:
        yield f"  positive: {_label(target.positive)}"
    yield "features:" if ruleset.features else "features: {}"
    for feature in ruleset.features:
        yield _entry("  ", feature.name, _declaration(feature, ruleset.tests.get(feature.name, ())))
    yield "rules:"
    tests = {
        test: _entry("      ", name, _ranked(ruleset.feature[name], test) or _test(test))
        for name, conditions in ruleset.tests.items()
        for test in conditions
    }
    for rule in ruleset.rules:
        yield from (f"  #{printable(comment)}" for comment in rule.comments)
        yield f"  - id: {scalar(rule.id)}"
        if rule.keep:
            yield "    keep: true"
        if rule.when:
            yield "    if:"
            yield from (tests[condition] for condition in rule.when)
        yield f"    then: {_label(rule.then)}"
        if rule.reason is not None:
            yield f"    reason: {scalar(rule.reason)}"
        if rule.fallback:
            yield "    fallback: true"
        if rule.note is not None:
            yield f"    note: {scalar(rule.note)}"
        if (stats := dump_stats(rule)) != "{}":
            yield f"    stats: {stats}"


def _declaration(feature: Feature, tests: Iterable[Condition]) -> str:
    def written(value: Value | int | tuple[Value, ...]) -> str:
        return _list(map(scalar, value), "      ") if isinstance(value, tuple) else scalar(value)

    return _mapping(f"{key}: {written(value)}" for key, value in declared(feature, tests))


def _ranked(feature: Feature, condition: Condition) -> str | None:
    """A run of an ordered feature's values, as a range."""
    if not feature.ordered or not isinstance(condition, OneOf) or len(condition.values) < 2:
        return None
    order, run = feature.values, condition.values
    start = order.index(run[0]) if run[0] in order else 0
    if order[start : start + len(run)] != run:
        return None
    parts = [f"at_least: {scalar(run[0])}"] if start else []
    if run[-1] != order[-1] or not start:
        parts.append(f"at_most: {scalar(run[-1])}")
    return _mapping([*parts, "or_missing: true"] if condition.or_missing else parts)


def _test(condition: Condition) -> str:
    if isinstance(condition, Between):
        parts = [f"{_RANGE_KEYS[sign]}: {scalar(end)}" for sign, end in condition.bounds]
    elif isinstance(condition, OneOf) and not condition.values:
        return "{missing: true}"
    elif not condition.values:
        parts = ["missing: false"]
    else:
        values = _list(map(scalar, condition.values), "          ")
        if isinstance(condition, OneOf) and not condition.or_missing:
            return scalar(condition.values[0]) if len(condition.values) == 1 else values
        parts = [f"{'in' if isinstance(condition, OneOf) else 'not'}: {values}"]
    return _mapping([*parts, "or_missing: true"] if condition.or_missing else parts)


def dump_stats(rule: Rule) -> str:
    """The value of a rule's `stats` key, on one line."""
    confidence = None if rule.confidence is None else round(rule.confidence, 4)
    figures = {"support": rule.support, "confidence": confidence, "lift": rule.lift}
    parts = [f"{key}: {scalar(figure)}" for key, figure in figures.items() if figure is not None]
    for key, counts in ("counts", rule.counts), ("superseded_counts", rule.superseded_counts):
        if entries := [f"{_key(_label(label))}: {scalar(n)}" for label, n in counts.items()]:
            parts.append(f"{key}: {_mapping(entries)}")
    return _mapping(parts)


def _mapping(parts: Iterable[str]) -> str:
    return "{" + ", ".join(parts) + "}"


def _list(items: Iterable[str], indent: str) -> str:
    return "[" + f"\n{indent}".join(filled(items, _LIST_WIDTH)) + "]"


def _key(written: str) -> str:
    return written if len(written) <= _LONGEST_SIMPLE_KEY else f"? {written}"


def _entry(indent: str, name: str, value: str) -> str:
    key = _key(scalar(name))
    return f"{indent}{key}\n{indent}: {value}" if key[0] == "?" else f"{indent}{key}: {value}"


def _label(label: Label) -> str:
    """Unlike a threshold, a float label keeps its `.0`: that is how it comes back as a float."""
    written = scalar(label)
    return f"{written}.0" if isinstance(label, float) and "." not in written else written


def scalar(value: Value | int) -> str:
    if isinstance(value, int | float):
        # YAML 1.1 takes an exponent only after a decimal point.
        return re.sub(r"^(-?\d+)e", r"\1.0e", spell(value))
    return _text(str(value))


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _RETYPED and " -" not in text:
        return text
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InputError(f"{quoted(text)} is not valid Unicode, so it cannot be saved.")
    return '"' + "".join(_ESCAPES.get(c) or _escaped(c) for c in text) + '"'


def _escaped(character: str) -> str:
    if character.isprintable():
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
