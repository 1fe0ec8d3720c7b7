//! A checkup, for people.

use std::fmt::{Display, Formatter, Result};

use warden_lsp_proto::Certainty;

use super::{Checkup, Fault, FaultKind, ServerCheckup};
use crate::phrase::{count, some_of};
use warden_refactor::printable::{one_line, quotation};

impl Display for Checkup {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let trust = if self.trusted { "trusted" } else { "not trusted" };
        writeln!(out, "Workspace {} ({trust})", one_line(&self.workspace.to_string_lossy()))?;
        self.faults.iter().try_for_each(|fault| write_fault(out, fault))?;
        self.servers.iter().try_for_each(|server| write_server(out, server))?;
        self.notes.iter().try_for_each(|note| write!(out, "\n{}", quotation(note)))?;
        match self.problems().count() {
            0 => write!(out, "\nNo problems."),
            problems => write!(out, "\n{}.", count(problems, "problem")),
        }
    }
}

fn write_server(out: &mut Formatter<'_>, server: &ServerCheckup) -> Result {
    let version = server.version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
    let (files, kinds) = (count(server.files, "file"), some_of(&server.kinds, 4));
    let verb = if server.linter { "lints " } else { "" };
    writeln!(out, "\n{}{version}: {verb}{files} ({kinds})", server.id)?;
    if let Some((program, root)) = server.program.as_ref().zip(server.root.as_ref()) {
        let certainty = match server.certainty {
            Certainty::Final => "final (it signals when it has finished)",
            Certainty::Settled => "settled (it has no signal, so answers wait for quiet)",
            Certainty::Incomplete => "incomplete",
            Certainty::Skipped => "skipped (it checks nothing)",
        };
        let [program, root] = [&program.to_string_lossy(), root.as_str()].map(one_line);
        writeln!(out, "  program    {program}\n  root       {root}")?;
        writeln!(out, "  config     {}\n  certainty  {certainty}", server.config)?;
    }
    server.faults.iter().try_for_each(|fault| write_fault(out, fault))
}

fn write_fault(out: &mut Formatter<'_>, fault: &Fault) -> Result {
    let label = if fault.kind == FaultKind::Optional { "optional" } else { "PROBLEM" };
    writeln!(out, "  {label:<11}{}", quotation(&fault.message).replace('\n', "\n             "))
}
