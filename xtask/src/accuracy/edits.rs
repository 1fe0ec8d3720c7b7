//! Seeded edits of a project.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Context, Result};
use fastrand::Rng;
use regex::{Regex, RegexBuilder};

use super::recipes::{Recipes, Substitution};
use crate::projects::{Files, Unit, unit_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    AddParameter,
    ReturnType,
    Rename,
    Remove,
    RenameMember,
    FieldType,
    PassOn,
    DeleteFile,
    MoveFile,
    SeveralFiles,
    CreateBrokenFile,
    RepeatOldError,
    ShiftOldErrors,
    Comment,
    Body,
    AddDeclaration,
    CreateFile,
    RenameEverywhere,
}

impl Kind {
    pub(super) const ALL: [Self; 18] = [
        Self::AddParameter,
        Self::Body,
        Self::ReturnType,
        Self::Rename,
        Self::Comment,
        Self::RenameMember,
        Self::FieldType,
        Self::RenameEverywhere,
        Self::Remove,
        Self::PassOn,
        Self::ShiftOldErrors,
        Self::DeleteFile,
        Self::MoveFile,
        Self::AddDeclaration,
        Self::SeveralFiles,
        Self::CreateBrokenFile,
        Self::CreateFile,
        Self::RepeatOldError,
    ];

    /// Whether the edit is meant to break files other than the edited one.
    pub(super) fn aims_at_dependents(self) -> bool {
        self as u8 <= Self::SeveralFiles as u8
    }
}

pub(super) struct Edit {
    pub kind: Kind,
    /// The edited symbol, if there is one.
    pub symbol: Option<String>,
    /// The project with old errors planted, if the edit needs some.
    pub prepared: Option<Files>,
    pub after: Files,
}

/// One match of a recipe.
pub(super) struct Place {
    pub path: String,
    pub symbol: String,
    /// The offset of the symbol in its file.
    pub offset: usize,
    matched: Range<usize>,
    replacement: String,
}

pub(super) struct Editor<'a> {
    pub units: &'a [Unit],
    pub files: &'a Files,
    pub recipes: &'a Recipes,
    /// The files that have errors to begin with. They are not moved, since the errors of a moved
    /// file can fairly be called either old or new.
    pub faulty: BTreeSet<String>,
    pub rng: Rng,
}

