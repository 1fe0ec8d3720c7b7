//! The tools through the library's public interface.

#[macro_use]
mod harness;

mod approvals;
mod arguments;
mod builds;
mod by_name;
mod check;
mod check_faults;
mod checkers;
mod components;
mod dart;
mod embedded;
mod embedding;
mod environments;
mod frameworks;
mod impact;
mod layouts;
mod leftovers;
mod lifecycle;
mod local;
mod moves;
mod navigation;
mod network;
mod own_judges;
mod quirks;
mod quoted_lines;
mod reading_faults;
mod scripts;
mod secrets;
mod server_edits;
mod signatures;
mod since;
mod sparse;
mod stale;
mod symbols;
mod test_runs;
mod unnamed;
mod whole_renames;
mod worktrees;
#[cfg(unix)]
mod wrappers;
mod write_hosts;
mod writes;
