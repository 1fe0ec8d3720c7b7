; C, and the first part of the query for C++. The captures are described in src/syntax/tags.rs.

(function_definition body: (_) @sealed) @function
; A prototype that gets a body clashes with the definition elsewhere.
(function_definition body: (compound_statement "{" @stub))
(declaration) @variable
(declaration declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))]) @function
(type_definition) @type
(field_declaration) @field
[(struct_specifier body: (_)) (union_specifier body: (_))] @struct
[(struct_specifier name: (_) @outer body: (_)) (union_specifier name: (_) @outer body: (_))]
(enum_specifier body: (_)) @enum
(enum_specifier name: (_) @outer body: (_))
(enumerator name: (_) @enumerator)
([(declaration (storage_class_specifier) @_static) (function_definition (storage_class_specifier) @_static)] @private
  (#eq? @_static "static"))
(parameter_list) @body

(declaration declarator: (identifier) @name)
(init_declarator declarator: (identifier) @name)
(type_definition declarator: (type_identifier) @name)
(field_declaration declarator: (field_identifier) @name)
(function_declarator declarator: [(identifier) (field_identifier) (type_identifier)] @name)
(pointer_declarator declarator: [(identifier) (field_identifier) (type_identifier)] @name)
(array_declarator declarator: [(identifier) (field_identifier) (type_identifier)] @name)
(parenthesized_declarator [(identifier) (field_identifier) (type_identifier)] @name)

; Macros mislead the grammar: `API Type (name) (int)` and `int name UNUSED`.
(function_declarator declarator: (function_declarator declarator: (_) @no-name
  parameters: (parameter_list (parameter_declaration type: (type_identifier) @outer))))
(declaration (ERROR (identifier) @name) declarator: (identifier))

(preproc_def name: (_) @name) @constant
(preproc_function_def name: (_) @name) @function @macro
(preproc_arg) @code
[(preproc_include) (preproc_call) (expression_statement)] @everything
[(preproc_if) (preproc_ifdef)] @group @conditional
[(preproc_else) (preproc_elif)] @group
(preproc_ifdef "#ifndef" name: (_) @_guard . (comment)* . (preproc_def name: (_) @_defined) !alternative
  (#eq? @_guard @_defined)) @unconditional
(preproc_if condition: (unary_expression argument: (preproc_defined (identifier) @_guard)) (preproc_def name: (_) @_defined) !alternative
  (#eq? @_guard @_defined)) @unconditional
; In `#ifdef __cplusplus`, `extern "C" {` makes the grammar take all that follows for the branch.
((preproc_ifdef name: (_) @_language . (linkage_specification)) @unconditional (#eq? @_language "__cplusplus"))
