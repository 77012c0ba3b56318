"""`acp` and `mcp`. Nothing but their protocol goes to standard output."""

from argparse import Namespace

from pilotage.cli import flags
from pilotage.tools.git.command import find_root


def acp(arguments: Namespace) -> int:
    from pilotage.bridges.acp_agent import serve

    serve(flags.options(arguments))
    return 0


def mcp(arguments: Namespace) -> int:
    from pilotage.bridges.mcp_server import serve

    serve(find_root(arguments.folder))
    return 0
