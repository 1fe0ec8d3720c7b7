//! Compares each verdict with the oracle's, file by file.
//!
//! A file that `check` names is no false alarm where the batch checker stopped before it, or blames
//! only a header that it includes. An error that takes the place of an old one may be that error in
//! other words, and counts neither way. A verdict may be `incomplete` only where the batch checker
//! also overlooks an error put in the unread file. Those of jdtls are `settled`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use super::oracle::Expected;
use super::verdict::Verdict;

const CHECK_HEADER: &str = "\
| Server | Project | Edits | Breaking | Broken files | Indirect | In other units | Unbuilt | Missed | False alarms | Not final | Past the cap | Unjudged | Median last word | First word missed | First word's false alarms | Median first word |
| --- | --- | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: |";

const RENAME_HEADER: &str = "\
| Server | Project | Renames | Files changed | Refused | Admitted | Wrong |
| --- | --- | --: | --: | --: | --: | --: |";

const LEGEND: &str = "\
Broken files have a new error by the batch checker; the indirect ones never name the edited symbol.
In other units: broken files outside the package or module that was edited.
Unbuilt: edits that touch or reach files in which the batch checker sees no error, so that \
`skipped`, or `incomplete` for those files alone, is right.
Missed, false alarms and not final are of the last word, after each edit and after its undoing. \
Any of them fails the run.
The first word is `check FILE` on each changed file. Its misses and false alarms are only counted.
Past the cap: broken files that an answer left out because its list was full.
Unjudged: files that `check` named and the batch checker did not finish, because it stops early \
(cargo, go build, tsc after a syntax error) or blames only the header that they include (gcc).
Refused: renames that wrote nothing, and named a file as the reason.
Admitted: renames that missed no use, broke a match by shape, and said so in their verdict.
Wrong: renames that left any other new error, failed in another way, or could not be rewound.";

#[derive(Default)]
pub(super) struct Score {
    pub edits: usize,
    pub breaking: usize,
    pub broken: usize,
    pub indirect: usize,
    pub in_other_units: usize,
    pub unbuilt: usize,
    pub renames: usize,
    pub renamed_files: usize,
    pub refused: usize,
    pub admitted: usize,
    pub wrong_renames: usize,
    /// Of the first word and of the last, for each edit.
    pub times: Vec<[Duration; 2]>,
    first_missed: usize,
    first_false_alarms: usize,
    missed: usize,
    false_alarms: usize,
    not_final: usize,
    past_cap: usize,
    unjudged: usize,
}

/// How the files that we name differ from those that the batch checker does.
struct Difference<'a> {
    missed: Vec<&'a str>,
    false_alarms: Vec<&'a str>,
    unjudged: usize,
}

impl<'a> Difference<'a> {
    fn of(expected: &'a Expected, named: &BTreeSet<&'a str>) -> Self {
        let broken = expected.broken();
        let (unjudged, false_alarms): (Vec<&str>, _) =
            named.difference(&broken).partition(|path| expected.unjudged.contains(**path));
        let missed = broken.difference(named).copied().collect();
        Self { missed, false_alarms, unjudged: unjudged.len() }
    }
}

impl Score {
    /// Counts the first words on the files of one edit. Returns what they got wrong.
    pub(super) fn count_first_words(
        &mut self,
        expected: &Expected,
        words: &[Verdict],
    ) -> Option<String> {
        let named = words.iter().flat_map(Verdict::broken).collect();
        let Difference { mut missed, false_alarms, .. } = Difference::of(expected, &named);
        if words.iter().any(Verdict::has_no_room_for_new_files) {
            missed.clear();
        }
        self.first_missed += missed.len();
        self.first_false_alarms += false_alarms.len();
        (!missed.is_empty() || !false_alarms.is_empty()).then(|| {
            format!("the first word misses {missed:?}, and wrongly names {false_alarms:?}")
        })
    }

    /// Counts a last word, which follows the first words `told`, and whose certainty should be
    /// `due`. Returns both sides if they disagree.
    pub(super) fn judge_last_word(
        &mut self,
        expected: &Expected,
        told: &[Verdict],
        verdict: &Verdict,
        due: &str,
    ) -> Option<String> {
        let Difference { mut missed, false_alarms, unjudged } =
            Difference::of(expected, &verdict.broken());
        let unnamed = missed.len();
        if verdict.has_no_room_for_new_files() {
            missed.clear();
        } else if verdict.has_no_room_for_told_files() {
            // A first word may have counted files that it had no room to name.
            let is_unknown = told.iter().any(Verdict::has_no_room_for_new_files);
            let told: BTreeSet<_> = told.iter().flat_map(Verdict::broken).collect();
            missed.retain(|path| !is_unknown && !told.contains(path));
        }
        let certainty = if verdict.is_first_word() { "near" } else { verdict.certainty() };
        self.past_cap += unnamed - missed.len();
        self.missed += missed.len();
        self.false_alarms += false_alarms.len();
        self.unjudged += unjudged;
        self.not_final += usize::from(certainty != due);
        if missed.is_empty() && false_alarms.is_empty() && certainty == due {
            return None;
        }
        let mut text = format!("Missed: {missed:?}\nFalse alarms: {false_alarms:?}\n");
        let _ = writeln!(text, "\nThe batch checker, first error of each file:");
        let mut shown = BTreeSet::new();
        for error in expected.introduced.iter().filter(|error| shown.insert(&error.path)) {
            let _ = writeln!(text, "{}:{}: {}", error.path, error.line, error.message);
        }
        Some(format!("{text}\nThe last word, {certainty}:\n{}", verdict.text()))
    }

