"""Asking a model for the message of a commit."""

import re
from importlib.resources import files

from pilotage.critic.summarizer import DIFF_TOKENS
from pilotage.llm.tokens import clip, prompt_size
from pilotage.records.errors import ModelError
from pilotage.records.prompts import Ask, Prompt


def write(sections: dict[str, str], diff: str, ask: Ask) -> str:
    system = files(__package__).joinpath("commit_message.md").read_text("utf-8")

    def build(room: int) -> Prompt:
        budget = min(DIFF_TOKENS, room - prompt_size(Prompt.of(system, sections)) - 10)
        return Prompt.of(system, sections | {"Diff": clip(diff.rstrip("\n"), budget)})

    reply = ask(build)
    message = re.sub(r"\A```\w*\n(.*)\n```\Z", r"\1", reply.text.strip(), flags=re.DOTALL).strip()
    if reply.cut_off or not message:
        raise ModelError("The model wrote no commit message. Try again, or give one yourself.")
    return message
