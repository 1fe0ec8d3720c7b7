//! The mentions of a name in one file, and what is known of each.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use warden_check::Reason;
use warden_lsp_proto::{Encoding, LineIndex, path_to_uri};
use warden_scope::{FileMentions, Role, Shorthand, rules_for};

use super::Use;
use crate::phrase::is_word_character;

/// What a mention has turned out to mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Nobody has been asked yet.
    Open,
    /// It is in the answer.
    Listed,
    /// It means the symbol, and is not in the answer yet.
    Ours,
    /// It means the symbol or another, like a member of a union type.
    Shared,
    /// It means something else.
    Other,
    /// Its server read it and cannot tell, as after a receiver that has no type.
    Unresolved,
    /// No server read it.
    Unread(Reason),
}

pub(super) struct Mention {
    pub(super) span: Range<usize>,
    pub(super) role: Role,
    pub(super) conditional: bool,
    pub(super) meaning: Meaning,
    /// Whether it is a string that names a property, as in `a['b']`.
    pub(super) is_subscript: bool,
    /// It is known only for a mention that has to do with the symbol.
    pub(super) shorthand: Option<Shorthand>,
    /// For a shorthand, the different texts that the answers to a rename have put there.
    pub(super) written: BTreeSet<String>,
}

pub(super) struct File {
    pub(super) path: PathBuf,
    pub(super) text: Arc<str>,
    /// In order of position.
    pub(super) mentions: Vec<Mention>,
}

impl From<FileMentions> for File {
    fn from(file: FileMentions) -> Self {
        let FileMentions { path, text, mentions, .. } = file;
        let has_subscripts = rules_for(&path).usage().infers_properties;
        let open = |it: warden_scope::Mention| Mention {
            conditional: it.conditional,
            is_subscript: has_subscripts && is_subscript(&text, &it.span),
            ..Mention::open(it.span, it.role)
        };
        let mentions = mentions.into_iter().map(open).collect();
        Self { path, text, mentions }
    }
}

fn is_subscript(text: &str, name: &Range<usize>) -> bool {
    let before = text[..name.start].strip_suffix(['\'', '"']).and_then(|it| it.strip_suffix('['));
    let after = text[name.end..].strip_prefix(['\'', '"']);
    before.is_some_and(|it| it.ends_with(|it| is_word_character(it) || ".)]".contains(it)))
        && after.is_some_and(|it| it.starts_with(']'))
}

impl Mention {
    fn open(span: Range<usize>, role: Role) -> Self {
        let (conditional, is_subscript, shorthand, written) = Default::default();
        Self { span, role, conditional, meaning: Meaning::Open, is_subscript, shorthand, written }
    }

    pub(super) fn is_to_ask(&self) -> bool {
        self.meaning == Meaning::Open && (self.role != Role::Prose || self.is_subscript)
    }

    /// Whether it means the symbol, in the answer or not.
    pub(super) fn is_ours(&self) -> bool {
        matches!(self.meaning, Meaning::Listed | Meaning::Ours)
    }
}

