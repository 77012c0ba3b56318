"""Mocha, through `hooks/node/mocha.cjs`."""

from pilotage.critic.runners import node_hooks
from pilotage.critic.runners.launch import Runner

MOCHA = Runner(
    "mocha",
    lambda words: node_hooks.runner_of(words) in ("mocha", "_mocha"),
    node_hooks.install,
    lambda launch: node_hooks.read(launch, "mocha"),
    narrows=True,
    lists=True,
    language="javascript",
)
