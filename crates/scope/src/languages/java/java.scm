; The captures are described in src/syntax/tags.rs.

(package_declaration) @everything
[(class_declaration name: (_) @name) (record_declaration name: (_) @name)] @class
[(interface_declaration name: (_) @name) (annotation_type_declaration name: (_) @name)] @interface
(enum_declaration name: (_) @name) @enum
(enum_constant name: (_) @name) @variant
[(method_declaration name: (_) @name) (annotation_type_element_declaration name: (_) @name)] @method
(constructor_declaration name: (_) @name) @constructor
[(field_declaration) (constant_declaration)] @field
(variable_declarator name: (_) @name)
(record_declaration parameters: (formal_parameters (formal_parameter name: (_) @assigned)))
[(block) (constructor_body) (lambda_expression)] @sealed
(formal_parameters) @body

(import_declaration) @import @private @alias
(import_declaration (scoped_identifier name: (_) @name))
(import_declaration (asterisk)) @glob
(element_value_pair key: (_) @keyword)
