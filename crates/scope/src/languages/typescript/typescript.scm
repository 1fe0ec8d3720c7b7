; TypeScript, TSX and JavaScript. The captures are described in src/syntax/tags.rs.

[(function_declaration name: (_) @name parameters: (_) @parameters body: (_) @void)
 (generator_function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body)
 (function_signature name: (_) @name parameters: (_) @parameters)] @function
[(class_declaration name: (_) @name) (abstract_class_declaration name: (_) @name)] @class
(interface_declaration name: (_) @name) @interface
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @enum
(enum_body [(property_identifier) @name (enum_assignment name: (_) @name)] @variant)
[(internal_module name: [(identifier) @name (nested_identifier object: (_) @name)])
 (module name: [(identifier) @name (string (string_fragment) @package)])] @namespace-item
(ambient_declaration [(statement_block) (module name: (string))] @everywhere)
[(export_statement) (ambient_declaration) (lexical_declaration) (variable_declaration)] @wrap

(variable_declarator) @variable
(variable_declarator name: (identifier) @name @namespace)
(variable_declarator !type
  value: [(arrow_function parameters: (_) @parameters) (function_expression parameters: (_) @parameters)]) @function
(variable_declarator type: (_) value: [(arrow_function) (function_expression) (object) (array)] @sealed)
(shorthand_property_identifier_pattern) @name @imported
(pair_pattern key: (_) @imported value: (identifier) @name @renamed)
(array_pattern (identifier) @name)
(rest_pattern (identifier) @name)
(assignment_pattern left: (identifier) @name)

(class_body (method_definition name: (_) @name parameters: (_) @parameters body: (_) @void) @method)
((method_definition name: (_) @_name body: (_) @sealed) @constructor (#eq? @_name "constructor"))
(class_body [(method_signature name: (_) @name) (abstract_method_signature name: (_) @name)] @method)
(public_field_definition name: (_) @name) @field
(public_field_definition name: (_) @typed type: (_))
(public_field_definition name: (_) @typed value: (_))
(public_field_definition type: (_) value: (_) @sealed)
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @assigned)
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @assigned)
(assignment_expression left: (member_expression object: (this) property: (_) @assigned))
(interface_body [(property_signature name: (_) @name) @property (method_signature name: (_) @name) @method])
(type_alias_declaration
  value: (object_type [(property_signature name: (_) @name) @property (method_signature name: (_) @name) @method]))
(class_body (decorator) @attached)

; A body matters where the result is inferred from it.
[(formal_parameters) (class_static_block) (if_statement) (for_statement) (for_in_statement)
 (while_statement) (try_statement) (switch_statement)] @body
[(arrow_function body: (_) @body) (function_expression body: (_) @body)
 (generator_function body: (_) @body) (method_definition body: (_) @body)]
[(function_declaration return_type: (_) body: (_) @sealed)
 (generator_function_declaration return_type: (_) body: (_) @sealed)
 (arrow_function return_type: (_) body: (_) @sealed)
 (function_expression return_type: (_) body: (_) @sealed)
 (method_definition return_type: (_) body: (_) @sealed)]
[(return_statement (_)) (yield_expression)] @result
(method_definition "*" body: (_) @open)

(import_statement) @import @wrap @module-syntax
(import_statement source: (string (string_fragment) @source))
; A module that is imported only for its effects may declare globals. A style sheet does not.
((import_statement . (string) @_source) @ambient (#not-match? @_source "[.](css|scss|sass|less|styl)[\"'?]"))
(import_clause (identifier) @name @default-import @alias)
(namespace_import (identifier) @name @namespace) @alias
(import_specifier name: (_) @imported) @alias
(import_specifier name: (_) @name !alias)
(import_specifier alias: (_) @name @renamed)
(import_require_clause (identifier) @name @namespace source: (string (string_fragment) @source)) @alias
(import_alias . (identifier) @name) @alias

(export_statement) @module-syntax
(export_statement declaration: (_) @export)
(export_statement "default" declaration: (_) @default)
(export_statement "default" value: (_) @default @variable)
(export_statement "default" value: (identifier) @alias)
(export_statement ["=" "namespace"]) @everything
(export_statement (export_clause)) @export @listed
(export_statement source: (string (string_fragment) @source)) @export @listed
(export_statement "*" @star)
(namespace_export (_) @name @namespace) @alias
(export_specifier name: (_) @imported) @alias
(export_specifier name: (_) @name !alias)
(export_specifier alias: (_) @name @renamed)

; CommonJS, and modules that are loaded as values.
(call_expression function: (import) arguments: (arguments [(string (string_fragment) @loaded) (template_string . (string_fragment) @loaded .)]))
(call_expression function: (identifier) @_require
  arguments: (arguments [(string (string_fragment) @loaded) (template_string . (string_fragment) @loaded .)])
  (#eq? @_require "require"))
((variable_declarator value: (call_expression function: (identifier) @_require)) @import @alias
  (#eq? @_require "require"))
[(rest_pattern) (object_assignment_pattern) (array_pattern)
 (pair_pattern value: [(object_pattern) (assignment_pattern)])] @unlisted
((assignment_expression left: (member_expression object: (_) @_exports property: (_) @name)) @variable @commonjs
  (#any-of? @_exports "exports" "module.exports"))
((assignment_expression left: (member_expression object: (_) @_exports) right: (identifier)) @alias
  (#any-of? @_exports "exports" "module.exports"))
((assignment_expression left: (member_expression) @_exports) @everything @commonjs
  (#eq? @_exports "module.exports"))
((assignment_expression left: (member_expression) @_exports right: (identifier)) @alias
  (#eq? @_exports "module.exports"))
((assignment_expression left: (member_expression) @_exports
  right: (object
    [(shorthand_property_identifier) @name @alias @listed
     (pair key: (_) @name) @variable
     (method_definition name: (_) @name) @function])) @wrap
  (#eq? @_exports "module.exports"))
((call_expression function: (member_expression object: (identifier) @_object)
  arguments: (arguments . (_) @_exports)) @everything @commonjs
  (#eq? @_object "Object") (#any-of? @_exports "exports" "module.exports"))

; An assignment at the top level adds to a function, a class or its prototype.
(program (expression_statement (assignment_expression
  left: (member_expression object: (identifier) @owner property: (_) @name)) @field)
  (#not-any-of? @owner "exports" "module"))
(program (expression_statement (assignment_expression
  left: (member_expression object: (member_expression object: (identifier) @owner property: (_) @_prototype) property: (_) @name)) @method)
  (#eq? @_prototype "prototype"))

((comment) @doc @attached (#match? @doc "^/[*][*][^@]*@"))
((comment) @doc @everything (#match? @doc "@(typedef|callback|import)[ {]"))
((comment) @ambient @code (#match? @code "^/// *<reference "))

; A component declares what it takes and gives by calls such as `defineProps`.
(program (expression_statement (call_expression function: (identifier) @_macro)) @variable
  (#match? @_macro "^(define[A-Z]|withDefaults)"))
