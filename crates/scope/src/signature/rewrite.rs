//! The edits of one change to a function's declarations and calls, and what stands in their way.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::call::Binding;
use super::change::{Change, fault};
use super::list::{Entry, Piece};
use super::{Call, Head, Kind, List, Parameter, Receiver, Source, Stranded};

/// One change of parameters. It is given every declaration first, and then the calls.
pub struct Rewrite {
    /// That of the declaration which was asked about comes first.
    changes: Vec<Change>,
    /// The file of that declaration.
    origin: Arc<Source>,
    files: BTreeMap<PathBuf, Draft>,
    obstacles: Vec<Obstacle>,
}

/// A place that keeps a change from being sure to preserve the program's meaning.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Obstacle {
    /// The file.
    pub path: PathBuf,
    /// The byte.
    pub at: usize,
    /// What is wrong there.
    pub reason: String,
    /// Whether it is none if the name there means nothing yet: the body may have been written first.
    pub needs_meaning: bool,
}

/// The edits of one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileEdits {
    /// The file.
    pub path: PathBuf,
    /// The text that they refer to.
    pub text: Arc<str>,
    /// Each range of bytes with what takes its place, in order.
    pub edits: Vec<(Range<usize>, String)>,
}

/// All that a change comes to. A call with an obstacle is left as it is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rewritten {
    /// The files that change.
    pub files: Vec<FileEdits>,
    /// In order of path and position.
    pub obstacles: Vec<Obstacle>,
}

struct Draft {
    source: Arc<Source>,
    /// Each list that changes, by its start.
    lists: BTreeMap<usize, (Range<usize>, Vec<Piece>)>,
    /// The arguments and parameters that are gone.
    dropped: Vec<Range<usize>>,
    /// The names in bodies that would mean something else, unless they are dropped.
    orphans: Vec<Obstacle>,
}

impl Rewrite {
    /// Gives a declaration the parameters in `text`. `values` has the code that calls are to pass for
    /// the new ones. `Err` says what is wrong with either.
    pub fn new(
        source: &Arc<Source>,
        head: &Head,
        text: &str,
        values: &BTreeMap<String, String>,
    ) -> Result<Self, String> {
        let text = text.trim();
        let mut texts =
            [text.to_owned(), format!("({text})")].into_iter().filter(|_| !text.is_empty());
        let read = texts.find_map(|text| Some((source.sample(&text, "()")?.0, text)));
        let (new, text) = read.ok_or("`text` is no list of parameters in this language. Send the list alone, in its parentheses.")?;
        let mut parameters = Vec::from_iter(new.receiver.iter().cloned().chain(new.parameters));
        if let Some(fault) = fault(&parameters, source.calls.dialect().has_keywords) {
            return Err(format!("In `text`, {fault}."));
        }
        let receiver = match (&head.receiver, parameters.first()) {
            (Some(old), Some(first)) if old.name == first.name => Some(parameters.remove(0)),
            (Some(old), _) => return Err(format!("`text` must still begin with `{}`.", old.text)),
            (None, _) if new.receiver.is_some() => {
                return Err("`text` cannot add a receiver.".to_owned());
            }
            (None, _) => None,
        };
        for (name, code) in values {
            let call = source.sample("()", &format!("({code}, 0)"));
            let is_one = |call: &Call| match &call.arguments[..] {
                [one, _] => one.value.len() == code.len(),
                _ => false,
            };
            if !call.is_some_and(|it| is_one(&it.1)) {
                return Err(format!(
                    "In `payload`, the value of `{name}` is not the code of one argument."
                ));
            }
        }

        let change = Change::new(head, parameters, values)?;
        let mut rewrite = Self {
            changes: Vec::new(),
            origin: Arc::clone(source),
            files: BTreeMap::new(),
            obstacles: Vec::new(),
        };
        let all = Vec::from_iter(change.new.iter().map(|it| &it.parameter));
        let is_spelled = |it: &&Parameter| source.calls.spell(source, head, it, &all) == it.text;
        let has_layout =
            head.list.has_comments || source.text[head.list.span.clone()].contains('\n');
        let is_verbatim = (!has_layout || new.list.has_comments) && all.iter().all(is_spelled);
        rewrite.write_head(source, head, receiver.as_ref(), change);
        if is_verbatim {
            let draft = rewrite.draft(source);
            draft.dropped.push(head.list.span.clone());
            draft.lists.insert(head.start(), (head.list.span.clone(), vec![Piece::New(text)]));
        }
        Ok(rewrite)
    }

