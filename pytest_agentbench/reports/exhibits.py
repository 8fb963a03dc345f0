"""A kind's exhibits, filled from the rows of judged trials."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import fsum

from pytest_agentbench.reports.figures import UNKNOWN, amount, percent
from pytest_agentbench.reports.metrics import Trials
from pytest_agentbench.reports.row import Row, tidy
from pytest_agentbench.reports.tables import Table
from pytest_agentbench.values.exhibit import Cell, Column, Exhibit
from pytest_agentbench.values.plan import PlannedExperiment
from pytest_agentbench.values.record import Record
from pytest_agentbench.values.role import rank
from pytest_agentbench.values.text import counted
from pytest_agentbench.values.value import Value

MOST_LISTED = 200
"""The entries of a list that a summary holds. The rest are in the records."""


class Group(Value):
    """One line of a table, point of a plot or entry of a list."""

    key: tuple[Cell, ...]
    """Its value for each of the exhibit's `by`."""
    cells: tuple[Cell, ...]
    """One for each column."""
    trials: int
    """How many gave it a row."""


class Shown(Row, Exhibit):
    """An exhibit with its figures."""

    groups: tuple[Group, ...]
    left_out: int = 0

    @property
    def heading(self) -> str:
        """Its title, which says so if the figures are a rehearsal's."""
        return self.title + " (rehearsal)" * self.rehearsal


def exhibits_of(
    experiment: PlannedExperiment, arms: Mapping[str, Trials], *, rehearsal: bool
) -> Iterator[Shown]:
    """Fill each exhibit for which some trial has a row."""
    cases = sorted(experiment.cases, key=lambda case: (rank(case.role), case.id))
    records = [
        record
        for case in cases
        for trials in arms.values()
        for record in trials.get(case.id, ())
        if record.judged and record.rows
    ]
    for exhibit in experiment.exhibits:
        groups = _groups(exhibit, records)
        kept = groups[:MOST_LISTED] if exhibit.form == "list" else groups
        if groups:
            yield Shown(
                **dict(exhibit),
                experiment=experiment.name,
                rehearsal=rehearsal,
                groups=tuple(kept),
                left_out=len(groups) - len(kept),
            )


def spelled(cell: Cell, column: Column | None = None) -> str:
    """Spell a cell, or without a column a part of a key."""
    if cell is None or isinstance(cell, str):
        return UNKNOWN if cell is None else cell
    return percent(cell) if column and column.how == "share" else amount(cell)


def table_of(shown: Shown) -> Table:
    """Return a table as text, or a plot's figures with a column for each step of its x axis."""
    names = [name.replace("_", " ").capitalize() for name in shown.by]
    if shown.form != "plot":
        rows = [
            [*map(spelled, g.key), *map(spelled, g.cells, shown.columns), str(g.trials)]
            for g in shown.groups
        ]
        return Table([*names, *(c.header for c in shown.columns), "Trials"], rows, len(names))
    steps = steps_of(shown)
    several = len(shown.columns) > 1
    rows = [
        [
            *map(spelled, key),
            *[column.header] * several,
            *(spelled(line[step].cells[index] if step in line else None, column) for step in steps),
        ]
        for key, line in lines_of(shown).items()
        for index, column in enumerate(shown.columns)
        if any(group.cells[index] is not None for group in line.values())
    ]
    header = [*names[:-1], *["Figure"] * several, *map(spelled, steps)]
    header[-len(steps)] = f"{names[-1]} {header[-len(steps)]}"
    return Table(header, rows, len(header) - len(steps))


def entry_title(shown: Shown, group: Group) -> str:
    """Name one entry of a list."""
    return f"{', '.join(map(spelled, group.key))} ({counted(group.trials, 'trial')})"


def entry_parts(shown: Shown, group: Group) -> list[tuple[Column, str]]:
    """Return what one entry of a list has to say under each column."""
    cells = zip(shown.columns, group.cells, strict=True)
    return [(column, spelled(cell, column)) for column, cell in cells if cell not in (None, "")]


def steps_of(plot: Shown) -> list[Cell]:
    """Return the values on a plot's x axis, in order."""
    steps = list(dict.fromkeys(group.key[-1] for group in plot.groups))
    return sorted(steps, key=lambda step: step if isinstance(step, float) else 0)


def lines_of(plot: Shown) -> dict[tuple[Cell, ...], dict[Cell, Group]]:
    """Return a plot's groups by the rest of their key, and then by their x."""
    lines: dict[tuple[Cell, ...], dict[Cell, Group]] = {}
    for group in plot.groups:
        lines.setdefault(group.key[:-1], {})[group.key[-1]] = group
    return lines


def _groups(exhibit: Exhibit, records: Sequence[Record]) -> list[Group]:
    found: dict[tuple[Cell, ...], list[tuple[int, dict[str, Cell]]]] = {}
    distinct = [column.of for column in exhibit.columns] if exhibit.form == "list" else []
    for index, record in enumerate(records):
        for own in record.rows.get(exhibit.name, ()):
            row = {"case": record.case, "arm": record.arm, "trial": float(record.trial), **own}
            key = tuple(row.get(name) for name in (*exhibit.by, *distinct))
            found.setdefault(key, []).append((index, row))
    return [
        Group(
            key=key[: len(exhibit.by)],
            cells=key[len(exhibit.by) :]
            or tuple(_cell(c, [row.get(c.of) for _, row in rows]) for c in exhibit.columns),
            trials=len({index for index, _ in rows}),
        )
        for key, rows in found.items()
    ]


def _cell(column: Column, cells: Sequence[Cell]) -> Cell:
    if column.how in ("text", "code"):
        counts = Counter(spelled(cell) for cell in cells if cell is not None).most_common()
        return ", ".join(f"{text} ({n})" if counts[1:] else text for text, n in counts) or None
    numbers = [cell for cell in cells if isinstance(cell, float)]
    if not numbers:
        return None
    return tidy(fsum(numbers) / (1 if column.how == "sum" else len(numbers)))
