//! From a file's text to its summary.

use std::hash::BuildHasher;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::{FxBuildHasher, FxHashMap};
use warden_catalog::Language;

use super::language::{ANY_NAME, Declared, Role, Suites};
use super::scan::{Definition, Scan, scan};
use super::summary::{DECLARED, LOAD, Link, Name, Names, Owner, Shape, Summary, TESTS, Unit, Use};
use crate::relocate::Naming;
use crate::relocate::file::{Entry, File, Form, Import, Item, Kind, Reach, Takes, When};
use crate::syntax::parse;
use crate::word::{occurrences, words};

/// No longer string is taken for a name or a path.
const MAX_TEXT_BYTES: usize = 200;

impl Summary {
    /// `None` if the deadline passes.
    pub(super) fn read(
        language: &dyn Suites,
        path: &Path,
        text: &Arc<str>,
        names: &mut Names,
        deadline: Instant,
    ) -> Option<Self> {
        let code = language.code(path, text);
        let Some(tree) = code.and_then(|(syntax, code)| parse(syntax, &code, deadline)) else {
            let unread = Self { is_unread: true, ..Self::empty() };
            return (Instant::now() < deadline).then_some(unread);
        };
        let file = language.model(path, text, tree.root_node(), deadline);
        let mut scan = scan(language, tree.root_node(), text);
        // A class's own code can name its methods, which the model takes for locals.
        let heads = file.uses.iter().filter(|it| it.context.depth == 0);
        let heads = Vec::from_iter(heads.map(|it| it.path[0].span.clone()));
        let file = file.finish();
        let (paths, aliases, owners) = Default::default();
        let summary = Self::empty();
        let mut reading = Reading {
            language,
            file: &file,
            names,
            summary,
            paths,
            aliases,
            owners,
            bounds: Vec::new(),
            line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        };
        reading.declare(&scan);
        reading.fill(&mut scan, &heads);
        reading.loading(&scan);
        let summary = Self {
            standing: language.standing(&file),

            is_faulty: file.error.is_some(),
            is_partial: file.is_partial,
            ..reading.summary
        };
        (Instant::now() < deadline).then_some(summary)
    }
}

/// A summary in the making.
struct Reading<'a> {
    language: &'a dyn Suites,
    file: &'a File,
    names: &'a mut Names,
    summary: Summary,
    paths: FxHashMap<Box<[Name]>, u32>,
    /// Imports that say the same share a unit.
    aliases: FxHashMap<(Name, Link), u32>,
    /// For each byte, its unit.
    owners: Vec<u32>,
    /// For each unit, where its body starts and where its bases are.
    bounds: Vec<(usize, Range<usize>)>,
    line_ends: Vec<usize>,
}

