class TokenBucket:
    def __init__(self, capacity, per_second, clock):
        self._capacity, self._per_second, self._clock = capacity, per_second, clock
        self._tokens, self._latest = capacity, clock()

    def wait(self, tokens=1):
        if not 0 < tokens <= self._capacity:
            raise ValueError(f"{tokens} tokens can never be taken")
        now = self._clock()
        earned = max(0, now - self._latest) * self._per_second
        self._tokens = min(self._capacity, self._tokens + earned)
        self._latest = max(now, self._latest)
        if self._tokens >= tokens:
            return 0
        return self._latest - now + (tokens - self._tokens) / self._per_second

    def take(self, tokens=1):
        if self.wait(tokens):
            return False
        self._tokens -= tokens
        return True
