"""One attempt at one model call. Retries, prices and records are the client's job."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pilotage.llm.catalog import Model
from pilotage.llm.incoming import Incoming
from pilotage.records.prompts import Prompt, Role, Usage


@dataclass(frozen=True)
class Sealed:
    """A reply with its thinking, in the form in which the provider takes it back."""

    items: list[dict[str, Any]]
    tokens: int


@dataclass(frozen=True)
class Request:
    """`images` are those of the prompt, as data URLs, and `reasoning` is what its sections' ids stand for.

    `other_limit` sends the reply's limit under the less likely of its two names.
    """

    role: Role
    model: Model
    prompt: Prompt
    timeout: float
    images: tuple[str, ...] = ()
    reasoning: Mapping[str, Sealed] = field(default_factory=dict)
    other_limit: bool = False

    @property
    def carried_tokens(self) -> int:
        return sum(each.tokens for each in self.reasoning.values())

    def limit(self, newer_name: bool) -> dict[str, Any]:
        """The field of a chat completion that limits the reply."""
        return {"max_completion_tokens" if newer_name != self.other_limit else "max_tokens": self.model.max_output}


@dataclass(frozen=True)
class Ending:
    """How a reply ended. `usage` and `usd` are None unless the provider gave them. `refusal` says why it was refused.

    `sealed` holds the items of a `Sealed`, if the reply came with thinking that can be handed back.
    """

    cut_off: bool
    usage: Usage | None
    refusal: str = ""
    usd: float | None = None
    sealed: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class TransportError(Exception):
    """`refused` names a part of the request that the endpoint does not take, and that we can do without."""

    message: str
    retryable: bool = False
    retry_after: float | None = None
    overflow: bool = False
    no_quota: bool = False
    refused: Literal["limit", "reasoning"] | None = None


class Transport(Protocol):
    def __call__(self, request: Request, incoming: Incoming) -> Ending:
        """Stream the reply into `incoming`, or raise TransportError."""
