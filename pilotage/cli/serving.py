"""`serve`: the web page."""

import sys
from argparse import Namespace
from contextlib import suppress

import segno

from pilotage.tools.git.command import find_root
from pilotage.ui import jsonl
from pilotage.ui.text import safe
from pilotage.web import server

_TLS = """This is plain HTTP, so others on the network can read the token and your code. To put TLS in front, leave out
--host, forward a proxy or tunnel to this port, and give its address with --url. For example:
  tailscale serve --bg 8765
  pilotage serve --url https://NAME.ts.net
"""


def serve(arguments: Namespace) -> int:
    root = find_root(arguments.folder)

    def announce(address: str) -> None:
        if arguments.json:
            jsonl.write("serving", url=address, root=str(root))
            return
        sys.stdout.write(f"The runs of {safe(str(root))} are at:\n\n  {address}\n\n")
        if arguments.url or arguments.host not in ("127.0.0.1", "localhost", "::1"):
            segno.make(address, error="l", micro=False).terminal(compact=True, border=2)
            sys.stdout.write("" if address.startswith("https:") else f"\n{_TLS}\n")
        sys.stdout.write("Whoever has this address can run commands as you. Ctrl-C pauses its runs and stops it.\n")
        sys.stdout.flush()

    with suppress(KeyboardInterrupt):
        server.serve(root, arguments.host, arguments.port, arguments.url, arguments.new_token, announce)
    return 0
