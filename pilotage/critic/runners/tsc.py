"""tsc and vue-tsc, through `hooks/node/tsc.cjs`."""

from pilotage.critic.runners import node_hooks
from pilotage.critic.runners.launch import Runner

TSC = Runner(
    "tsc",
    lambda words: node_hooks.runner_of(words) in ("tsc", "vue-tsc"),
    node_hooks.install,
    lambda launch: node_hooks.read(launch, "tsc"),
    runs_tests=False,
    language="javascript",
)
