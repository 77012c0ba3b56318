"""The sandbox for shell commands and detected checks: bubblewrap on Linux, Seatbelt on macOS."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

# Folders of sockets and of other users' files. Unix sockets stay reachable in a new network namespace.
_SHARED = ("/run", "/var/run", "/var/tmp", "/home", "/root", "/Users", "/mnt", "/media")
_KEPT_VARIABLES = re.compile(r"(?!SSH_AUTH_SOCK|GPG_AGENT_INFO|DBUS_|DOCKER_HOST|TMUX|DISPLAY|WAYLAND_|XDG_RUNTIME)")
_NETWORK = re.compile(
    r"Network is unreachable|Temporary failure in name resolution|Could not resolve|Name or service not known"
    r"|EAI_AGAIN|ENETUNREACH|ENOTFOUND|nodename nor servname|failed to lookup address|dial (?:tcp|udp)"
    r"|Connection refused|ECONNREFUSED|Failed to connect|Couldn't connect|Unknown host",
    re.IGNORECASE,
)
_WRITE = re.compile(r"Read-only file system|EROFS|Device or resource busy", re.IGNORECASE)
_MISSING = re.compile(r"No such file|not found|ENOENT|cannot access|can't open|Permission denied", re.IGNORECASE)


@dataclass(frozen=True)
class Jail:
    """All is readable but the `hidden` folders and `excluded` paths. Within a hidden one, only what is listed shows.

    `frozen` paths stay read-only inside a writable one. `temporary` stands in for /tmp. `mounted` has bubblewrap's
    options for a writable folder that is to show something else than it holds.
    """

    readable: tuple[Path, ...]
    writable: tuple[Path, ...]
    frozen: tuple[Path, ...]
    hidden: tuple[Path, ...]
    excluded: tuple[Path, ...]
    temporary: Path
    network: bool
    withheld: frozenset[str]
    mounted: Mapping[Path, tuple[str, ...]] = field(default_factory=dict)

    def environment(self) -> dict[str, str]:
        kept = {key: value for key, value in os.environ.items() if _KEPT_VARIABLES.match(key)}
        temporary = str(self.temporary) if sys.platform == "darwin" else "/tmp"
        return {key: value for key, value in kept.items() if key not in self.withheld} | {"TMPDIR": temporary}

    def wrap(self, words: list[str], folder: Path) -> list[str]:
        if sys.platform == "darwin":
            return ["/usr/bin/sandbox-exec", "-p", self.profile(), *words]
        return ["bwrap", *self._bubblewrap(), "--chdir", str(folder), "--", *words]

    def blame(self, output: str) -> str:
        """What the sandbox seems to have kept a failed command from; empty if there is no sign of that."""
        if not self.network and _NETWORK.search(output):
            return "reaching the network"
        if _WRITE.search(output) or (sys.platform == "darwin" and "Operation not permitted" in output):
            return "writing outside the workspace, or to .git"
        for line in filter(_MISSING.search, output[-20_000:].splitlines()):
            for path in map(Path, re.findall(r"(?<![\w.])/[^\s:'\"`,)]{1,300}", line)):
                if os.path.lexists(path) and self._hides(path):
                    return f"reading {path}"
        return ""

    def profile(self) -> str:
        """Seatbelt's rules, of which the last that matches decides."""

        def rule(verdict: str, paths: tuple[Path, ...]) -> str:
            places = " ".join(f"(subpath {json.dumps(str(path), ensure_ascii=False)})" for path in paths)
            return f"({verdict} {places})" if paths else ""

        writable = (*self.writable, self.temporary)
        rules = [
            "(version 1)\n(allow default)\n(deny appleevent-send lsopen)",
            "(deny network*)"
            + '\n(allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))' * self.network,
            '(deny file-write*)\n(allow file-write* (subpath "/dev"))',
            rule("deny file-read-data", self.hidden),
            rule("allow file-read-data", (*self.readable, *writable)),
            rule("allow file-write*", writable),
            rule("deny file-write*", self.frozen),
            rule("deny file-read-data file-write*", self.excluded),
        ]
        return "\n".join(filter(None, rules))

    def _hides(self, path: Path) -> bool:
        shown = any(map(path.is_relative_to, (*self.readable, *self.writable)))
        return not shown and any(map(path.is_relative_to, (*self.hidden, Path("/tmp"))))

    def _bubblewrap(self) -> Iterator[str]:
        yield from ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
        yield from ["--share-net"] * self.network
        yield from ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", str(self.temporary), "/tmp")
        emptied = [*self.hidden, *(path for path in self.excluded if path.is_dir())]
        mounts: dict[Path, tuple[str, ...]] = {path: ("--ro-bind", str(path)) for path in self.readable}
        mounts |= {path: self.mounted.get(path, ("--bind", str(path))) for path in self.writable}
        mounts |= {path: ("--ro-bind", str(path)) for path in self.frozen}
        mounts |= dict.fromkeys(self.excluded, ("--ro-bind", os.devnull))
        # The outer first, so that the nearest rule holds for each path.
        for path in sorted({*mounts, *emptied}):
            is_empty = path in emptied and (path in self.excluded or path not in mounts)
            yield from (*(("--tmpfs",) if is_empty else mounts[path]), str(path))
        for path in emptied:
            yield from ("--remount-ro", str(path)) if path in self.excluded or path not in mounts else ()


def remedy(blocked: str) -> str:
    """One sentence with the narrowest setting that lets in what `Jail.blame` named."""
    if port := re.fullmatch(r"reaching port (\d+) on this machine", blocked):
        return f"To let it in, add `sandbox_ports = [{port[1]}]` to your settings."
    if blocked == "reaching a port on this machine":
        return "To let it in, list the port under `sandbox_ports` in your settings."
    for start, setting in (("reaching the socket ", "sandbox_sockets"), ("reading ", "sandbox_read")):
        if blocked.startswith(start):
            path = json.dumps(blocked.removeprefix(start), ensure_ascii=False)
            return f"To let it in, add `{setting} = [{path}]` to your settings."
    if blocked.startswith("writing"):
        return "To let it write outside the workspace, list the folder under `sandbox_write` in your settings."
    return "To let it reach the network, pass --network." if blocked else ""


def shared_folders() -> list[Path]:
    return [path for name in _SHARED if (path := Path(name)).is_dir() and not path.is_symlink()]


@cache
def why_unavailable() -> str:
    """Why there is no sandbox here, and what to do about it; empty if there is one."""
    if sys.platform == "darwin":
        trial = ["/usr/bin/sandbox-exec", "-p", "(version 1)(allow default)", "true"]
    elif shutil.which("bwrap"):
        trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true"]
    else:
        return "bubblewrap is not installed. Install the package `bubblewrap`."
    try:
        done = subprocess.run(trial, capture_output=True, text=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{trial[0]} does not start: {error}."
    return f"{trial[0]} fails here ({done.stderr.strip()}). Allow it user namespaces." if done.returncode else ""
