"""The weighing head of a filling line."""


class ScaleFault(Exception):
    pass


class Scale:
    """Gives each weighing once, in grams, in the order in which the jars pass."""

    def __init__(self, weighings):
        self._pending = list(weighings)

    @property
    def remaining(self):
        return len(self._pending)

    def read(self):
        if not self._pending:
            raise ScaleFault("nothing on the scale")
        return self._pending.pop(0)
