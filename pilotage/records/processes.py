"""A background process, as front ends and plans are told of it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Process:
    """`urls` are where it listens just now, as a browser on this machine reaches it.

    `exit_code` is None while it runs. `stopped` says that it did not end by itself. `run` started it.
    """

    id: int
    command: str
    run: str
    urls: tuple[str, ...] = ()
    exit_code: int | None = None
    stopped: bool = False

    @property
    def running(self) -> bool:
        return self.exit_code is None

    @property
    def status(self) -> str:
        if not self.running:
            return "stopped" if self.stopped else f"ended with exit code {self.exit_code}"
        return f"running at {', '.join(self.urls)}" if self.urls else "running, with no open port"
