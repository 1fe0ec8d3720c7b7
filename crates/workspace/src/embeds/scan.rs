//! The files that one source has its compiler read, other than by an import.

use std::cell::LazyCell;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use warden_catalog::resolved;

/// Of one source, this many are kept.
const MAX_EMBEDS: usize = 1_000;
/// The files of C and its kin that a server can judge on their own.
const C_CODE: &str = "c cc cpp cxx m mm cu h hh hpp hxx cuh";
/// Those that are only ever included, and may include others in turn.
const C_PARTS: &str = "def inc inl ipp tcc tpp";
/// Where Rust's macros look for a relative path, besides the source's own folder.
const CRATE_FOLDERS: [&str; 3] = ["", "src", "templates"];

type Pattern = LazyLock<Option<Regex>>;

/// A macro or an attribute that takes a path, such as `include_str!("a")` or `#[grammar = "a"]`.
static RUST: Pattern = LazyLock::new(|| {
    let call = r#"(?P<name>include[a-z_]*|_file[a-z_]*|migrate)![(\[{ \r\n]+"#;
    let from_crate = r#"(?:concat![( \r\n]+(?:env!\("CARGO_MANIFEST_DIR"\),[ \r\n]*)?)?"#;
    let attribute = r"(?:#\[|[(,][ \r\n]*)[a-z_]*(?:path|grammar|folder) *= *";
    Regex::new(&format!(r#"(?:{call}{from_crate}|{attribute})r?#?"(?P<path>[^"\n]+)""#)).ok()
});
/// Any string can be a path to a build script.
static BUILD_SCRIPT: Pattern =
    LazyLock::new(|| Regex::new(r#"'"'|"(?:cargo::?rerun-if-changed=)?((?:[^"\\\n]|\\.)*)""#).ok());
static GO_WORD: Pattern = LazyLock::new(|| Regex::new(r#""([^"]+)"|`([^`]+)`|([^ \t]+)"#).ok());

/// Some files that a source names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Embed {
    /// A file, or a folder with all that is in it. A relative path is the end of any file's.
    pub(super) path: PathBuf,
    /// Narrows a folder to what this glob matches in it.
    pub(super) glob: Option<String>,
    pub(super) reads_text: bool,
}

type Scan = fn(&Path, &str) -> Vec<Embed>;

fn scan_for(source: &Path) -> Option<Scan> {
    match source.extension()?.to_str()? {
        "rs" if source.ends_with("build.rs") || source.ends_with("build/main.rs") => {
            Some(build_script)
        }
        "rs" => Some(rust),
        "go" => Some(go),
        other => (is_among(C_CODE, other) || is_among(C_PARTS, other)).then_some(c),
    }
}

fn is_among(extensions: &str, extension: &str) -> bool {
    extensions.split(' ').any(|it| it == extension)
}

fn crate_of(source: &Path) -> Option<&Path> {
    source.ancestors().find(|folder| folder.join("Cargo.toml").is_file())
}

pub(super) fn may_embed(source: &Path) -> bool {
    scan_for(source).is_some()
}

pub(super) fn embeds_of(source: &Path, text: &str) -> Vec<Embed> {
    let mut embeds = scan_for(source).map_or_else(Vec::new, |scan| scan(source, text));
    // A string such as `".."` is seldom meant as all that lies there.
    embeds.retain(|it| it.glob.is_some() || !source.starts_with(&it.path));
    embeds.truncate(MAX_EMBEDS);
    embeds
}

fn rust(source: &Path, text: &str) -> Vec<Embed> {
    let (mut embeds, root) = (Vec::new(), LazyCell::new(|| crate_of(source)));
    for found in RUST.iter().flat_map(|it| it.captures_iter(text)).take(MAX_EMBEDS) {
        let name = found.name("name").map(|it| it.as_str());
        let reads_text = !matches!(name, Some("include_str" | "include_bytes" | "include_dir"));
        let relative = found["path"].trim_start_matches("$CARGO_MANIFEST_DIR");
        let in_crate = root.iter().flat_map(|root| CRATE_FOLDERS.map(|it| root.join(it)));
        let bases = in_crate.chain(source.parent().map(PathBuf::from));
        let paths = bases.map(|base| resolved(&base.join(relative.trim_start_matches('/'))));
        embeds.extend(paths.map(|path| Embed { path, glob: None, reads_text }));
    }
    embeds
}

fn build_script(source: &Path, text: &str) -> Vec<Embed> {
    let strings = BUILD_SCRIPT.iter().flat_map(|it| it.captures_iter(text)).take(MAX_EMBEDS);
    let root = crate_of(source);
    let paths = strings.filter_map(|found| Some(resolved(&root?.join(found.get(1)?.as_str()))));
    let named = paths.map(|path| Embed { path, glob: None, reads_text: true });
    rust(source, text).into_iter().chain(named).collect()
}

fn go(source: &Path, text: &str) -> Vec<Embed> {
    let starts = memchr::memmem::find_iter(text.as_bytes(), "//go:embed ");
    let lists = starts.filter_map(|at| text[at..].lines().next()?.split_once(' '));
    let words = lists.flat_map(|(_, list)| GO_WORD.iter().flat_map(|it| it.captures_iter(list)));
    let patterns = words.map(|word| word.extract::<1>().1[0].trim_start_matches("all:"));
    let embed = |pattern: &str| {
        let glob = pattern.contains(['*', '?', '[']).then(|| pattern.to_owned());
        let path = source.parent()?.join(if glob.is_some() { "" } else { pattern });
        Some(Embed { path, glob, reads_text: false })
    };
    patterns.filter_map(embed).collect()
}

/// The include path is unknown, so a file is known by the end of its own. Headers are left to
/// those who follow their declarations.
fn c(_: &Path, text: &str) -> Vec<Embed> {
    let embed = |line: &str| {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let rest = ["include", "embed"].iter().find_map(|it| directive.strip_prefix(it))?;
        let name = Path::new(rest.trim_start().strip_prefix(['"', '<'])?.split(['"', '>']).next()?);
        let extension = name.extension()?.to_str()?;
        let path = name.components().filter(|it| matches!(it, Component::Normal(_))).collect();
        (!is_among(C_CODE, extension)).then_some(Embed { path, glob: None, reads_text: true })
    };
    text.lines().filter_map(embed).collect()
}
