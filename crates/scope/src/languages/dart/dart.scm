; The captures are described in src/syntax/tags.rs.

[(library_name) (library_export) (part_directive) (part_of_directive)] @everything
[(class_declaration name: (_) @name) (mixin_declaration name: (_) @name)] @class
(mixin_application_class . (identifier) @name)
(extension_type_declaration name: [(identifier) @name (extension_type_name . (identifier) @name)]) @class
(extension_type_representation name: (_) @assigned)
(enum_declaration name: (_) @name) @enum
(enum_entry name: (_) @name) @variant
(type_alias (type_identifier) @name) @type

; The callers of an extension's members do not name the extension.
(extension_declaration) @class @everywhere
(extension_declaration name: (_) @name)

[(function_declaration) (external_function_declaration)] @function
[(getter_declaration) (setter_declaration) (external_getter_declaration) (external_setter_declaration)] @property
[(top_level_variable_declaration) (external_variable_declaration)] @variable
(member_declaration [
  (declaration [(function_signature) (operator_signature)])
  (method_declaration (method_signature [(function_signature) (operator_signature)]))]) @method
(member_declaration [
  (declaration [(getter_signature) (setter_signature)])
  (method_declaration (method_signature [(getter_signature) (setter_signature)]))]) @property
(member_declaration [
  (declaration [(constructor_signature) (constant_constructor_signature) (factory_constructor_signature) (redirecting_factory_constructor_signature)])
  (method_declaration (method_signature [(constructor_signature) (factory_constructor_signature)]))]) @constructor
(member_declaration (declaration [(initialized_identifier_list) (static_final_declaration_list) (identifier_list)])) @field

[(function_signature name: (_) @name) (getter_signature name: (_) @name) (setter_signature name: (_) @name)]
[(initialized_identifier name: (_) @name) (static_final_declaration name: (_) @name) (identifier_list (identifier) @name)]
; Of `A.named`, the last word.
[(constructor_signature (identifier) @name . (formal_parameter_list))
 (constant_constructor_signature (identifier) @name . (formal_parameter_list))
 (factory_constructor_signature (identifier) @name . (formal_parameter_list))
 (redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list))]

; A function's result is never inferred from its body, but a closure's is.
[(function_body) (initializers)] @sealed
[(formal_parameter_list) (function_expression)] @body

(library_import) @import @private @alias
(library_import) @glob
(named_argument (label (identifier) @keyword))
(identifier_dollar_escaped) @code
