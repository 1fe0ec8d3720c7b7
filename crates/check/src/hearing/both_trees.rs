//! One judge's errors in the checkout, and whether the other tree has each.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use rustc_hash::{FxHashMap, FxHashSet};
use warden_catalog::{Build, Language};
use warden_files::read_source;
use warden_lsp_proto::Severity;
use warden_workspace::{Content, digest};

use super::Hearing;
use crate::matching::{ByFile, Match, compare};
use crate::results::Keeping;
use crate::{
    Assignment, Basis, Cause, Due, Gap, Judge, Opinion, Problem, Question, Role, Round, Side,
};

/// A build that takes longer than this has the other tree begun beside it, in case that is needed.
const SLOW: Duration = Duration::from_secs(2);
/// A judge is asked for the fixes of this many new errors.
const MAX_FIXES: usize = 3;

/// Whether the other tree has an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Age {
    New,
    Old,
    Unknown,
}

/// What one judge found.
pub(super) struct Heard {
    pub(super) round: Round,
    pub(super) role: Role,
    pub(super) asked: FxHashSet<PathBuf>,
    pub(super) opinion: Opinion,
    pub(super) sorted: Vec<(PathBuf, Problem, Age)>,
}

impl Heard {
    pub(super) fn has_own_errors(&self) -> bool {
        self.sorted.iter().any(|(_, it, age)| *age == Age::New && it.severity == Severity::Error)
    }
}

/// A judge in one round.
#[derive(Clone, Copy)]
struct Seat<'a> {
    judge: &'a dyn Judge,
    /// Whether its errors in one file can depend on which others it is asked about.
    is_batch: bool,
}

