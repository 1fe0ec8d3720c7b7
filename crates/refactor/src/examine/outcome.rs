//! Putting the servers' answers and the meanings of the mentions together.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use warden_catalog::resolved;
use warden_check::{Reason, Uncovered};
use warden_lsp_proto::{Encoding, LineIndex, Range, uri_to_path};
use warden_scope::Role;
use warden_workspace::Inventory;

use super::file::{File, Meaning, Mention};
use super::identity::Identity;
use super::shorthands::Sides;
use super::{Request, Use};

/// What a cross-examination found. For a rename, all of it is in the first server's encoding.
#[derive(Default)]
pub struct Examination {
    /// The uses that the first answer lacked.
    pub added: Vec<Use>,
    /// For a rename, the places in the answer at which two names can stand, as in an import, each
    /// with what the examination would put there.
    pub(crate) two_sided: Vec<Use>,
    /// Whether no other file can refer to the symbol.
    pub is_local: bool,
    /// Mentions in code that their server could not resolve.
    pub unresolved: Vec<Use>,
    /// Mentions in strings and comments.
    pub prose: Vec<Use>,
    /// The files that may use the symbol, and that no server read.
    pub uncovered: Vec<Uncovered>,
    /// Whether the search for mentions ended before it had seen every file.
    pub cut_short: bool,
}

/// The answers so far. The files that it is given are in order of path.
pub(super) struct Tally {
    added: Vec<Use>,
    answered: HashSet<PathBuf>,
}

fn by_file<'a>(uses: impl IntoIterator<Item = &'a Use>) -> BTreeMap<PathBuf, Vec<&'a Use>> {
    let mut by_uri: BTreeMap<&str, Vec<&Use>> = BTreeMap::new();
    uses.into_iter().for_each(|found| by_uri.entry(&found.uri).or_default().push(found));
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, uses) in by_uri.into_iter().filter_map(|(uri, uses)| Some((uri_to_path(uri)?, uses)))
    {
        files.entry(path).or_default().extend(uses);
    }
    files
}

/// The file at a path, which a server may give by way of a link.
fn find<'a>(files: &'a mut [File], path: &PathBuf) -> Option<&'a mut File> {
    let search = |path: &PathBuf| files.binary_search_by(|file| file.path.cmp(path)).ok();
    let at = search(path).or_else(|| search(&resolved(path)))?;
    files.get_mut(at)
}

impl Tally {
    /// Marks the mentions that are in the first answer.
    pub(super) fn new(files: &mut [File], first: &[Use]) -> Self {
        let mut answered = HashSet::new();
        for (path, uses) in by_file(first) {
            if let Some(file) = find(files, &path) {
                let touched = file.touched_by(uses.iter().copied());
                file.note_written(&uses, &touched);
                file.list(touched);
                answered.insert(file.path.clone());
            }
            answered.insert(path);
        }
        Self { added: Vec::new(), answered }
    }

    /// Takes from a further answer what is new. A place that does not spell the name, like the
    /// use of an alias, is taken only in a file that no earlier answer had.
    pub(super) fn add(
        &mut self,
        files: &mut [File],
        answer: Vec<Use>,
        encoding: Encoding,
        inventory: &Inventory,
    ) {
        for (path, uses) in by_file(&answer) {
            let Some(file) = find(files, &path) else {
                let is_read = uses.iter().all(|found| found.new_text.is_none());
                if is_read && inventory.owns(&path) && self.answered.insert(path) {
                    self.added.extend(uses.into_iter().cloned());
                }
                continue;
            };
            let is_first = self.answered.insert(file.path.clone());
            let touched = file.touched_by(uses.iter().copied());
            file.note_written(&uses, &touched);
            let is_new = |(_, touched): &(&Use, std::ops::Range<usize>)| match &file.mentions
                [touched.clone()]
            {
                [] => is_first,
                mentions => mentions.iter().all(|mention| mention.meaning != Meaning::Listed),
            };
            let (uses, touched): (Vec<_>, Vec<_>) =
                uses.into_iter().zip(touched).filter(is_new).unzip();
            let lines = file.lines();
            self.added.extend(uses.into_iter().map(|found| converted(found, &lines, encoding)));
            file.list(touched);
        }
    }

    /// Adds from the text the mentions that mean the symbol and that no answer had.
    pub(super) fn conclude(
        self,
        files: Vec<File>,
        identity: &Identity,
        request: Request<'_>,
        encoding: Encoding,
        complete: bool,
    ) -> Examination {
        let mut found =
            Examination { added: self.added, cut_short: !complete, ..Examination::default() };
        let new = if let Request::Rename(name) = request { Some(name) } else { None };
        for mut file in files {
            file.resolve_exports();
            for mention in &mut file.mentions {
                mention.meaning = match (&mention.meaning, new.is_some()) {
                    (Meaning::Shared, false) => Meaning::Ours,
                    (Meaning::Shared, true) if mention.shorthand.is_none() => Meaning::Unresolved,
                    (Meaning::Ours, true)
                        if mention.role == Role::Shorthand && mention.shorthand.is_none() =>
                    {
                        Meaning::Unread(Reason::Shorthand)
                    }
                    _ => continue,
                };
            }
            let spelled = |it: &Mention| {
                let sides = Sides::of(it, &file, identity)?;
                Some(sides.spelled(&identity.name, new?))
            };
            let lacking = |it: &Mention| {
                // The definition at a shorthand is that of its other name.
                let is_ours = it.meaning == Meaning::Ours || it.shorthand.is_some();
                (is_ours && it.meaning != Meaning::Listed)
                    .then(|| spelled(it).or(new.map(str::to_owned)))
            };
            found.added.extend(file.edits(lacking, encoding));
            let listed = |it: &Mention| spelled(it).filter(|_| it.meaning == Meaning::Listed);
            found.two_sided.extend(file.edits(|it| listed(it).map(Some), encoding));
            let uses = |wanted: fn(&Mention) -> bool| {
                file.uses(|it| wanted(it) && it.shorthand.is_none(), encoding)
            };
            found.unresolved.extend(uses(|it| it.meaning == Meaning::Unresolved));
            found.prose.extend(uses(|it| it.meaning == Meaning::Open));
            let reason = file.mentions.iter().find_map(|mention| match &mention.meaning {
                Meaning::Unread(reason) => Some(reason.clone()),
                _ => None,
            });
            found.uncovered.extend(reason.map(|reason| Uncovered { path: file.path, reason }));
        }
        found
    }
}

fn converted(found: &Use, lines: &LineIndex<'_>, encoding: Encoding) -> Use {
    let [start, end] =
        [found.range.start, found.range.end].map(|at| lines.convert(at, found.encoding, encoding));
    Use { range: Range::new(start, end), encoding, ..found.clone() }
}
