//! Compares each verdict with the oracle's, file by file.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use serde_json::Value;

use super::oracle::Expected;

/// The most errors that one answer lists.
const LIST_CAP: usize = 100;

const CHECK_HEADER: &str = "\
| Server | Project | Edits | Breaking | Broken files | Indirect | In other units | Unbuilt | Missed | False alarms | Not final | Past the cap | Unjudged | Median check |
| --- | --- | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: |";

const RENAME_HEADER: &str = "\
| Server | Project | Renames | Files changed | Refused | Admitted | Wrong |
| --- | --- | --: | --: | --: | --: | --: |";

const LEGEND: &str = "\
Broken files have a new error by the batch checker; the indirect ones never name the edited symbol.
In other units: broken files outside the package or module that was edited.
Unbuilt: edits that touch or reach files in which the batch checker sees no error, so that \
`skipped`, or `incomplete` for those files alone, is right.
Missed, false alarms and not final also count the check after each edit is undone.
Past the cap: broken files that an answer left out because it had named 100 others.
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
    pub times: Vec<Duration>,
    missed: usize,
    false_alarms: usize,
    not_final: usize,
    past_cap: usize,
    unjudged: usize,
}

impl Score {
    /// Counts one answer of `check`, whose certainty should be `due`. Returns both sides if they
    /// disagree.
    pub(super) fn judge(
        &mut self,
        expected: &Expected,
        answer: &Value,
        due: &str,
    ) -> Option<String> {
        let listed = answer["details"]["introduced"].as_array().map_or(&[][..], Vec::as_slice);
        let named: BTreeSet<_> = listed.iter().filter_map(|it| it["path"].as_str()).collect();
        let broken = expected.broken();
        let mut missed: Vec<_> = broken.difference(&named).collect();
        // The list is shared out among the files, so only that many files can crowd one out.
        if named.len() >= LIST_CAP {
            self.past_cap += std::mem::take(&mut missed).len();
        }
        let (unjudged, false_alarms): (Vec<&str>, Vec<&str>) =
            named.difference(&broken).partition(|path| expected.unjudged.contains(**path));
        let certainty = &answer["details"]["certainty"];
        self.missed += missed.len();
        self.false_alarms += false_alarms.len();
        self.unjudged += unjudged.len();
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
        let said = answer["text"].as_str().unwrap_or_default();
        Some(format!("{text}\ncheck, {certainty}:\n{said}"))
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
        let mut times = self.times.clone();
        times.sort_unstable();
        if let Some(median) = times.get(times.len() / 2) {
            let judged =
                [self.missed, self.false_alarms, self.not_final, self.past_cap, self.unjudged];
            cells.extend(judged.map(|count| count.to_string()));
            cells.push(format!("{} ms", median.as_millis()));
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

    #[test]
    fn each_file_is_found_missed_false_or_unjudged() {
        let error =
            |path: &str| Error { path: path.into(), line: 1, message: "no".into(), unit: None };
        let introduced = vec![error("found"), error("missed")];
        let expected = Expected { introduced, unjudged: ["unreached".to_owned()].into() };
        let listed = ["found", "sound", "unreached"].map(|path| json!({"path": path}));
        let answer = json!({"details": {"introduced": listed, "certainty": "final"}});
        let mut score = Score::default();
        let report = score.judge(&expected, &answer, "final").expect("a disagreement");
        assert!(report.starts_with("Missed: [\"missed\"]\nFalse alarms: [\"sound\"]"));
        assert_eq!((score.missed, score.false_alarms, score.unjudged), (1, 1, 1));
        assert!(!score.holds());
    }
}
