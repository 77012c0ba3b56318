"""Vitest, through `hooks/node/vitest.cjs`."""

from pilotage.critic.runners import node_hooks
from pilotage.critic.runners.launch import Runner

VITEST = Runner(
    "vitest",
    lambda words: node_hooks.runner_of(words) == "vitest",
    node_hooks.install,
    lambda launch: node_hooks.read(launch, "vitest"),
    narrows=True,
    language="javascript",
)
