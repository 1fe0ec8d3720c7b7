//! The specifiers that must change when a JavaScript module, or a file that one imports, moves.

use std::path::{Path, PathBuf};
use std::time::Instant;

use tree_sitter::Node;
use warden_catalog::rebased;

use super::TypeScript;
use super::reading::is_component;
use super::resolver::Resolver;
use super::specifiers::{is_relative, module_of, package_of};
use crate::links::join;
use crate::syntax::Reader;
use crate::text::{extension, file_name, folder, read};
use crate::{ImportEdit, Index, MoveEdits};

/// The functions and methods whose first argument is a module's specifier.
const LOADERS: [&str; 10] = [
    "import",
    "require",
    "require.resolve",
    "mock",
    "doMock",
    "unmock",
    "importActual",
    "requireActual",
    "requireMock",
    "unstable_mockModule",
];

/// The files that spell the name of what moves, and for an `index` those that import its folder.
pub(super) fn importers(index: &mut Index, from: &Path, limit: Instant) -> Vec<PathBuf> {
    let name = from.file_name().unwrap_or_default().to_string_lossy();
    let name = name.split('.').find(|part| !part.is_empty()).unwrap_or_default();
    let spelled = [format!("/{name}"), format!("/.{name}")];
    let mut files = index.files_with(name);
    files.retain(|it| read(it).is_some_and(|it| spelled.iter().any(|end| it.contains(end))));
    if name == "index" {
        files.extend(index.likely_importers(from, limit));
    }
    files
}

/// See [`Rules::import_edits`](crate::Rules::import_edits). An alias that cannot follow is a doubt,
/// as is a string that may be no import.
pub(super) fn edits(
    path: &Path,
    text: &str,
    (from, to): (&Path, &Path),
    deadline: Instant,
) -> Option<MoveEdits> {
    let (tree, _) = TypeScript.tree(path, text, deadline)?;
    let new_path = rebased(path, from, to).unwrap_or_else(|| path.to_owned());
    let (mut resolver, mut stale) = (Resolver::default(), Vec::new());
    let mut waiting = vec![tree.root_node()];
    while let Some(node) = waiting.pop() {
        let is_plain_template = node.kind() == "template_string" && node.named_child_count() == 1;
        if node.kind() != "string" && !is_plain_template {
            waiting.extend(node.named_children(&mut node.walk()));
            continue;
        }
        let start = node.start_byte() + 1;
        let quoted = text.get(start..node.end_byte().saturating_sub(1)).unwrap_or_default();
        let (written, is_import) = (quoted.split('?').next()?, is_specifier(node, text));
        let is_path = written.contains('/') && is_relative(written);
        let file = (is_import || is_path).then(|| resolver.file(path, written));
        let Some(Ok(file)) = file else { continue };
        let (span, old) = (start..start + written.len(), join(folder(path), written));
        let new = after_move(&old, &file, from, to);
        if !is_relative(written) {
            let names_it = module_of(from).file_name().is_some_and(|name| {
                module_of(Path::new(written)).iter().skip(1).any(|part| part == name)
            });
            if new.is_some() && names_it {
                let new = is_import.then(|| by_alias(&new_path, written, &file, (from, to)));
                stale.push((span, new.flatten()));
            }
        } else if join(folder(&new_path), written) != *new.as_ref().unwrap_or(&old) {
            let new = is_import.then(|| relative(folder(&new_path), &new.unwrap_or(old)));
            stale.push((span, new));
        }
    }
    stale.sort_by_key(|(span, _)| span.start);
    let mut edits = MoveEdits::default();
    for (span, new) in stale {
        match new {
            Some(new) => {
                edits.imports.push(ImportEdit { changes: vec![(span, new)], unconfirmed: None })
            }
            None => edits.doubts.push(span.start),
        }
    }
    // No grammar reads the markup and the styles of a component, so paths there go by their spelling.
    if path == from && from.parent() != to.parent() && is_component(path) {
        let starts = text.match_indices(['"', '\'', '(']).map(|(at, _)| at + 1);
        edits
            .doubts
            .extend(starts.filter(|&at| ["./", "../"].iter().any(|it| text[at..].starts_with(it))));
    }
    Some(edits)
}

pub(super) fn is_specifier(string: Node, text: &str) -> bool {
    let Some(around) = string.parent() else { return false };
    let is_first = around.kind() == "arguments" && around.named_child(0) == Some(string);
    let callee = around.parent().and_then(|call| call.child_by_field_name("function"));
    let callee = callee.filter(|_| is_first).and_then(|it| text.get(it.byte_range()));
    around.child_by_field_name("source") == Some(string)
        || callee.is_some_and(|name| {
            LOADERS.iter().any(|it| name == *it || name.rsplit('.').next() == Some(it))
        })
}

/// The path to write in place of `written`, which leads to `file`, if that moves.
pub(super) fn after_move(written: &Path, file: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    if from.is_dir() {
        let is_inside = file.starts_with(from);
        return is_inside.then(|| rebased(written, from, to).unwrap_or_else(|| written.into()));
    }
    if described_by(file).as_deref().unwrap_or(file) != from {
        return None;
    }
    let new = module_of(to);
    // TypeScript is imported by the name of its output, unless the project does otherwise.
    let ending = match (extension(written), extension(to)) {
        _ if new == to => return Some(new),
        _ if module_of(written) == written => {
            let is_by_folder = file_name(&new) == "index" && file_name(written) != "index";
            return Some(if is_by_folder { folder(&new).to_owned() } else { new });
        }
        ("js" | "jsx" | "mjs" | "cjs", "ts" | "tsx") => "js",
        ("js" | "jsx" | "mjs" | "cjs", "mts") => "mjs",
        ("js" | "jsx" | "mjs" | "cjs", "cts") => "cjs",
        (_, own) => own,
    };
    Some(new.with_added_extension(ending))
}

/// The new spelling of a specifier such as `$lib/a/b`, where its alias stands for a folder that
/// still holds the file.
pub(super) fn by_alias(
    importer: &Path,
    written: &str,
    file: &Path,
    (from, to): (&Path, &Path),
) -> Option<String> {
    let alias = if written.starts_with("@/") { "@" } else { package_of(written) };
    let rest = written.get(alias.len() + 1..)?;
    let moved = rebased(file, from, to).unwrap_or_else(|| to.to_owned());
    let mut resolver = Resolver::pretending(&[&moved]);
    // One more step up is for an `index` file.
    file.ancestors().skip(rest.split('/').count()).take(2).find_map(|folder| {
        let new = after_move(&folder.join(rest), file, from, to)?;
        let new = format!("{alias}/{}", relative(folder, &new).strip_prefix("./")?);
        (resolver.file(importer, &new).ok()? == moved).then_some(new)
    })
}

/// The script beside a declaration file. An import follows that, wherever the declarations are.
pub(super) fn described_by(file: &Path) -> Option<PathBuf> {
    let (name, kind) = file_name(file).rsplit_once(".d.")?;
    let script = file.with_file_name(format!("{name}.{}", kind.replace("ts", "js")));
    script.is_file().then_some(script)
}

pub(super) fn relative(folder: &Path, path: &Path) -> String {
    let shared = folder.iter().zip(path).take_while(|(a, b)| a == b).count();
    let up = vec![".."; folder.iter().count() - shared];
    let down = path.iter().skip(shared).filter_map(|name| name.to_str());
    let start = if up.is_empty() { vec!["."] } else { up };
    start.into_iter().chain(down).collect::<Vec<_>>().join("/")
}
