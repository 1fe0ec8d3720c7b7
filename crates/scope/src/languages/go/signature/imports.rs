//! Importing the packages that new parameters and arguments name.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::import_name;
use crate::signature::{Source, is_field};
use crate::syntax::{all_of, parts};
use crate::text::extension;
use crate::word::placed_words;

/// The standard packages in common use whose names are no other standard package's.
const STANDARD: &str = "bufio bytes cmp context crypto/tls crypto/x509 database/sql embed \
    encoding/base64 encoding/binary encoding/csv encoding/hex encoding/json encoding/xml errors flag \
    fmt hash io io/fs iter log log/slog maps math math/big net net/http net/http/httptest net/netip \
    net/url os os/exec os/signal path path/filepath reflect regexp runtime slices sort strconv \
    strings sync sync/atomic syscall testing time unicode unicode/utf8 unsafe";

/// Each import with the byte at which it goes. A name means what it does in `origin`, or else the
/// standard package.
pub(super) fn lacking(source: &Source, written: &str, origin: &Source) -> Vec<(usize, String)> {
    let spec = |name: &str| {
        let standard = STANDARD.split_whitespace().find(|it| it.rsplit('/').next() == Some(name));
        let known = import_of(origin, name).map(|it| origin.code(it).to_owned());
        let spec = known.or(standard.map(|it| format!("\"{it}\"")))?;
        (import_of(source, name).is_none() && !is_variable(source, name)).then_some(spec)
    };
    let specs = BTreeSet::from_iter(qualifiers(written).into_iter().filter_map(spec));
    specs.iter().filter_map(|it| placed(source, it)).collect()
}

fn import_of<'s>(source: &'s Source, name: &str) -> Option<Node<'s>> {
    all_of(source.root(), &["import_spec"]).into_iter().find(|it| import_name(source, *it) == name)
}

/// The `a` of each `a.B` in some code, outside its literals.
fn qualifiers(code: &str) -> BTreeSet<&str> {
    let (mut quote, mut is_escaped) = (None, false);
    let is_literal = |it: char| {
        let was_open = quote.is_some();
        match quote {
            None if matches!(it, '"' | '\'' | '`') => quote = Some(it),
            Some(open) if it == open && !is_escaped => quote = None,
            _ => {}
        }
        is_escaped = it == '\\' && !is_escaped && quote != Some('`');
        was_open
    };
    let mut found = BTreeSet::new();
    for piece in code.split(is_literal) {
        for (at, word) in placed_words(piece) {
            let is_member = piece[..at].ends_with('.') && !piece[..at].ends_with("...");
            let member = piece[at + word.len()..].strip_prefix('.').filter(|_| !is_member);
            found.extend(member.filter(|it| it.starts_with(char::is_uppercase)).map(|_| word));
        }
    }
    found
}

/// Whether the file, or the top level of another in its package, seems to declare a name.
fn is_variable(source: &Source, name: &str) -> bool {
    let is_bare = |it: Node| {
        source.code(it) == name
            && it.parent().is_some_and(|parent| !is_field(parent, "operand", it))
    };
    let declares = |text: String| {
        let mut is_in_group = false;
        text.lines().any(|line| {
            is_in_group = line.starts_with("var (") || (is_in_group && !line.starts_with(')'));
            let rest = line.strip_prefix(if is_in_group { "\t" } else { "var " });
            rest.and_then(|it| it.split([' ', ',']).next()) == Some(name)
        })
    };
    let beside = source.path.parent().and_then(|it| it.read_dir().ok()).into_iter().flatten();
    let beside =
        beside.flatten().map(|it| it.path()).filter(|it| extension(it) == "go" && it.is_file());
    all_of(source.root(), &["identifier"]).into_iter().any(is_bare)
        || beside.filter_map(|it| std::fs::read_to_string(it).ok()).any(declares)
}

/// An import in its order in the first group, or else on a line after the others.
fn placed(source: &Source, spec: &str) -> Option<(usize, String)> {
    let lists = all_of(source.root(), &["import_spec_list"]);
    if let Some(list) =
        lists.iter().find(|it| source.code(**it).trim_start_matches('(').starts_with(['\r', '\n']))
    {
        let order =
            |path: &str| (path.contains('.'), path.trim_start_matches(|it| it != '"').to_owned());
        let all = all_of(*list, &["import_spec"]);
        let next = all.iter().find(|it| order(source.code(**it)) > order(spec));
        let before = source.text.get(..next.map_or(list.end_byte() - 1, Node::start_byte))?;
        return Some((before.trim_end().len(), format!("\n\t{spec}")));
    }
    let is_head = |it: &Node| matches!(it.kind(), "package_clause" | "import_declaration");
    let last = parts(source.root()).into_iter().rfind(is_head)?;
    let rest = source.text[last.end_byte()..].lines().next().unwrap_or_default();
    let comment = if rest.trim_start().starts_with("//") { rest.len() } else { 0 };
    let gap = if last.kind() == "package_clause" { "\n\n" } else { "\n" };
    Some((last.end_byte() + comment, format!("{gap}import {spec}")))
}
