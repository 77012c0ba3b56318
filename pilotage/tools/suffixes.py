"""Which files can refer to each other's names, going by their suffixes."""

PYTHON = (".py", ".pyi")
SCRIPT = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
C = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx")


def family(path: str) -> tuple[str, ...]:
    """The suffixes of the files that can refer to this one's names."""
    return next((each for each in (PYTHON, SCRIPT, C) if path.endswith(each)), (f".{path.rpartition('.')[2]}",))
