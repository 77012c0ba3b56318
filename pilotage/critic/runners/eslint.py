"""eslint, through `hooks/node/eslint.cjs`."""

from pilotage.critic.runners import node_hooks
from pilotage.critic.runners.launch import Runner

ESLINT = Runner(
    "eslint",
    lambda words: node_hooks.runner_of(words) == "eslint",
    node_hooks.install,
    lambda launch: node_hooks.read(launch, "eslint"),
    runs_tests=False,
    language="javascript",
)
