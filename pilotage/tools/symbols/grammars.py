"""The languages that tree-sitter reads for us, and what counts as a definition in each.

The queries are our own, because the grammars' tags queries miss ordinary definitions. They capture
`@def` with its `@name`; `@scope` for what only qualifies the names inside it; `@owner` for a method's type
where that is written beside the method; and `@import`.
"""

import importlib
from dataclasses import dataclass
from functools import cache, lru_cache

from tree_sitter import Language, Parser, Query, Tree


@dataclass(frozen=True)
class Grammar:
    name: str
    module: str
    suffixes: str
    query: str
    function: str = "language"


def _named(*node_types: str) -> str:
    return "\n".join(f"({node_type} name: (_) @name) @def" for node_type in node_types)


_ASSIGNED = "(expression_statement (assignment left: [(identifier) @name (pattern_list (identifier) @name)])) @def"
_PYTHON = f"""{_named("function_definition", "class_definition")}
(module {_ASSIGNED})
(class_definition body: (block {_ASSIGNED}))
(module (if_statement [(block {_ASSIGNED}) (_ (block {_ASSIGNED}))]))
(module (try_statement [(block {_ASSIGNED}) (_ (block {_ASSIGNED}))]))
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @def
[(import_statement) (import_from_statement) (future_import_statement)] @import"""

_DECLARED = "(_ (variable_declarator name: (identifier) @name) @def)"
_SCRIPT = f"""{_named("function_declaration", "generator_function_declaration")}
{_named("class_declaration", "method_definition")}
(program {_DECLARED})
(export_statement {_DECLARED})
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @def
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @def
(assignment_expression left: (member_expression property: (_) @name)
  right: [(arrow_function) (function_expression) (class)]) @def
(import_statement) @import
(program (_ (variable_declarator value: (call_expression function: (identifier) @f (#eq? @f "require")))) @import)"""
_JAVASCRIPT = f"{_SCRIPT}\n(field_definition property: (_) @name) @def"
_TYPESCRIPT = _SCRIPT + _named(
    *("abstract_class_declaration", "interface_declaration", "type_alias_declaration", "enum_declaration"),
    *("internal_module", "function_signature", "method_signature", "abstract_method_signature"),
    "public_field_definition",
) + "(interface_body (property_signature name: (_) @name) @def)"  # fmt: skip

_GO = f"""{_named("function_declaration", "type_spec", "type_alias", "method_elem", "field_declaration")}
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @def
(source_file (const_declaration (const_spec name: (identifier) @name) @def))
(source_file (var_declaration [(var_spec name: (identifier) @name) @def (_ (var_spec name: (identifier) @name) @def)]))
[(package_clause) (import_declaration)] @import"""

_RUST = _named(
    *("function_item", "function_signature_item", "struct_item", "enum_item", "enum_variant", "union_item"),
    *("trait_item", "type_item", "const_item", "static_item", "mod_item", "macro_definition", "field_declaration"),
) + "(impl_item type: (_) @name) @scope (use_declaration) @import"  # fmt: skip

_JAVA = _named(
    *("class_declaration", "interface_declaration", "enum_declaration", "record_declaration", "enum_constant"),
    *("annotation_type_declaration", "method_declaration", "constructor_declaration"),
) + """(field_declaration declarator: (variable_declarator name: (_) @name)) @def
(constant_declaration declarator: (variable_declarator name: (_) @name)) @def
[(package_declaration) (import_declaration)] @import"""  # fmt: skip

_C = f"""{_named("preproc_def", "preproc_function_def", "enumerator")}
(function_definition declarator: (_) @name) @def
(type_definition declarator: (_) @name) @def
(field_declaration declarator: (_) @name) @def
(translation_unit (declaration declarator: (_) @name) @def)
(preproc_ifdef (declaration declarator: (_) @name) @def)
(struct_specifier name: (_) @name body: (_)) @def
(union_specifier name: (_) @name body: (_)) @def
(enum_specifier name: (_) @name body: (_)) @def
(preproc_include) @import"""
_CPP = f"""{_C}{_named("alias_declaration", "concept_definition")}
(class_specifier name: (_) @name body: (_)) @def
(declaration_list (declaration declarator: (_) @name) @def)
(field_declaration_list (declaration declarator: (_) @name) @def)
(namespace_definition name: (_) @name) @scope
(using_declaration) @import"""

_CSHARP = _named(
    *("class_declaration", "interface_declaration", "struct_declaration", "enum_declaration", "record_declaration"),
    *("delegate_declaration", "method_declaration", "constructor_declaration", "property_declaration"),
    *("enum_member_declaration", "local_function_statement"),
) + """(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @def
(using_directive) @import"""  # fmt: skip

_RUBY = f"""{_named("class", "module", "method", "singleton_method")}
(assignment left: (constant) @name) @def
(program (call method: (identifier) @f (#any-of? @f "require" "require_relative")) @import)"""

GRAMMARS = (
    Grammar("python", "tree_sitter_python", "py pyi ipynb", _PYTHON),
    Grammar("typescript", "tree_sitter_typescript", "ts mts cts", _TYPESCRIPT, "language_typescript"),
    Grammar("tsx", "tree_sitter_typescript", "tsx", _TYPESCRIPT, "language_tsx"),
    Grammar("javascript", "tree_sitter_javascript", "js jsx mjs cjs", _JAVASCRIPT),
    Grammar("go", "tree_sitter_go", "go", _GO),
    Grammar("rust", "tree_sitter_rust", "rs", _RUST),
    Grammar("java", "tree_sitter_java", "java", _JAVA),
    Grammar("c", "tree_sitter_c", "c", _C),
    Grammar("cpp", "tree_sitter_cpp", "h cc cpp cxx hh hpp hxx", _CPP),
    Grammar("csharp", "tree_sitter_c_sharp", "cs", _CSHARP),
    Grammar("ruby", "tree_sitter_ruby", "rb rake gemspec", _RUBY),
)
PYTHON = GRAMMARS[0]
BASH = Grammar("bash", "tree_sitter_bash", "", "")
_BY_SUFFIX = {suffix: grammar for grammar in GRAMMARS for suffix in grammar.suffixes.split()}


def grammar_for(path: str) -> Grammar | None:
    _, dot, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix) if dot else None


@cache
def _language(grammar: Grammar) -> Language:
    return Language(getattr(importlib.import_module(grammar.module), grammar.function)())


@cache
def query(grammar: Grammar) -> Query:
    return Query(_language(grammar), grammar.query)


@lru_cache(64)
def parse(grammar: Grammar, data: bytes) -> Tree:
    return Parser(_language(grammar)).parse(data)
