//! What frameworks do by name when the code runs, which judges do not see.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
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

fn with_blind_spots(path: &Path) -> Option<Language> {
    Language::of_name(path).filter(|it| rules(Some(*it)).usage().has_blind_spots)
}

impl Repository {
    /// For each of the checkout's errors, whether it comes only from a type checker's blindness to a
    /// framework, going by the other files as they are with some edits `undone`.
    pub async fn blind_spots(
        &self,
        errors: &[(PathBuf, Problem)],
        undone: &Edits,
        deadline: Instant,
    ) -> Vec<bool> {
        let (mut by_language, mut are_blind) =
            (BTreeMap::<_, Vec<_>>::new(), vec![false; errors.len()]);
        for (at, error) in
            errors.iter().enumerate().filter(|it| it.1.1.severity <= Severity::Warning)
        {
            with_blind_spots(&error.0)
                .into_iter()
                .for_each(|it| by_language.entry(it).or_default().push((at, error.clone())));
        }
        for (language, errors) in by_language {
            let replaced = old_texts(undone);
            let search = move |index: &mut Index| {
                let now = Sources::new(index, [], deadline);
                let texts = Vec::from_iter(errors.iter().map(|(_, (path, _))| now.text(path)));
                let complaints = errors.iter().zip(&texts).map(|((_, (_, it)), text)| Complaint {
                    text,
                    line: it.line,
                    code: it.code.as_deref().unwrap_or_default(),
                    message: &it.message,
                });
                let sources = Sources::new(index, replaced, deadline);
                let found =
                    rules(Some(language)).blind_spots(&sources, &Vec::from_iter(complaints));
                Vec::from_iter(errors.iter().map(|it| it.0).zip(found))
            };
            let found = self.search(&language.into(), search).await.unwrap_or_default();
            found.into_iter().for_each(|(at, is_blind)| are_blind[at] = is_blind);
        }
        are_blind
    }
}

impl Hearing<'_> {
    /// Drops the new errors that are in a blind spot. An old one is new where the session's changes
    /// have taken it out of one, though the judge says the same in both trees.
    pub(super) async fn mind_blind_spots(&self, sorted: &mut Vec<(PathBuf, Problem, Age)>) {
        if sorted.iter().all(|it| with_blind_spots(&it.0).is_none()) {
            return;
        }
        let (edits, limit, repository) =
            (&self.view.edits, self.check.search_limit(), self.check.repository);
        let clues = edits.iter().filter_map(|(path, edit)| {
            let rules = rules(Some(with_blind_spots(path)?));
            Some(
                rules.clues_to_blind_spots(&edit.old.text()?, &edit.new.text().unwrap_or_default()),
            )
        });
        let clues = BTreeSet::from_iter(clues.flatten());
        let is_open = |(_, it, age): &(PathBuf, Problem, Age)| {
            let message = LazyCell::new(|| it.message.to_lowercase());
            *age != Age::Old || clues.iter().any(|clue| message.contains(clue))
        };
        let open = Vec::from_iter((0..sorted.len()).filter(|&at| is_open(&sorted[at])));
        let errors = |places: &[usize]| {
            Vec::from_iter(places.iter().map(|&at| (sorted[at].0.clone(), sorted[at].1.clone())))
        };
        let are_blind = repository.blind_spots(&errors(&open), &Edits::new(), limit).await;
        let (blind, mut real): (Vec<_>, Vec<_>) =
            open.into_iter().zip(are_blind).partition(|it| it.1);
        real.retain(|it| sorted[it.0].2 == Age::Old);
        let real = Vec::from_iter(real.into_iter().map(|it| it.0));
        let were_blind = repository.blind_spots(&errors(&real), edits, limit).await;
        real.into_iter()
            .zip(were_blind)
            .filter(|it| it.1)
            .for_each(|(at, _)| sorted[at].2 = Age::New);
        let (blind, mut places) = (HashSet::<_>::from_iter(blind.into_iter().map(|it| it.0)), 0..);
        sorted.retain(|_| places.next().is_none_or(|at| !blind.contains(&at)));
    }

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
