"""Where a run stands, in the words that every front end shows."""

from typing import Literal

Standing = Literal[
    "running", "waiting", "paused", "interrupted", "stopped", "done", "unverified", "failed", "undone", "partly undone"
]

MEANINGS: dict[Standing, str] = {
    "running": "A process is at work on it.",
    "waiting": "It needs your answer.",
    "paused": "You paused it, went back in it or answered it, and it goes on when you resume.",
    "interrupted": "Its process was ended in the middle of its work. It can be resumed.",
    "stopped": "It met a limit or an error. It can be resumed.",
    "done": "It has ended, and the evidence says that the task is done.",
    "unverified": "It has ended with changes that nothing proves.",
    "failed": "It has ended, and the task is not done.",
    "undone": "All of its changes have been taken back.",
    "partly undone": "Some of its changes have been taken back, and its diff shows the rest.",
}
