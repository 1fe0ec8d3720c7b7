; The captures are described in src/syntax/tags.rs.

(package_clause) @everything
(function_declaration name: (_) @name parameters: (_) @parameters) @function
(method_declaration name: (_) @name parameters: (_) @parameters) @method
(method_declaration receiver: (parameter_list (parameter_declaration type:
  [(type_identifier) @owner
   (generic_type type: (_) @owner)
   (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])])))
[(type_spec name: (_) @name) (type_alias name: (_) @name)] @type
(type_spec type: (struct_type)) @struct
(type_spec type: (interface_type)) @interface
(field_declaration name: (_) @name) @field
(method_elem name: (_) @name) @method
(var_spec name: (identifier) @name) @variable
(const_spec name: (identifier) @name) @constant
; A constant without a value repeats the one before it, so the whole list is one declaration.
(const_declaration (const_spec !value)) @constant @indivisible
(block) @sealed
(parameter_list) @body

(import_spec path: (_ (_) @source)) @import @private @alias
(import_spec name: (package_identifier) @name)
(import_spec name: (dot)) @glob
; Without a name of its own, a package goes by some word of its path.
(import_spec !name) @expansion
(keyed_element key: (literal_element (identifier) @key))

((comment) @everything @code @conditional-scope (#match? @code "^//(go:build| [+]build) "))
