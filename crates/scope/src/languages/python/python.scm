; The captures are described in src/syntax/tags.rs.

(function_definition name: (_) @name parameters: (_) @parameters body: (_) @void) @function
(function_definition return_type: (_) body: (_) @sealed)
((function_definition name: (_) @_name) @constructor
  (#any-of? @_name "__init__" "__new__" "__post_init__"))
((function_definition name: (_) @_name) @everything (#eq? @_name "__getattr__"))
(class_definition name: (_) @name) @class
(decorated_definition) @wrap
(type_alias_statement
  left: (type [(identifier) @name (generic_type (identifier) @name)])
  right: (_) @types) @type
(expression_statement [(assignment) (augmented_assignment)]) @variable
[(if_statement) (try_statement) (with_statement) (for_statement) (while_statement) (match_statement)
 (else_clause)] @group
[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @body

; What an assignment binds, and the fields that it sets on `self`.
(assignment left: (identifier) @name)
(augmented_assignment left: (identifier) @name)
(for_statement left: (identifier) @name)
(named_expression name: (_) @name)
(global_statement (identifier) @global)
(pattern_list (identifier) @name)
(tuple_pattern (identifier) @name)
(list_pattern (identifier) @name)
(list_splat_pattern (identifier) @name)
(as_pattern_target [(identifier) @name (tuple (identifier) @name)])
([(assignment left: (attribute object: (identifier) @_self attribute: (_) @assigned))
  (for_statement left: (attribute object: (identifier) @_self attribute: (_) @assigned))
  (pattern_list (attribute object: (identifier) @_self attribute: (_) @assigned))
  (tuple_pattern (attribute object: (identifier) @_self attribute: (_) @assigned))
  (list_pattern (attribute object: (identifier) @_self attribute: (_) @assigned))
  (as_pattern_target (attribute object: (identifier) @_self attribute: (_) @assigned))]
  (#any-of? @_self "self" "cls"))

; A bare `Final` or `ClassVar` leaves the type to be inferred.
(assignment left: [(identifier) @typed (attribute attribute: (_) @typed)] type: (_) @_type
  (#not-any-of? @_type "Final" "ClassVar" "typing.Final" "typing.ClassVar" "t.Final" "t.ClassVar"))
(decorated_definition (decorator (identifier) @_decorator) (function_definition name: (_) @typed)
  (#eq? @_decorator "property"))

; A checker takes these from a body whatever the signature says. An empty method is abstract.
[(return_statement (_)) (yield)] @result
(yield) @generator
(function_definition body: (block [(pass_statement) (raise_statement) (expression_statement (ellipsis))] @stub .))

(function_definition body: (block (expression_statement (call function: (_) @_exit)) @stub .)
  (#any-of? @_exit "exit" "sys.exit" "os._exit"))

; These have one type, whatever goes into them.
(call function: (attribute object: (string)) arguments: (_) @sealed)
(call function: (identifier) @_builtin arguments: (_) @sealed
  (#any-of? @_builtin "str" "int" "float" "bytes" "len" "repr" "print"))
(interpolation) @sealed
(raise_statement (_) @sealed)

; A plain new method makes its class fit no fewer protocols.
(class_definition !superclasses body: (block (function_definition name: (_) @_name) @optional)
  (#not-match? @_name "^__"))
(class_definition superclasses: (_) @_bases body: (block (function_definition name: (_) @_name) @optional)
  (#not-match? @_bases "Protocol") (#not-match? @_name "^__"))

(import_statement name: (dotted_name . (identifier) @name @namespace @source) @alias @import)
(import_statement name: (aliased_import name: (_) @source alias: (_) @name @namespace) @alias @import)
(import_statement) @import @wrap
(import_from_statement module_name: (_) @source) @import @wrap
(import_from_statement name: (dotted_name (identifier) @name @imported) @alias)
(import_from_statement name: (aliased_import name: (dotted_name (identifier) @imported) alias: (_) @name @renamed) @alias)
(wildcard_import) @star

; Each entry of `__all__` exports one name. Anything else about the list may change them all.
((expression_statement
  [(assignment left: (identifier) @_all)
   (augmented_assignment left: (identifier) @_all)
   (call function: (attribute object: (identifier) @_all))]) @wrap @everything @listed
  (#eq? @_all "__all__"))
(assignment left: (identifier) @_all right: (_ (string (string_content) @name) @alias)
  (#eq? @_all "__all__"))

; Strings that hold types.
(type) @types
(class_definition superclasses: (_) @types)
(assignment type: (_) @_type right: (_) @types (#eq? @_type "TypeAlias"))
(call function: [(identifier) @_cast (attribute attribute: (_) @_cast)] arguments: (argument_list . (string) @types)
  (#eq? @_cast "cast"))
(call function: [(identifier) @_new (attribute attribute: (_) @_new)] arguments: (_) @types
  (#any-of? @_new "TypeVar" "NewType" "TypeAliasType" "TypedDict" "NamedTuple"))
(subscript value: [(identifier) @_generic (attribute attribute: (_) @_generic)] subscript: (_) @types
  (#any-of? @_generic "Optional" "Union" "Callable" "Type" "List" "Dict" "Set" "Tuple" "Sequence"
    "Mapping" "Iterable" "Iterator" "Awaitable" "type" "list" "dict" "set" "tuple"))
(subscript value: [(identifier) @_generic (attribute attribute: (_) @_generic)] subscript: (string) @types
  (#match? @_generic "^([A-Z][a-z]|deque$|defaultdict$|frozenset$)") (#not-eq? @_generic "Literal"))
((comment) @everything @code (#match? @code "^# ?type: *([A-Za-hj-z_(]|int)"))

(expression_statement . (string (string_start) @_quote) . (#not-match? @_quote "[fF]")) @skip
(keyword_argument name: (_) @keyword)
(keyword_pattern . (identifier) @keyword)
((if_statement condition: (_) @_condition) @conditional
  (#match? @_condition "sys[.](platform|version_info)|os[.]name"))