    /// Whether every call means the same as it stands, so that an unknown one does not matter.
    pub fn keeps_calls(&self) -> bool {
        self.changes.iter().all(Change::keeps_calls)
    }

    /// Whether the function comes to take a further argument by position.
    pub fn takes_more(&self) -> bool {
        self.changes.iter().any(Change::takes_more)
    }

    /// A new parameter for which a call would have nothing to pass.
    pub fn lacking(&self) -> Option<&str> {
        let mut slots = self.changes.first()?.new.iter();
        let slot =
            slots.find(|it| it.from.is_none() && it.value.is_none() && it.parameter.is_required());
        slot.map(|it| it.parameter.name.as_str())
    }

    /// The name of each parameter that the first declaration loses, with where the types are named
    /// that it owns and that may have a destructor.
    pub fn owned_by_removed(&self, source: &Source, head: &Head) -> Vec<(String, Vec<usize>)> {
        let owned = |(_, it): (usize, &Parameter)| {
            let Range { start, end } = head.list.items.get(it.item)?.code;
            let node = source.root().descendant_for_byte_range(start, end)?;
            Some((it.name.clone(), source.calls.owned(source, node)))
        };
        self.changes[0].removed().filter_map(owned).collect()
    }

    /// Makes the same change to an override, an overload or a stub.
    pub fn declare(&mut self, source: &Arc<Source>, head: &Head) {
        match self.changes[0].of_kin(source, head) {
            Ok(_) if head.is_example && self.keeps_calls() => {}
            Ok(change) => self.write_head(source, head, head.receiver.as_ref(), change),
            Err(reason) => self.object(source, head.name.start, reason),
        }
    }

    /// Whether some declaration takes a call's arguments, with the first as its receiver or not.
    pub fn takes(&self, call: &Call, has_receiver: bool) -> bool {
        self.bindings(call, has_receiver).any(|it| it.is_whole())
    }

    /// Whether it depends on the receiver's type which argument of a call is which.
    pub fn needs_type(&self, call: &Call) -> bool {
        self.changes[0].takes_receiver && self.takes(call, true) && self.takes(call, false)
    }

    /// Whether a call would have to change, if it is one of this function.
    pub fn concerns(&self, source: &Source, call: &Call) -> bool {
        let readings: &[bool] = match call.receiver {
            Receiver::IfType(_) => &[false, true],
            receiver => &[receiver != Receiver::Apart],
        };
        // Only where the language rejects a call that does not fit is such a call another function's.
        let may_be_ours = |has_receiver| {
            source.calls.dialect().absent.is_some() || self.takes(call, has_receiver)
        };
        readings.iter().any(|&it| may_be_ours(it) && self.arguments(source, call, it) != Ok(None))
    }

    /// Rewrites a call, and says whether that changes it. `is_type` settles a [`Receiver::IfType`].
    pub fn call(&mut self, source: &Arc<Source>, call: &Call, is_type: bool) -> bool {
        let has_receiver = match call.receiver {
            Receiver::IfType(_) => is_type || (!self.takes(call, false) && self.takes(call, true)),
            receiver => receiver != Receiver::Apart,
        };
        let entries = self.arguments(source, call, has_receiver);
        match entries.and_then(|it| it.map(|it| fitted(source, call, it)).transpose()) {
            Ok(Some(entries)) => return self.write(source, &call.list, entries, false),
            Ok(None) => {}
            Err(reason) => self.object(source, call.name, format!("the call {reason}")),
        }
        false
    }

    /// The edits, with those of a call within a call made one.
    pub fn finish(self) -> Rewritten {
        let Self { files, origin, mut obstacles, .. } = self;
        let mut files =
            Vec::from_iter(files.into_values().map(|it| it.finish(&origin, &mut obstacles)));
        files.retain(|it| !it.edits.is_empty());
        obstacles.sort();
        obstacles.dedup();
        Rewritten { files, obstacles }
    }