impl Hearing<'_> {
    pub(super) async fn both_trees(
        &self,
        round: Round,
        Assignment { judge, due }: Assignment<'_>,
        has_room: bool,
    ) -> Heard {
        let (seat, role) =
            (Seat { judge: &*judge, is_batch: round != Round::Servers }, judge.role());
        let present =
            Vec::from_iter(due.iter().filter(|due| !self.is_absent(&due.path, Side::Now)).cloned());
        let existed = Vec::from_iter(
            due.iter().filter(|due| !self.is_absent(&due.path, Side::Without)).cloned(),
        );
        let beside = async {
            if has_room && judge.is_single_threaded() && !self.view.is_unchanged() {
                tokio::time::sleep(SLOW).await;
                self.ask(seat, Side::Without, &existed).await;
            }
            std::future::pending().await
        };
        let mut opinion = tokio::select! {
            opinion = self.ask(seat, Side::Now, &present) => opinion,
            never = beside => never,
        };
        let asked: FxHashSet<_> = due.into_iter().map(|due| due.path).collect();
        let mut sorted = self.sort(seat, &mut opinion, &asked, existed).await;
        sorted.retain(|(_, _, age)| role != Role::LooseTypes || *age == Age::New);
        if !judge.is_configured() {
            self.mind_blind_spots(&mut sorted).await;
        }

        let is_news =
            |it: &&mut (PathBuf, Problem, Age)| it.2 == Age::New && !self.marked.contains(&it.0);
        let mut news: Vec<_> = sorted.iter_mut().filter(is_news).take(MAX_FIXES).collect();
        let fixes =
            join_all(Vec::from_iter(news.iter().map(|it| judge.quick_fix(&it.0, &it.1)))).await;
        news.iter_mut().zip(fixes).for_each(|(it, fix)| it.1.fix = fix);
        Heard { round, role, asked, opinion, sorted }
    }

    /// Has the slow builds of these files judge the other tree, for a later hearing.
    pub(crate) async fn study(&self, due: &[Due]) {
        let mut builds = self.check.panel.assign(Round::Builds, due, &self.view);
        if builds.iter().all(|it| it.judge.role() != Role::Full) {
            builds = self.check.panel.assign(Round::Engines, due, &self.view);
        }
        builds.retain(|it| it.judge.is_single_threaded());
        let asked = builds
            .iter()
            .map(|it| self.ask(Seat { judge: &*it.judge, is_batch: true }, Side::Without, &it.due));
        join_all(Vec::from_iter(asked)).await;
    }

    pub(super) fn is_absent(&self, path: &Path, side: Side) -> bool {
        match self.view.edits.get(path) {
            Some(edit) => {
                *(if side == Side::Now { &edit.new } else { &edit.old }) == Content::Absent
            }
            // One that the session has made and removed again is in neither tree.
            None => self.view.inventory.watch().is_ignored(path).is_none() && !self.view.has(path),
        }
    }

    /// What a judge finds in one tree. It is asked only what it has not answered before.
    async fn ask(&self, Seat { judge, is_batch }: Seat<'_>, side: Side, due: &[Due]) -> Opinion {
        let (view, results, tree) =
            (&self.view, &self.check.repository.results, self.view.id(side));
        let known = results.of(view, tree);
        // The first word takes the other tree as well as it quickly can, which the last must not rely on.
        let is_quick = (self.basis, side) == (Basis::Near, Side::Without);
        let key = if is_quick { digest((judge.key(), Basis::Near)) } else { judge.key() };
        let mut opinion = Opinion::default();
        if is_quick || self.basis == Basis::Whole {
            let keys = [key].into_iter().chain(is_quick.then(|| judge.key()));
            keys.filter_map(|key| known.get(&key))
                .for_each(|it| opinion.absorb(Opinion::clone(it)));
        }
        let is_known = |due: &&Due| match side {
            Side::Now => opinion.has_answered(&due.path) && (is_batch || !due.may_be_inactive()),
            Side::Without => opinion.has_answered(&due.path) || opinion.is_whole,
        };
        let open: Vec<_> = due.iter().filter(|due| !is_known(due)).cloned().collect();
        if open.is_empty() && !opinion.judge.is_empty() {
            return opinion;
        }
        let (due, basis, deadline) =
            (if is_batch { due } else { &open }, self.basis, self.check.deadline);
        let mut later = judge.judge(Question { due, view, side, basis, deadline }).await;
        later.is_full = judge.role() == Role::Full;
        let has_answered = later.is_whole || !(later.read.is_empty() && later.unread.is_empty());
        if has_answered
            && !later.is_inexact
            && (later.gaps.is_empty() || !is_batch)
            && (is_batch && side == Side::Without || view.is_current().await)
        {
            let is_passing = basis == Basis::Near && tree != view.id(Side::Without);
            results.add(
                view,
                (tree, key),
                later.clone(),
                if is_passing { Keeping::InMemory } else { Keeping::OnDisk },
            );
        }
        opinion.absorb(later);
        opinion
    }

    async fn sort(
        &self,
        seat: Seat<'_>,
        now: &mut Opinion,
        asked: &FxHashSet<PathBuf>,
        existed: Vec<Due>,
    ) -> Vec<(PathBuf, Problem, Age)> {
        let view = &self.view;
        let counts = |it: &&Problem| it.severity == Severity::Error || self.check.warnings;
        // A server's stored opinion also has the files that earlier hearings asked about.
        let is_wanted =
            |path: &PathBuf| asked.contains(path) || now.is_whole || !now.read.contains(path);
        let mut open = by_file(now, is_wanted, counts);
        let (mut sorted, mut is_unmasked) = (Vec::new(), false);
        let mut settle = |new: ByFile,
                          old: Option<&Opinion>,
                          is_sure: &dyn Fn(&Path, bool) -> bool| {
            let is_near = |path: &PathBuf| new.contains_key(path) || view.edits.contains_key(path);
            let old_errors = old.map(|old| by_file(old, is_near, counts)).unwrap_or_default();
            let by_line = old.is_some_and(|old| old.judge != now.judge);
            let matches = compare(&old_errors, &new, &view.edits, &self.renames, by_line);
            let errors = new.iter().flat_map(|(path, all)| all.iter().map(move |it| (*path, *it)));
            let errors: Vec<_> = errors.zip(matches).collect();
            is_unmasked |= may_be_unmasked(&old_errors, &errors);
            for ((path, problem), found) in errors {
                let age = match (is_sure(path, found.is_old), found.is_old) {
                    (false, _) => Age::Unknown,
                    (true, false) if !found.is_written || seat.judge.role() != Role::LooseTypes => {
                        Age::New
                    }
                    (true, _) => Age::Old,
                };
                sorted.push((path.clone(), problem.clone(), age));
            }
        };
        if open.is_empty() || view.is_unchanged() {
            settle(open, Some(now), &|_, _| true);
            return sorted;
        }

        // Where the other tree cannot be made again, or only by a whole build, any judge's word on
        // it will do.
        let is_lost = view.original_id() != view.id(Side::Without);
        if is_lost || (!seat.is_batch && seat.judge.reads_disk()) {
            let mut known =
                Vec::from_iter(self.check.repository.results.of(view, view.original_id()));
            known.sort_by_key(|(key, _)| *key != seat.judge.key());
            let is_alike = |it: &Arc<Opinion>| {
                it.judge == now.judge || (seat.judge.role() == Role::Full && it.is_full)
            };
            for (key, old) in known.iter().filter(|(_, it)| is_alike(it) && !it.is_stopped) {
                let is_whole = old.is_whole && *key == seat.judge.key();
                let covered: ByFile =
                    open.extract_if(.., |path, _| is_whole || old.read.contains(*path)).collect();
                settle(covered, Some(old), &|_, _| true);
            }
        }
        let has_moves = open.keys().any(|path| view.edits.contains_key(*path));
        let is_needed = |due: &Due| {
            open.contains_key(&due.path) || (has_moves && view.edits.contains_key(&due.path))
        };
        let others = open.keys().filter(|path| {
            !seat.is_batch && !asked.contains(**path) && !self.is_absent(path, Side::Without)
        });
        let mut due: Vec<_> =
            others.map(|path| Due::new((*path).clone(), Cause::Predicted)).collect();
        due.extend(existed.into_iter().filter(|due| seat.is_batch || is_needed(due)));
        let has_strays = open.keys().any(|path| !self.is_absent(path, Side::Without));
        let old = match !open.is_empty() && (!due.is_empty() || has_strays) {
            true => self.ask(seat, Side::Without, &due).await,
            false => Opinion::new(&now.judge),
        };
        let is_answered = |path: &Path| {
            let is_extra = seat.is_batch && !asked.contains(path) && old.gaps.is_empty();
            (old.has_answered(path) || old.is_whole || is_extra)
                && (!old.is_stopped || now.is_stopped)
        };
        let is_sure = |path: &Path, is_old: bool| match is_old {
            true => !old.is_inexact && !self.may_owe_to_lost_state(path),
            false => is_answered(path) || self.is_absent(path, Side::Without),
        };
        settle(open, Some(&old), &is_sure);
        now.is_unmasked = is_unmasked;
        let is_unsure = sorted.iter().any(|it| it.2 == Age::Unknown);
        now.gaps.extend(old.gaps.into_iter().filter(|_| is_unsure));
        let first_old =
            sorted.iter().find(|it| it.2 == Age::Old).filter(|_| now.is_stopped && old.is_stopped);
        let outcome = first_old
            .map(|it| format!("stops at an older error, so the server judges: {}", it.1.message));
        now.notes.extend(
            outcome.map(|outcome| Gap::CheckerUnusable { judge: now.judge.clone(), outcome }),
        );
        sorted
    }

    /// Whether an error that a judge finds in both trees may yet be due to a change of the session's
    /// that could not be taken out: of a package, or of a file whose old text was not kept.
    fn may_owe_to_lost_state(&self, path: &Path) -> bool {
        let (view, language) = (&self.view, Language::of_name(path));
        let imports = |names: Vec<&str>| {
            read_source(path).is_ok_and(|text| names.iter().any(|it| text.contains(it)))
        };
        let is_packaged =
            view.has_new_packages() && language.is_some_and(|it| it.facts().has_packages);
        view.edits
            .iter()
            .any(|(other, edit)| edit.old == Content::Unknown && view.bears_on(path, other, edit))
            || (is_packaged
                && view.packages[0].only_added_to(&view.packages[1]).is_none_or(imports))
    }
}

