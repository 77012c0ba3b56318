"""The Planner's answer while it streams: finished blocks are printed for good, and the last is redrawn as it grows."""

from rich.text import Text

from pilotage.records import events as e
from pilotage.ui import plan_text


class Arriving:
    """The Planner's unfinished reply. `reply` is the number of the event that asked for it, and its text so far."""

    def __init__(self) -> None:
        self.reply = (0, "")

    def hear(self, news: e.Stored | e.Progress) -> None:
        match news:
            case e.Stored(event=e.ModelAsked(role="planner")):
                self.reply = (news.seq, "")
            case e.Stored(event=e.ModelAsked() | e.ModelCalled()):
                self.reply = (0, "")
            case e.Progress(streamed=piece) if self.reply[0]:
                self.reply = (self.reply[0], self.reply[1] + piece)


class ShownAnswer:
    """`printed` is the Markdown that is on the screen for good, and `tail` the lines that follow it for now.

    `asked` is the number of the event that asked for the reply, for as long as that is arriving.
    """

    def __init__(self, asked: int = 0) -> None:
        self.asked, self.printed = asked, ""
        self.tail: list[Text] = []
        self._seen = 0

    def grow(self, reply: str, width: int) -> list[Text]:
        """The lines that can be printed now."""
        if len(reply) == self._seen:
            return []
        self._seen = len(reply)
        if not (rest := plan_text.answer_so_far(reply).removeprefix(self.printed)):
            return []
        from pilotage.ui.markdown import finished_part

        finished = finished_part(rest)
        self.printed += finished
        self.tail = _block(rest.removeprefix(finished), width)
        return _block(finished, width)

    def finish(self, reply: str, width: int) -> list[Text]:
        """The lines that are left to print."""
        rest = plan_text.answer_so_far(reply).removeprefix(self.printed)
        self.asked, self.printed, self.tail = 0, self.printed + rest, []
        return _block(rest, width)


def laid_out(source: str, width: int) -> list[Text]:
    from pilotage.ui import markdown  # slow to import, and a run needs it only towards its end

    return markdown.lines(source, width)


def _block(source: str, width: int) -> list[Text]:
    return [Text(), *laid_out(source, width)] if source.strip() else []
