//! Makes one project's calls, and reports each that is not right.

use std::path::Path;

use anyhow::{Result, ensure};
use similar::TextDiff;

use super::calls::{Action, Call};
use super::draw::Deck;
use super::ours::Ours;
use super::outcome::{Attempt, Outcome};
use super::peers::Peer;
use super::table::{Row, Tally};
use super::{Args, value_name};
use crate::accuracy::declarations::Reader;
use crate::projects::{Files, Suite, Tested, change_tree, commit, differing};

pub(super) struct Trial<'a> {
    args: &'a Args,
    project: Tested,
    files: Files,
    reader: Reader,
    deck: Deck,
    suite: Suite,
    /// One for each action.
    pub rows: Vec<Row>,
}

impl<'a> Trial<'a> {
    pub(super) fn start(project: Tested, args: &'a Args) -> Result<Self> {
        let (files, reader) = (project.files()?, Reader::new(project.language())?);
        let (deck, suite) = (Deck::new(project, &reader, &files)?, Suite::start(project, &files)?);
        eprintln!("{}: {} tests pass before any change", project.label(), suite.size());
        let (ours, peer) = (Tally::default(), Tally::default());
        let row = |&action| Row { project, action, ours, peer, ratios: Vec::new() };
        let rows = args.actions.iter().map(row).collect();
        Ok(Self { args, project, files, reader, deck, suite, rows })
    }

    pub(super) fn try_ours(&mut self, binary: &Path) -> Result<()> {
        let mut ours = Ours::start(self.project, &self.files, binary)?;
        for (row, &action) in self.args.actions.iter().enumerate() {
            for call in self.calls(action)? {
                self.rows[row].ratios.extend(ours.time_beside_rename(&call));
                let outcome = self.judge("lsp-warden", action, &call, &ours.attempt(&call)?)?;
                self.rows[row].ours.count(&outcome);
            }
        }
        Ok(())
    }

    pub(super) fn try_peers(&mut self) -> Result<()> {
        for (row, &action) in self.args.actions.iter().enumerate() {
            let Some(peer) = Peer::of(self.project.language(), action) else { continue };
            let script = peer.install()?;
            for call in self.calls(action)? {
                let attempt = peer.attempt(&script, &call, &self.files, &mut self.suite)?;
                let outcome = self.judge(&peer.label(), action, &call, &attempt)?;
                self.rows[row].peer.count(&outcome);
            }
        }
        Ok(())
    }

    fn calls(&self, action: Action) -> Result<Vec<Call>> {
        let Args { only, count, seed, .. } = self.args;
        ensure!(!only.contains(&0), "the numbers begin at 1");
        let mut calls = self.deck.draw(action, *seed, *only.iter().max().unwrap_or(count))?;
        calls.retain(|call| only.is_empty() || only.contains(&call.number));
        Ok(calls)
    }

    fn judge(
        &mut self,
        tool: &str,
        action: Action,
        call: &Call,
        made: &Attempt,
    ) -> Result<Outcome> {
        let outcome = made.judge(call, &self.reader, &mut self.suite)?;
        let (project, action, number) =
            (value_name(&self.project), value_name(&action), call.number);
        let title = format!("{tool}, {project}, {action} {number}: {}", outcome.word());
        if matches!(outcome, Outcome::Right) && !self.args.keep {
            eprintln!("{title} ({})", call.subject.name);
            return Ok(outcome);
        }
        let mut report =
            format!("### {title}\n\n```\n{}\n\n{}\n", call.request(), made.text.trim());
        if let Outcome::Wrong(reason) = &outcome {
            report += &format!("\n{reason}\n");
        }
        report += "```\n\n";
        if self.args.keep {
            let name = format!("{project}-{action}-{number}-{}", tool.replace(' ', "-"));
            report += &self.keep(&name, &made.after)?;
        } else {
            let binary = self.args.binary.iter().map(|it| format!(" --binary {}", it.display()));
            report += &format!(
                "Repeat: `cargo xtask accuracy refactors --projects {project} --actions {action} \
                 --seed {} --only {number} --keep{}`\n",
                self.args.seed,
                String::from_iter(binary),
            );
        }
        println!("{report}");
        Ok(outcome)
    }

    /// Leaves a checkout with `after` as its uncommitted change, and returns its place and its diff.
    fn keep(&self, name: &str, after: &Files) -> Result<String> {
        // Outside our own workspace, whose settings would apply to it.
        let root = tempfile::TempDir::with_prefix(format!("{name}-"))?.keep();
        commit(&root, &self.files)?;
        self.project.install(&root)?;
        change_tree(&root, &self.files, after)?;
        let of_file = |path: &String| {
            let [old, new] = [&self.files, after].map(|it| it.get(path).map_or("", String::as_str));
            TextDiff::from_lines(old, new).unified_diff().header(path, path).to_string()
        };
        let diff = String::from_iter(differing(&self.files, after).into_iter().map(of_file));
        Ok(format!("```diff\n{diff}```\n\nKept in {}\n", root.display()))
    }
}
