//! Which session's tool made a change, among those that share a checkout.
//!
//! Each session appends to a file of its own, and reads the others'. A line lists the session's tool
//! calls that are under way, or a change that one has made.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use warden_files::Stamp;
use warden_workspace::Change;

use crate::Occasion;

/// An edit that was announced this long ago has probably been refused, and such a command killed.
const EDIT_LASTS: Duration = Duration::from_secs(30);
const COMMAND_LASTS: Duration = Duration::from_secs(600);
const MAX_BYTES: u64 = 4 << 20;
const MAX_CALLS: usize = 64;

/// Whose a change is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Author {
    Own,
    Foreign,
    /// Another session's tool is under way, and may yet be refused.
    Undecided,
}

/// A tool call. With no files it is a command.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Call {
    files: Vec<PathBuf>,
    began: SystemTime,
}

type Stamps = HashMap<PathBuf, Option<Stamp>>;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    /// With the time up to which it has sorted the changes, and those that it has left undecided.
    Calls(Vec<Call>, SystemTime, Stamps),
    Made(PathBuf, Made),
}

#[derive(Debug, Serialize, Deserialize)]
struct Made {
    stamp: Option<Stamp>,
    seen: SystemTime,
    by_edit: bool,
}

/// What one other session has claimed.
#[derive(Default)]
pub(crate) struct Other {
    is_subagent: bool,
    calls: Vec<Call>,
    sorted_until: Option<SystemTime>,
    undecided: Stamps,
    made: HashMap<PathBuf, Vec<Made>>,
}

#[derive(Debug)]
pub(crate) struct Claims {
    /// Named `SESSION` or `SESSION-PARENT`, in the checkout's folder.
    file: PathBuf,
    calls: Vec<Call>,
    /// What others claimed before this has been sorted.
    sorted_until: SystemTime,
    /// The changes that were there, and undecided, at the last look.
    undecided: Stamps,
}

impl Claims {
    /// A session that has written nothing yet has nothing to sort from before it `began`.
    pub(super) fn open(file: PathBuf, began: Option<SystemTime>) -> Self {
        let Other { calls, sorted_until, undecided, .. } = read(&file);
        let sorted_until = began.or(sorted_until).unwrap_or(SystemTime::UNIX_EPOCH);
        Self { file, calls, sorted_until, undecided }
    }

    /// Notes a tool call that was not announced. Without the time that it `began`, the last look counts.
    pub(crate) fn ensure(&mut self, files: &[PathBuf], began: Option<SystemTime>) {
        if !self.calls.iter().any(|call| call.files == files) {
            self.calls
                .push(Call { files: files.to_vec(), began: began.unwrap_or(self.sorted_until) });
        }
    }

    /// The other sessions that have been at work lately, if they are `wanted`.
    pub(crate) fn others(&self, wanted: bool) -> Vec<Other> {
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let own = name(&self.file);
        let own = own.split('-').next();
        let is_recent = |written: SystemTime| written + COMMAND_LASTS > self.sorted_until;
        let files = wanted.then(|| files_beside(&self.file)).into_iter().flatten();
        let other = |(path, _): (PathBuf, _)| Other {
            is_subagent: name(&path).split('-').nth(1) == own,
            ..read(&path)
        };
        files
            .filter(|(path, written)| *path != self.file && is_recent(*written))
            .map(other)
            .collect()
    }

    /// Whose a change is that git did not bring. `is_away` is for the time between two turns.
    pub(crate) fn author(
        &self,
        Change { path, stamp, .. }: &Change,
        others: &[Other],
        occasion: Occasion<'_>,
        is_away: bool,
    ) -> Author {
        let (names, is_command) =
            (|it: &Call| it.files.contains(path), |it: &Call| it.files.is_empty());
        let made = |other: &Other| {
            let all = other.made.get(path).into_iter().flatten();
            Vec::from_iter(
                all.filter(|it| it.seen >= self.sorted_until)
                    .map(|it| (it.stamp, it.seen, it.by_edit)),
            )
        };
        let (own, foreign): (Vec<_>, Vec<_>) = others.iter().partition(|other| other.is_subagent);
        let claim = foreign.iter().flat_map(|it| made(it)).find(|it| it.0 == *stamp);
        // An edit that has not ended may have been refused, so it yields to one that was made.
        let has_ended = matches!(occasion, Occasion::After(files) if files.contains(path));
        if self.calls.iter().any(names) && (has_ended || !claim.is_some_and(|it| it.2))
            || own.iter().any(|it| is_open(it, &names) || !made(it).is_empty())
        {
            return Author::Own;
        }
        // A change that was there before the command began is not its work.
        let is_new = self.undecided.get(path) != Some(stamp);
        let command =
            self.calls.iter().filter(|it| is_command(it) && is_new).map(|it| it.began).min();
        match claim {
            Some((_, seen, false)) if command.is_some_and(|began| began < seen) => Author::Own,
            Some(_) => Author::Foreign,
            None if foreign.iter().any(|it| is_open(it, &names)) => Author::Undecided,
            None if command.is_some() || own.iter().any(|it| is_open(it, &is_command)) => {
                Author::Own
            }
            None if foreign.iter().any(|it| is_open(it, &is_command)) => Author::Undecided,
            None if is_away => Author::Foreign,
            None => Author::Own,
        }
    }

