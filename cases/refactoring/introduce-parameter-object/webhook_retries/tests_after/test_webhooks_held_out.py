import pytest
from webhooks import RetryPolicy, Undeliverable, delays, deliver, deliver_all


def down(event):
    raise ConnectionError


def test_the_defaults_are_those_of_the_old_parameters():
    assert RetryPolicy() == RetryPolicy(4, 0.5, 30.0)


def test_the_policy_is_required():
    with pytest.raises(TypeError):
        delays()
    with pytest.raises(TypeError):
        deliver(lambda event: 200, {}, [].append)
    with pytest.raises(TypeError):
        deliver_all(lambda event: 200, [], [].append)


@pytest.mark.parametrize(("attempts", "waits"), [(0, []), (1, []), (4, [3, 6, 10])])
def test_there_is_no_wait_after_the_last_attempt(attempts, waits):
    policy, slept = RetryPolicy(attempts, first_delay=3, max_delay=10), []
    with pytest.raises(Undeliverable, match=f"^gave up after {attempts} attempts$"):
        deliver(down, {}, slept.append, policy)
    assert slept == delays(policy) == waits


def test_rate_limiting_is_tried_again_but_a_refusal_is_not():
    statuses, slept = iter([429, 404, 200]), []
    with pytest.raises(Undeliverable, match="^refused with status 404$"):
        deliver(lambda event: next(statuses), {}, slept.append, RetryPolicy())
    assert slept == [0.5]


@pytest.mark.parametrize(
    ("max_delay", "waits"), [(60, [0.25, 0.5, 1, 2, 2]), (0.75, [0.25, 0.5, 0.75, 0.75, 0.75])]
)
def test_an_urgent_event_keeps_the_first_delay_and_takes_the_lower_ceiling(max_delay, waits):
    slept = []
    deliver_all(down, [{"urgent": True}], slept.append, RetryPolicy(3, 0.25, max_delay))
    assert slept == waits


def test_urgency_does_not_carry_over_to_later_events():
    events, slept = [{"urgent": True}, {"id": 2}, {"urgent": True}], []
    assert deliver_all(down, events, slept.append, RetryPolicy(2, 5, 60)) == events
    assert slept == [2, 2, 2, 5, 2, 2, 2]
