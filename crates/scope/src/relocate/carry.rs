//! The last part of a draft: cutting the declarations out, and putting them into the target.

use std::path::PathBuf;

use super::draft::Draft;
use super::file::When;
use super::text::{Change, blanks_after, blanks_before, edited};
use crate::text::folder;

impl Draft<'_, '_> {
    /// Where in the target the declarations go: at its end, or before code that needs them to load.
    pub(crate) fn landing(&mut self) -> usize {
        let (tree, moving) = (self.tree, self.moving);
        let (target, at_load) = (&moving.target, |when: When| when == When::Load);
        let is_ordered = tree.language.manner().naming == super::language::Naming::Imports;
        let uses_moved =
            target.uses.iter().any(|it| moving.is_moved(&tree.follow(target, it).meaning));
        let calls = |used: &&super::file::Use| {
            let trail = tree.follow(target, used).trail;
            let is_own =
                trail.last().is_some_and(|it| it.file.path == target.path && it.item().is_some());
            moving.is_moved(&tree.follow(target, used).meaning)
                || (is_own && super::loading::is_called(target, used))
        };
        let mut early =
            target.uses.iter().filter(|it| is_ordered && uses_moved && at_load(it.context.when));
        let Some(first) = early.find(calls).map(|it| it.start()) else { return target.foot };
        let statements =
            target.items.iter().map(|it| it.span.start).chain(target.effects.iter().copied());
        let landing = statements.chain([target.foot]).filter(|&it| it <= first).max();
        let landing = super::text::line_start(&target.text, landing.unwrap_or(first));
        for piece in &moving.pieces {
            for used in piece
                .file
                .uses
                .iter()
                .filter(|it| piece.span.contains(&it.start()) && at_load(it.context.when))
            {
                let trail = tree.follow(&piece.file, used).trail;
                if trail
                    .last()
                    .is_some_and(|it| it.file.path == target.path && it.start() >= landing)
                {
                    self.block(target, first, "this needs it before what it needs is declared");
                }
            }
        }
        landing
    }

    /// The new text of each file.
    pub(crate) fn carry(&mut self, landing: usize) -> Vec<(PathBuf, Option<String>)> {
        let (tree, moving) = (self.tree, self.moving);
        for (file, item) in moving.items() {
            let changes = &mut self.batch.of(file).changes;
            changes.extend(item.default.clone().map(|span| (span, String::new())));
            changes.extend(item.keyword.map(|(at, word)| (at..at, word.to_owned())));
        }
        for file in &moving.files {
            let is_beside = folder(&file.path) == folder(&moving.target.path);
            let is_loosed = |it: &&super::file::Tie| {
                moving.holds(file, it.span.start) && !(it.is_to_folder && is_beside)
            };
            for tie in file.ties.iter().filter(is_loosed) {
                let why = format!(
                    "`{}` would mean something else in another file",
                    &file.text[tie.span.clone()]
                );
                self.block(file, tie.span.start, why);
            }
        }
        self.batch.of(&moving.target);
        let (mut code, mut texts) = (String::new(), Vec::new());
        let mut all = Vec::from_iter(std::mem::take(&mut self.batch).0.into_values());
        all.sort_by_key(|it| {
            (
                it.file.path == moving.target.path,
                it.file.path != moving.source.path,
                it.file.path.clone(),
            )
        });
        let gap = "\n".repeat(tree.language.manner().gap);
        for mut edits in all {
            let (file, had_nothing) = (edits.file.clone(), edits.added.is_empty());
            let mut cuts = edits.settle(tree);
            let (text, mut last) = (&file.text, None);
            for span in
                moving.pieces.iter().filter(|it| it.file.path == file.path).map(|it| &it.span)
            {
                // What is inserted at either end of a piece belongs to the code around it.
                let is_inside = |it: &&Change| span.contains(&it.0.start) && it.0.end > span.start;
                let inside = Vec::from_iter(edits.changes.iter().filter(is_inside).cloned());
                let piece = edited(text, span.clone(), &inside, &cuts);
                let between =
                    last.map(|end| &text[end..span.start]).filter(|it| it.trim().is_empty());
                code += if code.is_empty() { "" } else { between.unwrap_or(&gap) };
                code += &outdented(&piece);

                cuts.retain(|it| !span.contains(&it.start));
                cuts.push(span.clone());
                last = Some(span.end);
            }
            if file.path == moving.target.path {
                let (above, below) = (blanks_before(text, landing), blanks_after(text, landing));
                let is_first = above.start == 0 && had_nothing;
                let end =
                    if text[..above.start].ends_with('\n') || above.start == 0 { "" } else { "\n" };
                let [before, after] =
                    [is_first, below.end == text.len()].map(|it| if it { "" } else { &*gap });
                let at = above.start.max(file.head.min(landing));
                let code = format!("{end}{before}{code}{after}");
                edits.changes.push((at..if at < below.end { below.end } else { at }, code));
            }
            texts.push((file.path.clone(), Some(edits.text(&cuts))));
        }
        texts
    }
}

/// Whole lines, without the indentation that they had as the entry of a group.
fn outdented(piece: &str) -> String {
    let indentation = &piece[..piece.len() - piece.trim_start_matches([' ', '\t']).len()];
    // A raw string keeps its blanks.
    let indentation =
        if piece.contains('`') && piece.trim().contains('\n') { "" } else { indentation };
    let lines = piece.split_inclusive('\n').map(|it| it.strip_prefix(indentation).unwrap_or(it));
    String::from_iter(lines) + if piece.ends_with('\n') { "" } else { "\n" }
}
