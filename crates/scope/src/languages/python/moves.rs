//! The imports that must change when a Python module or package moves.

use std::path::{Path, PathBuf};
use std::time::Instant;

use tree_sitter::Node;
use warden_catalog::rebased;

use super::Python;
use super::imports::{module_of, relative_module};
use crate::syntax::Reader;
use crate::text::{file_name, folder, stem};
use crate::{ImportEdit, MoveEdits};

/// The name by which a file or a folder is imported.
pub(super) fn name_of(moved: &Path) -> &str {
    stem(if moved.ends_with("__init__.py") { folder(moved) } else { moved })
}

/// See [`Rules::import_edits`](crate::Rules::import_edits).
pub(super) fn edits(
    path: &Path,
    text: &str,
    (from, to): (&Path, &Path),
    deadline: Instant,
) -> Option<MoveEdits> {
    let (tree, _) = Python.tree(path, text, deadline)?;
    let module = |path: &Path| if from.is_dir() { path.to_owned() } else { module_of(path) };
    let new_path = rebased(path, from, to).unwrap_or_else(|| path.to_owned());
    let importer = Importer { path, new_path, text, from: module(from), to: module(to) };
    let (mut nodes, mut waiting) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = waiting.pop() {
        waiting.extend(node.named_children(&mut node.walk()));
        let is_wanted =
            matches!(node.kind(), "import_statement" | "import_from_statement" | "attribute");
        nodes.extend(is_wanted.then_some(node));
    }
    let mut edits = Vec::new();
    for &node in &nodes {
        let names: Vec<_> = node.children_by_field_name("name", &mut node.walk()).collect();
        match node.child_by_field_name("module_name") {
            Some(source) => edits.extend(importer.mend_from(node, source, &names)),
            None => {
                edits.extend(names.iter().filter_map(|name| importer.mend_plain(*name, &nodes)))
            }
        }
    }
    // A string can name a module too, as in `mock.patch("shop.prices.total")`.
    let dotted = format!("{}.{}", file_name(folder(from)), name_of(from));
    let doubts = text.match_indices(&dotted).map(|(at, _)| at).collect();
    Some(MoveEdits { imports: edits, doubts })
}

struct Importer<'a> {
    path: &'a Path,
    new_path: PathBuf,
    text: &'a str,
    /// The module that moves, without an extension.
    from: PathBuf,
    to: PathBuf,
}

/// A module that an import names.
struct Named {
    module: PathBuf,
    /// For an absolute import, the folder on the search path.
    root: Option<PathBuf>,
}

