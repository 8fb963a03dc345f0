"""A run as CSV: one row for each planned trial."""

import csv
import io

from pytest_agentbench.reports.inert import spreadsheet_text, without_paths
from pytest_agentbench.reports.summary import Summary
from pytest_agentbench.store.run import Run
from pytest_agentbench.values.record import Record, TrialKey
from pytest_agentbench.values.spend import Usage

_RECORDED = (
    "failure_class",
    "reason",
    "retryable",
    "ending",
    "cost_usd",
    "cost_partial",
    "duration_s",
    "turns",
    "retries",
)


def render_csv(run: Run, summary: Summary) -> str:
    """Return the table. A trial with no record is `missing`, and what is unknown is empty."""
    metrics = sorted({name for record in run.records.values() for name in record.metrics})
    columns = [
        *TrialKey._fields,
        "outcome",
        "rehearsal",
        "run_complete",
        *_RECORDED,
        *Usage.model_fields,
        "models",
        "skills_loaded",
        "detail",
        *(f"metric.{name}" for name in metrics),
    ]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    for key in run.plan.trials():
        record = run.records.get(key)
        row = {
            **key._asdict(),
            "rehearsal": summary.rehearsal,
            "run_complete": summary.complete,
            **(_fields(record) if record else {"outcome": "missing"}),
        }
        writer.writerow(_cell(row.get(column)) for column in columns)
    return text.getvalue()


def _fields(record: Record) -> dict[str, object]:
    failure = next((check.detail for check in record.checks if not check.passed), "")
    return {
        **{name: getattr(record, name) for name in ("outcome", *_RECORDED)},
        **(dict(record.usage) if record.usage.total else {}),
        "models": " ".join(record.models),
        "skills_loaded": " ".join(record.skills_loaded or ()),
        "detail": without_paths((record.detail or failure)[:1000]),
        **{f"metric.{name}": value for name, value in record.metrics.items()},
    }


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return spreadsheet_text(value) if isinstance(value, str) else value
