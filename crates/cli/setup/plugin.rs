//! The opencode plugin and the Pi extension, each of which is installed as one file.

use anyhow::ensure;
use serde_json::Value;

use super::NAME;
use super::host::Host;
use super::program::Program;

const HEADER: &str =
    "// Written by `lsp-warden setup`, which replaces or removes this whole file.\n";
const SHARED: &str = include_str!("../../../integrations/warden.ts");
const OPENCODE: &str = include_str!("../../../integrations/opencode.ts");
const PI: &str = include_str!("../../../integrations/pi.ts");

pub(super) fn is_ours(text: &str) -> bool {
    text.starts_with(HEADER.trim_end())
}

/// The text that takes the place of what the file holds now.
pub(super) fn add(now: &str, host: Host, program: &Program) -> anyhow::Result<String> {
    ensure!(now.is_empty() || is_ours(now), "it is not the file that setup writes");
    let shared = SHARED.replace("\nexport ", "\n").replacen(
        &format!("PROGRAM = \"{NAME}\""),
        &format!("PROGRAM = {}", Value::from(program.as_str())),
        1,
    );
    let lines = if host == Host::Pi { PI } else { OPENCODE }.lines();
    let lines = lines.map(|line| if line.ends_with("\"./warden.ts\";") { &shared } else { line });
    Ok(lines.fold(HEADER.to_owned(), |text, line| text + line + "\n"))
}

/// `None` for our file. Any other stays.
pub(super) fn remove(now: &str) -> Option<String> {
    (!is_ours(now)).then(|| now.to_owned())
}
