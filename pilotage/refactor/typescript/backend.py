"""TypeScript and JavaScript as a Language, with the scripts of Vue, Svelte and Astro files."""

from pilotage.refactor.typescript import into_class, move_file, move_symbols, rename, signature
from pilotage.tools.symbols.suffixes import SCRIPT_CODE


class TypeScript:
    suffixes = SCRIPT_CODE
    rename = staticmethod(rename.rename)
    change_signature = staticmethod(signature.change_signature)
    mend_after_move = staticmethod(move_file.mend_after_move)
    move_symbols = staticmethod(move_symbols.move_symbols)
    gather_into_class = staticmethod(into_class.gather)
