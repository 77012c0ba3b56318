"""Work that is done while the first prompt is with the model: the snapshot, a language server.

It stores no event. Its results wait in caches, so the run goes the same way whether it got anywhere or not.
"""

import threading
from collections.abc import Callable
from contextlib import suppress

from pilotage.records.errors import PilotageError

# The model's client library loads meanwhile, and must not be slowed.
DELAY_SECONDS = 1.0


class HeadStart:
    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._needed = threading.Event()

    def begin(self, work: Callable[[], object]) -> None:
        def quietly() -> None:
            # Whatever goes wrong here will go wrong again, and be reported, when the run needs it.
            with suppress(PilotageError, OSError):
                if not self._needed.wait(DELAY_SECONDS):
                    work()

        if not self._thread:
            self._thread = threading.Thread(target=quietly, daemon=True)
            self._thread.start()

    def finish(self) -> None:
        """Wait for the work, if it has begun."""
        self._needed.set()
        if self._thread:
            self._thread.join()
