//! Draws calls by a seed. Every call is a valid request, and none is chosen for being easy.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use fastrand::Rng;
use regex::Regex;

use super::calls::{Action, Call, Change};
use crate::accuracy::declarations::{Declaration, Kind, Reader};
use crate::accuracy::parameters::{self, Parameter};
use crate::projects::{Files, Language, Tested};

/// A declaration whose name the code uses.
struct Candidate {
    declaration: Declaration,
    is_used_in_other_files: bool,
    is_called: bool,
}

pub(super) struct Deck {
    language: Language,
    candidates: Vec<Candidate>,
    sources: Vec<String>,
}

impl Deck {
    pub(super) fn new(project: Tested, reader: &Reader, files: &Files) -> Result<Self> {
        let (language, word) = (project.language(), Regex::new(r"(#?\w+)( ?\(|<)?")?);
        // `.ts` also takes in `.tsx`.
        let suffix = format!(".{}", language.extension());
        // For each word, the file of each of its occurrences, and how many of those are calls.
        let (mut places, mut calls) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, usize>::new());
        let mut declarations = Vec::new();
        for (path, text) in files.iter().filter(|(path, _)| path.contains(&suffix)) {
            for found in word.captures_iter(&reader.code(text)) {
                places.entry(found[1].to_owned()).or_default().push(path);
                *calls.entry(found[1].to_owned()).or_default() += found.get(2).iter().count();
            }
            declarations.extend(reader.declarations(path, text));
        }
        let candidate = |it: &Declaration| {
            let namesakes =
                Vec::from_iter(declarations.iter().filter(|other| other.name == it.name));
            let places = places.get(&it.name).filter(|places| places.len() > namesakes.len())?;
            let declares = |path: &String| namesakes.iter().any(|it| it.path == *path);
            Some(Candidate {
                declaration: it.clone(),
                is_used_in_other_files: !places.iter().all(|path| declares(path)),
                is_called: calls[&it.name] > namesakes.len(),
            })
        };
        let own = declarations.iter().filter(|it| project.is_source(&it.path));
        let sources = files.keys().filter(|path| project.is_source(path)).cloned().collect();
        let candidates = own.filter_map(candidate).collect();
        Ok(Self { language, candidates, sources })
    }

    /// The first `count` calls of a seed. A call does not depend on how many follow it.
    pub(super) fn draw(&self, action: Action, seed: u64, count: usize) -> Result<Vec<Call>> {
        let (mut rng, mut calls) = (Rng::with_seed(seed), Vec::new());
        for number in 1..=count {
            let call = match action {
                Action::Move => self.a_move(number, &calls, &mut rng),
                Action::ChangeSignature => self.a_signature(number, &calls, &mut rng),
                Action::Rename => self.a_rename(number, &calls, &mut rng),
            };
            calls.push(call.context("the project has no declaration for such a call")?);
        }
        Ok(calls)
    }

    /// Of nine moves, five go to a new file, two to a new folder and two to an existing file.
    /// Every sixth takes a second declaration along.
    fn a_move(&self, number: usize, earlier: &[Call], rng: &mut Rng) -> Option<Call> {
        let kind =
            [Kind::Constant, Kind::Function, Kind::Type, Kind::Function, Kind::Type][number % 5];
        let is_top = |it: &Declaration| it.kind != Kind::Method;
        let subject =
            self.pick(earlier, rng, |it| is_top(&it.declaration), |it| it.kind == kind)?;
        let all = || self.candidates.iter().map(|it| &it.declaration).filter(|it| is_top(it));
        let neighbours = all().filter(|it| it.path == subject.path && it.name != subject.name);
        let companion =
            rng.choice(Vec::from_iter(neighbours)).filter(|_| number.is_multiple_of(6)).cloned();

        let (home, extension) = (folder(&subject.path), self.language.extension());
        // A file that has the name for something else could not take the declaration.
        let names = Vec::from_iter([&subject].into_iter().chain(&companion).map(|it| &it.name));
        let clashes = |path: &str| all().any(|it| it.path == path && names.contains(&&it.name));
        let existing = self.sources.iter().filter(|it| folder(it) == home && !clashes(it));
        let target = match (number % 9, rng.choice(Vec::from_iter(existing))) {
            (3 | 7, Some(existing)) => existing.clone(),
            (2 | 5, _) => format!("{home}seeded/moved.{extension}"),
            _ => format!("{home}moved.{extension}"),
        };
        Some(Call { number, subject, change: Change::Move { target, companion } })
    }

    /// In turn: an addition, a swap and both, of a function and of a method.
    fn a_signature(&self, number: usize, earlier: &[Call], rng: &mut Rng) -> Option<Call> {
        let (adds, swaps) = [(true, true), (true, false), (false, true)][number % 3];
        let kind = [Kind::Method, Kind::Function][number % 2];
        let fits = |it: &Candidate| {
            let list = it.declaration.parameters.as_ref();
            it.is_called && list.is_some_and(|list| !swaps || parameters::can_swap(list))
        };
        let subject = self.pick(earlier, rng, fits, |it| it.kind == kind)?;
        let (mut parameters, new) = (subject.parameters.clone()?, Parameter::seeded(self.language));
        let added = adds.then(|| new.name.clone());
        if swaps {
            parameters::swap(&mut parameters, rng);
        }
        if adds {
            parameters::add(&mut parameters, new, rng);
        }
        Some(Call { number, subject, change: Change::Signature { parameters, added } })
    }

    /// Of anything but a method whose name the language fixes.
    fn a_rename(&self, number: usize, earlier: &[Call], rng: &mut Rng) -> Option<Call> {
        let fits = |Candidate { declaration: it, .. }: &Candidate| {
            it.kind != Kind::Method || (it.parameters.is_some() && it.name != "__init__")
        };
        let subject = self.pick(earlier, rng, fits, |_| true)?;
        Some(Call { number, subject, change: Change::Rename })
    }

    /// One that `fits`. As long as there are such, it has not been drawn before, is of the `wanted`
    /// kind, and three times in four has users in other files.
    fn pick(
        &self,
        earlier: &[Call],
        rng: &mut Rng,
        fits: impl Fn(&Candidate) -> bool,
        wanted: impl Fn(&Declaration) -> bool,
    ) -> Option<Declaration> {
        let reaches_far = rng.u8(..4) > 0;
        let rank = |it: &Candidate| {
            let Declaration { path, offset, .. } = &it.declaration;
            let is_same =
                |call: &Call| call.subject.path == *path && call.subject.offset == *offset;
            let is_near = reaches_far && !it.is_used_in_other_files;
            (earlier.iter().any(is_same), !wanted(&it.declaration), is_near)
        };
        let fitting = || self.candidates.iter().filter(|it| fits(it));
        let best = fitting().map(rank).min()?;
        let pool = Vec::from_iter(fitting().filter(|it| rank(it) == best));
        rng.choice(pool).map(|it| it.declaration.clone())
    }
}

/// Empty, or with a slash at its end.
fn folder(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}
