//! Counts the outcomes, and writes the table for the docs.

use super::calls::Action;
use super::outcome::Outcome;
use super::peers::Peer;
use super::value_name;
use crate::projects::Tested;

/// A call may take this many times as long as a rename.
const TIME_LIMIT: f64 = 2.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    right: usize,
    refused: usize,
    wrong: usize,
}

impl Tally {
    pub(super) fn count(&mut self, outcome: &Outcome) {
        *match outcome {
            Outcome::Right => &mut self.right,
            Outcome::Refused => &mut self.refused,
            Outcome::Wrong(_) => &mut self.wrong,
        } += 1;
    }

    fn calls(self) -> usize {
        self.right + self.refused + self.wrong
    }
}

pub(super) struct Row {
    pub project: Tested,
    pub action: Action,
    pub ours: Tally,
    pub peer: Tally,
    /// For each call that was timed, its time over a rename's.
    pub ratios: Vec<f64>,
}

impl Row {
    fn line(&self) -> String {
        let Self { project, action, ours, peer: Tally { right, refused, wrong }, .. } = self;
        let peer = match Peer::of(project.language(), *action) {
            None => "none".into(),
            Some(_) if self.peer.calls() == 0 => "not run".into(),
            Some(peer) => format!("{}: {right} / {refused} / {wrong}", peer.label()),
        };
        let mut ratios = self.ratios.clone();
        ratios.sort_by(f64::total_cmp);
        let time = match ratios.get(ratios.len() / 2) {
            None => "not timed".into(),
            Some(&median) if median > TIME_LIMIT => format!("**{median:.2}x**, over the limit"),
            Some(median) => format!("{median:.2}x"),
        };
        format!(
            "| {} ({:?}) | `{}` | {} | {} | {} | {} | {peer} | {time} |\n",
            project.label(),
            project.language(),
            value_name(action),
            ours.calls(),
            ours.right,
            ours.refused,
            ours.wrong,
        )
    }
}

pub(super) fn table(rows: &[Row]) -> String {
    let head = "| Project | Action | Calls | Right | Refused | Wrong | Peer: right / refused / wrong \
        | Time beside `rename` |\n| --- | --- | --- | --- | --- | --- | --- | --- |\n";
    rows.iter().fold(head.into(), |text, row| text + &row.line())
}

/// Why these results fail the run, if they do.
pub(super) fn miss(rows: &[Row]) -> Option<String> {
    let sum = |of: fn(Tally) -> usize| rows.iter().map(|row| of(row.ours)).sum::<usize>();
    let (calls, refused, wrong) = (sum(Tally::calls), sum(|it| it.refused), sum(|it| it.wrong));
    let limits = "none may be wrong, and at most a quarter refused";
    (wrong > 0 || refused * 4 > calls)
        .then(|| format!("of {calls} calls, {wrong} are wrong and {refused} refused: {limits}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_call_or_over_a_quarter_refused_fails_the_run() {
        let fails = |right, refused, wrong| {
            let (ours, peer) =
                (Tally { right, refused, wrong }, Tally { wrong: 9, ..Tally::default() });
            let (project, action) = (Tested::Click, Action::Move);
            miss(&[Row { project, action, ours, peer, ratios: Vec::new() }]).is_some()
        };
        assert_eq!([fails(3, 1, 0), fails(5, 2, 0), fails(99, 0, 1)], [false, true, true]);
    }
}
