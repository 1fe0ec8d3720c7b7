; The captures are described in src/syntax/tags.rs.

(class name: [(constant) @name (scope_resolution name: (_) @name)]) @class
(module name: [(constant) @name (scope_resolution name: (_) @name)]) @module
[(method name: (_) @name) (singleton_method name: (_) @name)] @function
((method name: (_) @_name) @constructor (#eq? @_name "initialize"))
[(method body: (_) @sealed) (singleton_method body: (_) @sealed)]
[(method_parameters) (lambda) (block)] @body
(assignment left: [(constant) (global_variable)] @name) @constant
(alias name: (_) @name) @function
((call !receiver method: (identifier) @_declares arguments: (argument_list (simple_symbol) @name)) @property
  (#any-of? @_declares "attr_reader" "attr_writer" "attr_accessor" "alias_method" "define_method" "delegate"))
(hash_key_symbol) @keyword
