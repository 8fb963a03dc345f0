class TokenBucket:
    def __init__(self, capacity, per_second, clock):
        self._capacity, self._per_second, self._clock = capacity, per_second, clock
        self._tokens, self._last = capacity, clock()

    def wait(self, tokens=1):
        now = self._clock()
        self._tokens = min(self._capacity, self._tokens + (now - self._last) * self._per_second)
        self._last = now
        return max(0, tokens - self._tokens) / self._per_second

    def take(self, tokens=1):
        if self.wait(tokens):
            return False
        self._tokens -= tokens
        return True
