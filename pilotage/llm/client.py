"""Asking a model: one retry policy, limits on time and size, and a record of every attempt with what it cost."""

import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from typing import Protocol

from pilotage.llm import choice, reasoning, thinking
from pilotage.llm.catalog import Model
from pilotage.llm.incoming import Closed, Incoming
from pilotage.llm.tokens import estimate, prompt_size
from pilotage.llm.transport import Ending, Request, Transport, TransportError
from pilotage.records import codec
from pilotage.records.errors import BudgetError, ContextOverflowError, ModelError
from pilotage.records.events import ModelCalled, Progress
from pilotage.records.prompts import Prompt, PromptBuilder, Reply, Role, Usage
from pilotage.records.remedies import Remedy

BACKOFF_SECONDS = (1.0, 2.0, 4.0)
LONGEST_WAIT = 120.0
SHRINKS = 3
RAISES = 2
_INTERRUPTED = "Interrupted."
_POLL_SECONDS = 0.1


class Purse(Protocol):
    def reserve(self, request: Request, prompt_id: str) -> tuple[int, float]:
        """Hold money for a call: the output tokens that it may use, and the dollars held. Or raise BudgetError."""

    def settle(self, call: ModelCalled) -> None:
        """Record a call that has ended, unless it is recorded already."""


class _AllThinking(Exception):
    """Raised when thinking has used up a reply's limit."""


