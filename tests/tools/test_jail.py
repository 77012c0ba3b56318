"""Commands and checks in the real sandbox."""

import contextlib
import shlex
import socket
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from threading import Thread

import pytest

from pilotage.config import Settings
from pilotage.tools.shell import running, sandbox
from pilotage.tools.shell.sandbox_paths import jail_for
from tests.conftest import wait_for

on_linux = pytest.mark.skipif(sys.platform == "darwin", reason="Seatbelt works otherwise")
ASK = """
import socket, sys
place = sys.argv[1:]
if place[1:]:
    client = socket.create_connection((place[0], int(place[1])))
else:
    (client := socket.socket(socket.AF_UNIX)).connect(place[0])
client.sendall(b"x" * 3_000_000)
client.shutdown(socket.SHUT_WR)
print(client.recv(100).decode())
"""


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A home folder with something private, a toolchain and a cache."""
    for name in (".ssh/id", ".pyenv/version", ".cache/pip/old"):
        (tmp_path / "user" / name).parent.mkdir(parents=True)
        (tmp_path / "user" / name).write_text(f"in {name}")
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return tmp_path / "user"


@pytest.fixture
def serve():
    """Starts a server that answers each connection with the number of bytes it got, and adds that to `sizes`."""

    def answer(server, sizes):
        with contextlib.suppress(OSError):
            while True:
                with server.accept()[0] as client, client.makefile("rb") as stream:
                    sizes.append(len(stream.read()))
                    client.sendall(str(sizes[-1]).encode())

    def start(name="", sizes=None):
        address, family = (f"{folder}/{name}", socket.AF_UNIX) if name else (("127.0.0.1", 0), socket.AF_INET)
        server = servers.enter_context(socket.create_server(address, family=family))
        servers.callback(hang_up, server)
        Thread(target=answer, args=(server, [] if sizes is None else sizes), daemon=True).start()
        return address if name else server.getsockname()[1]

    def hang_up(server):
        with contextlib.suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)

    # The path of a socket must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, contextlib.ExitStack() as servers:
        yield start


@pytest.fixture
def idle_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def jail_of(repo, **settings):
    return jail_for(repo.workspace, Settings(**settings), repo.root.with_name("temporary"))


def jailed(repo, command, timeout=60, **settings):
    return running.run(command, repo.root, timeout, jail_of(repo, **settings))


def ask(repo, *place, **settings):
    words = [str(Path(sys.executable).resolve()), "-c", ASK, *map(str, place)]
    return jailed(repo, shlex.join(words), sandbox_read=(sys.base_prefix,), **settings)


def output(repo, command, *options):
    return repo.printed(f"print(shell({f'{command}; true'!r}).output)", "--auto", *options)


def test_a_sandboxed_command_needs_no_approval_and_writes_only_where_it_may(repo, user, sandbox):
    gits = repo.tree(git=True)
    output(repo, "touch here ~/.cache/pip/new ~/new ~/.pyenv/new ../beside .git/new; touch /tmp/t && touch temporary")

    assert (sorted(repo.tree()), repo.tree(git=True), "../beside" in repo) == (["here", "temporary"], gits, False)
    assert [path.parent.name for path in user.rglob("new")] == ["pip"]


def test_the_home_folder_the_store_and_keys_are_hidden_but_toolchains_are_not(repo, user, sandbox, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-1234")
    seen = output(repo, 'cat ~/.ssh/id ~/.pyenv/version; ls ../home; echo "key=$OPENAI_API_KEY."')
    assert [text in seen for text in ("in .ssh", "in .pyenv", "pilotage.db", "key=.")] == [False, True, False, True]


@on_linux
def test_the_network_is_closed_unless_it_is_granted(repo, sandbox):
    with closing(socket.create_server(("127.0.0.1", 0))) as ours:
        command = f"(: > /dev/tcp/127.0.0.1/{ours.getsockname()[1]}) 2> /dev/null && echo reached"
        assert (output(repo, command), output(repo, command, "--network")) == ("", "reached")


@pytest.mark.parametrize("answer", ["--approve", "--reject"])
def test_a_failure_that_the_sandbox_caused_says_so_and_can_be_run_outside(repo, user, sandbox, answer):
    gate = repo.exec('print(shell("touch ~/new").output)').status["gate"]
    assert (gate["kind"], "writing outside the workspace" in gate["warning"]) == ("unsandboxed", True)

    ended = repo.approve(answer)

    assert (ended.code, (user / "new").exists()) == (0, answer == "--approve")
    assert ("The user keeps it so" in ended.out) == (answer == "--reject")


def test_a_detected_check_runs_sandboxed_and_one_of_the_users_outside(repo, user, sandbox):
    repo["Makefile"] = "test:\n\t-touch ~/detected\n"
    assert repo.exec('write("a", "1")').code == 0
    assert repo.exec('write("a", "2")', "--auto", "--check", "touch ~/named").code == 0
    assert ((user / "detected").exists(), (user / "named").exists()) == (False, True)


def test_an_approved_git_command_may_commit_but_not_plant_a_hook(repo, sandbox):
    command = "git add a && git -c user.name=T -c user.email=t@example.invalid commit -qm a; touch .git/hooks/x; true"
    repo.add({"a": "1"}).exec(f"shell({command!r})", "--manual")
    assert (repo.approve().code, repo.git("log", "--format=%s"), ".git/hooks/x" in repo) == (0, "a\n", False)


def test_excluded_paths_are_hidden_from_every_tool_and_from_commands(repo, user_settings, sandbox):
    user_settings('exclude = ["vault", "*.private.py"]')
    repo.add({"vault/a.py": "hidden = 1\n", "b.private.py": "hidden = 2\n", "c.py": "shown = 3\n"})
    (repo.root / "link").symlink_to("vault/a.py")

    assert repo.printed('print(files("*.py"), search("hidden"), find_definition("hidden"))') == "['c.py'] [] []"
    for call in ('read("vault/a.py")', 'read("link")', 'write("vault/new", "")', 'delete("b.private.py")'):
        assert "exclude" in repo.exec(call).status["summary"]
    assert "hidden" not in output(repo, "cat vault/* link *.py; echo x > b.private.py")
    assert repo["b.private.py"] == "hidden = 2\n"


@pytest.mark.parametrize("is_still_tracked", [True, False])
def test_a_git_command_that_could_print_an_excluded_file_asks(repo, user_settings, sandbox, is_still_tracked):
    user_settings('exclude = ["vault"]\nallow = ["git *"]')
    repo.add({"vault/a": "hidden\n", "b": ""}).commit()
    if not is_still_tracked:
        repo.git("rm", "-r", "vault")
        repo.commit()
    for command in ("git show", "git -C . log -p", "sh -c 'git diff HEAD~'", "git status -v"):
        assert "`exclude` hides" in repo.exec(f"shell({command!r})").status["gate"]["warning"]
    assert "state" in repo.printed('print(shell("git status --short; git log --oneline -3").output)')


@pytest.mark.skipif(sys.platform == "darwin", reason="Seatbelt is always there")
def test_with_no_sandbox_commands_ask_and_doctor_says_why(repo, monkeypatch):
    which = sandbox.shutil.which
    monkeypatch.setattr(sandbox.shutil, "which", lambda name, **more: None if name == "bwrap" else which(name, **more))
    monkeypatch.setattr(sandbox, "why_unavailable", sandbox.why_unavailable.__wrapped__)

    assert "no sandbox" in repo.exec('shell("touch a")').status["gate"]["warning"]
    assert "bubblewrap is not installed" in repo.cli("doctor").out


@pytest.mark.parametrize(("answer", "code"), [("--approve", 0), ("--reject", 5)])
def test_a_check_that_the_sandbox_stops_is_no_known_failure(repo, user, sandbox, answer, code):
    repo["Makefile"] = "test:\n\ttouch ~/needed\n"
    assert repo.exec('write("a", "1")').status["gate"]["kind"] == "unsandboxed"
    assert repo.approve(answer).code == code


@on_linux
def test_a_listed_port_is_reached_and_no_other(repo, sandbox, serve):
    listed, other = serve(), serve()
    for host in ("127.0.0.1", "localhost"):
        assert ask(repo, host, listed, sandbox_ports=(listed,)).output == "3000000\n"

    refused = jailed(repo, f": > /dev/tcp/127.0.0.1/{other}", sandbox_ports=(listed,))
    assert refused.blocked == f"reaching port {other} on this machine"


@on_linux
def test_a_listed_port_is_reached_over_ipv6_too(repo, sandbox, serve):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("there is no IPv6")
    port = serve()
    assert ask(repo, "::1", port, sandbox_ports=(port,)).output == "3000000\n"


def test_forwarding_keeps_a_commands_last_words_its_exit_code_and_its_signals(repo, sandbox, serve):
    port = serve(sizes=(sizes := []))
    finished = jailed(repo, f"yes | head -1; printf 123 > /dev/tcp/127.0.0.1/{port}; exit 7", sandbox_ports=(port,))

    assert (finished.exit_code, finished.output) == (7, "y\n")
    wait_for(lambda: sizes == [3])
    assert not any(path.is_socket() for path in repo.root.with_name("temporary").rglob("*"))


def test_a_timeout_ends_the_forwarded_connections(repo, sandbox, serve, timeout_on_cue):
    port = serve(sizes=(sizes := []))
    command = f"exec 3> /dev/tcp/127.0.0.1/{port}; echo time is up; sleep 600"
    assert "timed out" in jailed(repo, command, sandbox_ports=(port,)).stopped
    wait_for(lambda: sizes == [0])


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_port_with_no_server_refuses_and_the_sandbox_is_not_blamed(repo, sandbox, idle_port, is_listed):
    finished = jailed(repo, f": > /dev/tcp/127.0.0.1/{idle_port}", sandbox_ports=(idle_port,) if is_listed else ())
    assert (finished.exit_code, finished.blocked) == (1, "")


def test_a_listed_socket_is_reached_by_its_name_or_a_link_and_its_neighbour_is_not(repo, sandbox, serve):
    listed, other = serve("a.sock"), serve("b.sock")
    (link := Path(listed).with_name("link")).symlink_to(listed)

    assert ask(repo, listed, sandbox_sockets=(listed, "/no/such.sock")).output == "3000000\n"
    assert ask(repo, link, sandbox_sockets=(str(link),)).output == "3000000\n"
    assert ask(repo, other, sandbox_sockets=(listed,)).exit_code == 1


@on_linux
@pytest.mark.parametrize(
    "text",
    [
        "Error: connect ECONNREFUSED ::1:PORT",
        'connection to server at "localhost" (127.0.0.1), port PORT failed: Connection refused',
        "Error 111 connecting to localhost:PORT. Connection refused.",
        "dial tcp [::1]:PORT: connect: connection refused",
        "curl: (7) Failed to connect to localhost port PORT after 0 ms: Couldn't connect to server",
        "HTTPConnectionPool(host='localhost', port=PORT): Max retries exceeded ([Errno 111] Connection refused)",
        "Connection refused: localhost/127.0.0.1:PORT",
        "    create_connection(('127.0.0.1', PORT))\nE   ConnectionRefusedError: [Errno 111] Connection refused",
    ],
)
def test_a_refused_port_is_blamed_only_if_it_is_open_outside_and_not_let_in(repo, serve, idle_port, text):
    refusal = text.replace("PORT", str(port := serve()))
    assert jail_of(repo).blame(refusal) == f"reaching port {port} on this machine"
    assert jail_of(repo).blame(text.replace("PORT", str(idle_port))) == ""
    assert jail_of(repo, sandbox_ports=(port,)).blame(refusal) == jail_of(repo, network=True).blame(refusal) == ""


@on_linux
@pytest.mark.parametrize(
    ("text", "blocked"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", ""),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'HOME/absent'", ""),
        ("No such file or directory: 'a' in /tmp or HOME", ""),
        ("NameError: numberOfSteps is not defined", ""),
        ('ERROR: Could not resolve "./gone"', ""),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'HOME/.ssh/id'", "reading HOME/.ssh/id"),
        ("ConnectionRefusedError: [Errno 111] Connection refused", "reaching a port on this machine"),
        ("Error: getaddrinfo ENOTFOUND example.invalid", "reaching the network"),
        ("dial tcp: lookup example.invalid on 127.0.0.53:53: read: connection refused", "reaching the network"),
        ("OSError: [Errno 101] Network is unreachable", "reaching the network"),
        ('connection to server on socket "SOCKET" failed: No such file or directory', "reaching the socket SOCKET"),
        ("Cannot connect to the daemon at unix://SOCKET. Is it running?", "reaching the socket SOCKET"),
        ("    client.connect('SOCKET')\nFileNotFoundError: No such file or directory", "reaching the socket SOCKET"),
        ("Error: connect ENOENT SOCKET2", ""),
    ],
)
def test_the_sandbox_is_blamed_only_for_what_it_keeps_out(repo, user, serve, text, blocked):
    path = serve("db.sock")
    text, blocked = (each.replace("HOME", str(user)).replace("SOCKET", path) for each in (text, blocked))
    assert jail_of(repo).blame(text) == blocked


@pytest.mark.parametrize(
    ("blocked", "setting"),
    [
        ("reaching port 5432 on this machine", "sandbox_ports = [5432]"),
        ("reaching a port on this machine", "sandbox_ports"),
        ("reaching the socket /run/a.sock", 'sandbox_sockets = ["/run/a.sock"]'),
        ("reading /mnt/a b", 'sandbox_read = ["/mnt/a b"]'),
        ("writing outside the workspace, or to .git", "sandbox_write"),
        ("reaching the network", "network = true"),
    ],
)
def test_the_remedy_is_the_narrowest_setting(blocked, setting):
    assert setting in sandbox.remedy(blocked)


def test_seatbelt_allows_the_loopback_listed_sockets_and_temporary_folders(repo, serve):
    path = serve("db.sock")
    profile = jail_of(repo, sandbox_sockets=(path,)).profile()

    assert '(allow network-outbound (remote ip "localhost:*"))' in profile and "(remote ip)" not in profile
    assert f'(remote unix-socket (subpath "{Path(path).resolve()}"))' in profile
    assert profile.index('"/private/var/folders"') < profile.index("(deny file-read-data file-write*")


@on_linux
@pytest.mark.parametrize("restriction", ["0", "1"])
def test_doctor_gives_the_apparmor_profile_when_that_is_the_cause(repo, tmp_path, monkeypatch, restriction):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    (tmp_path / "restriction").write_text(f"{restriction}\n")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(sandbox, "_APPARMOR_RESTRICTION", tmp_path / "restriction")
    monkeypatch.setattr(sandbox, "why_unavailable", sandbox.why_unavailable.__wrapped__)

    [detail] = [line["detail"] for line in repo.json("doctor").lines if line["subject"] == "sandbox"]

    for advice in (f'profile bwrap "{tmp_path}/bwrap"', "apparmor_parser -r"):
        assert (advice in detail) == (restriction == "1")
