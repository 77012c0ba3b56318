"""Which transport reaches a model: one of ours for the protocols of OpenAI and Anthropic, else litellm."""

from pilotage.llm import anthropic_transport, litellm_transport, metering, openai_transport, responses_transport
from pilotage.llm.catalog import Model
from pilotage.llm.incoming import Incoming
from pilotage.llm.tokens import prompt_size
from pilotage.llm.transport import Ending, Request, Transport, TransportError


def send(request: Request, incoming: Incoming) -> Ending:
    if request.model.provider == "lm_studio" and prompt_size(request.prompt) > request.model.prompt_room:
        raise TransportError("LM Studio might cut a prompt of this length, so it was not sent.", overflow=True)
    with metering.counted(incoming.count_bytes):
        return transport_for(request.model)(request, incoming)


def preload(model: Model) -> None:
    """Import the library that the model's first call will need. Nothing is sent."""
    if is_direct(model):
        import httpx2  # noqa: F401
    else:
        litellm_transport.library()


def is_direct(model: Model) -> bool:
    if model.provider == "anthropic":
        return anthropic_transport.has_plain_key()
    return model.provider in ("openai", "local", "lm_studio")


def transport_for(model: Model) -> Transport:
    if not is_direct(model):
        return litellm_transport.send
    if model.provider == "anthropic":
        return anthropic_transport.send
    needs_responses = model.name.startswith("openai/responses/") or model.listed.get("mode") == "responses"
    if needs_responses or (model.is_at_openai and model.supports("reasoning")):
        return responses_transport.send
    return openai_transport.send
