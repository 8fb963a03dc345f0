import pytest
from limiter.bucket import TokenBucket
from limiter.window import SlidingWindow


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def drained(clock):
    bucket = TokenBucket(4, 2, clock)
    assert bucket.take(4)
    return bucket


def test_refill_is_even_and_stops_at_capacity(drained, clock):
    clock.now += 0.25
    assert not drained.take()
    clock.now += 0.25
    assert drained.take()
    clock.now += 1000
    assert [drained.take(3), drained.take(2), drained.take()] == [True, False, True]


def test_wait_says_how_long_and_takes_nothing(drained, clock):
    assert drained.wait(3) == pytest.approx(1.5)
    clock.now += 1.5
    assert drained.wait(3) == 0 and drained.take(3)


def test_an_impossible_request_is_an_error(drained):
    for ask in (drained.take, drained.wait):
        for tokens in (0, -1, 5):
            with pytest.raises(ValueError):
                ask(tokens)


def test_a_clock_that_steps_back_earns_nothing(clock):
    bucket = TokenBucket(4, 2, clock)
    assert bucket.take(3)
    clock.now -= 10
    assert bucket.take()
    clock.now += 10
    assert not bucket.take()


def test_wait_includes_the_time_that_the_clock_lost(drained, clock):
    clock.now -= 10
    assert drained.wait(2) == pytest.approx(11)


def test_only_allowed_calls_within_the_window_count(clock):
    window, answers = SlidingWindow(2, 10, clock), []
    for clock.now in (100, 104, 109, 110, 113, 114):
        answers.append(window.allow("a"))
    assert answers == [True, True, False, True, False, True]


def test_keys_are_apart_and_idle_ones_drop_out(clock):
    window = SlidingWindow(1, 10, clock)
    assert window.allow("a")
    clock.now += 5
    assert window.allow("b") and len(window) == 2
    clock.now += 5
    assert len(window) == 1
