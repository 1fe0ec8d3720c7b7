//! The `lsp` tool's arguments, from JSON as models really send it.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::Error;

/// What a call that waits for a whole build gets, unless it asks for another time.
pub(crate) const BUILD_TIME: Duration = Duration::from_secs(120);

macro_rules! actions {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What the `lsp` tool is asked to do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[non_exhaustive]
        pub enum Action {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Action {
            /// Every action.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name in JSON.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

actions! {
    /// Where a symbol is defined.
    Definition = "definition",
    /// Where a symbol's type is defined.
    TypeDefinition = "type_definition",
    /// What implements an interface or method.
    Implementation = "implementation",
    /// Where a symbol is used.
    References = "references",
    /// A symbol's type and documentation.
    Hover = "hover",
    /// A file's outline, or without a file a search of the workspace.
    Symbols = "symbols",
    /// A search of the workspace's symbols.
    WorkspaceSymbols = "workspace_symbols",
    /// A function's callers, or its callees.
    Calls = "calls",
    /// The problems in a file or folder.
    Diagnostics = "diagnostics",
    /// The errors that changes have introduced, in any file.
    Check = "check",
    /// Renames a symbol everywhere.
    Rename = "rename",
    /// Moves a file, and mends what refers to it.
    RenameFile = "rename_file",
    /// Lists or applies fixes and refactorings.
    CodeActions = "code_actions",
    /// Formats a file.
    Format = "format",
    /// Undoes writes.
    Rewind = "rewind",
    /// Which servers are running, installed or missing.
    Status = "status",
    /// What a file's server can do.
    Capabilities = "capabilities",
    /// Restarts servers.
    Reload = "reload",
    /// A raw request to a server.
    Request = "request",
    /// The whole source of a declaration.
    Read = "read",
    /// Puts other text in the place of a declaration.
    Replace = "replace",
    /// Adds a declaration beside another.
    Insert = "insert",
    /// Removes a declaration that nothing uses.
    Delete = "delete",
    /// A type's subtypes, or its supertypes.
    Hierarchy = "hierarchy",
    /// Moves top-level declarations to another file, and mends their users.
    Move = "move",
    /// Gives a function other parameters, and mends its calls.
    ChangeSignature = "change_signature",
    /// The changed declarations and the tests that can reach them, which `apply` runs.
    Impact = "impact",
}

impl Action {
    /// Whether it changes files when `apply` is set.
    pub(crate) fn can_write(self) -> bool {
        matches!(
            self,
            Self::Rename
                | Self::RenameFile
                | Self::CodeActions
                | Self::Format
                | Self::Rewind
                | Self::Replace
                | Self::Insert
                | Self::Delete
                | Self::Move
                | Self::ChangeSignature
        )
    }

    /// Whether it leaves files and servers alone, unless it is told to [run tests](Arguments::mutates).
    pub(crate) fn only_reads(self) -> bool {
        !self.can_write() && !matches!(self, Self::Reload | Self::Request)
    }
}

/// What hosts add to the arguments of every tool for their own ends, beside names that start with `_`.
const ADDED_BY_HOSTS: [&str; 6] =
    ["wait_for_previous", "description", "explanation", "intent", "toolAction", "toolSummary"];
const NAMES: [&str; 17] = [
    "action", "file", "line", "symbol", "column", "query", "new_name", "apply", "force", "timeout",
    "payload", "since", "warnings", "text", "offset", "if_clean", "end_line",
];
/// No name, path or query is longer than this.
const MAX_TEXT_BYTES: usize = 8 << 10;
const MAX_CODE_BYTES: usize = 1 << 20;

/// One call of the `lsp` tool. It serializes to the JSON that the tool takes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Arguments {
    /// What to do.
    pub action: Action,
    /// A path, relative to the working directory or absolute.
    pub file: Option<String>,
    /// A 1-based line.
    pub line: Option<u32>,
    /// For `code_actions`, the last line of a range.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    /// Text on that line, with `#2` for its second occurrence. Without a line, a declaration's name.
    /// `move` takes several names, with commas between them.
    pub symbol: Option<String>,
    /// A 1-based column in code points, for when there is no `symbol`.
    pub column: Option<u32>,
    /// A search text, a code action, checkpoint ids or a method, depending on the action.
    pub query: Option<String>,
    /// The new name or path.
    pub new_name: Option<String>,
    /// Whether to write, rather than preview. For `impact`, whether to run the tests.
    pub apply: bool,
    /// Whether a write goes ahead despite a doubt, and a rewind overwrites newer changes.
    pub force: bool,
    /// Seconds until the call's deadline, clamped to between 5 and 300: 20, or 300 with `since`.
    pub timeout: Option<u32>,
    /// The parameters of a raw request, or for `change_signature` the code of each new argument by name.
    pub payload: Option<Value>,
    /// For `check` and `impact`, a git revision: the changes since its merge base are judged, in no session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// Whether `check` lists new warnings too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub warnings: bool,
    /// The code for `replace` and `insert`, or the parameter list for `change_signature`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// How many entries of a capped list to pass over.
    #[serde(skip_serializing_if = "is_zero")]
    pub offset: usize,
    /// Whether a write is undone unless its verdict is sure and has no new error.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub if_clean: bool,
}

impl Arguments {
    /// The symbol that they name.
    pub(crate) fn wanted(&self) -> warden_refactor::target::Wanted<'_> {
        let (file, symbol) = (self.file.as_deref(), self.symbol.as_deref());
        warden_refactor::target::Wanted {
            action: self.action.name(),
            file,
            line: self.line,
            column: self.column,
            symbol,
        }
    }

    /// An action with nothing else set.
    pub fn new(action: Action) -> Self {
        let (file, line, symbol, column, query, new_name, apply, force, timeout, payload) =
            Default::default();
        let (since, warnings, text, offset, if_clean, end_line) = Default::default();
        Self {
            action,
            file,
            line,
            end_line,
            symbol,
            column,
            query,
            new_name,
            apply,
            force,
            timeout,
            payload,
            since,
            warnings,
            text,
            offset,
            if_clean,
        }
    }

    /// Sets the file.
    #[must_use]
    pub fn file(self, file: impl Into<String>) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    /// Sets the line.
    #[must_use]
    pub fn line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Sets the last line of a range.
    #[must_use]
    pub fn end_line(self, line: u32) -> Self {
        Self { end_line: Some(line), ..self }
    }

    /// Gives the code that calls are to pass for a new parameter.
    #[must_use]
    pub fn argument(self, name: impl Into<String>, code: impl Into<String>) -> Self {
        let mut all = self.payload.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
        all.insert(name.into(), code.into().into());
        Self { payload: Some(all.into()), ..self }
    }

    /// Sets the symbol.
    #[must_use]
    pub fn symbol(self, symbol: impl Into<String>) -> Self {
        Self { symbol: Some(symbol.into()), ..self }
    }

    /// Sets the query.
    #[must_use]
    pub fn query(self, query: impl Into<String>) -> Self {
        Self { query: Some(query.into()), ..self }
    }

    /// Sets the new name or path.
    #[must_use]
    pub fn new_name(self, new_name: impl Into<String>) -> Self {
        Self { new_name: Some(new_name.into()), ..self }
    }

    /// Sets the code to write.
    #[must_use]
    pub fn text(self, text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..self }
    }

    /// Asks for a later part of a list.
    #[must_use]
    pub fn offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// Keeps the write only if it is known to break nothing.
    #[must_use]
    pub fn if_clean(self) -> Self {
        Self { if_clean: true, ..self }
    }

    /// Counts the changes from the merge base with a git revision.
    #[must_use]
    pub fn since(self, revision: impl Into<String>) -> Self {
        Self { since: Some(revision.into()), ..self }
    }

    /// Makes it write, or run the tests.
    #[must_use]
    pub fn apply(self) -> Self {
        Self { apply: true, ..self }
    }

    /// Whether this call may change files. A raw request can, as a server writes what it likes, and so can tests.
    pub fn mutates(&self) -> bool {
        let is_command = |method: &str| !warden_lsp_proto::only_reads(method.trim());
        self.writes()
            || self.runs_tests()
            || (self.action == Action::Request && self.query.as_deref().is_some_and(is_command))
    }

    pub(crate) fn runs_tests(&self) -> bool {
        self.apply && self.action == Action::Impact
    }

    /// Whether it is one of our own writes, which ends with a receipt.
    pub(crate) fn writes(&self) -> bool {
        self.apply && self.action.can_write()
    }

    /// Reads a model's JSON: `"3"` is 3, `"false"` is false, and `""` and `null` are absent.
    pub fn from_json(json: &Value) -> Result<Self, Error> {
        let fields = Fields::new(json, r#"{"action":"references","symbol":"total"}"#)?;
        let is_known = |name: &str| {
            let is_hosts = ADDED_BY_HOSTS.contains(&name) || name.starts_with('_');
            is_hosts || NAMES.contains(&name) || matches!(name, "path" | "newName")
        };
        if let Some(name) =
            fields.0.keys().find(|name| !is_known(name) && fields.get(name).is_some())
        {
            let name = crate::phrase::shorten(name, 60);
            return Err(wrong(format!(
                "There is no argument `{name}`. Use: {}.",
                NAMES.join(", ")
            )));
        }
        Ok(Self {
            action: action(fields.text("action")?)?,
            file: fields.text("file")?.or(fields.text("path")?),
            line: fields.count("line")?,
            end_line: fields.count("end_line")?,
            symbol: fields.text("symbol")?,
            column: fields.count("column")?,
            query: fields.text("query")?,
            new_name: fields.text("new_name")?.or(fields.text("newName")?),
            apply: fields.flag("apply")?,
            force: fields.flag("force")?,
            timeout: fields.number("timeout")?.map(|seconds| seconds.ceil() as u32),
            payload: fields.json("payload")?,
            since: fields.text("since")?,
            warnings: fields.flag("warnings")?,
            text: fields.read("text", "a string of at most 1 MB", |value| {
                value.as_str().filter(|text| text.len() <= MAX_CODE_BYTES).map(str::to_owned)
            })?,
            offset: fields
                .read("offset", "a whole number, from 0", |value| {
                    as_number(value).filter(|n| *n >= 0.0 && n.fract() == 0.0).map(|n| n as usize)
                })?
                .unwrap_or(0),
            if_clean: fields.flag("if_clean")?,
        })
    }

    pub(crate) fn time_limit(&self) -> Duration {
        let asks_for_build = self.if_clean
            || self.runs_tests()
            || (self.action == Action::Check && self.file.is_none());
        let default = match (&self.since, asks_for_build) {
            (Some(_), _) => Duration::from_secs(300),
            (None, true) => BUILD_TIME,
            (None, false) => Duration::from_secs(20),
        };
        self.timeout.map_or(default, |seconds| Duration::from_secs(seconds.clamp(5, 300).into()))
    }

    /// The file, for an action that cannot do without one.
    pub(crate) fn required_file(&self) -> Result<&str, Error> {
        let missing = || wrong(format!("`{}` needs `file`.", self.action.name()));
        self.file.as_deref().ok_or_else(missing)
    }
}

/// The one argument of the `lsp_diagnostics` tool.
pub(crate) fn local_path(json: &Value) -> Result<String, Error> {
    let example = r#"{"path":"src/main.py"}"#;
    let fields = Fields::new(json, example)?;
    let path = fields.text("path")?.or(fields.text("file")?);
    path.ok_or_else(|| wrong(format!("`path` is missing. Send, for example, {example}.")))
}

fn action(name: Option<String>) -> Result<Action, Error> {
    let letters = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let wanted = name.as_deref().map(letters);
    Action::ALL.iter().copied().find(|action| Some(letters(action.name())) == wanted).ok_or_else(
        || {
            let all: Vec<_> = Action::ALL.iter().map(|action| action.name()).collect();
            let fault = name.map_or("`action` is missing".to_owned(), |name| {
                format!("There is no action `{}`", crate::phrase::shorten(&name, 60))
            });
            wrong(format!("{fault}. Send one of: {}.", all.join(", ")))
        },
    )
}

pub(crate) fn wrong(message: impl Into<String>) -> Error {
    Error::Arguments(message.into())
}

struct Fields<'a>(&'a Map<String, Value>);

