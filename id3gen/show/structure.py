"""The decision structure that the rules amount to, in the shape that pictures need."""

from collections.abc import Iterator
from dataclasses import dataclass

from id3gen.common.text import printable
from id3gen.rules.logic.lowering import Block, lower
from id3gen.rules.logic.space import Space
from id3gen.rules.values import Condition, Rule, RuleSet
from id3gen.rules.wording import describe_all, describe_evidence, show_value

_DEEPEST = 40  # below this, a picture lists the remaining rules in sequence


@dataclass(frozen=True, slots=True)
class Branch:
    tests: tuple[Condition, ...]  # empty for "otherwise"
    then: "Rule | tuple[Branch, ...]"
    follows: bool = False  # a new question, asked only where the branches above do not hold

    @property
    def rule_ids(self) -> set[str]:
        """The rules that end this branch, other than those for "otherwise"."""
        if isinstance(self.then, Rule):
            return {self.then.id} if self.tests else set()
        return set().union(*(branch.rule_ids for branch in self.then))

    @property
    def depth(self) -> int:
        return 1 if isinstance(self.then, Rule) else 1 + max(branch.depth for branch in self.then)


def branches(ruleset: RuleSet, fallbacks: bool = True) -> tuple[Branch, ...]:
    """The top of the structure. At each level, the first branch whose tests hold is taken.

    Without `fallbacks`, it lacks the last branches that no training row took, as a textbook's does.
    """
    axes = Space(ruleset).axes

    def convert(block: Block) -> Iterator[Branch]:
        asked: str | None = None
        taken = 0
        for position, arm in enumerate(block.arms):
            feature = arm.tests[0].feature if len(arm.tests) == 1 else None
            mask = axes[feature].mask(arm.tests[0]) if feature is not None else 0
            same_question = feature is not None and feature == asked and not mask & taken
            asked, taken = feature, (mask | taken if same_question else mask)
            then = ruleset.rules[arm.then] if isinstance(arm.then, int) else (*convert(arm.then),)
            yield Branch(arm.tests, then, follows=position > 0 and not same_question)
        last = ruleset.rules[block.otherwise]
        if not block.exhaustive and (fallbacks or not last.is_borrowed or not block.arms):
            yield Branch((), last)

    return tuple(convert(lower(ruleset, _DEEPEST, chain=False)))


def tree_text(ruleset: RuleSet, fallbacks: bool = True) -> str:
    def lines(level: tuple[Branch, ...], margin: str) -> Iterator[str]:
        for branch in level:
            tests = describe_all(branch.tests) or ("otherwise" if len(level) > 1 else "always")
            head = margin + (f"else if {tests}" if branch.follows else tests)
            if isinstance(branch.then, Rule):
                yield f"{head} -> {show_value(branch.then.then)}  ({trace(branch.then, ruleset)})"
            else:
                yield head
                yield from lines(branch.then, margin + "|   ")

    return "\n".join(lines(branches(ruleset, fallbacks), ""))


def trace(rule: Rule, ruleset: RuleSet) -> str:
    """Such as "R1, 3 rows, 100%", or with a positive label "R1, 3 rows, 16% bad"."""
    evidence = describe_evidence(rule, ruleset.target.positive)
    return ", ".join(filter(None, [printable(rule.id), evidence]))
