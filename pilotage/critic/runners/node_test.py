"""Node's own test runner, through `hooks/node/node_test.cjs`."""

from pilotage.critic.runners import node_hooks
from pilotage.critic.runners.launch import Runner

NODE_TEST = Runner(
    "node --test",
    lambda words: node_hooks.runner_of(words) == "node --test",
    node_hooks.install,
    lambda launch: node_hooks.read(launch, "node --test", "node_test"),
    narrows=True,
    language="javascript",
)
