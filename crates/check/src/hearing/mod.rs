//! Giving the due files to judges, round by round, until each is read or nobody is left.

mod both_trees;
mod frameworks;
mod quotes;
mod unread;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{OptionFuture, join_all};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::{Instant, timeout};
use warden_catalog::{Language, LeftOut};
use warden_lsp_proto::Severity;

use self::both_trees::{Age, Heard};
use self::unread::Exposure;
use crate::coverage::{Unread, coverage};
use crate::findings::{Findings, Found};
use crate::{
    Basis, Cause, Check, Doubt, Due, Error, Gap, Problem, Renamed, Report, Role, Round, Side, View,
};

/// Of more files than this that a build leaves out, the server reads those that can reach a change.
const MAX_LEFT_OUT: usize = 200;
/// A hurried word waits this long for builds, and then leaves their files to the last word.
const HURRIED_BUILDS: Duration = Duration::from_secs(4);

/// One hearing of one view.
pub(crate) struct Hearing<'a> {
    pub(crate) check: Check<'a>,
    pub(crate) view: Arc<View>,
    pub(crate) basis: Basis,
    pub(crate) renames: Vec<Renamed>,
    /// The files in which errors that the model has been told of stood.
    pub(crate) marked: FxHashSet<PathBuf>,
}

impl Hearing<'_> {
    /// Hears the judges on `due`. The files `left` were due too, and are not read this time.
    pub(crate) async fn hear(&self, mut due: Vec<Due>, left: Vec<Due>) -> Result<Findings, Error> {
        let (mut heard, mut exposure) = (Vec::<Heard>::new(), None);
        let mut rest = due.clone();
        let lost = self.lost_bindings(&due).await;
        let first = if self.basis == Basis::Whole {
            Round::Builds
        } else {
            Round::NeededBuilds { is_hurried: self.check.is_hurried }
        };
        for round in [first, Round::Engines, Round::Servers, Round::StandIns] {
            if rest.is_empty() || (!heard.is_empty() && Instant::now() >= self.check.deadline) {
                break;
            }
            let mut judges = self.check.panel.assign(round, &rest, &self.view);
            // A judge that no change concerns has nothing new to say of the errors that stand.
            let is_reason = |it: &Due| {
                !self.is_absent(&it.path, Side::Now)
                    && (it.cause != Cause::Standing || self.basis == Basis::Whole)
            };
            let is_concerned = |all: &[Due]| {
                all.iter().any(|it| !self.is_absent(&it.path, Side::Now))
                    && all.iter().any(|it| it.cause == Cause::Changed || is_reason(it))
            };
            judges.retain(|it| is_concerned(&it.due));
            let builds = judges.iter().filter(|it| it.judge.role() == Role::Full).count();
            let has_room =
                std::thread::available_parallelism().is_ok_and(|cores| builds * 2 <= cores.get());
            let all = judges.into_iter().map(|it| self.both_trees(round, it, has_room));
            // Where most builds leave files out, the search for who can reach the change runs meanwhile.
            let is_costly = |due: &Due| left_out_of(&due.path) == LeftOut::ServerAtCost;
            let early =
                (round == Round::Builds && rest.iter().any(is_costly)).then(|| self.exposure());
            let all = async {
                let all = join_all(Vec::from_iter(all));
                match round == (Round::NeededBuilds { is_hurried: true }) {
                    true => timeout(HURRIED_BUILDS, all).await.unwrap_or_default(),
                    false => all.await,
                }
            };
            let (all, early) = tokio::join!(all, OptionFuture::from(early));
            heard.extend(all);
            exposure = early.transpose()?.or(exposure);
            self.narrow(&mut rest, round, &heard, &mut exposure).await?;
        }
        let is_asked = |path: &PathBuf| heard.iter().any(|it| it.asked.contains(path));
        due.retain(|due| {
            due.cause != Cause::Standing || self.basis == Basis::Whole || is_asked(&due.path)
        });
        due.retain(|due| self.view.has(&due.path));
        let mut unread = self.unread(&mut due, &heard, exposure).await?;
        unread.extend(left.iter().map(|due| (due.path.clone(), Unread::Left)));
        let places: FxHashMap<_, _> =
            due.iter().enumerate().map(|(at, due)| (due.path.clone(), at)).collect();
        due.extend(left);
        let opinions: Vec<_> = heard.iter().map(|it| (it.role, &it.opinion)).collect();
        let mut report = coverage(self.basis, &due, &opinions, &unread);
        if !due.is_empty() && self.view.inventory.watch().is_truncated() {
            report.add_gap(Gap::TooManyFiles);
        }
        heard.extend(lost);
        Ok(self.findings(report, heard, &places))
    }

    /// Keeps the files that the next round is to get.
    async fn narrow(
        &self,
        rest: &mut Vec<Due>,
        round: Round,
        heard: &[Heard],
        exposure: &mut Option<Exposure>,
    ) -> Result<(), Error> {
        let full = || heard.iter().filter(|it| it.role == Role::Full);
        if round == Round::Servers {
            let is_taken = |it: &Heard, path: &PathBuf| match it.round {
                Round::Servers => it.asked.contains(path) && !it.opinion.failed_to_start,
                _ => it.opinion.has_answered(path),
            };
            rest.retain(|due| !full().any(|it| is_taken(it, &due.path)));
            return Ok(());
        }
        let read: FxHashSet<_> = full().flat_map(|it| &it.opinion.read).collect();
        // A server's warnings are asked for too.
        let is_for_server =
            |due: &Due| due.may_be_inactive() || (self.check.warnings && due.cause < Cause::InUnit);
        rest.retain(|due| !read.contains(&due.path) || is_for_server(due));
        let is_enough = |it: &&Heard| {
            it.round == Round::Builds && (!it.opinion.is_stopped || it.has_own_errors())
        };
        let left_out: FxHashSet<_> =
            full().filter(is_enough).flat_map(|it| &it.opinion.unread).collect();
        rest.retain(|due| {
            !left_out.contains(&due.path) || left_out_of(&due.path) != LeftOut::Nobody
        });
        let is_costly = |due: &Due| {
            left_out.contains(&due.path)
                && (left_out.len() > MAX_LEFT_OUT
                    || left_out_of(&due.path) == LeftOut::ServerAtCost)
        };
        if round == Round::Builds && rest.iter().any(is_costly) {
            let exposure = match exposure {
                Some(known) => known,
                None => exposure.insert(self.exposure().await?),
            };
            rest.retain(|due| !is_costly(due) || exposure.has(due));
        }
        Ok(())
    }

    fn findings(
        &self,
        mut report: Report,
        heard: Vec<Heard>,
        places: &FxHashMap<PathBuf, usize>,
    ) -> Findings {
        let builds = heard.iter().filter(|it| it.round == Round::Builds && it.role == Role::Full);
        let built: FxHashSet<_> = builds.flat_map(|it| &it.opinion.read).collect();
        let (mut own, mut unattributed, mut old, mut warnings) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        // Judges word a fault differently, so a line has the errors of the first that finds any.
        let mut lines = FxHashMap::default();
        let mut in_order: Vec<_> = heard.iter().enumerate().collect();
        in_order.sort_by_key(|(_, it)| it.role != Role::Full);
        for (number, it) in in_order {
            for (path, problem, age) in &it.sorted {
                let is_overruled =
                    it.round != Round::Builds && it.role == Role::Full && built.contains(path);
                let is_error = problem.severity == Severity::Error && !is_overruled;
                if *lines.entry((path, problem.line, *age, is_error)).or_insert(number) != number {
                    continue;
                }
                let list = match age {
                    Age::New if is_error => &mut own,
                    Age::New if self.check.warnings => &mut warnings,
                    Age::Unknown if is_error => &mut unattributed,
                    Age::Old if is_error => {
                        report.preexisting += 1;
                        if !self.marked.contains(path) {
                            continue;
                        }
                        &mut old
                    }
                    _ => continue,
                };
                let severity = if is_error { Severity::Error } else { Severity::Warning };
                let problem = Problem {
                    path: path.to_string_lossy().into_owned(),
                    severity,
                    ..problem.clone()
                };
                let (judge, is_lint) = (it.opinion.judge.clone(), it.role == Role::Linter);
                list.push(Found { path: path.clone(), problem, judge, is_lint });
            }
        }
        for list in [&mut own, &mut unattributed] {
            list.sort_by_cached_key(|it: &Found| {
                places.get(&it.path).copied().unwrap_or(usize::MAX)
            });
        }
        let listed = own.iter_mut().chain(&mut unattributed).chain(&mut warnings);
        quotes::add(listed.map(|it| &mut it.problem), &self.view.inventory);
        report.warnings = warnings.into_iter().map(|it| it.problem).collect();
        report
            .doubts
            .extend(heard.iter().any(|it| it.opinion.is_unmasked).then_some(Doubt::Unmasked));
        report.tree = self.view.id(Side::Now);
        Findings {
            ids: self.view.ids(),
            report,
            own,
            unattributed,
            old,
            read: heard
                .into_iter()
                .map(|it| (it.opinion.judge, it.role, it.opinion.read))
                .collect(),
        }
    }
}

/// Who reads this file if its build leaves it out.
fn left_out_of(path: &std::path::Path) -> LeftOut {
    Language::of_name(path).map_or(LeftOut::Server, |it| it.facts().left_out)
}
