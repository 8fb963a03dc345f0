"""Handing trials to xdist's workers one at a time, in order."""

from xdist.scheduler import LoadScheduling
from xdist.workermanage import WorkerController

HELD = 2
"""A worker starts an item only once it knows its next, so it holds one that waits."""


class TrialScheduling(LoadScheduling):  # type: ignore[misc]
    """xdist's own batches would pile slow trials up behind one worker while others idle."""

    def schedule(self) -> None:
        """Deal the first trials round the workers."""
        if self.collection is None:  # type: ignore[has-type]
            if not self._check_nodes_have_same_collection():
                return
            self.collection = collected = next(iter(self.node2collection.values()))
            self.pending[:] = range(len(collected))
        for node in self.nodes:
            if not self.node2pending[node] and self._is_ready(node):
                self._send_tests(node, 1)
        for node in self.nodes:
            self.check_schedule(node)

    def check_schedule(self, node: WorkerController, duration: float = 0) -> None:
        """Top a worker up, or let it end when nothing is left to give."""
        if self._is_ready(node):
            self._send_tests(node, max(0, HELD - len(self.node2pending[node])))
            if not self.pending and len(self.node2pending[node]) < HELD:
                node.shutdown()

    def _is_ready(self, node: WorkerController) -> bool:
        return node in self.node2collection and not node.shutting_down
