//! The comparisons, one to a module.

mod apply;
mod check;
mod cold;
mod events;
mod fleet;
mod footprint;
mod hook;
mod idle_hook;
mod impact;
mod memory;
mod peer;
mod references;
mod scale;
mod since;
mod turn;
mod verdict;

use anyhow::{Context, Result};

use super::figure::Figure;
use super::stage::Bench;
use super::subject::Server;
use hook::Setting;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Row {
    /// The warm hook after a breaking edit, and `check` right after it, beside the batch checker
    Check,
    /// Warm `references`, beside a bare client
    References,
    /// Warm `references` and `diagnostics`, beside mcpls
    Peer,
    /// From no process to the first complete answer, beside a bare client
    Cold,
    /// `apply` beside plain writes, and at ten times the size
    Apply,
    /// Our share of a warm hook, with and without 50,000 unrelated files
    Scale,
    /// Calls among 40,000 files with other systems' file events, and with none
    Events,
    /// Resident memory with five servers, and the size of `tools/list`
    Footprint,
    /// The hook after a breaking edit of a large project, beside the batch checker
    Hook,
    /// The same with the runner at work
    BusyHook,
    /// The same on Django with no checker configured, beside pyright
    DefaultHook,
    /// The wait at the end of a turn after harmless edits, beside the project's checker
    Turn,
    /// The hook and `check` on the worst edit of large projects, beside the batch checker
    Verdict,
    /// A hook with no change of its own, with the runner at work and at rest
    IdleHook,
    /// Cold `check --since main`, beside the batch checker on both revisions
    Since,
    /// Warm `impact` on Django after an edit in a body, beside the hook for that edit
    Impact,
    /// Resident memory with 100,000 files and five sessions
    Memory,
    /// Peak memory, starts and the hook, with agents in 1, 4 and 16 worktrees
    Fleet,
}

impl Row {
    /// The servers that it is measured with, one after the other, or a single `None`.
    pub(super) fn servers(self) -> &'static [Option<Server>] {
        use Server::{Clangd, Gopls, Pyright, RustAnalyzer, Ty, Typescript5, Typescript7};
        match self {
            Self::Check | Self::References | Self::Peer | Self::Cold => &[
                Some(Pyright),
                Some(Typescript5),
                Some(Typescript7),
                Some(Gopls),
                Some(Clangd),
                Some(RustAnalyzer),
            ],
            Self::Hook | Self::BusyHook | Self::Turn | Self::Since => {
                &[Some(Pyright), Some(Typescript5)]
            }
            Self::DefaultHook => &[Some(Pyright)],
            Self::Impact => &[Some(Pyright), Some(Ty)],
            Self::Verdict => &[Some(Pyright), Some(Typescript5), Some(Ty)],
            Self::Fleet => &[Some(Ty), Some(Pyright), Some(Typescript5), Some(Typescript7)],
            Self::Apply
            | Self::Scale
            | Self::Events
            | Self::Footprint
            | Self::IdleHook
            | Self::Memory => &[None],
        }
    }

    pub(super) fn measure(self, bench: &Bench, server: Option<Server>) -> Result<Vec<Figure>> {
        let server = server.context("this row needs a server");
        match self {
            Self::Check => check::measure(bench, server?),
            Self::References => references::measure(bench, server?),
            Self::Peer => peer::measure(bench, server?),
            Self::Cold => cold::measure(bench, server?),
            Self::Apply => apply::measure(bench),
            Self::Scale => scale::measure(bench),
            Self::Events => events::measure(bench),
            Self::Footprint => footprint::measure(bench),
            Self::Hook => hook::measure(bench, server?, Setting::AtRest),
            Self::BusyHook => hook::measure(bench, server?, Setting::RunnerAtWork),
            Self::DefaultHook => hook::measure(bench, server?, Setting::NoChecker),
            Self::Turn => turn::measure(bench, server?),
            Self::Verdict => verdict::measure(bench, server?),
            Self::IdleHook => idle_hook::measure(bench),
            Self::Since => since::measure(bench, server?),
            Self::Impact => impact::measure(bench, server?),
            Self::Memory => memory::measure(bench),
            Self::Fleet => fleet::measure(bench, server?),
        }
    }
}
