"""One attempt at one model call. Retries, prices and records are the client's job."""

from dataclasses import dataclass
from typing import Any, Protocol

from pilotage.llm.catalog import Model
from pilotage.llm.incoming import Incoming
from pilotage.records.prompts import Prompt, Role, Usage


@dataclass(frozen=True)
class Request:
    """`images` are those of the prompt, as data URLs."""

    role: Role
    model: Model
    prompt: Prompt
    timeout: float
    images: tuple[str, ...] = ()

    @property
    def user_content(self) -> str | list[dict[str, Any]]:
        pictures = [{"type": "image_url", "image_url": {"url": url}} for url in self.images]
        return [{"type": "text", "text": self.prompt.user}, *pictures] if pictures else self.prompt.user


@dataclass(frozen=True)
class Ending:
    """How a reply ended. `usage` is None if the provider gave no counts. `refusal` says why it was refused."""

    cut_off: bool
    usage: Usage | None
    refusal: str = ""


@dataclass
class TransportError(Exception):
    message: str
    retryable: bool = False
    retry_after: float | None = None
    overflow: bool = False


class Transport(Protocol):
    def __call__(self, request: Request, incoming: Incoming) -> Ending:
        """Stream the reply into `incoming`, or raise TransportError."""
