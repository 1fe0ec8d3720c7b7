//! Whether dropping a value may do more than free its memory.

use tree_sitter::Node;

use crate::signature::{Source, around};
use crate::syntax::{all_of, parts};
use crate::word::{is_among, occurrences};

/// The standard types and bounds that only free memory, and drop what their type arguments name.
const CONTAINERS: &str = "String Vec VecDeque Box Rc Arc Option Result Cow PathBuf OsString CString \
    HashMap HashSet BTreeMap BTreeSet BinaryHeap Cell RefCell Mutex RwLock Range RangeInclusive \
    Duration Instant SystemTime Into AsRef Send Sync";

/// Where the types are named that a piece of a declaration holds by value.
pub(super) fn owned(source: &Source, node: Node) -> Vec<usize> {
    // A type's own parameters are judged where it is used, by its arguments.
    let item = around(node).find(|it| it.kind().ends_with("_item"));
    let item = item.filter(|it| !it.kind().starts_with("function"));
    let generics = item.map_or("", |it| source.field(it, "type_parameters"));
    let (mut found, mut waiting) = (Vec::new(), vec![node]);
    while let Some(node) = waiting.pop() {
        let code = source.code(node);
        match node.kind() {
            "reference_type" | "pointer_type" => {}
            "function_type" if node.child_by_field_name("trait").is_none() => {}
            "abstract_type" | "bounded_type" if says_copy(code) => {}
            "type_identifier" if is_among(CONTAINERS, code) || has_word(generics, code) => {}
            "type_identifier" => found.push(node.start_byte()),
            _ => waiting.extend(parts(node)),
        }
    }
    found
}

pub(super) fn owned_by_type(source: &Source, name: Node) -> Option<Vec<usize>> {
    let item = name.parent()?;
    let above = std::iter::successors(item.prev_sibling(), Node::prev_sibling);
    let above = above.take_while(|it| it.kind() == "attribute_item" || it.is_extra());
    let is_copy = above.filter(|it| !it.is_extra()).any(|it| says_copy(source.code(it)));
    let part = |field| item.child_by_field_name(field).map(|it| owned(source, it));
    match item.kind() {
        _ if is_copy || says_copy(source.field(item, "bounds")) => Some(Vec::new()),
        "struct_item" | "enum_item" | "union_item" => Some(part("body").unwrap_or_default()),
        "type_item" => part("type"),
        _ => None,
    }
}

/// Whether a file implements `Drop` for a type of this name.
pub(super) fn is_implemented(source: &Source, name: &str) -> bool {
    all_of(source.root(), &["impl_item"]).into_iter().any(|it| {
        has_word(source.field(it, "trait"), "Drop") && has_word(source.field(it, "type"), name)
    })
}

fn says_copy(code: &str) -> bool {
    has_word(code, "Copy")
}

fn has_word(code: &str, word: &str) -> bool {
    occurrences(code, word).next().is_some()
}