impl Editor<'_> {
    pub(super) fn edit(&mut self, kind: Kind) -> Result<Edit> {
        let recipes = self.recipes;
        let mut edit = Edit { kind, symbol: None, prepared: None, after: self.files.clone() };
        let files = &mut edit.after;
        let mut substitute = |substitution| self.substitute(files, substitution, kind).map(Some);
        match kind {
            Kind::AddParameter => edit.symbol = substitute(recipes.add_parameter)?,
            Kind::ReturnType => edit.symbol = substitute(recipes.return_type)?,
            Kind::Rename => edit.symbol = substitute(recipes.rename)?,
            Kind::Remove => edit.symbol = substitute(recipes.remove)?,
            Kind::RenameMember => edit.symbol = substitute(recipes.rename_member)?,
            Kind::FieldType => edit.symbol = substitute(recipes.field_type)?,
            Kind::PassOn => edit.symbol = substitute(recipes.pass_on)?,
            Kind::Body => edit.symbol = substitute(recipes.body)?,
            Kind::SeveralFiles => {
                substitute(recipes.add_parameter)?;
                substitute(recipes.rename_member)?;
                self.substitute(files, recipes.body, Kind::Body)?;
            }
            Kind::RenameEverywhere => {
                let name = self.substitute(&mut files.clone(), recipes.rename, kind)?;
                let word = Regex::new(&format!(r"\b{name}\b(?<after>[^'/.]|\.\w)"))?;
                for (_, text) in files.iter_mut().filter(|(path, _)| self.is_source(path)) {
                    *text = word.replace_all(text, format!("{name}Seeded$after")).into_owned();
                }
                edit.symbol = Some(name);
            }
            Kind::DeleteFile | Kind::MoveFile => {
                let path = match self.units {
                    [_] => self.pick(recipes.extensions[recipes.extensions.len() - 1])?,
                    _ => self.place(files, recipes.rename, Kind::MoveFile)?.path,
                };
                let text = files.remove(&path).filter(|_| kind == Kind::MoveFile);
                files.extend(text.map(|text| (moved(&path), text)));
            }
            Kind::CreateFile | Kind::CreateBrokenFile => {
                let (path, start) = recipes.new_file;
                let error = if kind == Kind::CreateFile { "" } else { recipes.error };
                files.insert(path.into(), format!("{start}{}{error}", recipes.declaration));
                if let Some((path, line)) = recipes.registration {
                    files.entry(path.into()).or_default().push_str(line);
                }
            }
            Kind::Comment | Kind::AddDeclaration => {
                let path = self.pick(recipes.extensions[recipes.extensions.len() - 1])?;
                let text = files.entry(path).or_default();
                match kind {
                    Kind::Comment => text.insert_str(0, recipes.comment),
                    _ => text.push_str(&format!("\n{}", recipes.declaration)),
                }
            }
            Kind::RepeatOldError | Kind::ShiftOldErrors => {
                let path = self.pick(recipes.extensions[0])?;
                let count = if kind == Kind::ShiftOldErrors { 200 } else { 1 };
                let planted = format!("{}\n{}", files[&path], recipes.error.repeat(count));
                files.insert(path.clone(), planted.clone());
                edit.prepared = Some(files.clone());
                let text = match kind {
                    Kind::ShiftOldErrors => format!("{}{planted}", recipes.comment),
                    _ => planted + recipes.error,
                };
                files.insert(path, text);
            }
        }
        Ok(edit)
    }

    fn is_source(&self, path: &str) -> bool {
        path.rsplit_once('.').is_some_and(|it| self.recipes.extensions.contains(&it.1))
    }

    /// A source file with no errors. Not a crate's root, without which nothing can be checked.
    fn pick(&mut self, extension: &str) -> Result<String> {
        let root = self.recipes.registration.map(|it| it.0);
        let paths = self.files.keys().filter(|path| {
            path.ends_with(&format!(".{extension}"))
                && !path.starts_with(self.recipes.spared)
                && !self.faulty.contains(*path)
                && Some(path.as_str()) != root
        });
        self.rng.choice(Vec::from_iter(paths)).cloned().context("no file to edit")
    }

    /// Makes the substitution in one place, and returns the symbol there.
    fn substitute(&mut self, files: &mut Files, how: Substitution, kind: Kind) -> Result<String> {
        let place = self.place(files, how, kind)?;
        files.entry(place.path).or_default().replace_range(place.matched, &place.replacement);
        Ok(place.symbol)
    }

    /// Draws a match whose symbol another file holds, and in a monorepo another unit if any does.
    pub(super) fn place(&mut self, files: &Files, how: Substitution, kind: Kind) -> Result<Place> {
        let pattern = RegexBuilder::new(how.0).multi_line(true).build()?;
        let mut places = Vec::new();
        for (path, text) in files.iter() {
            let must_stay = kind == Kind::MoveFile && self.faulty.contains(path);
            if self.is_source(path) && !path.starts_with(self.recipes.spared) && !must_stay {
                places.extend(pattern.captures_iter(text).map(|it| Place::new(path, &it, how)));
            }
        }
        self.rng.shuffle(&mut places);
        // In C only a header has dependents, and anywhere only a name that another file holds.
        let offering = self.recipes.extensions[self.recipes.extensions.len() - 1];
        let is_shared = |place: &Place| {
            let holds = |(path, text): (&String, &String)| {
                *path != place.path && has_word(text, &place.symbol)
            };
            kind == Kind::Body || (place.path.ends_with(offering) && files.iter().any(holds))
        };
        // Where another unit holds a name, it is seldom a namesake if the name has one declaration
        // and is more than a plain word.
        let crosses_units = |place: &Place| {
            self.units.len() > 1
                && place.symbol.trim_matches('_').contains(|it: char| !it.is_lowercase())
                && places.iter().filter(|other| other.symbol == place.symbol).count() == 1
                && self.is_used_by_another_unit(files, place)
        };
        let found = places.iter().position(crosses_units);
        let found = found.or_else(|| places.iter().position(is_shared));
        Ok(places.swap_remove(found.with_context(|| format!("nothing matches {pattern}"))?))
    }

    fn is_used_by_another_unit(&self, files: &Files, place: &Place) -> bool {
        let Some(own) = unit_of(self.units, &place.path) else { return false };
        let is_code = |line: &&str| !line.trim_start().starts_with(['#', '/', '*']);
        files.iter().any(|(path, text)| {
            self.is_source(path)
                && text.contains(&place.symbol)
                && unit_of(self.units, path).is_some_and(|unit| unit.folder != own.folder)
                && text.contains(&own.name)
                && text.lines().filter(is_code).any(|line| has_word(line, &place.symbol))
        })
    }
}

impl Place {
    fn new(path: &str, found: &regex::Captures, how: Substitution) -> Self {
        let (name, mut replacement) = (found.name("name"), String::new());
        found.expand(how.1, &mut replacement);
        Self {
            path: path.into(),
            symbol: name.map_or("", |name| name.as_str()).into(),
            offset: name.map_or(0, |name| name.start()),
            matched: found.get_match().range(),
            replacement,
        }
    }
}

/// Another name for a file, in the same folder.
fn moved(path: &str) -> String {
    let (stem, extension) = path.rsplit_once('.').unwrap_or((path, ""));
    format!("{stem}_moved.{extension}")
}

pub(super) fn has_word(text: &str, word: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part)
    })
}