impl<'a> Fields<'a> {
    fn new(json: &'a Value, example: &str) -> Result<Self, Error> {
        let not_an_object =
            || wrong(format!("Send the arguments as an object, such as {example}."));
        json.as_object().map(Self).ok_or_else(not_an_object)
    }

    fn get(&self, name: &str) -> Option<&Value> {
        let blank =
            |value: &Value| value.is_null() || value.as_str().is_some_and(|s| s.trim().is_empty());
        self.0.get(name).filter(|value| !blank(value))
    }

    fn read<T>(
        &self,
        name: &str,
        expected: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let Some(value) = self.get(name) else { return Ok(None) };
        convert(value).map(Some).ok_or_else(|| {
            let got = crate::phrase::shorten(&value.to_string(), 60);
            wrong(format!("`{name}` must be {expected}, not {got}."))
        })
    }

    fn text(&self, name: &str) -> Result<Option<String>, Error> {
        self.read(name, "a string of at most 8 KB", |value| match value {
            Value::String(text) => (text.len() <= MAX_TEXT_BYTES).then(|| text.clone()),
            Value::Number(number) => Some(number.to_string()),
            // Checkpoint ids come back as the list that a receipt gave.
            Value::Array(items) if name == "query" => {
                Some(items.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join(" "))
            }
            _ => None,
        })
    }