/// Whether an old error is gone, while a new one is on a line that the session did not write. A
/// compiler stops at an error, and any judge can lose its way in the rest of that file.
fn may_be_unmasked(old: &ByFile, new: &[((&PathBuf, &Problem), Match)]) -> bool {
    let mut left: FxHashMap<_, _> = old.iter().map(|(path, all)| (*path, all.len())).collect();
    for ((path, _), _) in new.iter().filter(|it| it.1.is_old) {
        left.entry(path).and_modify(|count| *count = count.saturating_sub(1));
    }
    left.retain(|_, count| *count > 0);
    let is_compiled =
        |path| Language::of_name(path).is_some_and(|it| it.facts().build == Build::Units);
    new.iter().any(|((path, _), it)| {
        !it.is_old
            && !it.is_written
            && (left.contains_key(path) || (is_compiled(path) && !left.is_empty()))
    })
}

fn by_file<'a>(
    opinion: &'a Opinion,
    wanted: impl Fn(&PathBuf) -> bool,
    counts: impl Fn(&&Problem) -> bool,
) -> ByFile<'a> {
    let files = opinion.problems.iter().filter(|(path, _)| wanted(path));
    files
        .map(|(path, all)| (path, Vec::from_iter(all.iter().filter(&counts))))
        .filter(|it| !it.1.is_empty())
        .collect()
}
