"""Writes the SQL that is shipped, and the variants of it that probes are run on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from id3gen.common.collector import collector_paused
from id3gen.common.errors import InputError, quoted
from id3gen.common.files import seal
from id3gen.common.templates import environment, hang
from id3gen.rules.cells import spell
from id3gen.rules.logic.lowering import Arm, Block
from id3gen.rules.values import Feature
from id3gen.rules.wording import describe_purpose
from id3gen.sql.case import CaseBuilder
from id3gen.sql.dialect import table_parts
from id3gen.sql.engines import dialect_named, engines
from id3gen.sql.literals import comment
from id3gen.targets.program import Program
from id3gen.targets.sql.flags import FlagBuilder
from id3gen.targets.sql.options import SqlOptions
from id3gen.targets.sql.outcomes import added_columns, outcome_rows, result_literals, rule_comment
from id3gen.targets.sql.plain import PlainBuilder, needs_reading

# Stands for a line break in a name while the text is being indented. Nothing else can hold NUL.
_BREAK = "\0"
_RELATION = "\ud800"  # where the table goes; no name can hold this either
_ARGUMENT = "\ud801"  # around a parameter's number, where a function cannot use its name
_TRUTHS = frozenset(("true", "false"))
_JSON_TYPES = {"number": "DOUBLE", "date": "DATE", "boolean": "TINYINT"}


class Statement:
    @collector_paused()
    def __init__(self, program: Program, options: SqlOptions) -> None:
        self.program, self.ruleset = program, program.ruleset
        dialect = self.dialect = dialect_named(options.dialect)
        options = self.options = self._settled(options)
        self.columns = options.columns(self.ruleset.tests)
        # The engine would make these up if the table lacked them.
        self._hidden = [
            n for n in self.columns.values() if dialect.fold_name(n) in dialect.hidden_columns
        ]
        self._check_columns()
        self.added = added_columns(self.ruleset, dialect, options) if options.is_query else []
        self._shape = dialect.query_shape if options.is_query else "join"
        # dbt may hand over a subquery with an alias. One of ours may rename true and false.
        has_truth = not _TRUTHS.isdisjoint(map(str.lower, self.columns.values()))
        self._is_wrapped = bool(self._hidden) or (options.form == "dbt" and not has_truth)
        self.kinds = dict(options.types)
        self._references = {name: self._name(column) for name, column in self.columns.items()}
        self._check_spellings()
        if options.form == "function":
            self._declare_parameters()
        self._builder = self._new_builder()
        self.in_place = self._builder.in_place if isinstance(self._builder, PlainBuilder) else {}
        self._keys = {
            f: self._builder.key(
                f,
                "source." * options.is_query + self._references[f.name],
                self.kinds.get(f.name) in dialect.detours,
            )
            for f in self.ruleset.tested
            if f.name not in self.in_place
        }

    def _settled(self, options: SqlOptions) -> SqlOptions:
        """As the header records them."""
        form, reasons = options.chosen_form, True if options.reasons else None
        if options.is_query and any(rule.reason for rule in self.ruleset.rules):
            reasons = options.reasons is not False
        table = options.table if form in ("query", "view") else None
        return replace(options, dialect=self.dialect.name, form=form, table=table, reasons=reasons)

    def _check_columns(self) -> None:
        dialect, first = self.dialect, dict[str, str]()
        if dialect.most_features is not None and len(self.columns) > dialect.most_features:
            raise InputError(
                f"the rules test {len(self.columns):,} columns, and the limit for {dialect.title} "
                f"is {dialect.most_features:,}. Use fewer features, or another dialect."
            )
        for name, column in self.columns.items():
            if (other := first.setdefault(column.lower(), name)) != name:
                raise InputError(f"{quoted(other)} and {quoted(name)} would read the same column.")
        for name in self._hidden if self.options.form == "expression" else ():
            if name not in self.options.taken:
                raise InputError(
                    f"in a table without the column {quoted(name)}, {dialect.title} reads a hidden "
                    "one of that name, and an expression cannot tell. Add --table, or rename it."
                )

    def _check_spellings(self) -> None:
        for feature in () if self.dialect.reads_spellings else self.ruleset.tested:
            name = feature.name
            is_text = name in self.options.as_text or self.kinds.get(name) == "text"
            if is_text and feature.written.is_spelled:
                raise InputError(
                    f"{self.dialect.title} cannot read {quoted(name)} from text as its table spelt "
                    f"it. Load it as a {feature.type}, and compile without --data and --as-text."
                )

    def _declare_parameters(self) -> None:
        """Where parameters have types, those take the place of what the table has shown."""
        function = self.dialect.able(self.dialect.function, "write a function for")
        if len(self.columns) > (function.most_parameters or len(self.columns)):
            raise InputError(
                f"the rules test {len(self.columns):,} columns, and a function of "
                f"{self.dialect.title} takes {function.most_parameters}. Use --form view."
            )
        for number, name in enumerate(self.columns if function.argument else ()):
            self._references[name] = f"{_ARGUMENT}{number}{_ARGUMENT}"
        for feature in self.ruleset.tested if function.types else ():
            name, kind = feature.name, self.kinds.get(feature.name)
            if name in self.options.as_text or (kind is None and needs_reading(feature)):
                kind = (
                    "instant"
                    if feature.written.zone and name not in self.options.as_text
                    else "text"
                )
            if kind == "text" and feature.written.is_spelled and not self.dialect.reads_spellings:
                kind = None
            if kind not in ("text", "instant") or feature.type == "text":
                kind = "double" if feature.type == "number" else feature.type
            self.kinds[name] = kind

    def _new_builder(self) -> CaseBuilder:
        """A short list has an arm for each rule. A long one is nested, and reads each cell once."""
        program, dialect = self.program, self.dialect
        if program.is_short:
            arms = (Arm(program.tests(rule), at) for at, rule in enumerate(program.rules[:-1]))
            block = Block(tuple(arms), len(program.rules) - 1)
        else:
            block = program.nested(dialect.max_depth)
            if self._shape == "layers":
                return FlagBuilder(self.ruleset, dialect, block)
            if self._shape == "json_table" or (dialect.bind and not dialect.binds_slowly):
                return CaseBuilder(self.ruleset, dialect, block)
        like_ours = (
            n for n, column in self.columns.items() if column.lower() in ("cell", "source")
        )
        read_fully = {*self.options.as_text, *like_ours}
        return PlainBuilder(program, dialect, block, self.kinds, read_fully)

    def text(self) -> str:
        text = self.sealed([self.options], self.notes(), self.shipped())
        return self.dialect.fitting(text, "view" if self.options.form == "view" else "query")

    def notes(self) -> list[str]:
        """Lines that say what a reviewer would wonder about."""
        builder, fails_by = self._builder, self.dialect.fails_by
        notes = builder.notes() if isinstance(builder, PlainBuilder) else []
        if any(feature.type != "text" for feature in self._keys):
            notes.append(
                "Cells that may be held as text are parsed first: a word for missing becomes NULL,"
                f"\nand other text is an error{fails_by and f', raised on purpose by {fails_by}'}."
            )
        return "\n".join(notes).splitlines()

    def shipped(self) -> str:
        """The body as it stands in the file."""
        options, body = self.options, self.body()
        if options.form == "dbt":
            body = re.sub(r"\{(?=[{%#])|\r", lambda found: f"{{{{ {found[0]!r} }}}}", body)
        table = "{{ relation }}" if options.table is None else self.dialect.table(options.table)
        body = self._function(body) if options.form == "function" else body
        return body.replace(_RELATION, table)

    def sealed(self, options: Sequence[SqlOptions], notes: Sequence[str], body: str) -> str:
        """The body under its header and checksum."""
        about = [f"{comment(key)}: {comment(value)}" for key, value in self.program.about.items()]
        about += (comment(line.replace("%", " percent")) for line in describe_purpose(self.ruleset))
        template = environment().get_template("sql/predictor.sql.j2")
        text = template.render(
            options=options[0],
            headers=[each.header() for each in options],
            dialect=self.dialect,
            target=comment(self.ruleset.target.name),
            fingerprint=self.program.fingerprint,
            notes=[*about, *notes],
            name=self._own_name(),
            body=body,
        )
        return seal(text, "-- ")

    def aliased(self, relation: str) -> str:
        """The relation as it must be written in the table's place."""
        return relation + " AS id3gen_rows" * self._is_wrapped

    def over(self, relation: str) -> str:
        """The relation's columns and the answers. An expression gains a copy that names rules."""
        if self.options.is_query:
            return self.body().replace(_RELATION, self.aliased(relation))
        ids = result_literals(self.dialect, [rule.id for rule in self.ruleset.rules])
        naming = self._expression(list(ids.values())).replace(_BREAK, "\n")
        answers = f"{self.body()} AS id3gen_label, {naming} AS id3gen_rule"
        answers = _with_arguments(
            answers, list(map(self.dialect.identifier, self.columns.values()))
        )
        return f"SELECT source.*,\n{answers} FROM {relation} AS source"

    @collector_paused()
    def body(self) -> str:
        if self.options.is_query:
            return self._query().replace(_BREAK, "\n").rstrip()
        labels = result_literals(self.dialect, self.ruleset.target.labels)
        return self._expression([labels[r.then] for r in self.ruleset.rules]).replace(_BREAK, "\n")

    def _name(self, name: str) -> str:
        if name.lower().startswith("id3gen_"):
            raise InputError(f"{quoted(name)} starts like our own names in SQL. Rename it.")
        return self.dialect.identifier(name).replace("\n", _BREAK)

    def _bound_name(self, feature: Feature) -> str:
        column = self.columns[feature.name]
        marked = self._shape == "layers" or column.lower() in _TRUTHS
        return self._name("cell." * marked + self.dialect.bound_prefix + column)

    def _case(self, results: Sequence[str], inline: bool = False) -> str:
        """With `inline`, a test has its cell's whole reading in it, not the name of that."""
        dialect, builder, rules = self.dialect, self._builder, self.ruleset.rules
        joined = dialect.joined_columns if self.options.is_query else ()
        cells = {
            name: "source." * (self.columns[name].lower() in joined) + self._references[name]
            for name in self.in_place
        }
        for feature, key in self._keys.items():
            cell = self._bound_name(feature)
            if inline:
                cell = re.sub(r"\n *", " ", key)
                cell = dialect.bytewise.format(cell) if feature.type == "text" else cell
            elif self._shape != "layers":
                cell = dialect.cell.format(cell)
            cells[feature.name] = cell
        guards = list(builder.guards(cells)) if isinstance(builder, PlainBuilder) else []
        way = "--db" if (driver := engines().get(dialect)) and driver.takes_urls() else "--as-text"
        notes = [
            f"A column of another type is an error. To read one, compile with {way} or --data."
        ] * bool(guards)
        if self.program.is_short:
            notes += [
                *[""] * len(guards[1:]),
                *(rule_comment(rule, self.program.target) for rule in rules),
            ]
        else:
            named = (comment(f"{rule.id} gives {spell(rule.then)}") for rule in rules)
            results = [f"{result}  -- {name}" for result, name in zip(results, named, strict=True)]
        arms = builder.arms(builder.block, cells, results)
        return builder.case(guards + arms, results[builder.block.otherwise], notes)

    def _expression(self, results: Sequence[str]) -> str:
        """Cells that get the full reading are read once, apart from the CASE, where they can be."""
        dialect, keys = self.dialect, self._keys
        if not (dialect.bind and keys):
            return self._case(results, inline=True)
        bound = (dialect.bound.format(key=k, name=self._bound_name(f)) for f, k in keys.items())
        types = {"number": dialect.number_type, "boolean": dialect.boolean_type, "text": "VARCHAR"}
        names = (
            dialect.bound_name(self._bound_name(f), types.get(f.type, dialect.date_type))
            for f in keys
        )
        parts = {"cells": dialect.fitting(",\n".join(bound), "CASE"), "names": ",\n".join(names)}
        return _laid_out(dialect.bind, case=self._case(results), **parts)

    def _function(self, body: str) -> str:
        dialect, labels = self.dialect, self.ruleset.target.labels
        function = dialect.able(dialect.function, "write a function for")
        if function.refused and re.search(function.refused, body):
            raise InputError(
                f"a function of {dialect.title} takes only a short list on typed columns. "
                "Use --form view."
            )
        types = function.types or {}
        parameters, arguments = [], []
        for number, (name, column) in enumerate(self.columns.items(), 1):
            own_type = types.get(self.kinds.get(name, ""), "")
            declared = f"{function.declared(self._name(column))} {own_type}".rstrip()
            if function.argument:
                arguments.append(function.argument(number, column))
                words = {"type": own_type, "comment": comment(column).replace("*", "_")}
                declared = function.parameter.format(argument=arguments[-1], **words)
            parameters.append(declared)
        kind = {str: "text", bool: "boolean", int: "integer"}.get(type(labels[0]), "double")
        return function.create.format(
            name=function.declared(self._own_name()),
            parameters=",\n  ".join(parameters).replace(_BREAK, "\n"),
            returns=types.get(kind),
            body=_with_arguments(body, arguments),
        )

    def _query(self) -> str:
        dialect, is_short = self.dialect, self.program.is_short
        rows = outcome_rows(self.program, dialect, self.options)
        added, ids = list(map(self._name, self.added)), [rule.id for rule in self.ruleset.rules]
        # Outcomes are found by id where no collation could confuse two, so that no number shifts.
        by_id = is_short and re.fullmatch("[A-Za-z0-9_.-]+", "".join(ids))
        shape, declared = str(self._shape), added
        if is_short and shape == "layers":
            shape, results = "tuples", [f"({', '.join(row)})" for row in rows]
        elif by_id and len(set(map(str.lower, ids))) == len(ids):
            results = list(map(dialect.literal, ids))
        else:
            results, declared = [str(n) for n in range(1, len(rows) + 1)], ["id3gen_rule", *added]
            rows = [[number, *row] for number, row in zip(results, rows, strict=True)]
        template = environment().get_template(
            f"sql/{'join' if shape == 'json_table' else shape}.sql.j2"
        )
        return template.render(
            case=(self._expression if shape == "join" else self._case)(results),
            cells=list(map(self._cell, self._keys)) if shape != "join" else [],
            flags=self._builder.flags,
            table=f"(SELECT * FROM {_RELATION})" if self._is_wrapped else _RELATION,
            added=added,
            joining=(is_short and dialect.short_joining) or dialect.joining,
            key=added[1] if declared is added else declared[0],
            outcomes=dialect.common_table("id3gen_outcomes", declared, rows),
            required=[] if dialect.subquery_hides_row_id else list(map(self._name, self._hidden)),
        )

    def _cell(self, feature: Feature) -> dict[str, str]:
        key, json_type = self._keys[feature], _JSON_TYPES.get(feature.type, "")
        if self._shape == "json_table" and feature.type == "text":
            # Text longer than every category matches none, however much of it is kept.
            length = max(map(len, self.ruleset.categories[feature.name]), default=0) + 1
            key, json_type = f"LEFT({key}, {length})", f"VARBINARY({4 * length})"
        return {"name": self._bound_name(feature), "key": key, "type": json_type}

    def _own_name(self) -> str:
        """Of the view, the macro or the function."""
        form, name = self.options.form, self.options.name
        if form == "view" and name is None:
            stored_name = self.dialect.stored_name
            *schema, table = table_parts(self.options.table or "", stored_name)
            parts = [*schema, stored_name(f"{table}_predictions")]
            return ".".join(map(self.dialect.identifier, parts))
        name = name or "id3gen_predict"
        if form == "dbt" and not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
            raise InputError(f"{quoted(name)} cannot name a macro. Use letters, digits and _.")
        return name if form == "dbt" else self.dialect.table(name)


def file_text(statements: Sequence[Statement]) -> str:
    """Several make one dbt macro, which chooses among them by the adapter."""
    first, *others = statements
    texts = [each.text() for each in statements]  # each must fit its engine
    if not others:
        return texts[0]
    body = (
        environment()
        .get_template("sql/adapters.sql.j2")
        .render(statements=statements, names=[each.dialect.name for each in statements])
    )
    return first.sealed([each.options for each in statements], [], body.rstrip())


def _with_arguments(sql: str, arguments: Sequence[str]) -> str:
    return re.sub(f"{_ARGUMENT}([0-9]+){_ARGUMENT}", lambda found: arguments[int(found[1])], sql)


def _laid_out(pattern: str, **parts: str) -> str:
    """Each part is indented as the line that it starts on."""
    return re.sub(
        r"(?m)^( *)(.*)\{(\w+)\}",
        lambda at: at[1] + at[2] + hang(parts[at[3]], len(at[1])),
        pattern,
    )
