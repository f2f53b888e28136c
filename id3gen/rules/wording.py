"""Rules as IF-THEN text."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from id3gen.common.errors import counted
from id3gen.common.text import printable
from id3gen.rules.cells import spell
from id3gen.rules.values import Between, Condition, Label, OneOf, Rule, RuleSet, Target, Value

_NEEDS_QUOTES = re.compile(r'^$|^ | $|[,"]| (AND|OR|THEN) ')


def show_value(value: Value | Label) -> str:
    text = printable(spell(value))
    return f'"{text}"' if _NEEDS_QUOTES.search(text) else text


def describe(condition: Condition) -> str:
    name = printable(condition.feature)
    if isinstance(condition, Between):
        test = range_text(name, condition)
    elif not condition.values:
        if isinstance(condition, OneOf):
            return f"{name} is missing" if condition.or_missing else f"{name} in ()"
        return f"{name} is anything" if condition.or_missing else f"{name} is present"
    elif len(condition.values) == 1:
        sign = "=" if isinstance(condition, OneOf) else "!="
        test = f"{name} {sign} {show_value(condition.values[0])}"
    else:
        sign = "in" if isinstance(condition, OneOf) else "not in"
        test = f"{name} {sign} ({', '.join(map(show_value, condition.values))})"
    return f"({test} or missing)" if condition.or_missing else test


def range_text(name: str, span: Between, written: Callable[[Any], str] = spell) -> str:
    """Such as `1 < x <= 5`, which is also Python."""
    *lower, (sign, end) = span.bounds
    before = "".join(f"{written(low)} {own.replace('>', '<')} " for own, low in lower)
    return f"{before}{name} {sign} {written(end)}"


def describe_all(conditions: Iterable[Condition]) -> str:
    return " AND ".join(map(describe, conditions))


def reason_of(rule: Rule) -> str:
    return rule.reason or describe_all(rule.when) or "no earlier rule applies"


def describe_rule(rule: Rule, target: Target) -> str:
    outcome = f"{printable(target.name)} = {show_value(rule.then)}"
    return f"IF {describe_all(rule.when)} THEN {outcome}" if rule.when else f"ELSE {outcome}"


def percent(share: float) -> str:
    """A share in whole percent, with decimals where rounding would claim 0% or 100%."""
    decimals = next((d for d in range(5) if 0 < round(share * 100, d) < 100), 0)
    return f"{share:.{decimals}%}"


def describe_evidence(rule: Rule, of: Label | None = None, *, alone: bool = False) -> str:
    """Such as "3 rows, 100%", or `of` a label "3 rows, 16% bad"; empty without statistics.

    Where it stands `alone`, with no heading to explain it: "3 training rows, 100% right".
    """
    parts = ["fallback"] if rule.fallback else []
    if rule.support is not None and (rule.support or not rule.fallback):
        parts.append(counted(rule.support, "training row" if alone else "row"))
    if rule.confidence is not None:
        share = percent(rule.probabilities.get(rule.then if of is None else of, 0))
        kind = " right" * alone if of is None else f" {show_value(of)}"
        parts.append(share + kind + " by weight" * rule.is_weighted)
    return ", ".join(parts)


def describe_outcome(rule: Rule, target: Target) -> str:
    """For a comment in generated code: such as "gives bad (236 training rows, 23% bad)"."""
    evidence = describe_evidence(rule, target.positive, alone=True)
    return f"gives {show_value(rule.then)}{evidence and f' ({evidence})'}"


def describe_purpose(ruleset: RuleSet) -> list[str]:
    """Why a rule may give a label that most of its rows lack."""
    positive, counts = ruleset.target.positive, ruleset.label_counts
    total = sum(counts.values())
    if positive is None or not 0 < 2 * counts[positive] < total:
        return []
    label, usual = show_value(positive), percent(counts[positive] / total)
    return [f"Only {usual} of training rows were {label}, so a rate under half can be flagged."]
