//! Putting imports into files, and taking them out.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::file::{File, Import, Item, Kind, Takes, When};
use super::language::Naming;
use super::meaning::Meaning;
use super::text::{
    Change, blanks_after, blanks_before, edited, indented, line_end, line_start, margin, own_lines,
};
use super::tree::Tree;

/// Where a new import goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spot {
    /// With those at the top of its file.
    Top,
    /// Next to the import at this position among the file's.
    Beside(usize),
    /// Before the statement at this offset.
    Before(usize),
}

/// All that changes in one file.
pub(crate) struct Edits {
    pub file: Arc<File>,
    pub changes: Vec<Change>,
    pub added: Vec<(Spot, Import)>,
    /// Imports, by their position.
    pub removed: Vec<usize>,
}

/// The edits of several files.
#[derive(Default)]
pub(crate) struct Batch(pub BTreeMap<PathBuf, Edits>);

impl Batch {
    pub(crate) fn of(&mut self, file: &Arc<File>) -> &mut Edits {
        let (changes, added, removed) = Default::default();
        let new = Edits { file: file.clone(), changes, added, removed };
        self.0.entry(file.path.clone()).or_insert(new)
    }

    /// The new text of each file.
    pub(crate) fn texts(self, tree: &Tree) -> Vec<(PathBuf, Option<String>)> {
        let text = |(path, mut edits): (PathBuf, Edits)| {
            let cuts = edits.settle(tree);
            (path, Some(edits.text(&cuts)))
        };
        self.0.into_iter().map(text).collect()
    }
}

impl Edits {
    /// Puts another import in the place of one.
    pub(crate) fn swap(&mut self, at: usize, new: Import) {
        let (imports, old) = (&self.file.imports, &self.file.imports[at]);
        if old.spans.is_empty() {
            return self.changes.extend(
                (!old.source_span.is_empty()).then(|| (old.source_span.clone(), new.source)),
            );
        }
        let first = imports
            .iter()
            .position(|it| (&it.statement, &it.source) == (&old.statement, &old.source));
        self.added.push((Spot::Beside(first.unwrap_or(at)), new));
        self.removed.push(at);
    }

    /// Turns the added imports into changes, and gives the spans of the removed ones.
    pub(crate) fn settle(&mut self, tree: &Tree) -> Vec<Range<usize>> {
        let file = self.file.clone();
        let mut added = std::mem::take(&mut self.added);
        let is_one_list = tree.language.manner().naming == Naming::Qualifiers;
        // The project's own modules come after its dependencies.
        let is_own =
            |it: &Import| !is_one_list && !matches!(tree.source_of(&file, it), Meaning::Outside(_));
        added.sort_by_cached_key(|(spot, it)| {
            (
                *spot,
                it.when,
                it.takes != Takes::Nothing || is_one_list,
                is_own(it),
                (it.takes != Takes::Nothing || is_one_list).then(|| order(it)),
            )
        });
        added.dedup_by(|a, b| {
            a.0 == b.0
                && (order(&a.1), a.1.when, a.1.is_unbound)
                    == (order(&b.1), b.1.when, b.1.is_unbound)
        });
        added.retain(|(spot, import)| !self.join(tree, *spot, import));
        let mut top = String::new();
        let is_of_group = |a: &(Spot, Import), b: &(Spot, Import)| {
            (a.0, a.1.when) == (b.0, b.1.when)
                && (a.0 != Spot::Top || a.1.when == When::Typing || is_own(&a.1) == is_own(&b.1))
        };
        for group in added.chunk_by(is_of_group) {
            let (spot, when) = (group[0].0, group[0].1.when);
            let mut imports = Vec::from_iter(group.iter().map(|it| it.1.clone()));
            if let Spot::Beside(at) = spot {
                self.respell(at, &mut imports);
            }
            let lines = imports.chunk_by(|a, b| is_one_list || is_alike(a, b)).map(|it| {
                match (&it[0].remark, tree.language.write(&file, it)) {
                    (remark, line) if it.len() == 1 && !remark.is_empty() => {
                        format!("{}{remark}\n", line.trim_end())
                    }
                    (_, lines) => lines,
                }
            });
            let first_use =
                imports.iter().map(|it| first_use(&file, it)).min().unwrap_or(usize::MAX);
            let code = String::from_iter(lines);
            let block = tree.language.typing_block(&file).filter(|_| when == When::Typing);
            let is_fit = |it: &&Import| {
                is_at_top(&file, it)
                    && it.start() < first_use
                    && (block.is_none() || (it.when == When::Typing))
                    && (block.is_some() || margin(&file.text, it.statement.start) == Some(""))
            };
            let fitting = || file.imports.iter().filter(is_fit);
            let like = fitting().rfind(|it| is_own(it) == is_own(&group[0].1));
            let gap = if tree.language.manner().parts_imports { "\n" } else { "" };
            match (spot, like.or(fitting().next_back())) {
                _ if code.is_empty() => {}
                (Spot::Beside(at), _) => self.put_before(file.imports[at].statement.start, &code),
                (Spot::Before(at), _) => self.put_before(at, &(code + "\n")),
                (Spot::Top, Some(last))
                    if like.is_none() && is_own(&group[0].1) && block.is_none() =>
                {
                    self.put_after(&last.statement, &format!("{gap}{code}"))
                }
                (Spot::Top, Some(last)) => self.put_after(&last.statement, &code),
                (Spot::Top, None) => {
                    top += &block.map_or(format!("{gap}{code}"), |block| {
                        format!("\n{block}{}", indented(&code, "    "))
                    });
                }
            }
        }
        if !top.is_empty() {
            self.put_at_top(
                tree,
                &top,
                added.iter().map(|it| first_use(&file, &it.1)).min().unwrap_or(usize::MAX),
            );
        }
        self.cuts()
    }

