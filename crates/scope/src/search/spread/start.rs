//! The facts that an edit starts with.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::{Effect, Fact, Place, Spread};
use crate::difference::{Difference, differences};
use crate::outline::{Binding, Kind, Name, Outline, Use, Visibility};
use crate::search::files::{Files, Late};
use crate::search::links::Edited;
use crate::word::Word;
use crate::{Change, Reach, Role, clues};

/// A name that more files hold is taken to have namesakes, which spares parsing them.
const MAX_HOLDERS: usize = 40;

/// The files that `changes` may have broken, out to `last_ring`.
pub(crate) fn dependents(
    files: &mut Files,
    changes: &[Change],
    last_ring: u32,
    deadline: Instant,
) -> Reach {
    files.links.prepare(files, changes, deadline);
    let mut spread = Spread { last_ring, ..Spread::new(files, deadline) };
    let mut names = BTreeSet::new();
    let mut search = || {
        for change in changes {
            spread.start(change, &mut names)?;
        }
        for (path, outline) in spread.changed.clone() {
            spread.search_members(&path, &outline);
        }
        spread.run()
    };
    let is_late = search().is_err();
    let is_unfinished = is_late || !spread.waiting.is_empty();
    if is_unfinished {
        spread.add_unconfirmed();
    }
    let is_offered =
        |it: &Fact| !matches!(it.place, Place::File(_) | Place::Around(_, Visibility::File));
    let is_seen = is_late || !spread.members.is_empty() || spread.known.keys().any(is_offered);
    let (mut files, complete) = spread.finish();
    if is_late {
        files.retain(|it| changes.iter().all(|change| change.path != it.path));
    }
    let names = names.into_iter().collect();
    Reach {
        surface_changed: is_seen || !files.is_empty(),
        files,
        names,
        complete: complete && !is_unfinished,
    }
}

impl Spread<'_> {
    /// Queues what one change alters.
    fn start(&mut self, change: &Change, labels: &mut BTreeSet<String>) -> Result<(), Late> {
        let path = Arc::<Path>::from(&*change.path);
        let [old, new] = [&change.old, &change.new].map(|text| match text {
            Some(text) => {
                self.files.outline_of(&path, text.trim_start_matches('\u{feff}'), self.deadline)
            }
            None => Ok(Arc::new(Outline::unread())),
        });
        let (old, new) = (old?, new?);
        self.changed.insert(path.clone(), new.clone());
        if change.old.is_some() && change.old == change.new {
            return Ok(());
        }
        let mut found = differences(&old, &new, false);
        let is_total = old.is_unread()
            || new.is_unread()
            || (old.errors, old.is_module) != (new.errors, new.is_module)
            || found.iter().any(|it| it.name.word == Word::EVERYTHING);
        labels.extend(found.iter().filter_map(Difference::label));
        if is_total {
            found = differences(&old, &new, true);
            self.offer(&path, &new, Vec::new(), Effect::FULL, 1);
        }
        let is_unparsed =
            |text: &Option<_>, outline: &Outline| text.is_some() && outline.is_unread();
        if !self.naming().imports_names
            && (is_unparsed(&change.old, &old) || is_unparsed(&change.new, &new))
        {
            for found in
                clues::search(std::slice::from_ref(change), &self.files.words, self.deadline).files
            {
                self.reach(&found.path.into(), None, 1);
            }
        }
        for difference in &found {
            self.start_from(&path, difference)?;
        }
        let comes_or_goes = change.old.is_none() || change.new.is_none();
        let edited =
            Edited { path: &path, outlines: [&old, &new], differences: &found, comes_or_goes };
        self.files.links.start(self, edited)
    }

    fn start_from(&mut self, path: &Arc<Path>, difference: &Difference) -> Result<(), Late> {
        let &Difference { outline, name, changes_result, changes_owner, is_new, is_gone } =
            difference;
        if name.binding == Binding::Ambient {
            if is_gone || !self.naming().only_loses_ambients {
                self.reach_project(path);
            }
            return Ok(());
        }
        let effect = Effect { changes_result, ..Effect::FULL };
        if name.kind == Kind::Constructor {
            self.declare_owners(path, outline, name.item, effect, 1);
            return Ok(());
        }
        if name.kind == Kind::Module && is_gone {
            self.add(Place::Around(path.clone(), name.visibility), vec![name.word], effect, 1);
        }
        self.declare(path, outline, name, &[], effect, 1);
        self.files.links.item_changed(self, path, outline, name.item);
        if name.is_member() {
            *self.members.entry(name.word).or_default() |= changes_result;
        }
        if changes_owner || self.files.words.files_with(name.word).any(|it| it != path) {
            let is_laid_out =
                self.naming().has_layout && name.is_member() && !name.kind.is_callable();
            // A new method is never remote: every value that stands in for its type lacks it.
            let is_remote = changes_owner
                && (is_laid_out || (!is_new && self.is_lone_method(path, outline, name)?));
            let effect = Effect { breaks: changes_owner, is_remote, ..Effect::FULL };
            self.declare_owners(path, outline, name.item, effect, 2);
        }
        Ok(())
    }

    /// Whether a name is a method of a class, and no other type or literal has a member of that name.
    fn is_lone_method(
        &mut self,
        path: &Path,
        outline: &Outline,
        name: &Name,
    ) -> Result<bool, Late> {
        let owner = outline.owners(name.item).next().map(|it| outline.item(it).kind);
        let holders = Vec::from_iter(self.files.words.files_with(name.word).cloned());
        // The language itself calls the methods with two underscores.
        let is_plain = name.kind.is_callable() && !name.text.starts_with("__");
        if !is_plain || owner != Some(Kind::Class) || holders.len() > MAX_HOLDERS {
            return Ok(false);
        }
        for holder in holders {
            let other = self.outline(&holder)?;
            let is_own = |it: Use| *holder == *path && it.item == name.item;
            let declares = |it: Use| {
                (!it.is_bare() || it.role == Role::Shorthand) && !it.is(Use::CHAINED) && !is_own(it)
            };
            if other.is_unread() || other.uses_of(name.word).any(|(_, it)| declares(it)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Reaches every file of the project that `path` is in.
    pub(crate) fn reach_project(&mut self, path: &Path) {
        let project = self.files.links.project(&mut self.files.notes, path);
        if !self.projects.insert(project.clone()) {
            return;
        }
        for file in
            Vec::from_iter(self.files.words.paths().filter(|it| it.starts_with(&project)).cloned())
        {
            self.reach(&file, None, 2);
        }
    }

    /// Where the search stopped early, a file that names a changed member counts if it seems to
    /// import a changed file, however indirectly.
    fn add_unconfirmed(&mut self) {
        if self.members.is_empty() {
            return;
        }
        let importers =
            self.files.importers(self.changed.keys().cloned(), self.deadline).ok().flatten();
        let holders = self.members.keys().flat_map(|&word| self.files.words.files_with(word));
        let holders = holders.filter(|it| {
            !self.searched.contains(*it) && importers.as_ref().is_none_or(|all| all.contains(*it))
        });
        for path in Vec::from_iter(holders.cloned()) {
            self.reach(&path, None, 1);
        }
    }
}
