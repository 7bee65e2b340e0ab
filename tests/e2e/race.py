"""Making runs overlap, where starting them together would only make that likely."""

import itertools
import threading


class Race:
    """Holds the first `step` of each of several runs until all of them have reached it.

    So every run has read the document before any writes it, and none goes on until all have tried.
    """

    def __init__(self, proxy, step, runs):
        self.statuses = []
        self._step, self._arrivals = step, itertools.count()
        self._barrier, self._turn = threading.Barrier(runs, timeout=60), threading.Lock()
        proxy.intercept = self._intercept

    def _intercept(self, step, _request, forward):
        if step != self._step or next(self._arrivals) >= self._barrier.parties:
            return forward()
        self._barrier.wait()
        with self._turn:
            response = forward()
            self.statuses.append(response.status)
        self._barrier.wait()
        return response
