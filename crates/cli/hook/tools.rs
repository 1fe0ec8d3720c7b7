//! The hosts' tools, and the files that a call of one writes.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// These write the one file that they name. All names here are in small letters.
const EDITORS: [&str; 10] = [
    "edit",
    "delete",
    "multiedit",
    "write",
    "notebookedit",
    "write_file",
    "replace",
    "create_file",
    "replace_string_in_file",
    "insert_edit_into_file",
];
/// These write nothing. A tool that is in neither list may write any file.
const READERS: [&str; 12] = [
    "read",
    "read_file",
    "grep",
    "grep_search",
    "glob",
    "find",
    "ls",
    "list_dir",
    "todowrite",
    "toolsearch",
    "webfetch",
    "websearch",
];
const MAX_PATHS_IN_COMMAND: usize = 32;
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

pub(super) struct ToolCall<'a> {
    name: String,
    input: &'a str,
}

#[derive(Deserialize)]
struct EditInput {
    #[serde(alias = "filePath", alias = "path", alias = "notebook_path")]
    file_path: String,
}

#[derive(Deserialize)]
struct PatchInput {
    #[serde(alias = "patchText", alias = "input")]
    command: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShellInput {
    command: String,
    #[serde(alias = "is_background", alias = "isBackground")]
    run_in_background: bool,
    mode: String,
}

impl<'a> ToolCall<'a> {
    pub(super) fn new(name: Option<&str>, input: Option<&'a RawValue>) -> Self {
        Self {
            name: name.unwrap_or_default().to_lowercase(),
            input: input.map_or("", RawValue::get),
        }
    }

    /// Hosts put the MCP server's name before the tool's, and some change its hyphen.
    pub(super) fn is_ours(&self) -> bool {
        self.name.replace('-', "_").contains("lsp_warden_")
    }

    /// Our own writes bring their verdict with them.
    pub(super) fn may_write(&self) -> bool {
        !self.is_ours() && !READERS.contains(&self.name.as_str())
    }

    /// Whether it is a command that goes on after the call has returned.
    pub(super) fn runs_in_background(&self) -> bool {
        let ShellInput { command, run_in_background, mode } =
            serde_json::from_str(self.input).unwrap_or_default();
        let is_detached = self.name != "apply_patch"
            && command.trim_end().strip_suffix('&').is_some_and(|it| !it.ends_with('&'));
        run_in_background || mode == "async" || is_detached
    }

    /// The words of a command that look like paths.
    pub(super) fn paths_in_command(&self) -> Vec<String> {
        let ShellInput { command, .. } = serde_json::from_str(self.input).unwrap_or_default();
        let words = shlex::Shlex::new(&command).filter(|_| self.name != "apply_patch");
        let bare = words.map(|word| word.trim_matches([';', '(', ')', '<', '>']).to_owned());
        bare.filter(|word| word.contains('/')).take(MAX_PATHS_IN_COMMAND).collect()
    }

    pub(super) fn arguments(&self) -> Option<Map<String, Value>> {
        serde_json::from_str(self.input).ok()
    }

    /// The files that it writes. With none, it may write any.
    pub(super) fn written(&self) -> Vec<String> {
        let names = match self.name.as_str() {
            "apply_patch" => serde_json::from_str(self.input).map(|it: PatchInput| it.files()),
            name if EDITORS.contains(&name) => {
                // Copilot calls a patch an edit, and gives its text alone.
                let patch = |_| {
                    serde_json::from_str(self.input).map(|command| PatchInput { command }.files())
                };
                serde_json::from_str(self.input)
                    .map(|it: EditInput| vec![it.file_path])
                    .or_else(patch)
            }
            _ => Ok(Vec::new()),
        };
        names.into_iter().flatten().filter(|name| !name.is_empty()).collect()
    }
}

impl PatchInput {
    fn files(&self) -> Vec<String> {
        let name = |line| PATCH_HEADERS.iter().find_map(|header| str::strip_prefix(line, header));
        self.command.lines().map(str::trim).filter_map(name).map(|it| it.trim().into()).collect()
    }
}
