"""What a program adds to the engine: tools for plans, and policies."""

from dataclasses import dataclass, field

from pilotage.records.policies import Policy, Tool
from pilotage.tools.mcp_client import McpServers


@dataclass(frozen=True)
class Extensions:
    tools: tuple[Tool, ...] = ()
    policies: tuple[Policy, ...] = ()
    mcp: McpServers = field(default_factory=McpServers)

    def names(self) -> tuple[str, ...]:
        policies = (f"the policy {policy_name(policy)}" for policy in self.policies)
        return (*(f"the tool {tool.name}" for tool in self.tools), *policies)


def policy_name(policy: Policy) -> str:
    return getattr(policy, "__name__", type(policy).__name__)
