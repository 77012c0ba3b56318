import pytest

from pilotage.tools.shell.bash import parts

PATTERNS = ["git status", "echo *", "pytest tests/*"]


def allows(patterns, command):
    return all(any(map(part.is_covered, patterns)) for part in parts(command))


@pytest.mark.parametrize(
    "command",
    [
        "git status",
        "git  status && echo ok | echo 'a; b'",
        "echo",
        "echo $(git status) 2>&1 >/dev/null",
        "pytest tests/a.py -q",
    ],
)
def test_allowed_commands_and_chains_of_them_pass(command):
    assert allows(PATTERNS, command)


@pytest.mark.parametrize(
    "command",
    [
        *("git status && touch m", "git status $(touch m)", "git status > m", "git status -s", "git status\ntouch m"),
        *("echo `touch m`", 'echo "$(touch m)"', "echo <(touch m)", "echo a & touch m", "echo a >> m", "echoes"),
        *("echo\n\\touch m", "echo\n\\\ntouch m", "echo \\ #; touch m", "echo a\\\n#; touch m", "echo \r#; touch m"),
        *("PATH=. git status", "echo ${x:=$(touch m)}", "echo() { touch m; }; echo", "echo 'unclosed", "echo a >&m"),
        *("echo <<E\n$(touch m)\nE", r"echo `echo \`touch m\``", "git status 2>/dev/null -s", "echo $((x=1))"),
    ],
)
def test_anything_more_needs_approval(command):
    assert not allows(PATTERNS, command)