impl Reading<'_> {
    /// Makes the units.
    fn declare(&mut self, scan: &Scan) {
        let file = self.file;
        self.bounds = vec![(0, 0..0); DECLARED as usize];
        self.owners = vec![LOAD; file.text.len() + 1];
        let mut statements = FxHashMap::<_, Vec<&Item>>::default();
        file.items.iter().for_each(|it| statements.entry(it.span.clone()).or_default().push(it));
        let is_main = |span: &Range<usize>| scan.mains.iter().any(|it| span.contains(&it.start));
        let mut statements = Vec::from_iter(statements.into_iter().filter(|it| !is_main(&it.0)));
        statements.sort_by_key(|it| (it.0.start, std::cmp::Reverse(it.0.end)));
        let mut is_taken = vec![false; scan.definitions.len()];
        for (span, items) in statements {
            let before = self.summary.units.len();
            self.statement(span, &items, &scan.definitions, &mut is_taken);
            let is_offered = items[0].visibility.reach > Reach::Module;
            self.summary.units[before..].iter_mut().for_each(|it| it.is_offered = is_offered);
        }
        let named = scan.offers.iter().map(|(span, name)| (span, Some(*name)));
        for (span, name) in named.chain(scan.mains.iter().map(|it| (it, None))) {
            if self.owners[span.start] == LOAD && self.owners[span.end - 1] == LOAD {
                let names = Vec::from_iter(name.map(|it| self.names.of(it)));
                let shape = if name.is_some() { Shape::Value } else { Shape::Function };
                self.add(Unit { names, shape, ..Unit::default() }, span.clone(), span.start, 0..0);
            }
        }
        for (definition, _) in scan.definitions.iter().zip(is_taken).filter(|it| !it.1) {
            let around = self.owners[definition.span.start];
            let owner = match self.summary.units[around as usize].shape {
                Shape::Class if definition.bases.is_none() => Owner::Class(around),
                _ => Owner::Whole(around),
            };
            self.define(definition, definition.span.clone(), owner);
        }
        for (unit, (body, _)) in
            self.summary.units.iter_mut().zip(&self.bounds).skip(DECLARED as usize)
        {
            let head = &file.text[unit.span.start as usize..unit.span.end as usize];
            let name = unit.names.first().map_or("", |&it| self.names.text(it));
            let places = Vec::from_iter(occurrences(head, name).take(32));
            let before = places.iter().rfind(|&&it| unit.span.start as usize + it < *body);
            let at = unit.span.start as usize + before.or(places.first()).unwrap_or(&0);
            unit.line = line_at(&self.line_ends, at);
        }
    }

    /// Makes the units of a statement that declares these items.
    fn statement(
        &mut self,
        span: Range<usize>,
        items: &[&Item],
        all: &[Definition],
        is_taken: &mut [bool],
    ) {
        let (first, mut left) = (items[0], items.to_vec());
        let start = all.partition_point(|it| it.span.start < span.start);
        let count = all[start..].partition_point(|it| it.span.start < span.end);
        let (mut own, mut end) = (Vec::new(), 0);
        for (at, definition) in all.iter().enumerate().skip(start).take(count) {
            let is_outermost = definition.span.start >= end && first.kind != Kind::Module;
            end = end.max(definition.span.end);
            let is_named = |it: &&Item| it.name == definition.name || it.kind == Kind::Companion;
            if is_outermost && items.iter().any(is_named) {
                left.retain(|it| !is_named(it));
                own.push(at);
            }
        }
        let owner = match first.kind {
            Kind::Companion if first.name.is_empty() => {
                Owner::Named(self.names.of(own.first().map_or("", |&it| all[it].name)))
            }
            Kind::Companion => Owner::Named(self.names.of(&first.name)),
            _ => Owner::None,
        };
        // What is around a declaration in a block runs as the module loads.
        let is_block = first.fixed.is_some() && self.language.manner().naming == Naming::Imports;
        let is_alone = !is_block && left.is_empty() && own.len() == 1;
        if !is_alone && !left.is_empty() {
            let shape = match first.kind {
                Kind::Module => Shape::Module,
                Kind::Type if !is_block => Shape::Type,
                _ => Shape::Value,
            };
            left.retain(|it| it.kind != Kind::Companion);
            let mut names = Vec::from_iter(left.iter().map(|it| self.names.of(&it.name)));
            names.extend(first.default.as_ref().map(|_| self.names.of("default")));
            let unit = Unit { names, shape, owner, calls: is_block, ..Unit::default() };
            // What has fields has no body.
            let has_fields = shape == Shape::Type || !first.members.is_empty();
            self.add(unit, span.clone(), if has_fields { span.end } else { span.start }, 0..0);
        }
        for at in own {
            is_taken[at] = true;
            let unit = self.define(
                &all[at],
                if is_alone { span.clone() } else { all[at].span.clone() },
                owner,
            );
            let default = first.default.as_ref().map(|_| self.names.of("default"));
            self.summary.units[unit as usize].names.extend(default);
        }
    }

    fn define(&mut self, definition: &Definition, span: Range<usize>, owner: Owner) -> u32 {
        let Definition { name, body, bases, .. } = definition;
        let is_nameless = bases.is_some() && matches!(owner, Owner::Named(_));
        let names = Vec::from_iter((!is_nameless).then(|| self.names.of(name)));
        let shape = if bases.is_some() { Shape::Class } else { Shape::Function };
        self.add(
            Unit { names, shape, owner, ..Unit::default() },
            span,
            *body,
            bases.clone().unwrap_or(0..0),
        )
    }

    fn add(&mut self, mut unit: Unit, span: Range<usize>, body: usize, bases: Range<usize>) -> u32 {
        let (at, file) = (self.summary.units.len() as u32, self.file);
        let name = unit.names.first().map_or("", |&it| self.names.text(it));
        let end = if body > span.start { body } else { span.end };
        let head = file.text.get(span.start..end).unwrap_or_default();
        let is_member = matches!(unit.owner, Owner::Class(_) | Owner::Named(_));
        unit.role = self.language.role(Declared { file, name, head, is_member });
        if let Role::Also(name) = &unit.role {
            unit.names.push(self.names.of(name));
        }
        unit.span = span.start as u32..span.end as u32;
        self.owners[span].fill(at);
        self.summary.units.push(unit);
        self.bounds.push((body, bases));
        at
    }

    fn unit(&mut self, at: usize) -> &mut Unit {
        &mut self.summary.units[self.owners[at] as usize]
    }

    /// Gives each unit what is written in it.
    fn fill(&mut self, scan: &mut Scan, heads: &[Range<usize>]) {
        let (file, text) = (self.file, &self.file.text);
        let mut is_import = vec![false; text.len() + 1];
        for import in file.imports.iter().filter(|it| self.owners[it.start()] == LOAD) {
            import.spans.iter().for_each(|it| is_import[it.clone()].fill(true));
        }
        scan.tokens.retain(|it| !is_import[it.0]);
        for &(at, token) in &scan.tokens {
            let (body, _) = self.bounds[self.owners[at] as usize];
            let unit = self.unit(at);
            let digest = &mut unit.digests[usize::from(at >= body && unit.shape != Shape::Class)];
            *digest = FxBuildHasher.hash_one((*digest, token));
        }
        for &(at, is_decorator) in &scan.calls {
            self.unit(at).calls = true;
            let mut unit = self.owners[at];
            while is_decorator
                && let Unit { owner, is_decorated, .. } = &mut self.summary.units[unit as usize]
            {
                *is_decorated = true;
                let (Owner::Class(outer) | Owner::Whole(outer @ DECLARED..)) = *owner else {
                    break;
                };
                unit = outer;
            }
        }
        let own = heads
            .iter()
            .filter(|it| self.summary.units[self.owners[it.start] as usize].shape == Shape::Class);
        let own = Vec::from_iter(own.map(|it| (it.start, &text[it.clone()])));
        let is_wordy = |it: &&(usize, &str)| {
            it.1.len() <= MAX_TEXT_BYTES && (it.1.contains('{') || !it.1.contains(' '))
        };
        let quoted =
            scan.texts.iter().filter(is_wordy).flat_map(|it| words(it.1).map(|word| (it.0, word)));
        let touched = file.touched.iter().map(|it| (it.0, &*it.1));
        for (at, word) in scan.members.iter().copied().chain(own).chain(touched) {
            let name = self.names.of(word);
            self.unit(at).touches.push(name);
        }
        for (at, word) in quoted {
            let name = self.names.of(word);
            self.unit(at).quotes.push(name);
        }
        for &(at, path) in scan.texts.iter().filter(is_wordy).filter(|it| !is_import[it.0]) {
            if path.starts_with('.') || Language::of_name(Path::new(path)).is_some() {
                let name = self.names.of(path);
                self.unit(at).files.push(name);
            }
        }
        scan.openings.iter().for_each(|&(at, opening)| self.unit(at).openings.push(opening));
        self.uses();
        file.imports.iter().for_each(|it| self.import(it));
        for &(at, source) in &scan.modules {
            let (source, statement) = (source.to_owned(), at..at);
            self.import(&Import {
                source,
                statement,
                copies: true,
                is_unbound: true,
                when: When::Call,
                ..Import::default()
            });
        }
        self.summary.paths = vec![Box::default(); self.paths.len()];
        self.paths.drain().for_each(|(path, at)| self.summary.paths[at as usize] = path);
        for unit in &mut self.summary.units {
            unit.uses.sort_unstable();
            unit.uses.dedup_by(|next, kept| {
                let is_same = Use { times: kept.times, ..*next } == *kept;
                kept.times = kept.times.saturating_add(u8::from(is_same));
                is_same
            });
            for words in [&mut unit.touches, &mut unit.quotes] {
                words.sort_unstable();
                words.dedup();
                words.shrink_to_fit();
            }
            unit.openings.dedup();
            unit.uses.shrink_to_fit();
        }
    }

    /// Notes what can go wrong, or have an effect, as the file is loaded.
    fn loading(&mut self, scan: &Scan) {
        let (file, units) = (self.file, &self.summary.units);
        let is_worked_out = Vec::from_iter(units.iter().map(|unit| match unit.shape {
            Shape::File => true,
            Shape::Function => unit.calls || unit.is_decorated,
            _ => unit.calls || unit.uses.iter().any(|it| it.when == When::Load),
        }));
        let is_loaded = |at: usize| {
            let (place, unit) = (self.owners[at] as usize, &units[self.owners[at] as usize]);
            // The language itself calls such a function of a module, on any import from that.
            let is_hook = unit.role == Role::Implicit && unit.owner == Owner::None;
            is_hook
                || is_worked_out[place]
                    && (unit.shape != Shape::Function || at < self.bounds[place].0)
        };
        let tokens = scan.tokens.iter().filter(|it| is_loaded(it.0));
        self.summary.loading = tokens.fold(0, |all, it| FxBuildHasher.hash_one((all, it.1)));
        let runs_in_order = self.language.manner().naming == Naming::Imports;
        for used in file.uses.iter().filter(|it| runs_in_order && it.context.when == When::Load) {
            let name = &used.path[0].name;
            let is_bound = |entry: &Entry| match *entry {
                Entry::Item(at) => file.items[at].span.end <= used.start(),
                Entry::Import(at) => {
                    file.imports[at].when == When::Load && file.imports[at].start() < used.start()
                }
            };
            let is_known = file.entries(name).iter().any(is_bound)
                || file.entries(name).is_empty() && self.language.is_global(name);
            self.summary
                .unbound
                .extend((!is_known && used.form == Form::Code).then(|| self.names.of(name)));
        }
    }

    fn uses(&mut self) {
        let (file, language) = (self.file, self.language);
        let mut examples = Vec::new();
        for used in &file.uses {
            let (at, context) = (used.start(), &used.context);
            let is_example = language.is_example(&context.inner);
            examples.extend(context.block.clone().filter(|_| is_example));
            let unit = if is_example { TESTS } else { self.owners[at] };
            let path = language.at_top_level(used.names(), &context.inner);
            let (path, next) =
                (path.iter().map(|it| self.names.of(it)).collect(), self.paths.len());
            let is_called = file.text[used.path[0].span.end..].starts_with(['(', '!', ':']);
            self.summary.units[unit as usize].uses.push(Use {
                path: *self.paths.entry(path).or_insert(next as u32),
                when: context.when,
                is_base: self.bounds[unit as usize].1.contains(&at),
                is_absolute: used.form == Form::Absolute,
                is_doubtful: used.form != Form::Code && !is_called,
                times: 1,
            });
        }
        examples.dedup();
        let touched =
            examples.into_iter().flat_map(|it| words(file.text.get(it).unwrap_or_default()));
        self.summary.units[TESTS as usize].touches.extend(touched.map(|it| self.names.of(it)));
    }

    fn import(&mut self, import: &Import) {
        let manner = self.language.manner();
        let mut source = vec![&*import.source];
        if manner.naming == Naming::Paths {
            source = self
                .language
                .at_top_level(import.source.split(manner.joint).collect(), &import.inner);
        }
        let source =
            source.iter().filter(|it| !it.is_empty()).map(|it| self.names.of(it)).collect();
        let is_all = import.takes == Takes::All;
        let local = Some(if is_all { ANY_NAME } else { &import.local }).filter(|it| !it.is_empty());
        let is_example = self.language.is_example(&import.inner);
        let within = if is_example { TESTS } else { self.owners[import.statement.start] };
        let is_in_function =
            import.when == When::Call || is_example || import.is_unbound && !import.offers;
        let mut link = Link {
            source,
            takes: if let Takes::Name(name) = &import.takes {
                Some(self.names.of(name))
            } else {
                None
            },
            top: (import.takes == Takes::Package).then(|| self.names.of(&import.local)),
            is_all,
            is_whole: import.copies && local.is_none(),
            is_typing: import.when == When::Typing,
            is_loaded: import.when == When::Load && !is_example,
            is_unbound: import.is_unbound,
            offers: import.offers,
            is_local: import.scope.is_some() || is_example,
            guard: FxBuildHasher.hash_one((manner.naming == Naming::Paths).then_some(&import.form)),
            alias: None,
            within: LOAD,
        };
        if let Some(name) = local.map(|it| self.names.of(it)) {
            let units = &mut self.summary.units;
            link.alias = Some(*self.aliases.entry((name, link.clone())).or_insert_with(|| {
                let line = line_at(&self.line_ends, import.start());
                units.push(Unit {
                    names: vec![name],
                    line,
                    shape: Shape::Alias,
                    ..Unit::default()
                });
                units.len() as u32 - 1
            }));
        }
        link.within = if is_in_function { within } else { LOAD };
        self.summary.links.push(link);
    }
}

/// The line of a byte, from 1.
pub(super) fn line_at(line_ends: &[usize], at: usize) -> u32 {
    line_ends.partition_point(|&end| end < at) as u32 + 1
}
