//! What a measurement found, and the tables that show it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The limit that a figure should keep, and the goal beyond it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Target {
    /// Their time over ours, at least.
    Faster(f64, f64),
    /// Our time over theirs, at most.
    Within(f64, f64),
    /// An amount, at most.
    Below(f64, f64),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Figure {
    /// The heading of its table.
    pub(super) what: String,
    pub(super) case: String,
    /// Median milliseconds, or for [`Target::Below`] the amount.
    pub(super) ours: f64,
    /// `None` where there is no other side, or its answers were wrong.
    pub(super) theirs: Option<f64>,
    pub(super) target: Target,
    /// The heading and the text of further columns, which all figures of a table have alike.
    pub(super) columns: Vec<[String; 2]>,
    pub(super) note: String,
}

/// In milliseconds.
pub(super) fn median(times: impl IntoIterator<Item = Duration>) -> f64 {
    let mut times: Vec<_> = times.into_iter().map(|time| time.as_secs_f64() * 1e3).collect();
    times.sort_by(f64::total_cmp);
    (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2.0
}

/// With about three digits.
pub(super) fn number(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

impl Figure {
    /// Compares the medians of pairs of our time and theirs.
    pub(super) fn of(what: &str, case: &str, pairs: &[[Duration; 2]], target: Target) -> Self {
        let [ours, theirs] = [0, 1].map(|side| median(pairs.iter().map(|pair| pair[side])));
        let (what, case) = (what.to_owned(), case.to_owned());
        Self {
            what,
            case,
            ours,
            theirs: Some(theirs),
            target,
            columns: Vec::new(),
            note: String::new(),
        }
    }

    pub(super) fn amount(what: &str, case: &str, ours: f64, target: Target) -> Self {
        let (what, case) = (what.to_owned(), case.to_owned());
        Self { what, case, ours, theirs: None, target, columns: Vec::new(), note: String::new() }
    }

    /// The number that its target is about.
    pub(super) fn value(&self) -> Option<f64> {
        match self.target {
            Target::Faster(..) => Some(self.theirs? / self.ours),
            Target::Within(..) => Some(self.ours / self.theirs?),
            Target::Below(..) => Some(self.ours),
        }
    }

    /// Whether it keeps the limit, and whether it reaches the goal.
    pub(super) fn meets(&self) -> Option<[bool; 2]> {
        let value = self.value()?;
        Some(match self.target {
            Target::Faster(limit, goal) => [value >= limit, value >= goal],
            Target::Within(limit, goal) | Target::Below(limit, goal) => {
                [value <= limit, value <= goal]
            }
        })
    }

    pub(super) fn line(&self) -> String {
        let outcome = match self.meets() {
            Some([_, true]) => "goal",
            Some([true, _]) => "holds",
            Some(_) => "**miss**",
            None => "–",
        };
        let Self { case, note, .. } = self;
        let note = String::from_iter(self.columns.iter().map(|[_, it]| format!("{it} | "))) + note;
        let ours = number(self.ours);
        let (sign, limit, goal) = match self.target {
            Target::Faster(limit, goal) => ('≥', limit, goal),
            Target::Within(limit, goal) => ('≤', limit, goal),
            Target::Below(limit, goal) => {
                return format!("| {case} | {ours} | ≤ {limit} | {goal} | {outcome} | {note} |");
            }
        };
        let theirs = self.theirs.map_or("–".into(), |time| number(time) + " ms");
        let ratio = self.value().map_or("–".into(), |ratio| number(ratio) + "×");
        let target = format!("{sign} {limit}× | {goal}×");
        format!("| {case} | {ours} ms | {theirs} | {ratio} | {target} | {outcome} | {note} |")
    }
}

/// Brings the figures of each heading together, in the order in which the headings first occur.
pub(super) fn group(figures: &mut [Figure]) {
    let headings: Vec<_> = figures.iter().map(|figure| figure.what.clone()).collect();
    figures.sort_by_key(|figure| headings.iter().position(|it| *it == figure.what));
}

/// One Markdown table for each heading.
pub(super) fn tables(figures: &[Figure]) -> String {
    let table = |figures: &[Figure]| {
        let numbers: &[&str] = match figures[0].target {
            Target::Faster(..) => &["Ours", "Beside", "Times as fast", "Limit", "Goal"],
            Target::Within(..) => &["Ours", "Beside", "Times as long", "Limit", "Goal"],
            Target::Below(..) => &["Ours", "Limit", "Goal"],
        };
        format!(
            "### {}\n\n| Case | {} | Result | {}Note |\n| --- |{} --- |{} --- |\n{}\n",
            figures[0].what,
            numbers.join(" | "),
            String::from_iter(figures[0].columns.iter().map(|[it, _]| format!("{it} | "))),
            " --: |".repeat(numbers.len()),
            " --: |".repeat(figures[0].columns.len()),
            figures.iter().map(|figure| figure.line() + "\n").collect::<String>(),
        )
    };
    figures.chunk_by(|a, b| a.what == b.what).map(table).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_is_of_medians_and_runs_the_way_of_its_target() {
        let pairs = [[10, 900], [500, 30], [20, 100]].map(|it| it.map(Duration::from_millis));
        let line = |target| Figure::of("", "a", &pairs, target).line();
        assert!(line(Target::Faster(4.0, 12.0)).contains("| 5.00× | ≥ 4× | 12× | holds |"));
        assert!(line(Target::Faster(10.0, 30.0)).contains("**miss**"));
        assert!(line(Target::Within(1.3, 1.0)).contains("| 0.20× | ≤ 1.3× | 1× | goal |"));
    }
}
