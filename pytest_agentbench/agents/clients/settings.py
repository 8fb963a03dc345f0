"""Settings of an arm that every client treats alike."""

import re
from collections.abc import Sequence

from pytest_agentbench.values.arm import Arm
from pytest_agentbench.values.errors import BadInput, nearest

CLAUDE_EFFORTS = ("low", "medium", "high", "xhigh", "max")
OUTWARD = re.compile(
    r"(AWS|AZURE|GOOGLE|CLOUD_ML|OTEL)_.*|.*_PROXY|CLAUDE_CODE_USE_GATEWAY"
    r"|(ANTHROPIC|CLAUDE)_.*(KEY|TOKEN|URL|SOCKET|FILE|DESCRIPTOR|PROFILE)",
    re.I,
)
"""Variables that hold a provider's credential or lead off this machine."""


def check_effort(arm: Arm, known: Sequence[str]) -> None:
    """Refuse an effort that the client would ignore without a word."""
    if arm.effort is not None and arm.effort not in known:
        raise BadInput(
            f"Arm {arm.name!r}: unknown effort {arm.effort!r}. {nearest(arm.effort, known)}"
        )
