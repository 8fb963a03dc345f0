class SlidingWindow:
    def __init__(self, limit, seconds, clock):
        self._limit, self._seconds, self._clock = limit, seconds, clock
        self._allowed = []

    def _recent_keys(self):
        oldest = self._clock() - self._seconds
        self._allowed = [(at, key) for at, key in self._allowed if at > oldest]
        return [key for _, key in self._allowed]

    def allow(self, key):
        if self._recent_keys().count(key) >= self._limit:
            return False
        self._allowed.append((self._clock(), key))
        return True

    def __len__(self):
        return len(set(self._recent_keys()))
