//! One server on one project: makes a numbered edit or rename, scores the answer, and takes it back.

use anyhow::Result;
use serde_json::Value;
use similar::TextDiff;

use super::checker::Error;
use super::edits::{Edit, Editor, Kind, has_word};
use super::oracle::{Expected, Oracle};
use super::score::Score;
use super::session::Session;
use super::verdict::Verdict;
use crate::projects::{Files, Unit, differing, unit_of};

/// How often to draw an edit that is meant to break another file or unit, until one does.
const DRAWS: usize = 3;

pub(super) struct Trial<'a> {
    pub title: String,
    pub seed: u64,
    /// The best certainty that the server allows.
    pub surest: &'static str,
    pub editor: Editor<'a>,
    pub oracle: Oracle,
    /// `None` where only the batch checker is asked.
    pub session: Option<Session>,
    pub score: Score,
}

impl Trial<'_> {
    pub(super) fn edit(&mut self, number: usize) -> Result<()> {
        let (files, units) = (self.editor.files, self.editor.units);
        self.editor.rng.seed(self.seed.rotate_left(32) ^ number as u64);
        let edit = self.draw(Kind::ALL[(number - 1) % Kind::ALL.len()])?;
        let before = edit.prepared.as_ref().unwrap_or(files);
        let expected = self.oracle.expect(before, &edit.after)?;
        let broken = expected.broken();
        let lacks_symbol = |path: &&&str| {
            let text = before.get(**path);
            text.zip(edit.symbol.as_ref()).is_some_and(|(text, symbol)| !has_word(text, symbol))
        };
        let far = in_other_units(units, &differing(before, &edit.after), &expected);
        let score = &mut self.score;
        score.edits += 1;
        score.breaking += usize::from(!broken.is_empty());
        score.broken += broken.len();
        score.indirect += broken.iter().filter(lacks_symbol).count();
        score.in_other_units += far;
        let title = format!("{}, edit {number}, {:?}", self.title, edit.kind);
        let symbol = edit.symbol.as_deref().unwrap_or("-");
        eprintln!("{title} {symbol}: breaks {}, in other units {far}", broken.len());

        self.make_and_undo(&title, before, &edit.after, &expected)
    }

    /// Scores both words on an edit, and then the last word alone on its undoing.
    fn make_and_undo(
        &mut self,
        title: &str,
        before: &Files,
        after: &Files,
        expected: &Expected,
    ) -> Result<()> {
        let Some(session) = &mut self.session else { return Ok(()) };
        session.begin_with(before)?;
        session.write(after)?;
        let (first_words, first_time) = session.first_words(&differing(before, after));
        let (made, last_time) = session.last_word();
        session.write(before)?;
        let (undone, _) = session.last_word();
        self.score.times.push([first_time, last_time]);
        if let Some(faults) = self.score.count_first_words(expected, &first_words) {
            eprintln!("  {faults}");
        }

        // Only a clean verdict moves the baseline. After any other, the undo leaves no change.
        let mut expected_back = Expected::default();
        if made.broken().is_empty() {
            expected_back = self.oracle.expect(after, before)?;
            // An unsure verdict may have moved it or not.
            if !made.is_surely_clean() {
                expected_back.unjudged.extend(expected_back.introduced.drain(..).map(|it| it.path));
            }
        }
        for (step, expected, told, verdict) in
            [("made", expected, &first_words[..], made), ("undone", &expected_back, &[], undone)]
        {
            let due = self.due_certainty(&verdict, before, after)?;
            self.score.unbuilt +=
                usize::from(step == "made" && matches!(due, "skipped" | "incomplete"));
            if let Some(sides) = self.score.judge_last_word(expected, told, &verdict, due) {
                report(&format!("{title}, {step}"), before, after, &sides);
            }
        }
        Ok(())
    }

    /// Renames a top-level symbol where the number is odd, and a member where it is even.
    pub(super) fn rename(&mut self, number: usize) -> Result<()> {
        let Some(session) = &mut self.session else { return Ok(()) };
        let (files, recipes) = (self.editor.files, self.editor.recipes);
        self.editor.rng.seed(!(self.seed.rotate_left(32) ^ number as u64));
        let recipe = if number.is_multiple_of(2) { recipes.rename_member } else { recipes.remove };
        let place = self.editor.place(files, recipe, Kind::RenameEverywhere)?;
        session.begin_with(files)?;
        let answer = session.rename(&place);
        let renamed = session.read();
        session.rewind(&answer);
        let rewound = session.read();

        let changed = differing(files, &renamed);
        let title = format!("{}, rename {number}, {} in {}", self.title, place.symbol, place.path);
        eprintln!("{title}: changes {}", changed.len());
        let (is_done, said) = (answer["success"] == true, answer["text"].as_str().unwrap_or(""));
        let names_a_file = files.keys().any(|path| *path != place.path && has_word(said, path));
        let mut errors = self.oracle.after_rename(files, &renamed)?;
        let has_errors = !errors.is_empty();
        errors.retain(|error| !is_admitted(error, &answer, &renamed, &place.symbol));
        let fault = match errors.first() {
            Some(first) => Some(format!(
                "{} new errors, such as {}:{}: {}",
                errors.len(),
                first.path,
                first.line,
                first.message
            )),
            None if is_done && changed.is_empty() => Some("It changed nothing.".into()),
            None if !is_done && !changed.is_empty() => Some("It failed, and yet wrote.".into()),
            None if !is_done && !names_a_file => Some("It failed, and names no other file.".into()),
            None if rewound != *files => Some("The rewind left changes.".into()),
            None => None,
        };
        self.score.renames += 1;
        self.score.renamed_files += changed.len();
        self.score.refused += usize::from(!is_done && fault.is_none());
        self.score.admitted += usize::from(has_errors && fault.is_none());
        if let Some(fault) = fault {
            self.score.wrong_renames += 1;
            report(&title, files, &renamed, &format!("{fault}\n\nrename:\n{said}"));
        } else if !is_done {
            eprintln!("  refused: {said}");
        }
        Ok(())
    }

    fn draw(&mut self, kind: Kind) -> Result<Edit> {
        let (files, units) = (self.editor.files, self.editor.units);
        for _ in 1..DRAWS {
            let edit = self.editor.edit(kind)?;
            if !kind.aims_at_dependents() {
                return Ok(edit);
            }
            let expected = self.oracle.expect(files, &edit.after)?;
            let reaches = match units {
                [_] => expected.broken().iter().any(|&it| files.get(it) == edit.after.get(it)),
                _ => in_other_units(units, &differing(files, &edit.after), &expected) > 0,
            };
            if reaches {
                return Ok(edit);
            }
        }
        self.editor.edit(kind)
    }

    /// The surest, unless the answer is unsure only of files that the batch checker does not read.
    fn due_certainty(
        &mut self,
        verdict: &Verdict,
        old: &Files,
        new: &Files,
    ) -> Result<&'static str> {
        let (claimed, unread) = match (verdict.certainty(), verdict.uncovered_alone()) {
            // With no file to ask about, even a server that can only be waited out is no doubt.
            ("final", _) => return Ok("final"),
            ("skipped", _) => {
                ("skipped", differing(old, new).into_iter().map(|it| &**it).collect())
            }
            ("incomplete", Some(uncovered)) => ("incomplete", uncovered),
            _ => return Ok(self.surest),
        };
        let is_right =
            !unread.is_empty() && self.oracle.ignores(new, &unread, self.editor.recipes.error)?;
        Ok(if is_right { claimed } else { self.surest })
    }
}

