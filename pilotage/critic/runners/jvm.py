"""What the adapters for Maven and Gradle share. A test's id is `FILE::CLASS::NAME`, the class without its package."""

import os
import re
import shlex
import shutil
from pathlib import PurePosixPath

from pilotage.critic.runners.launch import Launch
from pilotage.critic.runners.recorded import Recording, shortened
from pilotage.records.evidence import Outcome, Test
from pilotage.tools.symbols.grammars import BASH, parse
from pilotage.tools.symbols.syntax import text, walk

_SUFFIXES = (".java", ".kt", ".groovy", ".scala")
# As javac and kotlinc print an error, by themselves and through Maven, with the lines that belong to it.
_COMPILE_ERROR = re.compile(
    r"^(?:\[ERROR\] (?:file://)?|e: (?:file://)?|(?=.*: error: ))(/.+?\.(?:java|kt|groovy|scala)):.*"
    r"(?:\n.*\n\s*\^)?(?:\n[ \t].*)*",
    re.MULTILINE,
)
_FRAMEWORK_FRAME = re.compile(
    r"^\s+at (?:\S*/)?(?:org\.(?:junit|gradle|apache\.maven)|worker\.org|jdk\.|sun\.|java\.lang\.reflect).*\n?",
    re.MULTILINE,
)


def install(launch: Launch, program: str, wrapper: str) -> None:
    """Stand in for a program on the PATH, and for the project's wrapper where the command itself calls it."""
    launch.intercept(program)
    launch.write_list("jvm-root", [launch.root])
    launch.write_list("jvm-classes", _chosen_classes(launch.selection.ids))
    if wrapper not in launch.command:
        return
    (script := launch.scratch / "wrappers" / program).parent.mkdir(exist_ok=True)
    shutil.copyfile(launch.hooks / "bin" / program, script)
    command = launch.command.encode("utf-8", "surrogateescape")
    names = [node for node in walk(parse(BASH, command).root_node) if node.type == "command_name"]
    for name in reversed([each for each in names if text(each).strip("\"'").endswith(f"/{wrapper}")]):
        call = f"CHECK_WRAPPER={text(name)} sh {shlex.quote(str(script))}"
        command = command[: name.start_byte] + call.encode() + command[name.end_byte :]
    launch.command = command.decode("utf-8", "surrogateescape")


def _chosen_classes(ids: tuple[str, ...]) -> list[str]:
    """The outermost classes of these tests, as paths such as `shop/CartTest`; none unless all are known."""
    classes = set()
    for file, *names in (each.split("::") for each in ids):
        if len(names) < 2 or not file.endswith(_SUFFIXES):
            return []
        # Only in Java does the folder have to be the package.
        package = re.search(r"(?:^|/)src/\w+/java/(.*/)[^/]+\.java$", file)
        classes.add((package[1] if package else "") + names[0].partition("$")[0])
    return sorted(classes)


class Sources:
    """The source files that were there when the runner started, by which a test's class leads to its file."""

    def __init__(self, recording: Recording) -> None:
        self._by_stem: dict[str, list[str]] = {}
        for path in map(PurePosixPath, sorted(recording.lines("sources"))):
            self._by_stem.setdefault(path.stem, []).append(str(path))

    def test(self, near: str, classname: str, name: str, outcome: Outcome, detail: str) -> Test:
        """A record for one test. `near` is a path in its module, which decides between classes of one name."""
        file = self._file(near, classname.partition("$")[0].replace(".", "/"))
        parts = [file, classname.rpartition(".")[2], name] if file else [classname, name]
        return Test("::".join(filter(None, parts)), file, outcome, shortened(_FRAMEWORK_FRAME.sub("", detail)))

    def _file(self, near: str, path: str) -> str:
        namesakes = self._by_stem.get(path.rpartition("/")[2], [])
        in_package = [file for file in namesakes if f"/{file}".rpartition(".")[0].endswith(f"/{path}")]
        return max(
            in_package or namesakes,
            key=lambda file: (len(PurePosixPath(os.path.commonpath([file, near])).parts), -file.count("/")),
            default="",
        )


def uncompiled(recording: Recording) -> list[Test]:
    """A record for each file that the compiler refused."""
    errors: dict[str, dict[str, str]] = {}
    for error in _COMPILE_ERROR.finditer(recording.text("out")):
        # The errors are printed again at the end, under the same first line.
        errors.setdefault(recording.relative(error[1]), {}).setdefault(error[0].partition("\n")[0], error[0])
    return [Test(file, file, "unloaded", shortened("\n".join(said.values()))) for file, said in errors.items()]
