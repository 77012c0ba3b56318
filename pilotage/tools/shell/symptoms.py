"""What a failed command's output says that it could not reach. Whether the sandbox is why, `Jail.blame` decides."""

import re
from dataclasses import dataclass
from pathlib import Path

_MOST_AT_EACH_END = 100_000
# Phrases match in any case, but error codes only as whole words in capitals: ModuleNotFoundError holds "eNotFound".
_LOOKUP = re.compile(
    r"\b(?:EAI_AGAIN|ENOTFOUND|UnknownHostException)\b|(?i:failure in name resolution|name or service not known"
    r"|could not resolve (?:host|proxy|plugin artifact)|nodename nor servname|failed to lookup address|unknown host"
    r"|dial (?:tcp|udp): lookup |unable to load the service index)"
)
_NO_ROUTE = re.compile(
    r"\bENETUNREACH\b|(?i:network is unreachable|failed to connect to|couldn't connect to|could not GET '|dial tcp )"
)
_REFUSED = re.compile(r"\bECONNREFUSED\b|(?i:connection ?refused|connect call failed|error 111 connecting)")
_READ_ONLY = re.compile(r"\bEROFS\b|(?i:read-only file system|device or resource busy)")
_MISSING = re.compile(
    r"\bENOENT\b|(?i:no such file|not found|cannot access|can't open|permission denied|(?:can't|cannot) connect)"
)
# Most lines have none of these, and looking for them is much faster than the patterns above.
_HINTS = (
    *("not", "n't", "no such", "unable", "denied", "busy", "read-only", "erofs", "enoent"),
    *("conn", "resol", "host", "lookup", "dial", "unreach", "eai_"),
)
_LOCAL = r"(?:\blocalhost|\b127\.\d+\.\d+\.\d+|(?<![\w:])::1|\b0\.0\.0\.0)\b"
_LOCAL_PORT = re.compile(_LOCAL + r"""(?:\]?[:/]|['"], ?|\D{0,70}?\bport\W{1,3})(\d{1,5})\b(?!\.\d)""")
_ANY_PORT = re.compile(r"\bport\W{1,3}(\d{1,5})\b")
_UNIX_SOCKET = re.compile(r"""\.sock\b|socket ["']?/|\bunix[: ]""")
# As shells, env, make, Python and Node say it.
_PROGRAM = re.compile(
    r"(?:^|: )['\u2018]?([\w.+-]+)['\u2019]?: (?:command not found|not found|No such file)"
    r"|No such file or directory: '([\w.+-]+)'|\bspawn(?:Sync)? ([\w.+-]+) ENOENT"
)
_PATH = re.compile(r"""(?<=['"`])/[^'"`:\n]{1,300}(?=['"`])|(?<![\w.])/(?!/)[^\s:'"`,)\]]{1,300}""")


@dataclass(frozen=True)
class Symptoms:
    """`refused` is a connection to this machine, at one of `ports` if the output names any.

    `missing` are the paths that it could not find, and `dialled` those that it may have tried to connect to.
    `programs` are names that it may have looked for on the PATH.
    """

    network: bool
    refused: bool
    ports: list[int]
    read_only: bool
    missing: list[Path]
    dialled: list[Path]
    programs: list[str]


def symptoms_in(output: str) -> Symptoms:
    if len(output) > 2 * _MOST_AT_EACH_END:
        output = f"{output[:_MOST_AT_EACH_END]}\n{output[-_MOST_AT_EACH_END:]}"
    lines = [line for line in dict.fromkeys(output.splitlines()) if _may_tell(line.lower())]
    places = {line: _place_not_reached(line) for line in lines}
    refused = [line for line, place in places.items() if place == "local"]
    missing = [line for line in lines if _MISSING.search(line)]
    # A traceback may name the socket only in the line of code that connects.
    dialled = missing + [line for line in lines if "connect" in line.lower()] if missing else []
    return Symptoms(
        network="network" in places.values(),
        refused=bool(refused),
        ports=_ports("\n".join(refused), output) if refused else [],
        read_only=any(map(_READ_ONLY.search, lines)),
        missing=_paths(missing),
        dialled=_paths(dialled),
        programs=list(
            dict.fromkeys(name for line in missing for names in _PROGRAM.findall(line) for name in names if name)
        ),
    )


def local_ports_in(output: str) -> list[int]:
    return [port for port in dict.fromkeys(map(int, _LOCAL_PORT.findall(output))) if 0 < port < 65536]


def _may_tell(line: str) -> bool:
    return any(hint in line for hint in _HINTS)


def _place_not_reached(line: str) -> str:
    """With the network closed, only this machine can refuse a connection: there is no route to any other."""
    if _LOOKUP.search(line):
        return "network"
    if _UNIX_SOCKET.search(line):
        return ""
    if _REFUSED.search(line):
        return "local"
    if _NO_ROUTE.search(line):
        return "local" if re.search(_LOCAL, line) else "network"
    return ""


def _ports(refusals: str, output: str) -> list[int]:
    found = _LOCAL_PORT.findall(refusals) or _ANY_PORT.findall(refusals) or _LOCAL_PORT.findall(output)
    return [port for port in dict.fromkeys(map(int, found)) if port]


def _paths(lines: list[str]) -> list[Path]:
    names = (name.rstrip(".") for line in lines for name in _PATH.findall(line) if "\0" not in name)
    return [Path(name) for name in dict.fromkeys(names)]
