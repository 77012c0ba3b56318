"""A small process that ends a child and all that it started, once we are done with it or have died ourselves."""

import contextlib
import secrets
import subprocess

# It reads the child's process group, if that is its own, and waits for the pipe to close. A daemon leaves the group,
# but keeps its environment, which Linux shows. The first signal lets git remove its locks.
_SCRIPT = """
group=
while read -r word; do [ "$word" = dismissed ] && exit; group=-$word; done
for signal in TERM KILL; do
    marked=$(grep -lsF -- "$1=" /proc/[0-9]*/environ | cut -d/ -f3)
    kill -s $signal -- $group $marked || [ -n "$marked" ] || exit
    [ $signal = KILL ] || sleep 0.2
done
"""


class Guardian:
    """Start the child with `mark` in its environment."""

    def __init__(self) -> None:
        name = f"CHILD_OF_PILOTAGE_{secrets.token_hex(6)}"
        self.mark = {name: "1"}
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "guardian", name],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )

    def watch(self, group: int) -> None:
        self._say(str(group))

    def dismiss(self) -> None:
        """What the child has left running may stay."""
        self._say("dismissed")

    def close(self) -> None:
        self._process.communicate()

    def _say(self, word: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(f"{word}\n".encode())