    pub(super) fn holds(&self) -> bool {
        self.missed + self.false_alarms + self.not_final + self.wrong_renames == 0
    }

    fn check_cells(&self) -> Vec<String> {
        let known = [
            self.edits,
            self.breaking,
            self.broken,
            self.indirect,
            self.in_other_units,
            self.unbuilt,
        ];
        let mut cells = known.map(|count| count.to_string()).to_vec();
        let median = |word: usize| {
            let mut times: Vec<_> = self.times.iter().map(|it| it[word]).collect();
            times.sort_unstable();
            times.get(times.len() / 2).map(|time| format!("{} ms", time.as_millis()))
        };
        if let [Some(first), Some(last)] = [0, 1].map(median) {
            let judged =
                [self.missed, self.false_alarms, self.not_final, self.past_cap, self.unjudged];
            cells.extend(judged.map(|count| count.to_string()));
            cells.push(last);
            cells.extend([self.first_missed, self.first_false_alarms].map(|it| it.to_string()));
            cells.push(first);
        }
        cells
    }

    fn rename_cells(&self) -> Vec<String> {
        let counts =
            [self.renames, self.renamed_files, self.refused, self.admitted, self.wrong_renames];
        counts.map(|count| count.to_string()).into()
    }
}

/// One table for `check` and one for `rename`. Each score comes with the first cells of its rows.
pub(super) fn tables(scores: &[(String, Score)]) -> String {
    let rows = |cells: fn(&Score) -> Vec<String>| -> String {
        let row = |(name, score): &(String, Score)| {
            format!("| {name} | {} |\n", cells(score).join(" | "))
        };
        scores.iter().map(row).collect()
    };
    let (checks, renames) = (rows(Score::check_cells), rows(Score::rename_cells));
    format!("{CHECK_HEADER}\n{checks}\n{RENAME_HEADER}\n{renames}\n{LEGEND}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::accuracy::checker::Error;

    fn expected(broken: &[&str]) -> Expected {
        let error =
            |path: &&str| Error { path: (*path).into(), line: 1, message: "no".into(), unit: None };
        let unjudged = ["unreached".to_owned()].into();
        Expected { introduced: broken.iter().map(error).collect(), unjudged }
    }

    fn verdict(introduced: &[&str], standing: &[&str]) -> Verdict {
        let listed: Vec<_> = introduced.iter().map(|path| json!({"path": path})).collect();
        let details =
            json!({"introduced": listed, "standing_files": standing, "certainty": "final"});
        Verdict(json!({"details": details}))
    }

    #[test]
    fn each_file_is_found_missed_false_or_unjudged() {
        let (expected, mut score) = (expected(&["found", "missed"]), Score::default());
        let last = verdict(&["found", "sound", "unreached"], &[]);
        let report = score.judge_last_word(&expected, &[], &last, "final").expect("a disagreement");
        assert!(report.starts_with("Missed: [\"missed\"]\nFalse alarms: [\"sound\"]"));
        assert_eq!((score.missed, score.false_alarms, score.unjudged), (1, 1, 1));
        assert!(!score.holds());
    }

    #[test]
    fn what_only_the_first_word_gets_wrong_is_counted_and_fails_nothing() {
        let (expected, mut score) = (expected(&["near", "far"]), Score::default());
        let (first, last) = ([verdict(&["near", "sound"], &[])], verdict(&["far"], &["near"]));
        score.count_first_words(&expected, &first);
        assert_eq!(score.judge_last_word(&expected, &first, &last, "final"), None);
        assert_eq!((score.first_missed, score.first_false_alarms), (1, 1));
        assert!(score.holds());
    }

    #[test]
    fn a_file_that_the_first_word_named_and_the_last_dropped_is_missed() {
        let (first, mut score) = ([verdict(&["near"], &[])], Score::default());
        score.judge_last_word(&expected(&["near"]), &first, &verdict(&[], &[]), "final");
        assert_eq!(score.missed, 1);
    }
}
