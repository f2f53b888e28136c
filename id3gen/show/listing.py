"""The rules as a list to read: IF-THEN text or a Markdown table, filtered and sorted."""

import re
from dataclasses import dataclass
from typing import Literal

from id3gen.common.errors import counted
from id3gen.common.text import printable
from id3gen.rules.values import Label, Rule, RuleSet
from id3gen.rules.wording import describe_evidence, describe_rule, percent, show_value
from id3gen.show.words import plain

Measure = Literal["support", "confidence", "lift"]

_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|&~$]|\b_|_\b")


@dataclass(frozen=True, slots=True)
class RuleFilter:
    """Which rules to list, and in what order. A rule without a figure fails a filter on it."""

    min_support: int | None = None
    min_confidence: float | None = None
    min_lift: float | None = None
    sort: Measure | None = None  # highest first
    top: int | None = None
    fallbacks: bool = True

    def positions(self, ruleset: RuleSet) -> list[int]:
        rules = ruleset.rules
        floors: dict[Measure, float | None] = {
            "support": self.min_support,
            "confidence": self.min_confidence,
            "lift": self.min_lift,
        }
        kept = [
            position
            for position, rule in enumerate(rules)
            if all(low is None or _figure(rule, name) >= low for name, low in floors.items())
            and (self.fallbacks or not rule.is_borrowed)
        ]
        if (measure := self.sort) is not None:
            kept.sort(key=lambda at: (-_figure(rules[at], measure), -_figure(rules[at], "support")))
        return kept[: self.top]

    def caution(self, shown: int, total: int) -> list[str]:
        """Why this list cannot be applied from the top as it stands, if it cannot."""
        sentences = []
        if shown < total:
            sentences.append(f"Showing {shown:,} of {counted(total, 'rule')}.")
        if self.sort:
            sentences.append(f"Sorted by {self.sort}: this is not the deciding order.")
        if sentences:
            sentences.append("A rule applies only where no rule above it in the file does.")
        return ["", " ".join(sentences)] if sentences else []


EVERY_RULE = RuleFilter()


def _figure(rule: Rule, measure: Measure) -> float:
    figure: float | None = getattr(rule, measure)
    return -1 if figure is None else figure


def listing(ruleset: RuleSet, chosen: RuleFilter = EVERY_RULE) -> str:
    """One line a rule, with its note below it."""
    with_lift = chosen.sort == "lift" or chosen.min_lift is not None
    positions = chosen.positions(ruleset)
    lines = []
    for rule in (ruleset.rules[position] for position in positions):
        lines.append(rule_line(rule, ruleset, with_lift))
        lines += [f"    reason: {printable(rule.reason)}"] if rule.reason else []
        lines += (f"    note: {printable(line)}" for line in (rule.note or "").splitlines())
    return "\n".join(lines + chosen.caution(len(positions), len(ruleset.rules))).lstrip("\n")


def rule_line(rule: Rule, ruleset: RuleSet, with_lift: bool = False) -> str:
    lift = f"lift {rule.lift:.2f}" if with_lift and rule.lift is not None else ""
    if lift and ruleset.target.positive not in (None, rule.then):
        lift += f" for {show_value(rule.then)}"
    evidence = ", ".join(filter(None, [describe_evidence(rule, ruleset.target.positive), lift]))
    line = f"{printable(rule.id)}  {describe_rule(rule, ruleset.target)}"
    return f"{line}  ({evidence})" if evidence else line


def markdown(ruleset: RuleSet, chosen: RuleFilter = EVERY_RULE) -> str:
    """A table in plain words, for a wiki or a pull request."""
    positions = chosen.positions(ruleset)
    has_notes = any(ruleset.rules[position].note for position in positions)
    heading = ["Order", "Rule", "If", f"Then {ruleset.target.name}", "Rows", "Confidence", "Lift"]
    positive = ruleset.target.positive
    rate = [] if positive is None else [f"Rate of {show_value(positive)}"]
    table = [
        [*heading, *rate, "Note"],
        ["--:", "---", "---", "---", *["--:"] * (3 + len(rate)), "---"],
        *(_cells(position, ruleset.rules[position], positive) for position in positions),
    ]
    lines = [
        f"| {' | '.join(map(_escape_markdown, row if has_notes else row[:-1]))} |" for row in table
    ]
    caution = chosen.caution(len(positions), len(ruleset.rules))
    return "\n".join(lines + (caution or ["", "The first rule that matches a row decides it."]))


def _cells(position: int, rule: Rule, positive: Label | None) -> list[str]:
    rate = [] if positive is None else [rule.probabilities.get(positive, 0)]
    return [
        str(position + 1),
        f"{rule.id} (fallback)" if rule.fallback else rule.id,
        " AND ".join(map(plain, rule.when)) or "otherwise",
        show_value(rule.then),
        "" if rule.support is None else f"{rule.support:,}",
        "" if rule.confidence is None else percent(rule.confidence),
        "" if rule.lift is None else f"{rule.lift:.2f}",
        *(percent(share) if rule.counts else "" for share in rate),
        " ".join((rule.note or "").split()),
    ]


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text))
