"""A reply as it arrives, held to our own limits on time and size. An endpoint may ignore those that it is sent."""

import threading
import time
from collections.abc import Callable

# Text and code take 3 to 5 characters a token, so a reply that keeps to its limit does not come near this.
MOST_CHARS_A_TOKEN = 12
# A provider wraps each token in a few hundred bytes of JSON.
MOST_BYTES_A_TOKEN = 2000
SPARE_BYTES = 1_000_000


class Closed(BaseException):
    """Raised in a transport whose reply is no longer wanted. It is no Exception, which libraries would catch."""


class Incoming:
    """What has come of one reply. The transport's thread adds to it, and the client's thread reads and closes it."""

    def __init__(self, max_output: int, on_text: Callable[[str], None]) -> None:
        self.most_bytes = SPARE_BYTES + max_output * MOST_BYTES_A_TOKEN
        self.has_begun = False
        self.has_too_much_text = False
        self._chars_left = max_output * MOST_CHARS_A_TOKEN
        self._bytes = 0
        self._sent_at: float | None = None
        self._text: list[str] = []
        self._thinking: list[str] = []
        self._on_text = on_text
        self._closed = threading.Event()

    @property
    def text(self) -> str:
        return _joined(self._text)

    @property
    def thinking(self) -> str:
        """The thinking that the provider sent apart from the text."""
        return _joined(self._thinking)

    @property
    def seconds(self) -> float:
        """The time since the request was sent."""
        return 0.0 if self._sent_at is None else time.monotonic() - self._sent_at

    def start_clock(self) -> None:
        """Call this just before sending, so that the time to load a library is not held against the model."""
        self._raise_if_closed()
        self._sent_at = time.monotonic()

    def add(self, text: str, thinking: str = "") -> None:
        self._raise_if_closed()
        self.has_begun = True
        for parts, piece in ((self._thinking, thinking), (self._text, text)):
            parts.append(piece[: self._chars_left])
            self._chars_left -= len(piece)
            if self._chars_left < 0:
                self.has_too_much_text = True
                raise Closed
        self._on_text(text)

    def count_bytes(self, size: int) -> None:
        self._raise_if_closed()
        self._bytes += size
        if self._bytes > self.most_bytes:
            raise Closed

    def close(self) -> None:
        """Take nothing more. The transport hangs up when its next byte arrives."""
        self._closed.set()

    def _raise_if_closed(self) -> None:
        if self._closed.is_set():
            raise Closed


def _joined(parts: list[str]) -> str:
    """The parts as valid text. JSON can carry half of a surrogate pair, whose other half may be in the next part."""
    return "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
