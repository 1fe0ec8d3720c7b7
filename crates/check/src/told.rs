//! The errors that the model has been told of. A report's `introduced` are those that are not here.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use warden_files::read_source;
use warden_workspace::digest;

use crate::findings::{Findings, Found};
use crate::matching::{Pairs, lines, wording};
use crate::{Basis, Problem, Report, Role};

/// So many are kept whole, to be listed when no judge can be had.
const MAX_KEPT_WHOLE: usize = 100;

/// What an error was told as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    #[default]
    Own,
    Unattributed,
    /// A server's, in a file that the project's build has since read and passed.
    Overruled,
}

/// One error, by what it can be recognised by after further edits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Mark {
    pub(crate) kind: Kind,
    judge: String,
    /// Digests of its code and message, of its line without the indentation, and of its whole file.
    wording: u64,
    line_text: u64,
    file_text: u64,
    /// The id of the tree in which it was last found.
    tree: u64,
    /// Whether it has held a turn.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_held: bool,
    /// Whether it is the session's though both trees have it, since its cause cannot be taken out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_pinned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<Problem>,
}

impl Mark {
    pub(crate) fn inherited(line_text: u64) -> Self {
        Self { line_text, is_pinned: true, ..Self::default() }
    }
}

/// Marks by file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Told(pub(crate) BTreeMap<PathBuf, Vec<Mark>>);