    fn number(&self, name: &str) -> Result<Option<f64>, Error> {
        self.read(name, "a number", as_number)
    }

    fn count(&self, name: &str) -> Result<Option<u32>, Error> {
        self.read(name, "a whole number, counted from 1", |value| {
            as_number(value).filter(|n| *n >= 1.0 && n.fract() == 0.0).map(|n| n as u32)
        })
    }

    fn flag(&self, name: &str) -> Result<bool, Error> {
        let flag = self.read(name, "true or false", |value| {
            let text =
                value.as_str().map_or_else(|| value.to_string(), |s| s.trim().to_lowercase());
            match text.as_str() {
                "true" | "1" => Some(true),
                "false" | "0" => Some(false),
                _ => None,
            }
        });
        Ok(flag?.unwrap_or(false))
    }

    fn json(&self, name: &str) -> Result<Option<Value>, Error> {
        self.read(name, "JSON", |value| match value {
            Value::String(text) => serde_json::from_str(text).ok(),
            other => Some(other.clone()),
        })
    }
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|n: &f64| n.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_timeout_has_a_default_and_is_clamped() {
        let limit =
            |timeout| Arguments { timeout, ..Arguments::new(Action::Hover) }.time_limit().as_secs();
        assert_eq!([None, Some(0), Some(60), Some(9999)].map(limit), [20, 5, 60, 300]);
    }
}