/// Whether an error is no missed use of the old name, and the rename's verdict names its file. No
/// rename can avoid such an error where a type from elsewhere matches the renamed one by its shape.
fn is_admitted(error: &Error, answer: &Value, renamed: &Files, old_name: &str) -> bool {
    let line = renamed.get(&error.path).and_then(|text| text.lines().nth(error.line as usize - 1));
    let mut told = answer["details"]["verdict"]["introduced"].as_array().into_iter().flatten();
    line.is_some_and(|line| !has_word(line, old_name)) && told.any(|it| it["path"] == error.path)
}

/// How many of the broken files are in a unit that holds none of the `edited` ones.
fn in_other_units(units: &[Unit], edited: &[&String], expected: &Expected) -> usize {
    let folder = |path: &str| unit_of(units, path).map(|unit| &unit.folder);
    let is_far = |broken: &&str| edited.iter().all(|path| folder(path) != folder(broken));
    expected.broken().into_iter().filter(is_far).count()
}

fn report(title: &str, before: &Files, after: &Files, sides: &str) {
    println!("### {title}\n\n```diff\n{}```\n\n```\n{sides}\n```\n", diff(before, after));
}

fn diff(before: &Files, after: &Files) -> String {
    let of_file = |path: &String| match (before.get(path), after.get(path)) {
        (Some(old), Some(new)) => {
            let diff = TextDiff::from_lines(old, new);
            diff.unified_diff().context_radius(0).header(path, path).to_string()
        }
        (Some(_), None) => format!("deleted {path}\n"),
        (None, _) => format!("created {path}\n"),
    };
    differing(before, after).into_iter().map(of_file).collect()
}
