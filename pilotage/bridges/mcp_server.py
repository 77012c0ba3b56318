"""The symbol tools and exact refactorings, for other assistants. Each docstring is read by their model."""

# ruff: noqa: B006  (no tool changes its arguments, and a list reads better than null in a schema)
import functools
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from pilotage import __version__, config, places
from pilotage.critic import wording
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.engine.session.services import Extensions
from pilotage.records.checks import Comparison
from pilotage.records.commands import Answer, Start, Undo
from pilotage.records.errors import PilotageError
from pilotage.records.events import ChangeApplied
from pilotage.records.fragments import Fragment
from pilotage.records.policies import ToolCall, Verdict
from pilotage.tools.secrets import Secrets
from pilotage.tools.servers.pool import Servers
from pilotage.tools.symbols import lookup, patterns
from pilotage.tools.symbols.by_name import outline
from pilotage.tools.tree import unread
from pilotage.tools.tree.workspace import open_workspace
from pilotage.ui import leftovers

MAX_CHARS = 60_000
MAX_LEFTOVERS = 150
GROUP = "mcp"


def preview_only(call: ToolCall) -> Verdict:
    return "request" if call.diff else "defer"


class Tools:
    """Each refactoring is a run of one plan, so the user's policies, log and undo cover it."""

    def __init__(self, folder: Path) -> None:
        self._folder, settings = folder, config.load(folder, {}).settings
        self._workspace = open_workspace(places.home(), folder, settings.exclude)
        self._servers, self._secrets = Servers(self._workspace, settings), Secrets(self._workspace)
        self._engine, self._previews = Engine(), Engine(extensions=Extensions(policies=(preview_only,)))

    def close(self) -> None:
        self._servers.close()
        self._engine.close()
        self._previews.close()

    def find_definition(self, name: str) -> str:
        """The source of each definition of Name, Class.method or path:Name."""
        return self._listed(lambda: lookup.definitions(self._workspace, self._servers, name).fragments, name)

    def find_references(self, symbol: str) -> str:
        """The lines of code that use Name, Class.method or path:Name, imports included."""
        return self._listed(lambda: lookup.references(self._workspace, self._servers, symbol).fragments, symbol)

    def outline(self, path: str) -> str:
        """The line that names each definition of a file."""
        return self._listed(lambda: outline(self._workspace, path))

    def find_pattern(self, pattern: str, glob: str = "") -> str:
        """The code that matches an ast-grep pattern, in which $NAME is one node and $$$NAME any number."""
        found = self._listed(lambda: patterns.find(self._workspace, self._secrets.unmask(pattern), glob))
        return f"{unread.in_words(patterns.not_searched(self._workspace, pattern, glob))}\n{found}".lstrip()

    def rename_symbol(self, symbol: str, new_name: str, mentions: bool = False, preview: bool = False) -> str:
        """Rename path:Name, path:Class.method or path:function.parameter with each use that imports, scopes or types
        prove. Lines that may be uses are listed for you to decide. `mentions` also changes comments and docs.
        `preview` returns the diff and writes nothing.
        """
        return self._change(f"rename_symbol({symbol!r}, {new_name!r}, {mentions})", preview)

    def move_file(self, source: str, target: str, preview: bool = False) -> str:
        """Move a file or folder, mend the imports that it can prove, and list the other lines that may need it.
        `preview` returns the diff and writes nothing.
        """
        return self._change(f"move_file({source!r}, {target!r})", preview)

    def move_symbols(
        self, symbols: list[str], target: str, helpers: bool = False, reexport: bool = False, preview: bool = False
    ) -> str:
        """Move top-level definitions (each path:Name) to a new or existing Python or TypeScript module, mend the
        imports that it can prove, and list the other lines that may need it. `helpers` also moves what they use.
        `preview` returns the diff and writes nothing.
        """
        return self._change(f"move_symbols({symbols!r}, {target!r}, {helpers}, {reexport})", preview)

    def change_signature(
        self,
        symbol: str,
        add: list[str] = [],
        remove: list[str] = [],
        rename: dict[str, str] = {},
        order: list[str] = [],
        values: dict[str, str] = {},
        preview: bool = False,
    ) -> str:
        """Change a Python or TypeScript function's parameters and its proven calls, and list the lines that may be
        others. `add` is like ["n: int = 0"], and `values` like {"n": "1"} sets an argument at each of those calls.
        `preview` returns the diff and writes nothing.
        """
        return self._change(f"change_signature({symbol!r}, {add}, {remove}, {rename}, {order}, {values})", preview)

    def rewrite(self, pattern: str, replacement: str, glob: str = "", preview: bool = False) -> str:
        """Replace each match of an ast-grep pattern, as in old($A, $$$REST) to new($$$REST, key=$A). It adds no
        import. `preview` returns the diff and writes nothing.
        """
        return self._change(f"rewrite({pattern!r}, {replacement!r}, {glob!r})", preview)

    def check(self, base: str = "", prove: bool = False) -> str:
        """Judge the uncommitted change, or all since the branch left `base`, by the project's tests and linters. Old
        failures are told from new ones, and new tests are tried on the old code. `prove` also takes back each hunk in
        a copy, and lists those that no test notices.
        """
        task, wanted = f"check the change since {base or 'HEAD'}", Comparison(base, prove)
        state = self._engine.submit(Start(self._folder, task, group=GROUP, check=wanted))
        details = (result.detail for result in state.step.checks if result.status == "failed")
        return "\n".join(filter(None, [*_verdict(state), *details]))

    def undo(self, run: str) -> str:
        """Take back a refactoring by the id that it returned, keeping later edits. A second call puts it back."""
        if run not in self._engine.runs_in(GROUP) or run not in self._engine.runs(self._folder):
            raise PilotageError(f"{run} is no refactoring that was made through this server.")
        undone = self._engine.submit(Undo(run)).undos[-1]
        return f"{'Put back' if undone.redo else 'Took back'}: {', '.join(file.path for file in undone.change)}"

    def _listed(self, find: Callable[[], list[Fragment]], symbol: str = "") -> str:
        self._workspace.refresh()
        self._secrets.refresh()
        lines = (f"{each.path}:{each.start}: {self._workspace.text(each).rstrip()}" for each in find())
        found = self._secrets.mask("\n".join(lines)) or "Nothing was found."
        missed = lookup.not_looked_at(self._workspace, symbol) if symbol else []
        return f"{unread.in_words(missed)}\n{found}" if missed else found

    def _change(self, call: str, preview: bool) -> str:
        engine = self._previews if preview else self._engine
        state = engine.submit(Start(self._folder, call, f"{call}\n", {"mode": "auto", "finish": False}, group=GROUP))
        if preview and (gate := state.gate):
            engine.converse(Answer(state.run, approved=False, note="It was a preview."))
            return "\n".join(filter(None, [gate.warning, _open(state), "Nothing was written.", gate.content]))
        if not state.files:
            raise PilotageError(state.summary or _asks(state.run))
        reports = (each.event.report for each in engine.events(state.run) if isinstance(each.event, ChangeApplied))
        lines = [*reports, f"Written: {', '.join(state.files)}", *_verdict(state)]
        lines += [f"To undo: run {state.run}", _open(state)]
        return "\n".join(filter(None, lines))


