"""For each rule, rows that it decides; and for short lists, rows on the edge of every test."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from id3gen.codegen.lowering import Block, lower
from id3gen.rules.space import Box, Space, Undecided, intersect, overlaps
from id3gen.rules.values import RuleSet
from id3gen.verify.probe_cells import telling_atoms

# Effort is counted in comparisons of boxes, so that the probes are the same on every machine.
_ONE_SEARCH = 30_000
_ALL_RIVALS = 300_000
_EDGE_EFFORT = 150_000


def searched(space: Space, positions: list[int]) -> Iterator[tuple[int, Box]]:
    """Rows for those of the rules that can be reached, for as long as the effort lasts."""
    effort = _ALL_RIVALS
    for position in positions:
        box = space.boxes[position]
        rivals = [space.boxes[at] for at in islice(space.overlapping(box, stop=position), effort)]
        effort -= len(rivals)
        if effort <= 0:
            return
        if (found := _outside(space, box, rivals)) is not None:
            yield position, found


def _outside(space: Space, box: Box, rivals: list[Box]) -> Box | None:
    with suppress(Undecided):
        return space.uncovered(box, rivals, _ONE_SEARCH)
    return None


def branch_edges(ruleset: RuleSet, space: Space) -> Iterator[tuple[Box, str | None]]:
    """Rows that reach each branch of the generated code, with a feature to try at its edges.

    They pass no earlier branch, so a slip in this branch's test, or in its place, shows.
    """
    paths = list(_paths(lower(ruleset, max_depth=40), {}, space))
    searches = _EDGE_EFFORT // len(paths)
    for position, path in enumerate(paths):
        earlier = paths[:position]
        # A branch that no row reaches is probed too: a slip in one test could bring it to life.
        reached = _outside(space, path, earlier) or path
        if all(reached.values()):
            yield reached, None
        wanted: list[tuple[Box, str | None]] = [
            ({name: 1 << atom}, name)
            for name, mask in path.items()
            for atom in telling_atoms(space.axes[name], mask, thorough=True)
        ]
        wanted += ((later, None) for later in paths[position + 1 : -1] if overlaps(later, path))
        share = searches // len(paths)
        for change, name in wanted:
            box = {**reached, **change} if name else intersect(reached, change)
            if all(box.values()) and not any(overlaps(rival, box) for rival in earlier):
                yield box, name
            elif share > 0:
                share -= 1
                box = {**path, **change} if name else intersect(path, change)
                if (found := _outside(space, box, earlier)) is not None:
                    yield found, name


def _paths(block: Block, above: Box, space: Space) -> Iterator[Box]:
    for arm in block.arms:
        box = intersect(above, {t.feature: space.axes[t.feature].mask(t) for t in arm.tests})
        if isinstance(arm.then, Block):
            yield from _paths(arm.then, box, space)
        else:
            yield box
    yield above
