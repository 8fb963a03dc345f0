import pytest

from pytest_agentbench.agents.relay.faults import Fault
from pytest_agentbench.agents.relay.ledger import Call, Ledger

CUT = Fault("abandoned", "Cut off.")
BUSY = Fault("status", "Overloaded.", 529)
SILENT = Fault("silent", "Silent.")


def call(began, heard, ended, fault=None, caller=1):
    return Call(caller, "model", began=began, heard=heard, ended=ended, fault=fault)


@pytest.mark.parametrize(
    ("calls", "now", "is_outage"),
    [
        pytest.param([call(1, 2, 2), call(3, 3, 60, CUT)], 60, True, id="hung for most of it"),
        pytest.param([call(1, 59, 60, CUT)], 60, False, id="a long reply still coming"),
        pytest.param([call(1, 2, 2), call(55, 55, 60, CUT)], 60, False, id="just asked"),
        pytest.param([call(1, 2, 2, BUSY)], 30, True, id="told to wait"),
        pytest.param([call(1, 2, 2, BUSY), call(3, 4, 4)], 60, False, id="recovered at once"),
        pytest.param([call(1, 2, 2), call(3, 3, 4, CUT)], 900, False, id="a subagent stopped"),
        pytest.param([call(1, 2, 2), call(3, 3, 60, CUT, 2)], 60, False, id="the shell's call"),
        pytest.param(
            [call(1, 2, 2), *[call(40, 40, 60, CUT)] * 3], 60, False, id="waits side by side"
        ),
        pytest.param(
            [call(1, 2, 2), call(590, 590, 890, SILENT), call(891, 891, 900, CUT)],
            900,
            True,
            id="dead for the last minutes",
        ),
    ],
)
def test_a_time_limit_is_an_outage_only_if_the_api_used_the_time_up(calls, now, is_outage):
    ledger = Ledger(print, {}, None)
    ledger.calls = calls
    assert (ledger.outage(now) is not None) == is_outage
