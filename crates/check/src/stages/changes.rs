//! First stage: what has changed, and which of that this check is about.

use std::path::{Path, PathBuf};

use warden_workspace::{Edit, Edits, Text};

use crate::Subject;
use crate::baseline::{Agenda, MAX_TRIES, Memory};

#[derive(Debug)]
pub(crate) struct Changes {
    /// Every file that differs from the snapshot, whether this check is about it or not.
    pub(crate) all: Edits,
    /// The changes that this check is about and that have not been followed yet. Each runs from
    /// the text that was last followed.
    pub(crate) fresh: Edits,
    /// How many more files may have changed than were read.
    pub(crate) unread: usize,
}

impl Changes {
    /// Whether the project's own files are among the unread. They are read before ignored ones.
    pub(crate) fn has_unread_sources(&self) -> bool {
        self.unread > 0 && self.all.values().all(|edit| !edit.ignored)
    }

    pub(crate) fn sort_out(
        (all, unread): (Edits, usize),
        subject: Subject<'_>,
        agenda: &Agenda,
        memory: &Memory,
    ) -> Self {
        let is_wanted = |path: &Path| match subject {
            Subject::Everything | Subject::Outstanding | Subject::Survey(None) => true,
            Subject::Recent => memory.tries(path) < MAX_TRIES,
            _ => subject.names(path) || (1..MAX_TRIES).contains(&memory.tries(path)),
        };
        // A file that is back at the snapshot's text may have been judged with another.
        let followed = agenda.followed().iter().map(|(path, last)| (&**path, last.ignored));
        let judged = memory.relied_on.keys().map(|path| (Path::new(path), false)).chain(followed);
        let undone = judged.filter(|(path, _)| !all.contains_key(*path) && unread == 0);
        let undone: Edits = undone
            .map(|(path, ignored)| (path.to_owned(), Edit::read(path, Text::Unknown, ignored)))
            .collect();
        let wanted = all.iter().filter(|(path, _)| is_wanted(path));
        let wanted = wanted.map(|(path, edit)| (path.clone(), edit.clone()));
        let from_last_text = |(path, mut edit): (PathBuf, Edit)| {
            edit.ignored &= !subject.names(&path);
            // Others were judged against a text of it that was not kept.
            if memory.relies_on_other_text(&path, &edit) {
                edit.old = Text::Unknown;
            }
            let Some(last) = agenda.followed().get(&path) else { return Some((path, edit)) };
            edit.old = last.new.clone();
            (!edit.ends_like(last)).then_some((path, edit))
        };
        let fresh = wanted.chain(undone).filter_map(from_last_text).collect();
        Self { all, fresh, unread }
    }
}
