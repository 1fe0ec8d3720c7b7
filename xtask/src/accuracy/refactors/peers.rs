//! The same calls through other tools, each by a script in `peers`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use super::calls::{Action, Call, Change};
use super::outcome::Attempt;
use crate::projects::{Files, Language, Suite, install_npm, install_pip, run_bounded};

const ROPE: &str = "1.16.0";
const TS_MORPH: &str = "29.1.1";
/// What a script prints when its tool declines or fails. Any other failure is the script's.
const REFUSED: &str = "Refused: ";

#[derive(Clone, Copy)]
pub(super) enum Peer {
    Rope,
    TsMorph,
}

impl Peer {
    /// The one that has this refactoring for this language.
    pub(super) fn of(language: Language, action: Action) -> Option<Self> {
        match (language, action) {
            (Language::Python, _) => Some(Self::Rope),
            (Language::Rust | Language::Go, _) | (_, Action::ChangeSignature) => None,
            (Language::TypeScript | Language::JavaScript, _) => Some(Self::TsMorph),
        }
    }

    pub(super) fn label(self) -> String {
        match self {
            Self::Rope => format!("rope {ROPE}"),
            Self::TsMorph => format!("ts-morph {TS_MORPH}"),
        }
    }

    /// Installs it, and returns its script, which lies beside the packages that it imports.
    pub(super) fn install(self) -> Result<PathBuf> {
        let (script, text) = match self {
            Self::Rope => (
                install_pip(&[&format!("rope=={ROPE}")])?.join("with_rope.py"),
                include_str!("peers/with_rope.py"),
            ),
            Self::TsMorph => (
                install_npm(&[&format!("ts-morph@{TS_MORPH}")])?.join("with_ts_morph.mts"),
                include_str!("peers/with_ts_morph.mts"),
            ),
        };
        // Another project's calls may be running it.
        if !fs::read_to_string(&script).is_ok_and(|old| old == text) {
            fs::write(&script, text)?;
        }
        Ok(script)
    }

    /// Makes the call in the suite's copy of `files`.
    pub(super) fn attempt(
        self,
        script: &Path,
        call: &Call,
        files: &Files,
        suite: &mut Suite,
    ) -> Result<Attempt> {
        suite.write(files)?;
        let mut request = call.request();
        request["names"] = json!(Vec::from_iter(call.subjects().iter().map(|it| &it.name)));
        request["offset"] = files[&call.subject.path][..call.subject.offset].chars().count().into();
        if let Change::Signature { parameters, .. } = &call.change {
            request["parameters"] = json!(Vec::from_iter(parameters.iter().map(|it| &it.name)));
        }
        let (program, flags): (_, &[&str]) = match self {
            Self::Rope => (suite.root().join(".venv/bin/python"), &["-B"]),
            Self::TsMorph => ("node".into(), &["--experimental-strip-types", "--no-warnings"]),
        };
        let mut command = Command::new(program);
        command.args(flags).arg(script).arg(request.to_string()).current_dir(suite.root());
        let (succeeded, text) = run_bounded(command)?;
        ensure!(succeeded || text.contains(REFUSED), "{} failed: {text}", script.display());
        Ok(Attempt { succeeded, text, after: suite.read()?, fault: None })
    }
}

/// The scripts for rope and for ts-morph, each beside the packages that it imports.
pub(crate) fn peer_scripts() -> Result<(PathBuf, PathBuf)> {
    Ok((Peer::Rope.install()?, Peer::TsMorph.install()?))
}