impl Importer<'_> {
    fn text_of(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }

    /// An absolute name is resolved only where it can lead to what moves.
    fn resolve(&self, dotted: &str) -> Option<Named> {
        if dotted.starts_with('.') {
            return Some(Named { module: relative_module(self.path, dotted)?, root: None });
        }
        let can_be_on_path = |root: &&Path| *root == folder(self.path) || !is_package(root);
        self.from.ancestors().skip(1).filter(can_be_on_path).find_map(|root| {
            let module = dotted.split('.').fold(root.to_owned(), |path, part| path.join(part));
            module.starts_with(&self.from).then(|| Named { module, root: Some(root.to_owned()) })
        })
    }

    fn moved(&self, module: &Path) -> PathBuf {
        rebased(module, &self.from, &self.to).unwrap_or_else(|| module.to_owned())
    }

    /// How the file names a module after the move, in the manner that it did before where it can.
    fn spell(&self, module: &Path, root: Option<&Path>) -> String {
        let dotted = |base: &Path| {
            let parts =
                module.strip_prefix(base).unwrap_or(module).iter().map(|it| it.to_string_lossy());
            parts.collect::<Vec<_>>().join(".")
        };
        let mut above = folder(&self.new_path).ancestors().enumerate();
        let shared = above.find(|(_, base)| module.starts_with(base));
        let is_package = |base: &Path| is_package(base) || base.starts_with(&self.to);
        match (root, shared) {
            (None, Some((up, base))) if up == 0 || is_package(base) => {
                ".".repeat(up + 1) + &dotted(base)
            }
            _ => {
                let is_name = |name: &String| {
                    name.chars().all(|it| it.is_alphanumeric() || "_.".contains(it))
                };
                let own_root = module.ancestors().skip(1).find(|it| !is_package(it));
                let kept = root.filter(|root| {
                    module.starts_with(root)
                        && own_root.is_none_or(|own| own == *root || !own.ends_with("src"))
                });
                kept.map(dotted)
                    .filter(is_name)
                    .unwrap_or_else(|| dotted(own_root.unwrap_or(module)))
            }
        }
    }

    /// `import a.b` and its uses, or `import a.b as c`.
    fn mend_plain(&self, entry: Node, nodes: &[Node]) -> Option<ImportEdit> {
        let name = entry.child_by_field_name("name").unwrap_or(entry);
        let old = self.text_of(name);
        let Named { module, root } = self.resolve(old)?;
        let new = self.spell(&self.moved(&module), root.as_deref());
        let mut changes = vec![(name.byte_range(), new.clone())];
        if entry == name && !old.contains('.') {
            changes[0].1 = format!("{new} as {old}");
        } else if entry == name {
            // The import brings in every package on the way, so all that is under what moves follows.
            let kept = module.strip_prefix(&self.from).map_or(0, |below| below.iter().count());
            let [old, new] =
                [old, &new].map(|path| path.rsplitn(kept + 1, '.').last().unwrap_or(path));
            let objects = nodes.iter().filter_map(|it| it.child_by_field_name("object"));
            let uses = nodes.iter().copied().filter(|it| it.kind() == "attribute").chain(objects);
            let uses = uses.filter(|node| self.text_of(*node) == old);
            changes.extend(uses.map(|node| (node.byte_range(), new.to_owned())));
            changes.sort_by_key(|(span, _)| span.start);
            changes.dedup();
        }
        (new != old).then_some(ImportEdit { changes, unconfirmed: Some(name.end_byte() - 1) })
    }

    /// `from a import b`, where `a` or `a.b` moves, or the file itself does.
    fn mend_from(&self, statement: Node, source: Node, entries: &[Node]) -> Option<ImportEdit> {
        let old = self.text_of(source);
        let is_moved = |entry: &Node| {
            let name = entry.child_by_field_name("name").unwrap_or(*entry);
            let joint = if old.ends_with('.') { "" } else { "." };
            self.resolve(&format!("{old}{joint}{}", self.text_of(name)))
                .filter(|it| it.module == self.from)
        };
        let respelled = self
            .resolve(old)
            .map(|it| (self.spell(&self.moved(&it.module), it.root.as_deref()), it.root));
        let new_source = respelled.as_ref().map_or(old, |(new, _)| new);
        let mut changes = Vec::from_iter(
            (new_source != old).then(|| (source.byte_range(), new_source.to_owned())),
        );
        let Some((at, Named { root, .. })) =
            entries.iter().enumerate().find_map(|(at, it)| Some((at, is_moved(it)?)))
        else {
            let unconfirmed = respelled?.1.map(|_| source.end_byte() - 1);
            return (!changes.is_empty()).then_some(ImportEdit { changes, unconfirmed });
        };
        // The code goes on using the name that it has, so nothing in it can clash with the new one.
        let entry = entries[at];
        let local = self.text_of(entry.child_by_field_name("alias").unwrap_or(entry));
        let (package, name) = (self.spell(folder(&self.to), root.as_deref()), file_name(&self.to));
        let new_entry = if name == local { name.to_owned() } else { format!("{name} as {local}") };
        let is_top_level = package.is_empty() || root.as_deref() == Some(folder(&self.to));
        let own_statement = match is_top_level {
            true => format!("import {new_entry}"),
            false => format!("from {package} import {new_entry}"),
        };
        if package == new_source {
            changes.push((entry.byte_range(), new_entry));
        } else if entries.len() == 1 {
            changes = vec![(statement.byte_range(), own_statement)];
        } else {
            // The entry goes with one comma, and no comment.
            let after = self.text[entry.end_byte()..]
                .strip_prefix(',')
                .map(|it| it.trim_start_matches(' '));
            let span = match after {
                Some(rest) => entry.start_byte()..self.text.len() - rest.len(),
                None if self.text_of(statement).ends_with(')') || at == 0 => entry.byte_range(),
                None => entries[at - 1].end_byte()..entry.end_byte(),
            };
            changes.push((span, String::new()));
            let start = statement.start_byte();
            let before = self.text[..start].rsplit('\n').next().unwrap_or_default();
            let joint =
                if before.trim().is_empty() { format!("\n{before}") } else { "; ".to_owned() };
            changes.push((start..start, own_statement + &joint));
        }
        Some(ImportEdit { changes, unconfirmed: root.map(|_| entry.start_byte()) })
    }
}

fn is_package(folder: &Path) -> bool {
    ["__init__.py", "__init__.pyi"].iter().any(|name| folder.join(name).is_file())
}
