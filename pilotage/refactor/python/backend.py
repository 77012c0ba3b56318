"""Python as a Language. Names are followed through imports and scopes, and members by the server's types."""

from pilotage.refactor.python import into_class, move_file, move_symbols, rename, signature
from pilotage.tools.symbols.suffixes import PYTHON_CODE


class Python:
    suffixes = PYTHON_CODE
    rename = staticmethod(rename.rename)
    change_signature = staticmethod(signature.change_signature)
    mend_after_move = staticmethod(move_file.mend_after_move)
    move_symbols = staticmethod(move_symbols.move_symbols)
    gather_into_class = staticmethod(into_class.gather)
