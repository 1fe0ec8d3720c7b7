//! What frameworks do by name when the code runs, which judges do not see.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use warden_catalog::Language;
use warden_lsp_proto::{Encoding, LineIndex, Severity};
use warden_scope::{Complaint, Index, Sources, Unbound, rules};
use warden_workspace::Edits;

use super::Hearing;
use super::both_trees::{Age, Heard};
use crate::{Basis, Due, Opinion, Problem, Repository, Role, Round};

/// The id under which lost bindings are told.
const JUDGE: &str = "bindings";

/// The texts that the second tree has in place of the checkout's. One that was not kept stays as it is.
fn old_texts(edits: &Edits) -> Vec<(PathBuf, Option<Arc<str>>)> {
    let kept = edits.iter().filter(|(_, it)| it.old != warden_workspace::Content::Unknown);
    kept.map(|(path, edit)| (path.clone(), edit.old.text())).collect()
}

impl Repository {
    /// Takes out the errors that come only from a type checker's blindness to a framework. They are
    /// those of the checkout with these edits `undone`.
    pub async fn drop_blind_spots(
        &self,
        problems: &mut BTreeMap<PathBuf, Vec<Problem>>,
        undone: &Edits,
        deadline: Instant,
    ) {
        for &language in Language::ALL.iter().filter(|it| rules(Some(**it)).usage().has_blind_spots)
        {
            let is_own = |path: &Path| Language::of_name(path) == Some(language);
            let own = problems.iter().filter(|(path, _)| is_own(path));
            let errors = Vec::from_iter(
                own.flat_map(|(path, all)| all.iter().map(|it| (path.clone(), it.clone()))),
            );
            if errors.is_empty() {
                continue;
            }
            let replaced = old_texts(undone);
            let search = move |index: &mut Index| {
                let complaints = errors.iter().map(|(path, it)| Complaint {
                    path,
                    line: it.line,
                    code: it.code.as_deref().unwrap_or_default(),
                    message: &it.message,
                });
                let sources = Sources::new(index, replaced, deadline);
                rules(Some(language)).blind_spots(&sources, &Vec::from_iter(complaints))
            };
            let mut are_blind =
                self.search(&language.into(), search).await.unwrap_or_default().into_iter();
            for (_, all) in problems.iter_mut().filter(|(path, _)| is_own(path)) {
                all.retain(|_| are_blind.next() != Some(true));
            }
        }
        problems.retain(|_, all| !all.is_empty());
    }
}

impl Hearing<'_> {
    /// The uses by name that the session's changes have left without a declaration. The first word
    /// looks only at the changes that are `due`, unless errors stand which it must find again.
    pub(super) async fn lost_bindings(&self, due: &[Due]) -> Option<Heard> {
        let (edits, deadline) = (&self.view.edits, self.check.search_limit());
        let takes_all = self.basis == Basis::Whole || !self.marked.is_empty();
        let due = HashSet::<_>::from_iter(due.iter().map(|it| &it.path));
        let mut changed = BTreeMap::<Language, Vec<PathBuf>>::new();
        for (path, edit) in edits.iter().filter(|(path, _)| takes_all || due.contains(path)) {
            let Some((language, old)) = Language::of_name(path).zip(edit.old.text()) else {
                continue;
            };
            if rules(Some(language)).usage().binding_words.iter().any(|it| old.contains(it)) {
                changed.entry(language).or_default().push(path.clone());
            }
        }
        changed.first_key_value()?;
        let mut sorted = Vec::new();
        for (language, changed) in changed {
            let replaced = old_texts(edits);
            let search = move |index: &mut Index| {
                let (before, now) =
                    (Sources::new(index, replaced, deadline), Sources::new(index, [], deadline));
                let lost = rules(Some(language)).lost_bindings(&before, &now, &changed);
                Vec::from_iter(
                    lost.into_iter()
                        .map(|it| (it.path.clone(), problem(&now.text(&it.path), it), Age::New)),
                )
            };
            sorted.extend(
                self.check.repository.search(&language.into(), search).await.unwrap_or_default(),
            );
        }
        // A file that was not parsed in time would seem to have lost all that it declared.
        (Instant::now() < deadline).then_some(())?;
        let mut opinion = Opinion::new(JUDGE);
        opinion.read.extend(self.marked.iter().cloned());
        Some(Heard {
            round: Round::Builds,
            role: Role::Extra,
            asked: Default::default(),
            opinion,
            sorted,
        })
    }
}

fn problem(text: &str, Unbound { start, framework, message, .. }: Unbound) -> Problem {
    let at = LineIndex::new(text.as_bytes()).position(start, Encoding::Utf32);
    let problem = Problem::new("", at.line + 1, at.character + 1, Severity::Error, message);
    Problem { source: Some(framework.to_owned()), ..problem }
}
