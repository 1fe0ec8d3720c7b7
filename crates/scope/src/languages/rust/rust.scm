; The captures are described in src/syntax/tags.rs.

[(function_item name: (_) @name) (function_signature_item name: (_) @name)] @function
(function_item parameters: (_) @parameters body: (_) @sealed)
; Whether a future or an `impl Trait` is `Send` follows from the body, and a constant's value too.
(function_item (function_modifiers ["async" "const"]) body: (_) @leaking)
(function_item return_type: (_) @_result body: (_) @leaking (#match? @_result "impl "))
[(struct_item name: (_) @name) (union_item name: (_) @name)] @struct
(enum_item name: (_) @name) @enum
(enum_variant name: (_) @name) @variant
(field_declaration name: (_) @name) @field
(trait_item name: (_) @name) @interface
[(type_item name: (_) @name) (associated_type name: (_) @name)] @type
[(const_item name: (_) @name) (static_item name: (_) @name)] @constant
(macro_definition name: (_) @name) @function
(mod_item name: (_) @name) @module
(impl_item) @extension
(impl_item !trait body: (_) @nominal)
(impl_item type:
  [(type_identifier) @owner
   (scoped_type_identifier name: (_) @owner)
   (generic_type type: [(type_identifier) @owner (scoped_type_identifier name: (_) @owner)])
   (reference_type type: [(type_identifier) @owner (generic_type type: (type_identifier) @owner)])])
; An implementation for another type, such as a tuple or `T`, is found through its trait.
(impl_item
  trait: [(type_identifier) @owner (generic_type type: (type_identifier) @owner)]
  type: [(primitive_type) (tuple_type) (array_type) (unit_type) (dynamic_type) (function_type) (pointer_type)])
(parameters) @body
(block) @body
(attribute_item) @attached

; A macro among items declares what follows a keyword in it. Without one it may declare any word.
[(source_file [(macro_invocation) @other (expression_statement (macro_invocation) @other)])
 (declaration_list [(macro_invocation) @other (expression_statement (macro_invocation) @other)])]
(token_tree ["fn" "struct" "enum" "union" "trait" "type" "const" "static" "mod" "impl" "for"] . (identifier) @implied)
((macro_invocation) @expansion (#not-match? @expansion "[^a-z_](fn|struct|enum|trait|impl) "))
((macro_invocation) @expansion (#match? @expansion "pub([(][a-z ]*[)])? use "))

(use_declaration) @import @wrap
([(use_declaration) (function_item) (struct_item) (enum_item) (const_item) (static_item) (type_item)] @private
  (#not-match? @private "^pub"))
((attribute (identifier) @splice) (#eq? @splice "path"))
((macro_invocation macro: (identifier) @splice) (#eq? @splice "include"))
(scoped_use_list) @wrap
(use_declaration argument: [(identifier) @name (scoped_identifier name: (_) @name)] @alias)
(use_list [(identifier) @name (scoped_identifier name: (_) @name)] @alias)
(use_as_clause alias: (_) @name) @alias
(use_wildcard) @glob @alias
(token_tree "use" @glob)
(macro_invocation macro: (identifier) @qualified)
(token_tree (identifier) @qualified . "!" . (token_tree))
(shorthand_field_initializer (identifier) @shorthand)
(token_tree [(string_literal (string_content) @format) (raw_string_literal (string_content) @format)])

((attribute_item (attribute (identifier) @_cfg arguments: (_) @_arguments)) @conditional-next
  (#eq? @_cfg "cfg") (#not-eq? @_arguments "(test)"))
((inner_attribute_item (attribute (identifier) @_cfg arguments: (_) @_arguments)) @conditional-scope @everything
  (#eq? @_cfg "cfg") (#not-eq? @_arguments "(test)"))
((macro_invocation macro: [(identifier) @_cfg (scoped_identifier name: (_) @_cfg)]) @conditional
  (#match? @_cfg "^cfg_"))
((token_tree "#" . (token_tree . (identifier) @_cfg . (token_tree) @_arguments)) @conditional
  (#eq? @_cfg "cfg") (#not-eq? @_arguments "(test)"))
