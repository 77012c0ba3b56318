"""Reading a unified diff, with unidiff."""

from dataclasses import dataclass

from unidiff.patch import PatchSet


@dataclass(frozen=True)
class Patch:
    """One file's part of a diff. Its `lines` and each of its `hunks` are counted in the whole diff, from 0.

    `old` and `new` are its paths, and are empty for a side on which it does not exist. `numbers` says where each line
    of a hunk stands in the new file, or in the old one if it is removed.
    """

    old: str
    new: str
    lines: range
    hunks: tuple[int, ...]
    numbers: dict[int, int | None]


def parse(diff: str) -> list[Patch]:
    lines = diff.removesuffix("\n").split("\n") if diff else []
    # unidiff knows none of our remarks, such as that a file is moved. It counts the other lines from 1.
    places = [at for at, line in enumerate(lines) if not line.startswith("\\")]
    files, places = PatchSet(f"{lines[at]}\n" for at in places), [-1, *places]
    starts = [places[(file.diff_line_no or 0) - 1] for file in files]
    return [
        Patch(
            _path(file.source_file),
            _path(file.target_file),
            range(start, end),
            tuple(places[(hunk[0].diff_line_no or 0) - 1] for hunk in file),
            {places[row.diff_line_no or 0]: row.target_line_no or row.source_line_no for hunk in file for row in hunk},
        )
        for file, start, end in zip(files, starts, [*starts[1:], len(lines)], strict=False)
    ]


def _path(written: str) -> str:
    return "" if written == "/dev/null" else written[2:]