    fn bindings<'a>(
        &'a self,
        call: &'a Call,
        has_receiver: bool,
    ) -> impl Iterator<Item = Binding<'a>> {
        self.changes.iter().filter_map(move |change| Binding::new(change, call, has_receiver))
    }

    /// A call's new arguments, or `None` where it stays as it is. The declarations agree on where
    /// their common parameters go, so any that takes the call will do.
    fn arguments(
        &self,
        source: &Source,
        call: &Call,
        has_receiver: bool,
    ) -> Result<Option<Vec<Entry>>, String> {
        let takes_any_number = source.calls.dialect().absent.is_some();
        let all = || self.bindings(call, has_receiver);
        let binding = all().find(Binding::is_whole).or_else(|| all().find(|_| takes_any_number));
        let surplus = if binding.is_none() && takes_any_number {
            self.changes[0].with_surplus()
        } else {
            None
        };
        match binding.or_else(|| Binding::new(surplus.as_ref()?, call, has_receiver)) {
            Some(binding) => binding.rearranged(source, &self.unnamed()),
            None if self.keeps_calls() && !(takes_any_number && self.takes_more()) => Ok(None),
            None => Err("has arguments that do not match the parameters one by one".to_owned()),
        }
    }

    /// The parameters that cannot be passed by name, since the declarations differ on that.
    fn unnamed(&self) -> Vec<String> {
        let mut names = Vec::new();
        for change in &self.changes[1..] {
            let pairs = change.old.iter().zip(&self.changes[0].old);
            let pairs = pairs.filter(|(one, two)| one.has_position() && two.has_position());
            let pairs = pairs.filter(|(one, two)| (&one.name, one.kind) != (&two.name, two.kind));
            names.extend(pairs.flat_map(|(one, two)| [one.name.clone(), two.name.clone()]));
        }
        names
    }

    fn write_head(
        &mut self,
        source: &Arc<Source>,
        head: &Head,
        receiver: Option<&Parameter>,
        change: Change,
    ) {
        let (dialect, mut entries) = (source.calls.dialect(), Vec::<Entry>::new());
        let slots = change.new.iter().map(|it| (it.from.map(|at| &change.old[at]), &it.parameter));
        let (all, mut last) = (Vec::from_iter(change.new.iter().map(|it| &it.parameter)), None);
        let marker = |text: &str| (None, vec![Piece::New(text.to_owned())]);
        for (old, new) in receiver.map(|it| (head.receiver.as_ref(), it)).into_iter().chain(slots) {
            if dialect.has_keywords
                && last == Some(Kind::Positional)
                && new.kind != Kind::Positional
            {
                entries.push(marker("/"));
            }
            if new.kind == Kind::Keyword && last < Some(Kind::Rest) {
                entries.push(marker("*"));
            }
            let text = source.calls.spell(source, head, new, &all);
            entries.push((old.map(|it| it.item), vec![Piece::New(text)]));
            last = Some(new.kind);
        }
        entries
            .extend((dialect.has_keywords && last == Some(Kind::Positional)).then(|| marker("/")));
        let texts = |all: &mut dyn Iterator<Item = &Parameter>| {
            Vec::from_iter(all.map(|it| (it.kind, it.text.clone())))
        };
        let old = texts(&mut head.receiver.iter().chain(&change.old));
        if old != texts(&mut receiver.into_iter().chain(all)) {
            let is_closed = dialect.absent.is_some() && last == Some(Kind::Rest);
            self.write(source, &head.list, entries, is_closed);
        }
        self.check_body(source, head, &change);
        self.changes.push(change);
    }

    /// Finds what in a declaration depends on its old parameters.
    fn check_body(&mut self, source: &Arc<Source>, head: &Head, change: &Change) {
        let is_kept = change.keeps_calls();
        if let Some(tie) = head.tie.clone().filter(|_| !is_kept) {
            self.object(source, head.name.start, tie);
        }
        let is_added_to =
            change.new.len() > change.old.len() && source.calls.dialect().has_keywords;
        if let Some(all) = head.reads_all.clone().filter(|_| !is_kept || is_added_to) {
            let reason =
                format!("the body reads its parameters through `{}`", &source.text[all.clone()]);
            self.object(source, all.start, reason);
        }
        for (_, member) in change.removed().filter(|it| it.1.is_member) {
            self.object(
                source,
                head.name.start,
                format!("`{}` is a member of the class too", member.name),
            );
        }
        let old = Vec::from_iter(change.old.iter().flat_map(|it| &it.binds).map(String::as_str));
        let new = change.new.iter().flat_map(|it| &it.parameter.binds).map(String::as_str);
        let new = Vec::from_iter(new);
        for span in &head.variables {
            let name = source.text.get(span.clone()).unwrap_or_default();
            let (reason, needs_meaning) = match (old.contains(&name), new.contains(&name)) {
                (true, false) => (format!("the body still uses `{name}`"), false),
                (false, true) => {
                    (format!("the new parameter would take the place of this `{name}`"), true)
                }
                _ => continue,
            };
            let path = source.path.clone();
            self.draft(source).orphans.push(Obstacle {
                path,
                at: span.start,
                reason,
                needs_meaning,
            });
        }
    }

    /// Says whether the list is new to the draft.
    fn write(
        &mut self,
        source: &Arc<Source>,
        list: &List,
        entries: Vec<Entry>,
        is_closed: bool,
    ) -> bool {
        let draft = self.draft(source);
        let items = list.items.iter().enumerate();
        let dropped = items.filter(|(at, _)| entries.iter().all(|it| it.0 != Some(*at)));
        draft.dropped.extend(dropped.map(|it| it.1.code.clone()));
        let pieces = list.with(entries, is_closed, &source.text);
        draft.lists.insert(list.span.start, (list.span.clone(), pieces)).is_none()
    }

    fn draft(&mut self, source: &Arc<Source>) -> &mut Draft {
        self.files.entry(source.path.clone()).or_insert_with(|| {
            let (lists, dropped, orphans) = Default::default();
            Draft { source: Arc::clone(source), lists, dropped, orphans }
        })
    }

    fn object(&mut self, source: &Source, at: usize, reason: String) {
        self.obstacles.push(Obstacle {
            path: source.path.clone(),
            at,
            reason,
            needs_meaning: false,
        });
    }
}