    /// Whether a change of its own may hold another session's too.
    pub(crate) fn is_shared(&self, path: &PathBuf, others: &[Other]) -> bool {
        let names = |it: &Call| it.files.contains(path);
        let is_edited = self.calls.iter().any(names);
        others.iter().filter(|other| !other.is_subagent).any(|other| {
            other.made.get(path).into_iter().flatten().any(|it| it.seen >= self.sorted_until)
                || is_open(other, &|it| names(it) || (it.files.is_empty() && !is_edited))
        })
    }

    /// How many changes wait for the end of another session's tool call.
    pub(crate) fn undecided(&self) -> usize {
        self.undecided.len()
    }

    /// Claims the changes that its tools have made, and opens or closes the occasion's call. Only a
    /// session with hooks tells the others.
    pub(crate) fn advance<'a>(
        &mut self,
        occasion: Occasion<'_>,
        own: &[&Change],
        undecided: impl Iterator<Item = &'a Change>,
        is_told: bool,
    ) {
        let now = SystemTime::now();
        self.undecided = undecided.map(|change| (change.path.clone(), change.stamp)).collect();
        self.sorted_until = if self.undecided.is_empty() { now } else { self.sorted_until };
        if matches!(occasion, Occasion::Prompt | Occasion::Stop | Occasion::StopElsewhere) {
            // An edit that outlasts its turn was refused.
            self.calls.retain(|call| call.files.is_empty());
        }
        let claim = |Change { path, stamp, .. }: &&Change| {
            let by_edit = self.calls.iter().any(|call| call.files.contains(path));
            let is_ours = by_edit || self.calls.iter().any(|call| call.files.is_empty());
            is_ours.then(|| Line::Made(path.clone(), Made { stamp: *stamp, seen: now, by_edit }))
        };
        let mut lines: Vec<_> = own.iter().filter_map(claim).collect();
        match occasion {
            Occasion::Question(_) => {}
            Occasion::Before(files) => self.calls.push(Call { files: files.to_vec(), began: now }),
            Occasion::After(files) => {
                let ended = self.calls.iter().position(|call| call.files == files);
                ended.into_iter().for_each(|at| _ = self.calls.remove(at));
                // A call that was refused has no end of its own.
                self.calls.retain(|call| !call.is_stale());
            }
            _ => self.calls.clear(),
        }
        self.calls.drain(..self.calls.len().saturating_sub(MAX_CALLS));
        lines.push(Line::Calls(self.calls.clone(), self.sorted_until, self.undecided.clone()));
        if is_told {
            // Without its claims, another session takes this one's changes for its own.
            let _ = self.append(&lines);
        }
    }

    fn append(&self, lines: &[Line]) -> std::io::Result<()> {
        let mut bytes = Vec::new();
        for line in lines {
            bytes.push(b'\n');
            serde_json::to_writer(&mut bytes, line)?;
        }
        self.file.parent().map_or(Ok(()), crate::make_private)?;
        super::past::append(
            &File::options().read(true).append(true).create(true).open(&self.file)?,
            &bytes,
            MAX_BYTES,
        )
    }
}

impl Call {
    fn is_stale(&self) -> bool {
        is_older(self.began, if self.files.is_empty() { COMMAND_LASTS } else { EDIT_LASTS })
    }
}

fn is_open(other: &Other, wanted: &dyn Fn(&Call) -> bool) -> bool {
    other.calls.iter().any(|call| wanted(call) && !call.is_stale())
}

fn is_older(time: SystemTime, age: Duration) -> bool {
    time.elapsed().is_ok_and(|elapsed| elapsed > age)
}

fn files_beside(file: &Path) -> impl Iterator<Item = (PathBuf, SystemTime)> + use<> {
    let entries = fs::read_dir(file.with_file_name("")).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?.modified().ok()?)))
}

fn read(file: &Path) -> Other {
    let (bytes, mut other) = (fs::read(file).unwrap_or_default(), Other::default());
    for line in bytes.split(|&byte| byte == b'\n').filter_map(|it| serde_json::from_slice(it).ok())
    {
        match line {
            Line::Calls(calls, time, undecided) => {
                (other.calls, other.sorted_until, other.undecided) = (calls, Some(time), undecided);
            }
            Line::Made(path, made) => other.made.entry(path).or_default().push(made),
        }
    }
    other
}