/// Version 1 stored it too, so it must not change.
fn line_digest(line: &str) -> u64 {
    let digest = Sha256::new().chain_update(line.trim()).chain_update([0]).finalize();
    digest.iter().take(8).fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

impl Told {
    pub(crate) fn own(&mut self) -> impl Iterator<Item = &mut Mark> {
        self.0.values_mut().flatten().filter(|mark| mark.kind == Kind::Own)
    }

    /// By file, how many of the session's errors stand.
    pub(crate) fn standing(&self) -> BTreeMap<PathBuf, usize> {
        let count = |marks: &[Mark]| marks.iter().filter(|mark| mark.kind == Kind::Own).count();
        self.0
            .iter()
            .map(|(path, marks)| (path.clone(), count(marks)))
            .filter(|it| it.1 > 0)
            .collect()
    }

    /// The session's errors that were found in this tree, or in a file that has not changed since.
    pub(crate) fn still_true(&mut self, tree: u64) -> Vec<(&mut bool, Option<Problem>)> {
        let mut all = Vec::new();
        for (path, marks) in &mut self.0 {
            let text = std::cell::LazyCell::new(|| digest(read_source(path).unwrap_or_default()));
            let is_true =
                |it: &&mut Mark| it.kind == Kind::Own && (it.tree == tree || it.file_text == *text);
            all.extend(
                marks.iter_mut().filter(is_true).map(|it| (&mut it.has_held, it.problem.clone())),
            );
        }
        all
    }

    /// Makes the report of some findings, and takes its errors as told. A linter's are left for later
    /// unless it is the `end`.
    pub(crate) fn tell(&mut self, findings: &Findings, is_end: bool) -> Report {
        let mut report = findings.report.clone();
        let lists = [
            (&findings.own, Some(Kind::Own)),
            (&findings.unattributed, Some(Kind::Unattributed)),
            (&findings.old, None),
        ];
        let found =
            lists.into_iter().flat_map(|(list, kind)| list.iter().map(move |it| (it, kind)));
        let mut by_file: BTreeMap<PathBuf, Vec<_>> =
            self.0.keys().map(|path| (path.clone(), Vec::new())).collect();
        for (rank, (it, kind)) in found.enumerate() {
            by_file.entry(it.path.clone()).or_default().push((rank, it, kind));
        }
        let (mut news, mut standing) = (Vec::new(), BTreeMap::new());
        for (path, found) in by_file {
            let old = self.0.remove(&path).unwrap_or_default();
            let new = marks_of(&path, &found, findings.ids[0]);
            let mut pairs = Pairs::new(&old, &new);
            pairs.by(|it| Some((it.wording, it.line_text)));
            // Two judges word a fault differently, and an edit elsewhere can change its message.
            pairs.by(|it| Some(it.line_text));
            pairs.by(|it| Some(it.wording));
            let (pairs, mut marks, mut count) = (pairs.found, Vec::new(), 0);
            for ((mut mark, pair), (rank, it, kind)) in new.iter().cloned().zip(&pairs).zip(found) {
                let before = pair.map(|at| &old[at]);
                let kind = match (kind, before.map(|it| (it.kind, it.is_pinned))) {
                    (_, Some((Kind::Overruled, _))) if report.basis == Basis::Near => {
                        Kind::Overruled
                    }
                    (None, Some((_, true))) => {
                        report.preexisting -= 1;
                        Kind::Own
                    }
                    (Some(Kind::Unattributed), Some((Kind::Own, _))) => Kind::Own,
                    (Some(kind), _) if is_end || !it.is_lint || before.is_some() => kind,
                    _ => continue,
                };
                match before.filter(|before| before.kind == kind) {
                    Some(before) => {
                        (mark.has_held, mark.is_pinned) = (before.has_held, before.is_pinned);
                        count += usize::from(kind == Kind::Own);
                        // A server that found it too is the first that can say when it is gone.
                        if report.basis == Basis::Whole && !before.judge.is_empty() {
                            mark.judge.clone_from(&before.judge);
                        }
                    }
                    None => news.push((rank, kind, it.problem.clone())),
                }
                marks.push(Mark {
                    kind,
                    problem: (rank < MAX_KEPT_WHOLE).then(|| it.problem.clone()),
                    ..mark
                });
            }
            report.preexisting += count;
            let mut is_paired = vec![false; old.len()];
            pairs.iter().flatten().for_each(|&at| is_paired[at] = true);
            for (mark, _) in old.iter().zip(is_paired).filter(|it| !it.1) {
                let is_own = usize::from(mark.kind == Kind::Own);
                match fate(mark, &path, findings) {
                    Fate::Gone => report.resolved += is_own,
                    Fate::Overruled => marks.push(Mark { kind: Kind::Overruled, ..mark.clone() }),
                    Fate::Unknown => {
                        count += is_own;
                        marks.push(mark.clone());
                    }
                }
            }
            standing.extend((count > 0).then(|| (path.clone(), count)));
            self.0.extend((!marks.is_empty()).then_some((path, marks)));
        }
        news.sort_by_key(|(rank, ..)| *rank);
        for (_, kind, problem) in news {
            if kind == Kind::Own { &mut report.introduced } else { &mut report.unattributed }
                .push(problem);
        }
        Report { standing, ..report }
    }
}

fn marks_of(path: &Path, found: &[(usize, &Found, Option<Kind>)], tree: u64) -> Vec<Mark> {
    let text =
        if found.is_empty() { Default::default() } else { read_source(path).unwrap_or_default() };
    let (lines, file_text, mut digests) = (lines(&text), digest(&text), BTreeMap::new());
    let mark = |(_, it, _): &(_, &Found, _)| {
        let line =
            || line_digest(lines.get(it.problem.line.saturating_sub(1) as usize).unwrap_or(&""));
        let line_text = *digests.entry(it.problem.line).or_insert_with(line);
        Mark {
            judge: it.judge.clone(),
            wording: wording(&it.problem, &[]),
            line_text,
            file_text,
            tree,
            ..Mark::default()
        }
    };
    found.iter().map(mark).collect()
}

/// What has become of an error that was told, and that the findings do not have.
enum Fate {
    Gone,
    Overruled,
    Unknown,
}

fn fate(mark: &Mark, path: &Path, findings: &Findings) -> Fate {
    let readers = || findings.read.iter().filter(|(.., read)| read.contains(path));
    let is_last_word = findings.report.basis == Basis::Whole && !findings.report.is_unfinished;
    let is_unchanged = findings.ids[0] == findings.ids[1] && !mark.is_pinned;
    // Where its line is gone, any judge will do. The last word finds it again if that one is blind to it.
    let has_line = std::cell::LazyCell::new(|| {
        let text = read_source(path).unwrap_or_default();
        lines(&text).iter().any(|it| line_digest(it) == mark.line_text)
    });
    if is_unchanged
        || !path.exists()
        || readers().any(|(judge, role, _)| {
            *judge == mark.judge || (*role == Role::Full && (mark.judge.is_empty() || !*has_line))
        })
    {
        Fate::Gone
    } else if !is_last_word || findings.report.uncovered.iter().any(|it| it.path == path) {
        Fate::Unknown
    } else if mark.tree == findings.ids[0] || mark.kind == Kind::Overruled {
        Fate::Overruled
    } else {
        Fate::Gone
    }
}
