"""The tables of the Markdown and HTML reports, as cells of text. Every figure is the summary's."""

from collections.abc import Sequence
from typing import NamedTuple

from pytest_agentbench.reports.arms import ArmSummary
from pytest_agentbench.reports.comparisons import SCOPES, Comparison, estimate, label
from pytest_agentbench.reports.figures import (
    UNKNOWN,
    amount,
    dollars,
    p_equals,
    percent,
    percent_range,
    seconds,
)
from pytest_agentbench.reports.metrics import EFFORT


class Table(NamedTuple):
    """Rows of cells under a header."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    """How many of the first columns are text; the others are figures."""


def by_arm(arms: Sequence[ArmSummary]) -> Table:
    """Return what each arm passed, and what that took."""
    header = ["Arm", "Passed", "Rate", "95% interval", "Errors", "Skips"]
    rows = []
    for arm in arms:
        mean = {name: metric.mean for name, metric in arm.metrics.items()}.get
        rows.append(
            [
                arm.arm,
                f"{arm.passed}/{arm.judged}",
                percent(arm.rate) + "*" * bool(arm.coverage),
                percent_range(arm.interval),
                str(arm.errors),
                str(arm.skipped),
                dollars(arm.cost.per_trial_usd, partial=arm.cost.partial),
                dollars(arm.cost.per_pass_usd, partial=arm.cost.partial),
                amount(mean("tokens")),
                seconds(mean("duration_s")),
                amount(mean("turns")),
            ]
        )
    return Table([*header, "Cost/trial", "Cost/pass", "Tokens", "Time", "Turns"], rows)


def comparisons(rows: Sequence[Comparison]) -> Table:
    """Return comparisons on any metric and question."""
    return Table(
        ["Arm", "Against", "Metric", "Scope", "Verdict", "Effect", "95% interval", "Holm", "Cases"],
        [
            [
                row.arm,
                row.baseline,
                label(row.metric) + " (partial)" * row.partial,
                SCOPES[row.question],
                row.verdict + (f": {row.withheld}" if row.withheld else ""),
                *estimate(row),
                UNKNOWN if row.p_value is None else p_equals(row.p_value),
                str(row.cases),
            ]
            for row in rows
        ],
        names=5,
    )


def metrics(arms: Sequence[ArmSummary]) -> Table:
    """Return the means of the kind's own metrics."""
    rows = [
        [
            name,
            arm.arm,
            amount(mean.mean),
            " to ".join(map(amount, mean.interval or ())) or UNKNOWN,
            str(mean.trials),
        ]
        for name in sorted({name for arm in arms for name in arm.metrics} - set(EFFORT))
        for arm in arms
        if (mean := arm.metrics.get(name))
    ]
    return Table(["Metric", "Arm", "Mean", "95% interval", "Trials"], rows, names=2)


def pass_k(arms: Sequence[ArmSummary]) -> Table:
    """Return pass@k and pass^k for each k above 1."""
    rows = [
        [arm.arm, str(row.k), percent(row.pass_at_k), percent(row.pass_all_k), str(row.cases)]
        for arm in arms
        for row in arm.pass_k[1:]
    ]
    return Table(["Arm", "k", "pass@k", "pass^k", "Cases"], rows)