@dataclass
class Client:
    """`raise_if_paused` is called while a reply is awaited, and raises to give it up."""

    transport: Transport
    timeout: float
    texts: reasoning.Texts
    purse: Purse
    progress: Callable[[Progress], None]
    raise_if_paused: Callable[[], None]
    cancelled: threading.Event = field(default_factory=threading.Event)
    _room: dict[str, int] = field(default_factory=dict)
    # The parts of a request that a model's endpoint has refused, as (model, part).
    _refused: set[tuple[str, str]] = field(default_factory=set)

    def room(self, model: Model) -> int:
        """The tokens a prompt may take: less than the model's list says once it has refused one."""
        return self._room.get(model.name, model.prompt_room)

    def ask(self, role: Role, model: Model, build: PromptBuilder) -> Reply:
        """Send the largest prompt that the model takes."""
        prompt = build(self.room(model))
        for shrinks_left in range(SHRINKS, -1, -1):
            try:
                images = tuple(self.texts.get(image.text) for image in prompt.images)
                carried = reasoning.load(self.texts, prompt)
                return self._with_room_to_think(Request(role, model, _sendable(prompt), self.timeout, images, carried))
            except ContextOverflowError:
                self._room[model.name] = prompt_size(prompt) // 2
                if not shrinks_left or (smaller := build(self.room(model))) == prompt:
                    break
                prompt = smaller
        raise ModelError(
            f"The {role}'s prompt (about {prompt_size(prompt):,} tokens) is too long for {model.name}. "
            "Use a model with a larger context, or shorten the task."
        )

    def _with_room_to_think(self, request: Request) -> Reply:
        """A shorter reply would not help one that was cut off while thinking, so the limit is raised instead."""
        raises_left = RAISES
        while True:
            try:
                return self._with_retries(request)
            except _AllThinking:
                model = request.model
                roomier = model.with_more_room(prompt_size(request.prompt) + request.carried_tokens)
                if not roomier or not raises_left:
                    raise ModelError(
                        f"{model.name} spent the {model.max_output:,} tokens of its reply on thinking. Lower the "
                        f'setting `effort`, or raise `max_output` under [models."{model.name}"].',
                        Remedy("resume", "Or resume with a lower --effort."),
                    ) from None
                self.progress(Progress(f"asking {model.name} again, with more room to think"))
                request, raises_left = replace(request, model=roomier), raises_left - 1

    def _with_retries(self, request: Request) -> Reply:
        name, waits = request.model.name, list(BACKOFF_SECONDS)
        while True:
            sent = self._acceptable(request)
            try:
                return self._attempt(sent)
            except TransportError as error:
                if error.refused:
                    self._refused.add((name, error.refused))
                    if self._acceptable(request) != sent:
                        continue
                if error.no_quota:
                    raise choice.without_quota(request.model, f"{name} failed: {error.message}") from None
                if error.overflow:
                    raise ContextOverflowError(error.message) from None
                if not error.retryable or not waits:
                    raise ModelError(f"{name} failed: {error.message}") from None
                delay = max(waits.pop(0), error.retry_after or 0.0)
                if delay > LONGEST_WAIT:
                    raise ModelError(f"{name} asks to wait {delay:.0f} s: {error.message} Resume later.") from None
                self.progress(Progress(f"waiting {delay:g} s to try {name} again"))
                self._sleep(delay)

    def _acceptable(self, request: Request) -> Request:
        """The request without what its endpoint has refused before."""
        name = request.model.name
        if (name, "reasoning") in self._refused:
            request = replace(request, prompt=reasoning.without(request.prompt), reasoning={})
        return replace(request, other_limit=(name, "limit") in self._refused)

    def _attempt(self, request: Request) -> Reply:
        began, ending, failure = time.monotonic(), Ending(cut_off=False, usage=None), _INTERRUPTED
        role, model, activity = request.role, request.model, f"{request.role} ({request.model.name})"
        prompt = self.texts.put(json.dumps(codec.dump(request.prompt)))
        most_output, reserved = self.purse.reserve(request, prompt)
        incoming = Incoming(most_output, lambda text: self.progress(Progress(activity, text)))

        def record() -> ModelCalled:
            incoming.close()
            tagged, text = thinking.separate(incoming.text)
            thought = "\n\n".join(filter(None, [incoming.thinking, tagged]))
            # A reply that broke off, if only while thinking, is billed by the provider, though its counts never arrive.
            is_billed = incoming.has_begun or incoming.seconds > self.timeout or failure in ("", _INTERRUPTED)
            sent = prompt_size(request.prompt) + request.carried_tokens
            guess = Usage(sent, output=min(estimate(thought + text), most_output), estimated=True)
            usage = ending.usage or (guess if is_billed else Usage())
            usd = model.cost(usage) if ending.usd is None else ending.usd
            call = ModelCalled(role, model.name, prompt, text, usage, usd, round(time.monotonic() - began, 3))
            sealed = reasoning.keep(self.texts, ending) if role == "planner" else ""
            call = replace(call, reasoning=sealed, effort=model.effort or "")
            call = replace(call, thinking=thought, cut_off=ending.cut_off, error=failure, released=reserved)
            self.purse.settle(call)
            return call

        try:
            self.progress(Progress(activity))
            ending = self._awaited(replace(request, model=replace(model, max_output=most_output)), incoming)
            failure = f"It refused the {role}'s prompt ({ending.refusal[:300]})." if ending.refusal else ""
        except TransportError as error:
            failure = error.message
            raise
        finally:
            try:
                call = record()
            except KeyboardInterrupt:  # the call is paid for, whenever the signal comes
                record()
                raise
        if failure:
            raise TransportError(f"{failure} Reword the task, or name another model.")
        if ending.cut_off and most_output < model.max_output:
            raise BudgetError(f"The {role}'s reply was cut off at the {most_output:,} tokens that were left.")
        if ending.cut_off and _was_mostly_thinking(call, most_output):
            raise _AllThinking
        return Reply(call.reply, ending.cut_off)

    def _awaited(self, request: Request, incoming: Incoming) -> Ending:
        """Send in a thread of its own, which can be left whatever the endpoint and the libraries do."""
        reply: Future[Ending] = Future()

        def send() -> None:
            try:
                reply.set_result(self.transport(request, incoming))
            except BaseException as error:
                reply.set_exception(error)

        threading.Thread(target=send, daemon=True).start()
        while not wait([reply], _POLL_SECONDS).done and incoming.seconds <= self.timeout:
            self._raise_if_stopped()
        if reply.done() and not reply.exception():
            return reply.result()
        if incoming.seconds > self.timeout:
            raise TransportError(
                f"No complete reply in {self.timeout:g} s (the setting model_timeout).", retryable=True
            )
        try:
            return reply.result()
        except Closed:
            if incoming.has_too_much_text:
                return Ending(cut_off=True, usage=None)
            raise TransportError(
                f"It sent over {incoming.most_bytes:,} bytes, far more than a reply within max_output takes. "
                "Check the endpoint."
            ) from None

    def _sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._raise_if_stopped()
            time.sleep(min(left, _POLL_SECONDS))

    def _raise_if_stopped(self) -> None:
        if self.cancelled.is_set():
            raise KeyboardInterrupt
        self.raise_if_paused()


def _was_mostly_thinking(call: ModelCalled, limit: int) -> bool:
    """Some providers show no thinking, and only count it."""
    return not call.reply.strip() or (call.usage.output > limit / 2 and estimate(call.reply) < limit / 4)


def _sendable(prompt: Prompt) -> Prompt:
    """Bytes of a file or a path that are not UTF-8 cannot travel in JSON."""
    sections = (replace(each, text=each.text.encode("utf-8", "replace").decode()) for each in prompt.sections)
    return replace(prompt, sections=tuple(sections))
