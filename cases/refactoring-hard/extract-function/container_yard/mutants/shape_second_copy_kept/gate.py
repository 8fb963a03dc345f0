"""What the gate house runs."""

from boxes import parse_gate_line
from planner import free_tiers, receive


def admit(yard, lines):
    return [receive(yard, parse_gate_line(line)) for line in lines if line.strip()]


def retry_waiting(yard):
    waiting, yard.waiting = yard.waiting, []
    return [receive(yard, box=box) for box in waiting]


def signboard(yard):
    return f"20 ft: {free_tiers(yard, 20)} free, 40 ft: {free_tiers(yard, 40)} free"
