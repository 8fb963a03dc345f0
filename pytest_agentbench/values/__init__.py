"""Immutable values: case, arm, attempt, transcript, verdict, record and plan."""
