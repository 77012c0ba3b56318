"""Jest, also as `react-scripts test`, through `hooks/node/jest.cjs`."""

from pilotage.critic.runners import node_hooks
from pilotage.critic.runners.launch import Runner, Words


def _is_called(words: Words) -> bool:
    runner = node_hooks.runner_of(words)
    return runner == "jest" or (runner == "react-scripts" and "test" in words)


JEST = Runner(
    "jest",
    _is_called,
    node_hooks.install,
    lambda launch: node_hooks.read(launch, "jest"),
    narrows=True,
    language="javascript",
)
