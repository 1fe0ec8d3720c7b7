; The captures are described in src/syntax/tags.rs.

(namespace_definition !body) @everything
(namespace_definition name: (_) @name body: (_)) @module
(function_definition name: (_) @name parameters: (_) @parameters body: (_) @void) @function
(method_declaration name: (_) @name) @method
(method_declaration body: (_) @void)
((method_declaration name: (_) @_name) @constructor (#eq? @_name "__construct"))
[(function_definition return_type: (_) body: (_) @sealed) (method_declaration return_type: (_) body: (_) @sealed)]
[(return_statement (_)) (yield_expression)] @result
[(formal_parameters) (anonymous_function) (arrow_function)] @body
[(class_declaration name: (_) @name) (trait_declaration name: (_) @name)] @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_case name: (_) @name) @variant
(const_declaration (const_element . (name) @name)) @constant
((function_call_expression function: (name) @_define
  arguments: (arguments . (argument (_ (string_content) @name)))) @constant
  (#eq? @_define "define"))
(property_declaration (property_element name: (variable_name (name) @name))) @property
(property_declaration type: (_) (property_element name: (variable_name (name) @typed)))
(property_promotion_parameter name: (variable_name (name) @assigned))
(assignment_expression left: (member_access_expression object: (variable_name) @_this name: (name) @assigned)
  (#eq? @_this "$this"))

(namespace_use_declaration) @import @private @wrap
(namespace_use_clause) @alias
(namespace_use_clause alias: (_) @name)
(namespace_use_clause [(name) @name (qualified_name (name) @name)] !alias)
(argument name: (_) @keyword)
((comment) @doc @attached (#match? @doc "^/[*][*][^@]*@"))
