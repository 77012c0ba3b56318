"""Which transport reaches a model."""

from pilotage.llm import litellm_transport, metering, openai_transport
from pilotage.llm.catalog import Model
from pilotage.llm.incoming import Incoming
from pilotage.llm.tokens import prompt_size
from pilotage.llm.transport import Ending, Request, TransportError


def send(request: Request, incoming: Incoming) -> Ending:
    if request.model.provider == "lm_studio" and prompt_size(request.prompt) > request.model.prompt_room:
        raise TransportError("LM Studio might cut a prompt of this length, so it was not sent.", overflow=True)
    transport = openai_transport.send if is_direct(request.model) else litellm_transport.send
    with metering.counted(incoming.count_bytes):
        return transport(request, incoming)


def preload(model: Model) -> None:
    """Import the library that the model's first call will need. Nothing is sent."""
    if is_direct(model):
        import openai  # noqa: F401
    else:
        litellm_transport.library()


def is_direct(model: Model) -> bool:
    """litellm translates for the models that OpenAI serves only through its Responses API."""
    if model.provider in ("local", "lm_studio"):
        return True
    return (
        model.provider == "openai"
        and model.listed.get("mode", "chat") == "chat"
        and not model.name.startswith("openai/responses/")
    )
