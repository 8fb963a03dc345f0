from webhooks import RetryPolicy, delays, deliver, deliver_all


def answering(*statuses):
    remaining = iter(statuses)
    return lambda event: next(remaining)


def test_waits_double_up_to_a_ceiling():
    assert delays(RetryPolicy(attempts=5, first_delay=1, max_delay=5)) == [1, 2, 4, 5]


def test_a_server_error_is_tried_again():
    slept = []
    assert deliver(answering(500, 200), {}, slept.append, RetryPolicy()) == 2
    assert slept == [0.5]


def test_an_urgent_event_gets_twice_the_attempts():
    slept = []
    policy = RetryPolicy(attempts=1)
    assert deliver_all(answering(500, 200), [{"urgent": True}], slept.append, policy) == []
