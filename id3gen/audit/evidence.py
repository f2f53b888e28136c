"""Whose rows a rule's counts describe."""

from id3gen.rules.values import Rule


def is_borrowed(rule: Rule) -> bool:
    """A fallback, or a default that no training row reached, carries its tree node's counts."""
    return rule.fallback or (not rule.when and rule.support == 0)


def is_weighted(rule: Rule) -> bool:
    """Whether the rule's own counts are something other than plain numbers of rows."""
    if is_borrowed(rule) or not rule.counts or rule.support is None:
        return False
    return sum(rule.counts.values()) != rule.support
