//! The workspaces of npm, Yarn, Bun and pnpm.

use std::path::Path;

use serde_json::Value;

use crate::disk::{read_text, strings};
use crate::members::matches;

/// See [`members::nearest`](crate::members::nearest).
pub(super) fn lists(folder: &Path, member: &Path) -> Option<bool> {
    if let Some(yaml) = read_text(&folder.join("pnpm-workspace.yaml")) {
        return Some(matches(&pnpm_packages(&yaml), member));
    }
    let manifest: Value = serde_json::from_str(&read_text(&folder.join("package.json"))?).ok()?;
    let workspaces = manifest.get("workspaces")?;
    let patterns: Vec<_> = strings(workspaces.get("packages").unwrap_or(workspaces)).collect();
    Some(matches(&patterns, member))
}

/// The `packages` list, in either of YAML's spellings.
fn pnpm_packages(yaml: &str) -> Vec<&str> {
    let mut lines = yaml.lines().skip_while(|line| !line.starts_with("packages:"));
    let first = lines.next().and_then(|line| line.strip_prefix("packages:"));
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let lines = first.into_iter().chain(rest).filter_map(|line| line.split('#').next());
    let items = lines.flat_map(|line| line.trim_start_matches([' ', '-']).split(','));
    items
        .map(|item| item.trim_matches([' ', '[', ']', '"', '\'']))
        .filter(|i| !i.is_empty())
        .collect()
}
