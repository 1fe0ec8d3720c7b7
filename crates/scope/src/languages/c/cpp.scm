; What C++ adds to c.scm.

(class_specifier name: (_) @outer body: (_)) @class
(field_declaration_list (access_specifier) @section)
; A forward declaration, which nobody would ask for by name.
[(translation_unit [(class_specifier name: (_) @implied !body) (struct_specifier name: (_) @implied !body)] @other)
 (declaration_list [(class_specifier name: (_) @implied !body) (struct_specifier name: (_) @implied !body)] @other)
 (preproc_ifdef [(class_specifier name: (_) @implied !body) (struct_specifier name: (_) @implied !body)] @other)]
(namespace_definition) @module
(namespace_definition name: (_) @name)
[(alias_declaration name: (_) @name) (concept_definition name: (_) @name)] @type
(field_declaration declarator: [(function_declarator) (_ (function_declarator))]) @method
(reference_declarator [(identifier) (field_identifier)] @name)
(function_declarator declarator:
  [(destructor_name) @name
   (qualified_identifier scope: (_) @owner name: (_) @name)])
[(using_declaration) (namespace_alias_definition)] @everything
; Code gets at these without naming them: through the namespace around, or by a `for` over a range.
(namespace_definition "inline" @everything)
([(declaration declarator: [(function_declarator declarator: (identifier) @_bound) (_ (function_declarator declarator: (identifier) @_bound))])
  (function_definition declarator: [(function_declarator declarator: (identifier) @_bound) (_ (function_declarator declarator: (identifier) @_bound))])]
  @everything (#any-of? @_bound "begin" "end"))
[(lambda_expression) (field_initializer_list) (template_parameter_list)] @body

; The users of a template compile its bodies, and `auto` or `constexpr` takes a result from one.
(template_declaration) @wrap @open
(function_definition type: (placeholder_type_specifier)) @open
((function_definition (type_qualifier) @_qualifier) @open (#any-of? @_qualifier "constexpr" "consteval"))
