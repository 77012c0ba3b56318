"""Reserved words. Not every language server refuses one as a new name."""

import keyword

from pilotage.tools.symbols.grammars import grammar_for

_COMMON = "break continue else for if return"
_C = """auto case char const default do double enum extern float goto inline int long register short signed sizeof
static struct switch typedef union unsigned void volatile while"""
_OBJECTS = "case catch class const default do enum false new switch this throw true try void while"
_SCRIPT = f"""{_OBJECTS} await debugger delete export extends finally function implements import in instanceof interface
let null package private protected public static super typeof var with yield"""
_RESERVED = {
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
    "javascript": _SCRIPT,
    "go": """case chan const default defer fallthrough func go goto import interface map package range select struct
        switch type var""",
    "rust": """as async await const crate dyn enum extern false fn impl in let loop match mod move mut pub ref self Self
        static struct super trait true type unsafe use where while""",
    "c": _C,
    "cpp": f"""{_C} {_OBJECTS} and bool constexpr decltype delete explicit friend mutable namespace noexcept not nullptr
        operator or private protected public template typeid typename using virtual""",
    "java": f"""{_OBJECTS} abstract assert boolean byte char double extends final finally float implements import
        instanceof int interface long native null package private protected public short static super synchronized
        throws volatile""",
    "csharp": f"""{_OBJECTS} abstract as base bool byte char decimal delegate double event finally float foreach in
        int interface internal is lock long namespace null object operator out override params private protected
        public readonly ref sealed short static string struct typeof using virtual""",
    "ruby": """alias and begin case class def do elsif end ensure false in module next nil not or redo rescue retry
        self super then true undef unless until when while yield""",
}


def is_keyword(name: str, path: str) -> bool:
    language = grammar.name if (grammar := grammar_for(path)) else ""
    if language == "python":
        return keyword.iskeyword(name)
    return name in f"{_COMMON} {_RESERVED.get(language, '')}".split()