impl File {
    pub(super) fn lines(&self) -> LineIndex<'_> {
        LineIndex::new(self.text.as_bytes())
    }

    pub(super) fn has(&self, meaning: &Meaning) -> bool {
        self.mentions.iter().any(|mention| mention.meaning == *meaning)
    }

    /// Gives every mention that is still to be asked about this meaning.
    pub(super) fn close(&mut self, meaning: &Meaning) {
        let open = self.mentions.iter_mut().filter(|mention| mention.is_to_ask());
        open.for_each(|mention| mention.meaning = meaning.clone());
    }

    /// An entry of a list such as `__all__`, which not every server resolves, means what its module binds the name to.
    pub(super) fn resolve_exports(&mut self) {
        let is_ours = |it: &Mention| {
            let rest = self.text.get(it.span.end..).unwrap_or_default();
            it.is_ours() && !rest.starts_with(" as ")
        };
        let is_binding = |it: &&Mention| matches!(it.role, Role::Import | Role::Declaration);
        let mut bindings = self.mentions.iter().filter(is_binding).peekable();
        if rules_for(&self.path).usage().exports_by_name
            && bindings.peek().is_some()
            && bindings.all(is_ours)
        {
            let open = self.mentions.iter_mut().filter(|it| it.meaning == Meaning::Unresolved);
            open.filter(|it| it.role == Role::Export).for_each(|it| it.meaning = Meaning::Ours);
        }
    }

    /// Drops the mentions that are no calls, and adds the calls under a name that an import gives.
    pub(super) fn keep_calls(&mut self) {
        let text = &*self.text;
        let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
        let alias = |import: &Mention| {
            let rest = text.get(import.span.end..)?.trim_start().strip_prefix("as ")?;
            rest.trim_start().split(|c| !is_word(c)).next().filter(|alias| !alias.is_empty())
        };
        let imports = self.mentions.iter().filter(|it| it.role == Role::Import);
        let aliased = imports.filter_map(alias).flat_map(|alias| text.match_indices(alias));
        let aliased = aliased.filter(|(at, _)| !text[..*at].ends_with(is_word));
        let aliased: Vec<_> = aliased.map(|(at, alias)| at..at + alias.len()).collect();
        self.mentions.extend(aliased.into_iter().map(|span| Mention::open(span, Role::Name)));
        self.mentions.retain(|mention| {
            let after = text.get(mention.span.end..).unwrap_or_default();
            let after = after.trim_start_matches([' ', '!']);
            let is_call = ["(", "<", "::<", "?.("].iter().any(|opening| after.starts_with(opening));
            is_call && matches!(mention.role, Role::Name | Role::Member)
        });
        self.mentions.sort_by_key(|mention| mention.span.start);
        self.mentions.dedup_by_key(|mention| mention.span.start);
    }

    /// For each use in this file, the indexes of the mentions that it touches.
    pub(super) fn touched_by<'a>(
        &self,
        uses: impl IntoIterator<Item = &'a Use>,
    ) -> Vec<Range<usize>> {
        let lines = self.lines();
        let touched = |found: &Use| {
            let [start, end] =
                [found.range.start, found.range.end].map(|at| lines.offset(at, found.encoding));
            // A rename may spell a shorthand out by inserting text on either side of the name.
            let reach = usize::from(start == end);
            let first = self.mentions.partition_point(|it| it.span.end + reach <= start);
            first..self.mentions.partition_point(|it| it.span.start < end + reach).max(first)
        };
        uses.into_iter().map(touched).collect()
    }

    /// Keeps what some edits put in place of the shorthands that they touch.
    pub(super) fn note_written(&mut self, edits: &[&Use], touched: &[Range<usize>]) {
        for (edit, touched) in edits.iter().zip(touched) {
            if let [mention @ Mention { role: Role::Shorthand, .. }] =
                &mut self.mentions[touched.clone()]
            {
                mention.written.extend(edit.new_text.clone());
            }
        }
    }

    pub(super) fn list(&mut self, mentions: impl IntoIterator<Item = Range<usize>>) {
        mentions.into_iter().flatten().for_each(|at| self.mentions[at].meaning = Meaning::Listed);
    }

    /// The mentions that `wanted` accepts, as a server would have given them.
    pub(super) fn uses(&self, wanted: impl Fn(&Mention) -> bool, encoding: Encoding) -> Vec<Use> {
        self.edits(|it| wanted(it).then_some(None), encoding)
    }

    /// The same, each with the new text that `written` gives it.
    pub(super) fn edits(
        &self,
        written: impl Fn(&Mention) -> Option<Option<String>>,
        encoding: Encoding,
    ) -> Vec<Use> {
        let wanted = Vec::from_iter(self.mentions.iter().filter_map(|it| Some((it, written(it)?))));
        if wanted.is_empty() {
            return Vec::new();
        }
        let (uri, lines) = (path_to_uri(&self.path), self.lines());
        let as_use = |(Mention { span, .. }, new_text): (&Mention, _)| {
            let [start, end] = [span.start, span.end].map(|at| lines.position(at, encoding));
            let range = warden_lsp_proto::Range::new(start, end);
            Use { new_text, ..Use::new(uri.clone(), range, encoding) }
        };
        wanted.into_iter().map(as_use).collect()
    }
}
