"""Sums over model calls."""

from dataclasses import dataclass

from pilotage.records.events import ModelCalled


@dataclass(frozen=True)
class Spend:
    """`known_usd` covers the calls that have a price; `unpriced_calls` counts the others."""

    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    known_usd: float = 0.0
    unpriced_calls: int = 0
    estimated: bool = False

    @property
    def usd(self) -> float | None:
        return None if self.unpriced_calls else self.known_usd

    def plus(self, call: ModelCalled) -> "Spend":
        if call.amended:
            return self
        usage, unpriced = call.usage, int(call.usd is None)
        return self + Spend(
            1, usage.input, usage.cached, usage.output, call.seconds, call.usd or 0.0, unpriced, usage.estimated
        )

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            self.seconds + other.seconds,
            round(self.known_usd + other.known_usd, 10),
            self.unpriced_calls + other.unpriced_calls,
            self.estimated or other.estimated,
        )
