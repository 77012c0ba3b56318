"""The sandbox for shell commands and detected checks: bubblewrap on Linux, Seatbelt on macOS."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from pilotage.tools.shell import toolchains
from pilotage.tools.shell.listeners import loopback_ports
from pilotage.tools.shell.symptoms import Symptoms, symptoms_in

# Folders of sockets and of other users' files. Unix sockets stay reachable in a new network namespace.
_SHARED = ("/run", "/var/run", "/var/tmp", "/home", "/root", "/Users", "/mnt", "/media")
_KEPT_VARIABLES = re.compile(r"(?!SSH_AUTH_SOCK|GPG_AGENT_INFO|DBUS_|DOCKER_HOST|TMUX|DISPLAY|WAYLAND_|XDG_RUNTIME)")
_MACOS_TEMPORARY = (Path("/private/var/folders"), Path("/private/tmp"))
_APPARMOR_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
FORWARDER = Path(__file__).resolve().with_name("forwarding.py")


@dataclass(frozen=True)
class Jail:
    """All is readable but the `hidden` folders and `excluded` paths. Within a hidden one, only what is listed shows.

    `frozen` paths stay read-only inside a writable one. `temporary` stands in for /tmp. `mounted` has bubblewrap's
    options for a writable folder that is to show something else than it holds. `ports` of the loopback and Unix
    `sockets` can be reached even with no `network`. `unsaved` paths are read-only because no copy of them is kept,
    and those `in_use` because another program has them open. `routes` lead from ports inside to those of
    background processes.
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
    ports: tuple[int, ...] = ()
    sockets: tuple[Path, ...] = ()
    unsaved: tuple[Path, ...] = ()
    in_use: tuple[Path, ...] = ()
    routes: Mapping[int, int] = field(default_factory=dict)

    @property
    def fixed(self) -> tuple[Path, ...]:
        """The paths that a command can neither change nor move, even in a writable folder."""
        return *self.frozen, *self.unsaved, *self.in_use, *self.excluded

    def guarding(self, root: Path, unsaved: Iterable[str]) -> "Jail":
        """The same sandbox with these paths read-only, but for those that the settings make writable by name."""
        return replace(self, unsaved=self._not_granted(root, unsaved))

    def sparing(self, root: Path, in_use: Iterable[str]) -> "Jail":
        """As `guarding`, for files that another program has open."""
        return replace(self, in_use=self._not_granted(root, in_use))

    def releasing(self, folders: list[Path]) -> "Jail":
        """The same sandbox with no mount of git's in these folders, which would keep them from being moved."""

        def outside(paths: tuple[Path, ...]) -> tuple[Path, ...]:
            return tuple(path for path in paths if not any(path.is_relative_to(top / ".git") for top in folders))

        return replace(self, frozen=outside(self.frozen), writable=outside(self.writable))

    def _not_granted(self, root: Path, names: Iterable[str]) -> tuple[Path, ...]:
        passed = [*(path for path in self.writable if root in path.parents), *self.excluded]
        paths = (path for each in names if (path := root / each).exists() and not path.is_symlink())
        return tuple(path for path in paths if not any(map(path.is_relative_to, passed)))

    def environment(self) -> dict[str, str]:
        kept = {key: value for key, value in os.environ.items() if _KEPT_VARIABLES.match(key)}
        temporary = str(self.temporary) if sys.platform == "darwin" else "/tmp"
        return {key: value for key, value in kept.items() if key not in self.withheld} | toolchains.variables(temporary)

    def wrap(self, words: list[str], folder: Path) -> list[str]:
        routes = {} if self.network or sys.platform == "darwin" else {**self.routes, **self.own_routes()}
        if not routes:
            return self.wrap_alone(words, folder)
        forwarder = [os.path.realpath(sys.executable), "-I", "-S", str(FORWARDER)]
        inside = self.wrap_alone([*forwarder, "listen", ",".join(map(str, routes)), *words], folder)
        return [*forwarder, "relay", ",".join(f"{inner}:{outer}" for inner, outer in routes.items()), *inside]

    def wrap_alone(self, words: list[str], folder: Path) -> list[str]:
        """With no port forwarded."""
        if sys.platform == "darwin":
            return ["/usr/bin/sandbox-exec", "-p", self.profile(), *words]
        return ["bwrap", *self._bubblewrap(), "--chdir", str(folder), "--", *words]

    def own_routes(self) -> dict[int, int]:
        """A port with no server is left alone, so that it refuses connections as it does outside."""
        return {port: port for port in sorted(loopback_ports().intersection(self.ports))} if self.ports else {}

    def blame(self, output: str) -> str:
        """What the sandbox seems to have kept a failed command from; empty if there is no sign of that."""
        symptoms = symptoms_in(output)
        if socket := next((path for path in symptoms.dialled if self._keeps_from_socket(path)), None):
            return f"reaching the socket {socket}"
        if port := self._closed_port(symptoms):
            return f"reaching {port} on this machine"
        if symptoms.network and not self.network:
            return "reaching the network"
        is_denied = symptoms.read_only or (sys.platform == "darwin" and "Operation not permitted" in output)
        guarded = next((path for path in self.unsaved if path.name in output), None)
        if guarded and (is_denied or "resource busy" in output):  # a mount cannot be removed
            return f"changing {guarded}, which is too large to save"
        in_use = next((path for path in self.in_use if is_denied and path.name in output), None)
        if in_use or (self.in_use and re.search("read-?only database", output)):
            return f"changing {in_use or self.in_use[0]}, which another program has open"
        if is_denied:
            return "writing outside the workspace, or to .git"
        names = [*symptoms.programs, *(str(path) for path in symptoms.missing if path.parent.name == "bin")]
        if program := next(filter(None, map(self._hidden_program, names)), None):
            return f"running {program}, which it hides"
        return next((f"reading {path}" for path in symptoms.missing if self._keeps_from_file(path)), "")

    def profile(self) -> str:
        """Seatbelt's rules, of which the last that matches decides."""

        def rule(verdict: str, paths: tuple[Path, ...], form: str = "{}") -> str:
            places = (form.format(f"(subpath {json.dumps(str(path), ensure_ascii=False)})") for path in paths)
            return f"({verdict} {' '.join(places)})" if paths else ""

        writable = (*self.writable, self.temporary)
        internet = '(allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))'
        rules = [
            "(version 1)\n(allow default)\n(deny appleevent-send lsopen)\n(deny network*)",
            '(allow network-bind network-inbound (local ip "localhost:*"))',
            '(allow network-outbound (remote ip "localhost:*"))',
            internet if self.network else "",
            rule("allow network-bind network-inbound", writable, "(local unix-socket {})"),
            rule("allow network-outbound", (*writable, *self.sockets), "(remote unix-socket {})"),
            '(deny file-write*)\n(allow file-write* (subpath "/dev"))',
            rule("allow file-write*", _MACOS_TEMPORARY),
            rule("deny file-read-data file-write*", self.hidden),
            rule("allow file-read-data", (*self.readable, *self.sockets, *writable)),
            rule("allow file-write*", writable),
            rule("deny file-write*", (*self.frozen, *self.unsaved)),
            rule("deny file-read-data file-write*", self.excluded),
        ]
        return "\n".join(filter(None, rules))

    def _hidden_program(self, name: str) -> Path | None:
        """The file of a program that can be run outside, and is not to be found inside; or else the link to it."""
        found = shutil.which(name)
        paths = (Path(found).resolve(), Path(found).absolute()) if found else ()
        return next(filter(self._keeps_from_file, paths), None)

    def _closed_port(self, symptoms: Symptoms) -> str:
        if not symptoms.refused or self.network or sys.platform == "darwin":
            return ""
        if not symptoms.ports:
            return "a port"
        return next((f"port {port}" for port in symptoms.ports if port in self._closed_ports), "")

    @cached_property
    def _closed_ports(self) -> set[int]:
        """The ports that have a server outside, and are not forwarded."""
        return loopback_ports().difference(self.ports, self.routes)

    def _keeps_from_socket(self, path: Path) -> bool:
        try:
            is_socket = path.is_socket()
        except OSError:
            return False
        if sys.platform == "darwin":
            return is_socket and not any(map(path.resolve().is_relative_to, (*self.sockets, *self.writable)))
        return is_socket and self._keeps_from_file(path)

    def _keeps_from_file(self, path: Path) -> bool:
        """Whether a path exists outside and not inside, where a link and its target are both needed."""
        if not os.path.exists(path):  # noqa: PTH110
            return False
        shown = (*self.readable, *self.writable, *self.sockets)
        return any(
            self._hides(each) and not any(map(each.is_relative_to, self.sockets))
            for each in (path.parent.resolve() / path.name, path.resolve())
            # The folders on the way to a mount are there, if nearly empty.
            if not any(mount.is_relative_to(each) for mount in (*shown, *self.hidden, Path("/tmp")))
        )

    def _hides(self, path: Path) -> bool:
        shown = any(map(path.is_relative_to, (*self.readable, *self.writable)))
        return not shown and any(map(path.is_relative_to, (*self.hidden, Path("/tmp"))))

    def _bubblewrap(self) -> Iterator[str]:
        yield from ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
        if self.network:
            yield "--share-net"
        yield from ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", str(self.temporary), "/tmp")
        emptied = [*self.hidden, *(path for path in self.excluded if path.is_dir())]
        mounts: dict[Path, tuple[str, ...]] = {path: ("--ro-bind", str(path)) for path in self.readable}
        mounts |= {path: ("--ro-bind", str(path)) for path in self.sockets if self._hides(path)}
        mounts |= {path: self.mounted.get(path, ("--bind", str(path))) for path in self.writable}
        mounts |= {path: ("--ro-bind", str(path)) for path in (*self.frozen, *self.unsaved)}
        mounts |= {path: ("--ro-bind-try", str(path)) for path in self.in_use}  # its program may remove it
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
    if program := re.fullmatch(r"running (.+), which it hides", blocked):
        folder = Path(program[1]).parent
        # A program's libraries lie beside its `bin`, but the home folder is not to be opened for that.
        shown = folder.parent if folder.name == "bin" else folder
        is_wide = Path.home().resolve().is_relative_to(shown) or shown.name == ".local"
        path = json.dumps(program[1] if is_wide else str(shown), ensure_ascii=False)
        return f"To let it in, add `sandbox_read = [{path}]` to your settings."
    if blocked.endswith("has open"):
        return "Stop that program, or list the file's folder under `sandbox_write` in your settings."
    if blocked.startswith("changing"):
        return "To let it do so for good, list that path under `sandbox_write` in your settings."
    if blocked.startswith("writing"):
        return "To let it write outside the workspace, list the folder under `sandbox_write` in your settings."
    return "To let it reach the network, add `network = true` to your settings." if blocked else ""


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
    if not done.returncode:
        return ""
    advice = _apparmor_remedy(done.stderr) or "Allow it user namespaces."
    return f"{trial[0]} fails here ({done.stderr.strip()}). {advice}"


def _apparmor_remedy(error: str) -> str:
    """Ubuntu lets a program use user namespaces only if its AppArmor profile says so. Empty for another cause."""
    is_restricted = _APPARMOR_RESTRICTION.exists() and _APPARMOR_RESTRICTION.read_text().strip() == "1"
    if not is_restricted or not re.search("Permission denied|Operation not permitted|No permissions", error):
        return ""
    program = os.path.realpath(shutil.which("bwrap") or "/usr/bin/bwrap")
    profile = f'abi <abi/4.0>, profile bwrap "{program}" flags=(unconfined) {{ userns, }}'
    return (
        "AppArmor restricts user namespaces. Install a profile that lets bwrap use them, and load it:\n"
        f"  echo {shlex.quote(profile)} | sudo tee /etc/apparmor.d/bwrap\n"
        "  sudo apparmor_parser -r /etc/apparmor.d/bwrap\n"
    )
