//! The declarations that some edits change, and the tests that can run them, in every language.

use std::path::{Path, PathBuf};

use warden_catalog::Language;
use warden_scope::Change;
use warden_scope::impact::{ChangeOf, Impact, Question, Unsure};
use warden_workspace::{Content, Edit, Edits};

use crate::view::is_link;
use crate::{Check, Error};

/// The extensions of files for people to read. Code that reads one names it.
const PROSE: [&str; 5] = ["md", "mdx", "rst", "adoc", "markdown"];
/// The same by the start of a name at the top of the checkout or of a package.
const OF_PEOPLE: [&str; 12] = [
    ".git",
    ".editorconfig",
    ".vscode",
    ".idea",
    ".claude",
    "lsp-warden.toml",
    "LICEN",
    "AUTHORS",
    "CHANGE",
    "NOTICE",
    "README",
    "docs",
];

impl Check<'_> {
    /// What these edits change, and the tests that can reach it. It starts no server.
    pub async fn impact(&self, edits: &Edits) -> Result<Impact, Error> {
        let edits = Vec::from_iter(edits.iter().filter(|it| !it.1.ignored && it.1.old != it.1.new));
        let (inventory, mut impact) = (self.repository.inventory(), Impact::default());
        let known = |path: &Path, edit: &Edit| {
            Language::of_name(path).filter(|&it| Question::is_for(it) && !is_link(edit))
        };
        let mut data = Vec::new();
        for &(path, edit) in edits.iter().filter(|it| known(it.0, it.1).is_none()) {
            let change = match (&edit.old, &edit.new) {
                (Content::Absent, _) => ChangeOf::Added,
                (_, Content::Absent) => ChangeOf::Removed,
                _ => ChangeOf::Body,
            };
            let is_code = Language::of_name(path).is_some() && !is_link(edit);
            impact.add(Impact::of_file(
                path,
                change,
                is_code.then(|| Unsure::NoRunner(path.clone())),
            ));
            data.extend(self.readers_of(path).map(|folder| (path.clone(), folder)));
        }
        for &language in Language::ALL.iter().filter(|&&it| Question::is_for(it)) {
            let (own, others): (Vec<_>, Vec<_>) =
                edits.iter().partition(|it| known(it.0, it.1) == Some(language));
            let text = |content: &Content| {
                content.text().or((*content == Content::Absent).then(|| "".into()))
            };
            let change = |(path, edit): (&PathBuf, &Edit)| Change {
                path: path.clone(),
                old: text(&edit.old),
                new: edit.new.text(),
            };
            let question = Question {
                root: inventory.root().to_owned(),
                sources: own.into_iter().map(change).collect(),
                others: others.into_iter().map(|it: (&PathBuf, _)| it.0.clone()).collect(),
                data: data.clone(),
            };
            let deadline = self.search_limit();
            let mut found = self
                .repository
                .search(&language.into(), move |index| question.answer(language, index, deadline))
                .await?;
            found.tests.retain(|it| inventory.owns(&it.path));
            impact.add(found);
        }
        Ok(impact)
    }

    /// The folder whose code may read a file that is no source, and yet not name it: its package.
    fn readers_of(&self, path: &Path) -> Option<PathBuf> {
        let inventory = self.repository.inventory();
        let units = inventory.units();
        let around = units.all().iter().map(|it| &*it.root).filter(|it| path.starts_with(it));
        let folder = around.max_by_key(|it| it.as_os_str().len()).unwrap_or(inventory.root());
        let below = path.strip_prefix(folder).ok()?.to_string_lossy().into_owned();
        let is_prose = path.extension().is_some_and(|own| PROSE.iter().any(|it| own == *it))
            && !["test", "fixture", "spec"].iter().any(|it| below.contains(it));
        (!is_prose && !OF_PEOPLE.iter().any(|it| below.starts_with(it))).then(|| folder.to_owned())
    }
}
