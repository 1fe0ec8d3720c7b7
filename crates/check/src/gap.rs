//! What a check could not tell.

use std::path::PathBuf;

use warden_catalog::NoServer;

/// Something that is unknown, or that was passed over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// A server failed or refused a file, or the check itself failed, with this message.
    ServerFailed(String),
    /// Git could not say what it has done, for this reason.
    Git(String),
    /// The users of the package in this folder read its built output, which cannot be made anew.
    StaleOutput(PathBuf),
    /// A judge did not finish with these files, for its own reason or else for lack of time.
    Unfinished {
        /// Its id.
        judge: String,
        /// The files.
        files: Vec<PathBuf>,
        /// What it gave as the reason.
        trouble: Option<String>,
    },
    /// A judge could not begin in the time that there was, since others had the room.
    Queued {
        /// Its id.
        judge: String,
        /// What it waits for.
        lack: String,
    },
    /// A hook did not wait for a judge, whose verdict comes with a later report.
    Late {
        /// Its id.
        judge: String,
        /// What it waits for, where it is not at work yet.
        lack: Option<String>,
    },
    /// A checker did not give a usable result.
    CheckerFailed {
        /// Its id.
        judge: String,
        /// What became of it, such as that it timed out.
        outcome: String,
    },
    /// A checker that the project is set up for cannot do its work, whatever the session changes.
    CheckerUnusable {
        /// Its id.
        judge: String,
        /// Why, such as that it is not installed.
        outcome: String,
    },
    /// Imports in these files are unresolved only because the project is not trusted.
    Untrusted(Vec<PathBuf>),
    /// The checkout has more files than are followed.
    TooManyFiles,
    /// The session's baseline was lost, or was first taken after a change.
    NoBaseline,
    /// The baseline cannot be written to the state folder, for this reason.
    Unsaved(String),
    /// This file changed while another session's tool was at work on it, and that has not ended.
    Undecided(PathBuf),
    /// Files changed during every try.
    KeptChanging,
    /// These changed files have no server, for these reasons.
    NoServer(Vec<(PathBuf, NoServer)>),
    /// A judge's build does not come to these changed files.
    OutsideBuild {
        /// Its id.
        judge: String,
        /// The files.
        files: Vec<PathBuf>,
    },
    /// In these files one error may be hiding others.
    Hidden {
        /// The files.
        files: Vec<PathBuf>,
        /// The first such error.
        message: String,
    },
    /// A local checker stood in for a server.
    CheckerOnly {
        /// Its id.
        judge: String,
        /// Whether it looked at its whole project, rather than at single files.
        whole: bool,
        /// Why there is no server.
        reason: Option<NoServer>,
    },
}

impl Gap {
    /// Whether asking again would only meet it again.
    pub fn is_lasting(&self) -> bool {
        matches!(
            self,
            Self::CheckerUnusable { .. }
                | Self::Untrusted(_)
                | Self::TooManyFiles
                | Self::StaleOutput(_)
        )
    }
}

/// Why errors that count as the session's may have another cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Another session may have written these files at the same time.
    Shared(Vec<PathBuf>),
    /// The session has mended an older error, which can have hidden others.
    Unmasked,
    /// The session was first heard of after its edits, so those files were compared with `HEAD`.
    SinceHead,
    /// Some were found before the last edit, which no judge has read yet.
    Earlier,
}

/// A file that the changes may have broken, and that no judge read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uncovered {
    /// The file.
    pub path: PathBuf,
    /// Why nobody read it.
    pub reason: Reason,
}

/// Why a file has no judge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// No server takes it.
    NoServer(NoServer),
    /// The build leaves out the file, or the lines that matter: a `cfg`, a feature or a build tag.
    OutsideBuild,
    /// It cannot be read, for this reason.
    Unreadable(String),
    /// A sparse checkout leaves it out.
    NotCheckedOut,
    /// Its server failed in this way, or else ran out of time.
    NoAnswer(Option<String>),
    /// Its server cannot resolve the import that brings the name in.
    UnresolvedImport,
    /// Its imports lead into another checkout, or nowhere. The text says why, and what to do.
    Misled(&'static str),
    /// It takes the name from a package's built output, and the package declares that name twice.
    BuiltOutput,
    /// It has the name in a shorthand such as `{ name }`, which its server did not rename.
    Shorthand,
}
