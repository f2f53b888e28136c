"""Which column is the target, the weight or a feature, and which are not worth learning from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from id3gen.errors import InputError, counted, quoted
from id3gen.rules.values import Feature
from id3gen.tables import report
from id3gen.tables.labels import Labels
from id3gen.tables.table import Table
from id3gen.tables.training import _feature_names, _listed, check_distinct_names

Names = str | Iterable[str]


@dataclass(frozen=True, slots=True)
class Roles:
    target: str
    weight: str | None
    features: list[str]
    categorical: set[str]
    default_target: bool
    named_features: bool


@dataclass(frozen=True, slots=True)
class Candidate:
    feature: Feature
    is_identifier: bool
    is_empty: bool
    varies: bool
    remarks: list[str] = field(default_factory=list)


def assign_roles(
    table: Table,
    target: object = None,
    features: Names | None = None,
    ignore: Names = (),
    categorical: Names | bool = (),
    weight: object = None,
) -> Roles:
    target_name = table.names[-1] if target is None else table.require(str(target))
    weight_name = None if weight is None else table.require(str(weight))
    if weight_name == target_name:
        raise InputError(f"{quoted(target_name)} cannot be both target and weight. Use -t.")
    names = _feature_names(table, features, ignore, {target_name, weight_name or target_name})
    check_distinct_names([*names, target_name], table.source)
    if isinstance(categorical, bool):
        categories = {*names, target_name} if categorical else set()
    else:
        categories = set(map(table.require, _listed(categorical)))
    return Roles(target_name, weight_name, names, categories, target is None, features is not None)


def choose_features(
    candidates: Sequence[Candidate], roles: Roles, labels: Labels
) -> tuple[list[Candidate], list[str]]:
    identifiers = [
        c.feature.name for c in candidates if c.is_identifier and not roles.named_features
    ]
    if identifiers and not any(c.varies for c in candidates if not c.is_identifier):
        identifiers = []
    empty = [c.feature.name for c in candidates if c.is_empty]
    if len(empty) == len(candidates):
        empty = []
    dropped = {*identifiers, *empty}
    chosen = [candidate for candidate in candidates if candidate.feature.name not in dropped]
    remarks = report.category_remarks(roles.target, labels.categories) if labels.categories else []
    remarks += [remark for candidate in chosen for remark in candidate.remarks]
    return chosen, [
        report.target_line(labels.target, roles.default_target),
        *report.type_lines(candidate.feature for candidate in chosen),
        *report.left_out_lines(identifiers, empty),
        *report.shortened(remarks),
    ]


def may_be_row_numbers(filled: int, span: float, rows: int, all_rows: int) -> bool:
    return filled > 1 and filled >= 0.9 * rows and span < all_rows


def unlabelled_lines(count: int) -> list[str]:
    return [f"Left out {counted(count, 'row')} without a label."] if count else []
