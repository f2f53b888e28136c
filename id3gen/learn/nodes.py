"""The tree. It can be thousands of levels deep, so nothing walks it by recursion."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from math import fsum

from id3gen.rules.values import Condition

Counts = dict[int, int]  # weight in whole units by label position; zeros are left out
Gap = tuple[str, float, float]  # a feature, and a node's numbers on either side of its threshold


@dataclass(eq=False, slots=True)
class Node:
    """The rows of `parent` that pass `condition`.

    Siblings test one feature and share no training row. While the tree grows, a condition is a
    `OneOf`, a `Between` with one end, or an empty `NoneOf` (the cell is present).
    """

    counts: Counts
    label: int
    weight: float  # as evidence
    right: float  # the part of `weight` that has the label
    parent: "Node | None" = field(default=None, repr=False)
    condition: Condition | None = None
    depth: int = 0
    children: "list[Node]" = field(default_factory=list, repr=False)
    gained: float = 0.0  # bits, by the split
    surplus: float = 0.0  # those bits, less the cost of describing the split
    gap: Gap | None = None

    @property
    def tests(self) -> list[Condition]:
        """The children's conditions."""
        return [child.condition for child in self.children if child.condition is not None]

    def path(self) -> list[Condition]:
        """The conditions from the root down to here. A feature may be tested more than once."""
        conditions = []
        node: Node | None = self
        while node is not None and node.condition is not None:
            conditions.append(node.condition)
            node = node.parent
        return conditions[::-1]

    def walk(self, splitting: "Container[Node] | None" = None) -> "Iterator[Node]":
        """This node and all below it, parents first. With `splitting`, others count as leaves."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if splitting is None or node in splitting:
                pending.extend(reversed(node.children))


def gains_by_feature(nodes: Iterable[Node]) -> dict[str, float]:
    gains: dict[str, list[float]] = {}
    for node in nodes:
        if node.children and (test := node.children[0].condition) is not None:
            gains.setdefault(test.feature, []).append(node.gained)
    return {name: fsum(own) for name, own in gains.items()}