def serve(folder: Path) -> None:
    server = MCPServer(
        "pilotage", version=__version__, instructions="Paths start at the repository's root.", log_level="ERROR"
    )
    turn = threading.Lock()

    def guarded(tool: Callable[..., str]) -> Callable[..., str]:
        @functools.wraps(tool)
        def call(**arguments: Any) -> str:
            try:
                with turn:
                    text = tool(**arguments).encode("utf-8", "replace").decode()
            except (PilotageError, OSError) as error:
                raise ToolError(str(error)) from None
            return text[:MAX_CHARS] + (f"\n[{len(text) - MAX_CHARS} more characters]" if len(text) > MAX_CHARS else "")

        return call

    with closing(Tools(folder)) as tools:
        reading = (tools.find_definition, tools.find_references, tools.outline, tools.find_pattern)
        writing: tuple[Callable[..., str], ...] = (
            tools.rename_symbol,
            tools.move_file,
            tools.move_symbols,
            tools.change_signature,
            tools.rewrite,
            tools.undo,
        )
        writing += (tools.check,)  # tests write what they write
        for tool in (*reading, *writing):
            hints = ToolAnnotations(read_only_hint=tool in reading, open_world_hint=False)
            server.tool(annotations=hints, structured_output=False)(guarded(tool))
        server.run("stdio")


def _verdict(state: State) -> list[str]:
    words = {"done": "The checks show no new failure.", "unverified": "It is unverified.", "failed": "It fails."}
    evidence = wording.as_text(state.evidence, most=20) if state.evidence else ""
    return [_asks(state.run) if state.status == "waiting" else words.get(state.status, ""), state.summary, evidence]


def _open(state: State) -> str:
    listed = leftovers.as_text(state, MAX_LEFTOVERS)
    advice = "These were not changed. Edit those that mean what was refactored, and no others of that name."
    return f"{listed}\n{advice}" if listed else ""


def _asks(run: str) -> str:
    return f"It waits for the user, who can answer with `pilotage resume {run}`."
