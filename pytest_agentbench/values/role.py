"""A case's role in an experiment that can falsify itself."""

from typing import Literal, get_args

Role = Literal["null", "headline", "control"]
"""No arm can help on a null, so lift there indicts the measurement. Lift is expected on a
headline, and less of it on a control."""

ROLES: tuple[Role, ...] = get_args(Role)
"""In the order in which they run."""


def rank(role: Role | None) -> int:
    """Return a role's place in the order. A case that has none goes with the headlines."""
    return ROLES.index(role or "headline")
