"""Which files can refer to each other's names, going by their suffixes."""

PYTHON = (".py", ".pyi")
SCRIPT = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
C = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx")
COMPONENT = (".vue", ".svelte", ".astro")
# Besides modules, these have the files that hold such code among other things.
PYTHON_CODE = (*PYTHON, ".ipynb")
SCRIPT_CODE = (*SCRIPT, *COMPONENT)


def family(path: str) -> tuple[str, ...]:
    """The suffixes of the files that can refer to this one's names."""
    return next((each for each in (PYTHON, SCRIPT, C) if path.endswith(each)), (f".{path.rpartition('.')[2]}",))
