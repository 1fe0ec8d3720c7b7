//! The specifiers that must change when a JavaScript module, or a file that one imports, moves.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use tree_sitter::Node;

use super::resolver::Resolver;
use super::script::{is_relative, module_of, package_of};
use super::{join, rebased};
use crate::syntax::tree_of;
use crate::text::{extension, file_name, folder};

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

/// A string that leads to a file before a move, and not after it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StaleSpecifier {
    /// Its bytes between the quotes, in the text without a byte order mark.
    pub span: Range<usize>,
    /// What takes its place. `None` is for an alias that cannot follow, and for a string that may be no import.
    pub new: Option<String>,
}

/// What goes stale in a script when `from`, a file or a folder, becomes `to`. The script may itself
/// be among what moves. `None` where it cannot be parsed in time.
pub fn stale_specifiers(
    path: &Path,
    text: &str,
    (from, to): (&Path, &Path),
    deadline: Instant,
) -> Option<Vec<StaleSpecifier>> {
    let (tree, _) = tree_of(path, text, deadline)?;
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
                stale.push(StaleSpecifier { span, new: new.flatten() });
            }
        } else if join(folder(&new_path), written) != *new.as_ref().unwrap_or(&old) {
            let new = is_import.then(|| relative(folder(&new_path), &new.unwrap_or(old)));
            stale.push(StaleSpecifier { span, new });
        }
    }
    stale.sort_by_key(|it| it.span.start);
    Some(stale)
}

fn is_specifier(string: Node, text: &str) -> bool {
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
fn after_move(written: &Path, file: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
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
fn by_alias(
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
fn described_by(file: &Path) -> Option<PathBuf> {
    let (name, kind) = file_name(file).rsplit_once(".d.")?;
    let script = file.with_file_name(format!("{name}.{}", kind.replace("ts", "js")));
    script.is_file().then_some(script)
}

fn relative(folder: &Path, path: &Path) -> String {
    let shared = folder.iter().zip(path).take_while(|(a, b)| a == b).count();
    let up = vec![".."; folder.iter().count() - shared];
    let down = path.iter().skip(shared).filter_map(|name| name.to_str());
    let start = if up.is_empty() { vec!["."] } else { up };
    start.into_iter().chain(down).collect::<Vec<_>>().join("/")
}