/// The entries of a call, with their new code as the string or the comment around it needs that.
fn fitted(source: &Source, call: &Call, mut entries: Vec<Entry>) -> Result<Vec<Entry>, String> {
    for piece in entries.iter_mut().flat_map(|it| &mut it.1) {
        let Piece::New(code) = piece else { continue };
        let fit = source.calls.fit(source, call.name, code);
        *code = fit
            .filter(|it| !(call.is_example && it.contains('\n')))
            .ok_or("is in a string or a comment, where the new argument's code cannot stand")?;
    }
    Ok(entries)
}

impl Draft {
    fn finish(self, origin: &Source, obstacles: &mut Vec<Obstacle>) -> FileEdits {
        let Self { source, lists, dropped, mut orphans } = self;
        let (path, text) = (source.path.clone(), Arc::clone(&source.text));
        orphans.retain(|it| !dropped.iter().any(|span| span.contains(&it.at)));
        obstacles.append(&mut orphans);
        let mut object = |at, reason| {
            obstacles.push(Obstacle { path: path.clone(), at, reason, needs_meaning: false });
        };

        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        // A list within another starts later, so it is written first, and waits here.
        let (mut edits, mut written) = (BTreeMap::<usize, (usize, String)>::new(), String::new());
        for (span, pieces) in lists.into_values().rev() {
            let mut new = String::new();
            for piece in pieces {
                match piece {
                    Piece::New(code) => {
                        new += &code.replace("\r\n", "\n").replace('\n', line_end);
                        written.extend([&code, " "]);
                    }
                    Piece::Old(mut old) => {
                        for (start, (end, inner)) in edits.range(old.clone()) {
                            new.extend([&text[old.start..*start], inner]);
                            old.start = (*end).min(old.end);
                        }
                        new += &text[old];
                    }
                }
            }
            edits.retain(|start, _| !span.contains(start));
            edits.insert(span.start, (span.end, new));
        }
        for stranded in source.calls.stranded(&source, &dropped, &written) {
            match stranded {
                Stranded::Import(span) => drop(edits.insert(span.start, (span.end, String::new()))),
                Stranded::Variable(span) => {
                    object(span.start, format!("`{}` would be left unused", &text[span]))
                }
            }
        }
        for (at, import) in source.calls.imports(&source, &written, origin) {
            edits.entry(at).or_insert((at, String::new())).1 += &import.replace('\n', line_end);
        }
        let mut edits =
            Vec::from_iter(edits.into_iter().map(|(start, (end, new))| (start..end, new)));
        edits.retain(|(span, new)| text[span.clone()] != *new);
        for (span, _) in edits.extract_if(.., |(span, _)| text[span.clone()].contains('\u{fffd}')) {
            object(span.start, "the list has bytes that are not UTF-8".to_owned());
        }
        FileEdits { path, text, edits }
    }
}
