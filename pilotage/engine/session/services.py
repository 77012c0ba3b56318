"""What all runs of one engine share: the store, the way to models, running servers, and what a program added."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pilotage.llm.transport import Transport
from pilotage.records.events import Progress, Stored
from pilotage.records.policies import Policy, Tool
from pilotage.store.database import Database
from pilotage.store.texts import Texts
from pilotage.tools.mcp_client import McpServers
from pilotage.tools.servers.pool import Servers

if TYPE_CHECKING:
    from pilotage.llm.llama import Server

Listener = Callable[[Stored | Progress], None]


@dataclass(frozen=True)
class Extensions:
    """Tools for plans, and policies."""

    tools: tuple[Tool, ...] = ()
    policies: tuple[Policy, ...] = ()
    mcp: McpServers = field(default_factory=McpServers)

    def names(self) -> tuple[str, ...]:
        policies = (f"the policy {policy_name(policy)}" for policy in self.policies)
        return (*(f"the tool {tool.name}" for tool in self.tools), *policies)


@dataclass(frozen=True)
class Services:
    home: Path
    database: Database
    texts: Texts
    transport: Transport
    listener: Listener
    extensions: Extensions
    servers: dict[tuple[Path, str], Servers] = field(default_factory=dict)
    model_servers: dict[str, "Server"] = field(default_factory=dict)

    def close(self) -> None:
        self.extensions.mcp.close()
        for server in self.model_servers.values():
            server.close()
        for servers in self.servers.values():
            servers.close()


def policy_name(policy: Policy) -> str:
    return getattr(policy, "__name__", type(policy).__name__)