    /// The text with its changes, and without these spans.
    pub(crate) fn text(&self, cuts: &[Range<usize>]) -> String {
        edited(&self.file.text, 0..self.file.text.len(), &self.changes, cuts)
    }

    /// Adds an entry to a list that has others from its source, if there is one.
    fn join(&mut self, tree: &Tree, spot: Spot, new: &Import) -> bool {
        let File { imports, text, .. } = &*self.file;
        let (scope, limit) = match spot {
            Spot::Top => (&None, usize::MAX),
            Spot::Beside(at) => (&imports[at].scope, imports[at].statement.end),
            Spot::Before(_) => return false,
        };
        let first_use = first_use(&self.file, new);
        let fits = |it: &&Import| {
            let loses_some = self.removed.iter().any(|&at| imports[at].statement == it.statement);
            let is_as_early = match scope {
                None => is_at_top(&self.file, it) || it.start() < limit && limit < usize::MAX,
                Some(_) => it.start() < limit,
            };
            it.is_listed
                && new.remark.is_empty()
                && (scope.is_some() || it.start() < first_use)
                && (!loses_some || tree.language.manner().naming == Naming::Qualifiers)
                && is_as_early
                && (&it.scope, &it.inner) == (scope, &new.inner)
                && (it.when == When::Typing) == (new.when == When::Typing)
        };
        let fitting = imports.iter().filter(fits);
        let mut all =
            Vec::from_iter(fitting.filter_map(|it| Some((it, tree.language.entry(it, new)?))));
        let is_of_group = |it: &(&Import, String)| order(it.0).0 == order(new).0;
        let gap = if all.iter().any(is_of_group) { "" } else { "\n" };
        all.retain(|it| !gap.is_empty() || is_of_group(it));
        let earlier = all.iter().rfind(|it| order(it.0) < order(new));
        let Some((beside, entry)) = earlier.or(all.first()) else { return false };
        let span = &beside.spans[0];
        let comma = if text[span.end..].starts_with(',') { "," } else { "" };
        let is_last_bare = comma.is_empty() && tree.language.manner().naming != Naming::Qualifiers;
        let change = match (own_lines(text, span).filter(|_| !is_last_bare), earlier) {
            (Some(lines), _) => {
                let line = format!("{}{entry}{comma}\n", &text[lines.start..span.start]);
                match earlier {
                    Some(_) => (lines.end..lines.end, format!("{gap}{line}")),
                    None => (lines.start..lines.start, line + gap),
                }
            }
            (None, Some(_)) => (span.end..span.end, format!(", {entry}")),
            (None, None) => (span.start..span.start, format!("{entry}, ")),
        };
        self.changes.push(change);
        true
    }

    /// Where all of a statement goes over to one other source, only the source is written anew.
    fn respell(&mut self, at: usize, new: &mut Vec<Import>) {
        let (imports, old) = (&self.file.imports, &self.file.imports[at]);
        let all = Vec::from_iter(
            (0..imports.len()).filter(|&it| imports[it].source_span == old.source_span),
        );
        let has_heir = |&it: &usize| {
            let Import { takes, local, .. } = &imports[it];
            self.removed.contains(&it)
                && new.iter().any(|new| (&new.takes, &new.local) == (takes, local))
        };
        let Some(source) = new.first().map(|it| it.source.clone()) else { return };
        if !old.source_span.is_empty()
            && all.len() == new.len()
            && all.iter().all(has_heir)
            && new.iter().all(|it| it.source == source)
        {
            self.changes.push((old.source_span.clone(), source));
            self.removed.retain(|it| !all.contains(it));
            new.clear();
        }
    }

    fn put_before(&mut self, at: usize, code: &str) {
        let text = &self.file.text;
        self.changes.push(match margin(text, at) {
            Some(margin) => (at - margin.len()..at - margin.len(), indented(code, margin)),
            None => {
                (at..at, code.lines().map(|it| format!("{}; ", it.trim_end_matches(';'))).collect())
            }
        });
    }

