; The captures are described in src/syntax/tags.rs.

[(namespace_declaration name: (_) @name) (file_scoped_namespace_declaration name: (_) @name)] @module
[(class_declaration name: (_) @name) (record_declaration name: (_) @name)] @class
(struct_declaration name: (_) @name) @struct
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_member_declaration name: (_) @name) @variant
(delegate_declaration name: (_) @name) @type
(method_declaration name: (_) @name) @method
(constructor_declaration name: (_) @name) @constructor
[(property_declaration name: (_) @name) (event_declaration name: (_) @name)] @property
[(field_declaration) (event_field_declaration)] @field
(variable_declarator name: (_) @name)
(record_declaration (parameter_list (parameter name: (_) @assigned)))
[(block) (arrow_expression_clause) (lambda_expression) (global_statement)] @sealed
(parameter_list) @body

; The callers of an extension method do not name its class.
((method_declaration parameters: (parameter_list . (parameter (modifier) @_this))) @everywhere
  (#eq? @_this "this"))

(using_directive) @import @private @alias
(using_directive !name) @glob
(using_directive name: (_) @name)
(using_directive "global") @ambient
(argument name: (_) @keyword)
(preproc_if) @group @conditional
