"""Names that mean one thing to moved code, and another in its new module."""

import builtins

from pilotage.records.errors import ToolError
from pilotage.refactor.python import scopes, users
from pilotage.refactor.python.moved_code import MovedCode


def refuse(move: users.Move, code: MovedCode) -> None:
    names = move.names
    source, target = names.draft.file(move.source), names.draft.file(move.target)
    for name in (*code.names, *code.needs):
        theirs, ours = (names.variable(file, file.root, name) for file in (target, source))
        bound = scopes.bindings(target, name).get(target.root, [])
        # Where the target binds nothing, its code may mean a built-in, or a name that comes by `import *`.
        clashes = bound or (scopes.variables(target, name, None) if ours and (theirs or name in dir(builtins)) else [])
        if clashes and theirs != ours and (name in code.names or ours or code.needs[name]):
            raise ToolError(
                f"{name} means something else at {target.place(clashes[0].start_byte)}. "
                "Rename one of the two first, or choose another target."
            )
