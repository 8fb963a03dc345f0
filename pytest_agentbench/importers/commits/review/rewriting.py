"""Having a model rewrite an instruction. Each call's cost and reply are stored before any use."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from pytest_agentbench.agents.prices import is_priced
from pytest_agentbench.agents.protocol import Conditions
from pytest_agentbench.errors import BadInput, NoVerdict, TrialError
from pytest_agentbench.experiments.experiment import REWRITE_PROMPT, Experiment
from pytest_agentbench.experiments.templates import render
from pytest_agentbench.grading.judge.clients import CLIENTS, ask
from pytest_agentbench.grading.judge.votes import Unacceptable
from pytest_agentbench.importers.commits.review.case import CaseReview
from pytest_agentbench.store.atomic import append_line, whole_lines
from pytest_agentbench.store.mask import Mask
from pytest_agentbench.text.strings import clipped, printable
from pytest_agentbench.trials.interrupts import uninterrupted
from pytest_agentbench.trials.records import errors_as
from pytest_agentbench.values.arm import Arm
from pytest_agentbench.values.ruling import Material
from pytest_agentbench.values.spend import Spend, total_spend
from pytest_agentbench.values.value import Value, digest_of

REWRITES_FILE = "rewrites.jsonl"
MAX_DIFF = 30_000
MAX_FAILURES_IN_A_ROW = 3


class RewriteEntry(Value):
    """A line of a case's `rewrites.jsonl`: what a call cost, or what came of it."""

    model: str
    spend: Spend | None = None
    key: str | None = None
    """A digest of the model, the prompt's template and the instruction that was sent."""
    instruction: str | None = None
    reply: str | None = None
    problem: str | None = None


@dataclass
class Budget:
    """What one command may spend, over all its experiments."""

    limit_usd: float
    spends: list[Spend] = field(default_factory=list)
    failures: int = 0
    halted: str = ""

    @property
    def spent(self) -> Spend:
        """All that was metered."""
        return total_spend(self.spends) if self.spends else Spend(cost_usd=0)

    @property
    def refusal(self) -> str:
        """Why no further call may start, or nothing."""
        if any(each.cost_usd is None for each in self.spends):
            return "a call's cost is unknown, so the budget cannot be kept"
        return (
            "the budget is used up" if (self.spent.cost_usd or 0) >= self.limit_usd else self.halted
        )


class NotRewritten(Exception):
    """A case keeps its instruction, for the reason given."""


@dataclass(frozen=True)
class Rewriter:
    """Rewrites the cases of one experiment, through the client of its judge."""

    experiment: Experiment
    arm: Arm
    conditions: Conditions
    budget: Budget

    def check(self) -> None:
        """Raise `BadInput` if no call could be made, or none could be counted."""
        model = self.arm.model
        if not model:
            raise BadInput(
                f"{self.experiment.where}: judge: --rewrite calls the judge's model, "
                "and this judge is a command."
            )
        CLIENTS[self.arm.agent].check(self.arm, self.conditions)
        if not is_priced(model, self.conditions.prices):
            raise BadInput(
                f"The budget cannot be kept, since {model} has no known price. "
                f'Give it one under [prices."{model}"] in experiment.toml.'
            )

    def rewrite(self, review: CaseReview) -> bool:
        """Replace a case's instruction, or raise `NotRewritten`. A stored reply costs nothing.

        Return False if this model wrote the present one.
        """
        template = self.experiment.template(REWRITE_PROMPT)
        key = digest_of([self.arm.model, template.digest, review.instruction])
        stored = None
        for entry in _entries(review.case.folder / REWRITES_FILE):
            text = _instruction_in(entry.reply or "")
            if text == review.instruction and entry.model == self.arm.model:
                return False
            stored = text if text and entry.key == key else stored
        if not stored:
            prompt = render(
                template.text,
                template.name,
                instruction=review.instruction,
                flags="\n".join(f"{each.kind}: {each.detail}" for each in review.flags),
                tests=clipped(review.tests, MAX_DIFF),
                reference=clipped(review.reference, MAX_DIFF),
                tag=key[:12],
            )
            stored = self._paid(review, prompt, key)
        with uninterrupted():
            review.replace_instruction(stored)
        return True

    def _paid(self, review: CaseReview, prompt: str, key: str) -> str:
        if refusal := self.budget.refusal:
            raise NotRewritten(refusal)
        file, model = review.case.folder / REWRITES_FILE, self.arm.model or ""
        file.touch()  # A folder that cannot take the reply must be found before it is paid for.
        review.changed = True

        def meter(spend: Spend) -> None:
            self.budget.spends.append(spend)
            append_line(file, RewriteEntry(model=model, spend=spend).model_dump_json())

        reply = problem = None
        try:
            with errors_as("client"):
                reply = self._masked(_ask(self.arm, prompt, self.conditions, meter))
        except NoVerdict as fault:
            problem = self._masked(fault.detail)
        text = _instruction_in(reply or "")
        problem = problem or (None if text else "The reply holds no <new-instruction>.")
        entry = RewriteEntry(
            model=model, key=key, instruction=review.instruction, reply=reply, problem=problem
        )
        append_line(file, entry.model_dump_json())
        self.budget.failures = self.budget.failures + 1 if problem else 0
        if self.budget.failures == MAX_FAILURES_IN_A_ROW:
            self.budget.halted = f"{MAX_FAILURES_IN_A_ROW} calls in a row failed"
        if problem:
            raise NotRewritten(problem)
        return text

    def _masked(self, text: str) -> str:
        environ = self.conditions.environ
        keys = [environ[name] for name in CLIENTS[self.arm.agent].credentials if name in environ]
        return printable(Mask([*keys, *self.arm.secrets(environ)]).text(text))


def _ask(arm: Arm, prompt: str, conditions: Conditions, meter: Callable[[Spend], None]) -> str:
    try:
        return ask(arm, prompt, Material(instruction=""), conditions, meter)
    except Unacceptable as fault:
        raise TrialError("judge_failed", str(fault)) from None


def _instruction_in(reply: str) -> str:
    _, opened, rest = reply.rpartition("<new-instruction>")
    text, closed, _ = rest.partition("</new-instruction>")
    return text.strip() if opened and closed else ""


def _entries(file: Path) -> Iterator[RewriteEntry]:
    for number, line in whole_lines(file):
        try:
            yield RewriteEntry.model_validate_json(line)
        except ValidationError:
            raise BadInput(
                f"{file}: line {number}: a rewrite did not write this. Delete the line."
            ) from None
