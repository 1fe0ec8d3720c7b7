//! Counts how each tool's lists fare, and writes the table for the docs.

/// One tool's lists for the faults of one project.
#[derive(Default)]
pub(super) struct Score {
    failing: usize,
    /// How many of the failing files were listed.
    found: usize,
    /// The length of each list.
    lengths: Vec<usize>,
    /// How many lists have a failing file among their first three.
    early: usize,
}

impl Score {
    pub(super) fn is_early(listed: &[String], failing: &[String]) -> bool {
        listed.iter().take(3).any(|it| failing.contains(it))
    }

    pub(super) fn count(&mut self, listed: &[String], failing: &[String]) {
        self.failing += failing.len();
        self.found += failing.iter().filter(|it| listed.contains(it)).count();
        self.lengths.push(listed.len());
        self.early += usize::from(Self::is_early(listed, failing));
    }

    pub(super) fn missed(&self) -> usize {
        self.failing - self.found
    }

    fn total(&self) -> usize {
        self.lengths.iter().sum()
    }

    /// `None` for a tool that was not run.
    fn cells(&self, closure: &Self) -> Option<String> {
        let Self { failing, found, early, .. } = self;
        let mut lengths = self.lengths.clone();
        lengths.sort_unstable();
        let (median, faults, total) =
            (lengths.get(lengths.len() / 2)?, lengths.len(), self.total());
        let share = 100.0 * total as f64 / closure.total() as f64;
        Some(format!(
            "{found} of {failing} | {median} | {total} | {share:.0}% | {early} of {faults}"
        ))
    }
}

#[derive(Default)]
pub(super) struct Row {
    pub project: String,
    /// How many test files it has.
    pub tests: usize,
    pub ours: Score,
    pub closure: Score,
    pub related: Score,
}

/// The other tools' lists have no order of their own, and are taken by name.
pub(super) fn table(rows: &[Row]) -> String {
    let mut text = "| Project | Tool | Failing test files listed | Files listed: median | In all \
        | Beside the closure | A failing file among the first three |\n\
        | --- | --- | --: | --: | --: | --: | --: |\n"
        .to_owned();
    for Row { project, tests, ours, closure, related } in rows {
        let mut title = format!("{project}, {tests} test files");
        for (tool, score) in
            [("`impact`", ours), ("closure of imports", closure), ("`vitest related`", related)]
        {
            if let Some(cells) = score.cells(closure) {
                text += &format!("| {} | {tool} | {cells} |\n", std::mem::take(&mut title));
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_scored_by_the_failing_files_and_beside_the_closure() {
        let files = |names: &str| Vec::from_iter(names.chars().map(String::from));
        let mut row = Row { project: "p".into(), tests: 8, ..Row::default() };
        for (listed, failing) in [("abcd", "de"), ("ab", "b"), ("ba", "a")] {
            row.ours.count(&files(listed), &files(failing));
            row.closure.count(&files("abcdefgh"), &files(failing));
        }
        assert_eq!(row.ours.missed(), 1);
        let text = table(&[row]);
        assert!(text.contains("| p, 8 test files | `impact` | 3 of 4 | 2 | 8 | 33% | 2 of 3 |"));
        assert!(!text.contains("vitest"));
    }
}
