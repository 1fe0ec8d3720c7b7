//! The declarations that some edits change, and the tests that can run them, in every language.

use std::path::{Path, PathBuf};

use warden_catalog::{Language, has_extension};
use warden_scope::Change;
use warden_scope::impact::{ChangeOf, Impact, Question, Unsure};
use warden_workspace::{Content, Edit, Edits};

use crate::view::is_link;
use crate::{Check, Error};

/// The extensions of files for people. At the top of a package and in its `docs`, code that reads one names it.
const PROSE: &[&str] = &["md", "mdx", "rst", "adoc", "markdown", "png", "svg", "jpg", "gif"];
/// The starts of the names there that are for people and their tools.
const OF_PEOPLE: &str = ".git .editorconfig .vscode .idea .claude .prettier .pre-commit .eslint .docker .circleci \
    .readthedocs lsp-warden.toml mkdocs Dockerfile LICEN AUTHORS CHANGE CONTRIBUTING NOTICE README";
/// The folders whose sources tests read, rather than import.
const SAMPLES: &str = "testdata fixtures __fixtures__ cases data samples";

impl Check<'_> {
    /// What these edits change, and the tests that can reach it. It starts no server.
    pub async fn impact(&self, edits: &Edits) -> Result<Impact, Error> {
        let edits = Vec::from_iter(edits.iter().filter(|it| !it.1.ignored && it.1.old != it.1.new));
        let inventory = self.repository.inventory();
        let known = |path: &Path, edit: &Edit| {
            Language::of_name(path).filter(|&it| Question::is_for(it) && !is_link(edit))
        };
        let is_sample = |path: &&PathBuf| {
            let below = path.strip_prefix(inventory.root()).unwrap_or(path);
            below.to_string_lossy().contains("test")
                && below.iter().any(|it| SAMPLES.split(' ').any(|name| it == name))
        };
        let samples =
            edits.iter().filter(|it| known(it.0, it.1).is_some()).map(|it| it.0).filter(is_sample);
        let mut data =
            Vec::from_iter(samples.filter_map(|it| Some((it.clone(), self.readers_of(it)?))));
        let (mut whole, mut doubts) = (Vec::new(), Vec::new());
        for &(path, edit) in edits.iter().filter(|it| known(it.0, it.1).is_none()) {
            let change = match (&edit.old, &edit.new) {
                (Content::Absent, _) => ChangeOf::Added,
                (_, Content::Absent) => ChangeOf::Removed,
                _ => ChangeOf::Body,
            };
            let is_code = Language::of_name(path).is_some() && !is_link(edit);
            whole.push((path.clone(), change));
            doubts.extend(is_code.then(|| Unsure::NoRunner(path.clone())));
            data.extend(self.readers_of(path).map(|folder| (path.clone(), folder)));
        }
        let mut impact = Impact::of_files(whole, doubts);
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
        let is_prose = has_extension(path, PROSE)
            && (path.parent() == Some(folder)
                || below.starts_with("doc")
                || path.ends_with("README.md"));
        (!is_prose && !OF_PEOPLE.split(' ').any(|it| below.starts_with(it)))
            .then(|| folder.to_owned())
    }
}
