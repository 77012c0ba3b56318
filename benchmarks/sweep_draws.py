"""The refactorings that the sweep draws at random in a release."""

import re
from dataclasses import dataclass
from pathlib import Path

from releases import run

from pilotage.tools.symbols import syntax
from pilotage.tools.symbols.grammars import grammar_for, parse

KINDS = ("rename_symbol", "move_file", "move_symbols", "change_signature")


@dataclass(frozen=True)
class Draw:
    """`control` is the definition's file with only the definition changed; None stands for the file gone."""

    plan: str
    path: str
    control: bytes | None
    name_byte: int = 0


def is_local(path, data, definition):
    """What is defined inside a function has no uses in other files, though its name may stand there."""
    at = definition.name_byte
    node = parse(grammar_for(path), data).root_node.descendant_for_byte_range(at, at + 1).parent
    while node := node.parent:
        if node.type in ("function_definition", "function_declaration"):
            return True
    return False


def draws(project, kind, rng):
    paths = sorted(str(path.relative_to(project.folder)) for path in project.folder.glob(project.sources))
    paths = [path for path in paths if not path.endswith(".d.ts")]
    suffix = Path(paths[0]).suffix
    texts = {
        path: (project.folder / path).read_bytes()
        for path in run("git", "ls-files", f"*{suffix}", cwd=project.folder).splitlines()
    }
    paths = [path for path in paths if path in texts]  # a release may ignore a generated file
    words = {path: set(re.findall(rb"\w+", data)) for path, data in texts.items()}
    modules = [path for path in paths if Path(path).stem not in ("__init__", "__main__", "index")]
    symbols = [
        (path, each)
        for path in paths
        for each in syntax.outline(grammar_for(path), texts[path]).definitions
        for word in [each.name.rpartition(".")[2]]
        if each.name.count(".") <= (kind != "move_symbols") and not re.fullmatch(r"__\w+__|constructor|[\W\d].*", word)
        if not is_local(path, texts[path], each)
        if any(word.encode() in words[other] for other in texts if other != path)
    ]
    for path in map(Path, rng.sample(modules, len(modules)) if kind == "move_file" else ()):
        folders = sorted(
            {
                Path(each).parent
                for each in paths
                if each.split("src/")[0] == str(path).split("src/")[0] or suffix == ".py"
            }
            - {path.parent}
        )
        target = rng.choice(
            [
                path.with_stem(f"{path.stem}_moved"),
                path.parent / "moved" / path.name,
                *(each / f"{path.stem}_moved{suffix}" for each in rng.sample(folders, min(len(folders), 1))),
            ]
        )
        yield Draw(f"move_file({str(path)!r}, {str(target)!r})", str(path), None)
    for path, definition in rng.sample(symbols, len(symbols)) if kind != "move_file" else ():
        data, symbol, at = texts[path], f"{path}:{definition.name}", definition.name_byte
        renamed = data[:at] + b"other_" + data[at:]
        if kind == "rename_symbol":
            yield Draw(
                f"rename_symbol({symbol!r}, {definition.name.rpartition('.')[2] + '_renamed'!r})", path, renamed, at
            )
        elif kind == "move_symbols":
            siblings = [each for each in modules if Path(each).parent == Path(path).parent and each != path]
            target = (
                rng.choice(siblings) if siblings and rng.random() < 0.25 else str(Path(path).with_stem("extracted"))
            )
            yield Draw(f"move_symbols({symbol!r}, {target!r}, helpers=True)", path, renamed, at)
        elif draw := signature_draw(path, data, symbol, at, rng):
            yield draw


def signature_draw(path, data, symbol, at, rng):
    """A required parameter is added in front. Half the time two others swap as well, and another gets a new name."""
    node = parse(grammar_for(path), data).root_node.descendant_for_byte_range(at, at + 1).parent
    parameters = (node.child_by_field_name("value") or node).child_by_field_name("parameters")
    if not parameters or re.search(
        rb"@(\w+\.)*(\w*property|setter)|\b[gs]et $", data[data.rfind(b"\n", 0, data.rfind(b"\n", 0, at)) : at]
    ):
        return None
    written = [each for each in parameters.named_children if each.type != "comment"]
    receiver = bool(written) and bool(re.match(rb"(self|cls|this)\b", written[0].text))
    required = [
        m[1].decode()
        for each in written[receiver:]
        if "default" not in each.type
        and not each.child_by_field_name("value")
        and (m := re.match(rb"(\w+)\s*(:|$)", each.text))
    ]
    required = [] if any(each.text[:1] in b"*/" for each in written) else required
    order, rename = ["added", *required], {}
    if len(required) > 1 and rng.random() < 0.5 and node.type != "function_signature":  # an overload's own names
        rename = {required[0]: f"{required[0]}_renamed"}
        order[1:3] = [required[1], f"{required[0]}_renamed"]
    new = "added" if path.endswith(".py") else "added: symbol"
    value = "None" if path.endswith(".py") else "Symbol.iterator"
    plan = f"change_signature({symbol!r}, add=[{new!r}], rename={rename}, order={order}, values={{'added': {value!r}}})"
    place = written[0].end_byte if receiver else parameters.start_byte + 1
    return Draw(plan, path, data[:place] + (f", {new}" if receiver else f"{new}, ").encode() + data[place:], at)