    fn put_after(&mut self, statement: &Range<usize>, code: &str) {
        let text = &self.file.text;
        if own_lines(text, statement).is_none() {
            return self.put_before(statement.start, code);
        }
        let at = line_end(text, statement.end.saturating_sub(1));
        let code = indented(code, margin(text, statement.start).unwrap_or_default());
        let end = if text[..at].ends_with('\n') { "" } else { "\n" };
        self.changes.push((at..at, format!("{end}{code}")));
    }

    /// For a file that has no import to put these after.
    fn put_at_top(&mut self, tree: &Tree, code: &str, before: usize) {
        let File { text, imports, head, .. } = &*self.file;
        let plain = imports.iter().rfind(|it| {
            it.start() < before
                && is_at_top(&self.file, it)
                && margin(text, it.statement.start) == Some("")
        });
        if let Some(last) = plain.map(|it| it.statement.clone()) {
            return self.put_after(&last, code);
        }
        let below = blanks_after(text, *head);
        let above = if text[..*head].trim().is_empty() || !blanks_before(text, *head).is_empty() {
            ""
        } else {
            "\n"
        };
        let blanks = text[below.clone()].matches('\n').count();
        let next = self.file.items.iter().find(|it| it.span.start == below.end);
        let is_long = next.is_some_and(|it| text[it.span.clone()].trim().contains('\n'));
        let gap =
            if is_long { tree.language.manner().gap } else { usize::from(below.end < text.len()) }
                .saturating_sub(blanks);
        let code = format!("{above}{}{}", code.trim_start_matches('\n'), "\n".repeat(gap));
        self.changes.push((*head..*head, code));
    }

    /// For each removed import, the most that holds no other and gains none.
    fn cuts(&mut self) -> Vec<Range<usize>> {
        let (file, mut cuts) = (self.file.clone(), Vec::new());
        let staying = |span: &Range<usize>| {
            let all = file.imports.iter().enumerate();
            Vec::from_iter(
                all.filter(|(at, it)| span.contains(&it.start()) && !self.removed.contains(at))
                    .map(|it| it.1),
            )
        };
        let gains = |span: &Range<usize>| {
            let inside = span.start.max(line_start(&file.text, span.start) + 1)..=span.end;
            self.changes.iter().any(|(it, _)| it.is_empty() && inside.contains(&it.start))
        };
        let mut unbracketed = Vec::new();
        for import in self.removed.iter().map(|&at| &file.imports[at]) {
            let can_go = |span: &&Range<usize>| staying(span).is_empty() && !gains(span);
            let span =
                import.spans.iter().skip(1).take_while(can_go).last().or(import.spans.first());
            match import.brackets.as_ref().map(|it| (it, staying(it))) {
                Some((list, left))
                    if left.len() == 1
                        && left[0].brackets == import.brackets
                        && &file.text[left[0].spans[0].clone()] != "self"
                        && !gains(list) =>
                {
                    unbracketed
                        .push((list.clone(), file.text[left[0].spans[0].clone()].to_owned()));
                }
                _ => cuts.extend(span.cloned()),
            }
        }
        self.changes.extend(unbracketed);
        cuts
    }
}

/// Whether it is among the imports that come before the file's code.
fn is_at_top(file: &File, import: &Import) -> bool {
    let is_earlier = |start: usize| start < import.statement.start;
    let is_code = |it: &&Item| it.kind != Kind::Module && it.fixed.is_none();
    import.scope.is_none()
        && import.inner.is_empty()
        && !import.is_unbound
        && !import.spans.is_empty()
        && !file
            .items
            .iter()
            .filter(is_code)
            .any(|it| it.inner.is_empty() && is_earlier(it.span.start))
}

/// Where the file's top level first needs what an import binds.
fn first_use(file: &File, import: &Import) -> usize {
    let mut early = file.uses.iter().filter(|it| it.context.when == When::Load);
    early.find(|it| it.path[0].name == import.local).map_or(usize::MAX, |it| it.start())
}

/// Whether two can share a statement.
fn is_alike(one: &Import, other: &Import) -> bool {
    let key = |it: &Import| {
        (matches!(it.takes, Takes::Name(_)), it.is_type, it.is_unbound, it.visibility.reach)
    };
    (&one.source, &one.form, key(one)) == (&other.source, &other.form, key(other))
        && key(one).0
        && one.remark.is_empty()
        && other.remark.is_empty()
}

/// The standard library's sources come first.
fn order(import: &Import) -> (bool, String, String) {
    let first = import.source.split(['/', ':']).next().unwrap_or_default();
    (
        matches!(import.takes, Takes::Module | Takes::Nothing) && first.contains('.'),
        import.source.clone(),
        import.local.clone(),
    )
}
