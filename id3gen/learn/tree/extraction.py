"""From a tree to rules: one for each leaf, and fallbacks for rows that leave the tree."""

from id3gen.learn.conditions import Path, extended
from id3gen.learn.drafts import Draft
from id3gen.learn.nodes import Node
from id3gen.rules.values import Between, Condition, NoneOf, OneOf, named_values


def extract(root: Node, *, negating: bool) -> list[Draft]:
    """The tree's rules. `rows` is right where a row is one unit. `negating` allows `not`.

    A fallback follows its node's leaves, and is written only where a row can leave the tree at
    that node and would get another label from the rules after it.
    """
    drafts: list[Draft] = []
    pending: list[Draft | tuple[Node, Path, int | None]] = [(root, {}, None)]
    while pending:
        if isinstance(item := pending.pop(), Draft):
            drafts.append(item)
            continue
        node, path, otherwise = item
        when = tuple(path.values())
        if not node.children:
            drafts.append(Draft(when, node.label, node.counts, sum(node.counts.values())))
            continue
        tests = node.tests
        if negating:
            tests = _longest_negated(path, tests)
        if node is root or (node.label != otherwise and _can_leave(path, tests)):
            pending.append(Draft(when, node.label, node.counts, fallback=node is not root))
            otherwise = node.label
        for child, test in zip(reversed(node.children), reversed(tests), strict=True):
            pending.append((child, extended(path, test), otherwise))
    return drafts


def _longest_negated(path: Path, tests: list[Condition]) -> list[Condition]:
    """Write one child's categories as "none of its siblings'", if its rules become shorter."""
    known = path.get(tests[0].feature)
    if isinstance(known, OneOf) or not all(isinstance(test, OneOf) for test in tests):
        return tests
    longest = max(tests, key=lambda test: len(named_values(test)))
    others = [value for test in tests if test is not longest for value in named_values(test)]
    negated_size = len(others) + len(named_values(known) if known else ())
    if max(negated_size, 1) >= len(named_values(longest)):
        return tests
    negated = NoneOf(longest.feature, tuple(sorted(others)), longest.or_missing)
    return [negated if test is longest else test for test in tests]


def _can_leave(path: Path, tests: list[Condition]) -> bool:
    """Whether some row that reaches a node passes none of its children's tests."""
    known = path.get(tests[0].feature)
    if (known is None or known.or_missing) and not any(test.or_missing for test in tests):
        return True
    if any(isinstance(test, Between | NoneOf) for test in tests):
        return False
    named = {value for test in tests if isinstance(test, OneOf) for value in test.values}
    if isinstance(known, OneOf):
        return not named.issuperset(known.values)
    return not (len(named) == 2 and all(isinstance(value, bool) for value in named))
