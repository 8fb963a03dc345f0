"""What a trial adds to the reports."""

from collections.abc import Sequence

from pytest_agentbench.kinds.regeneration.baseline import Baseline
from pytest_agentbench.kinds.regeneration.round import Round
from pytest_agentbench.kinds.regeneration.scorecard.card import AXES
from pytest_agentbench.kinds.regeneration.scorecard.scoring import VERSION
from pytest_agentbench.values.exhibit import Cell, Column, Exhibit, Rows

_SHARES = tuple(
    Column(of=name, header=header, how="share")
    for name, header in (("line", "Line"), ("branch", "Branch"), ("combined", "Both"), ("G", "G"))
)
_LEGEND = "; ".join(f"{name}: {axis.title}" for name, axis in AXES.items())

ALL = (
    Exhibit(
        name="tally",
        title="Tally and verdict",
        note="Axes won, lost and tied against the baseline. Better is the tally alone, which a "
        "suite that is red or asserts nothing can win. Passed is the verdict, after every gate.",
        columns=(
            Column(of="wins", header="Won"),
            Column(of="losses", header="Lost"),
            Column(of="ties", header="Tied"),
            Column(of="better", header="Better", how="share"),
            Column(of="green", header="Green", how="share"),
            Column(of="passed", header="Passed", how="share"),
            Column(of="rounds", header="Rounds"),
        ),
    ),
    Exhibit(
        name="reach",
        title="Coverage and seeded faults",
        note="From our own run. G is the share of faults caught, by suites that passed the gates "
        "before it. A blank was not measured: Go, for one, counts statements and no branches.",
        columns=(Column(of="floor", header="Floor met", how="share"), *_SHARES),
    ),
    Exhibit(
        name="baseline",
        title="The baselines",
        by=("case",),
        columns=(Column(of="tests", header="Tests"), *_SHARES),
    ),
    Exhibit(
        name="scorecard",
        title="Scorecards",
        note=f"Of the last round. Vectors is the count behind B.1. {_LEGEND}.",
        columns=(
            Column(of="tests", header="Tests"),
            *(Column(of=name, header=name) for name in AXES),
            Column(of="vectors", header="Vectors"),
        ),
    ),
    Exhibit(
        name="axes",
        title="Each axis by round",
        note="Round 0 is the baseline. A later round has only the trials that got so far.",
        by=("case", "arm", "round"),
        form="plot",
        columns=tuple(
            Column(of=name, header=f"{name}, {axis.better} wins" if axis.better else name)
            for name, axis in AXES.items()
        ),
    ),
)


def metrics(judged: Round, rounds: int) -> dict[str, float]:
    """Return the numbers by which arms can be compared."""
    found = {f"{name}_coverage": share for name, share in judged.coverage.items()}
    if judged.caught is not None:
        found["faults_caught"] = judged.caught
    if judged.card and judged.tally:
        found |= {"tests": judged.card.tests, "margin": judged.tally.wins - judged.tally.losses}
    return {**found, "rounds": rounds}


def rows(judged: Round, rounds: Sequence[Round], baseline: Baseline) -> Rows:
    """Return a trial's rows for each exhibit."""
    tally: dict[str, Cell] = {
        "better": bool(judged.passes("better")),
        "green": judged.passes("green"),
        "passed": all(each.passed for each in judged.checks),
        "rounds": len(rounds),
        "likeness": judged.likeness,
        "scorer": VERSION,
    }
    if judged.tally:
        tally |= judged.tally.model_dump(include={"wins", "losses", "ties"})
    theirs: dict[str, Cell] = {name: each.share for name, each in baseline.coverage.totals.items()}
    caught = baseline.catch.share if baseline.catch else None
    by_round: tuple[dict[str, Cell], ...] = tuple(
        {"round": number, "tests": card.tests, **card.axes, "vectors": card.fixed_vectors}
        for number, card in enumerate([baseline.card, *(each.card for each in rounds)])
        if card
    )
    return {
        "tally": (tally,),
        "reach": ({"floor": judged.passes("floor"), **judged.coverage, "G": judged.caught},),
        "baseline": ({"tests": baseline.card.tests, **theirs, "G": caught},),
        "scorecard": by_round[-1:] if judged.card else (),
        "axes": by_round,
    }
