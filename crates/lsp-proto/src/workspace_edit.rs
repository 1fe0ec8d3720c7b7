//! A `WorkspaceEdit` as one ordered list of operations on paths.
//!
//! It is decoded by hand because the stock type drops the markers that tell a snippet from text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lsp_types::Range;
use serde::Deserialize;
use serde_json::Value;

use crate::uri_to_path;

/// Replaces a range of a file's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    /// What is replaced.
    pub range: Range,
    /// What takes its place.
    pub new_text: String,
}

/// What a create or a rename does where its destination exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfExists {
    /// The whole edit is refused.
    #[default]
    Refuse,
    /// The destination is replaced.
    Overwrite,
    /// This operation is skipped.
    Skip,
}

/// One step of a [`WorkspaceEdit`]. Each sees the files as the steps before it left them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Changes a file's text. All ranges refer to the text before this step.
    Edit {
        /// The file.
        path: PathBuf,
        /// The document version that the edits were computed for, where the server says.
        version: Option<i64>,
        /// The changes, in the server's order.
        edits: Vec<TextEdit>,
    },
    /// Creates an empty file, and the folders above it.
    Create {
        /// The new file.
        path: PathBuf,
        /// What to do where it exists.
        if_exists: IfExists,
    },
    /// Moves a file or a folder.
    Rename {
        /// Where it is.
        from: PathBuf,
        /// Where it goes.
        to: PathBuf,
        /// What to do where `to` exists.
        if_exists: IfExists,
    },
    /// Deletes a file or a folder.
    Delete {
        /// What is deleted.
        path: PathBuf,
        /// Whether a folder may be deleted with its contents.
        recursive: bool,
        /// Whether a missing path is fine.
        ignore_if_missing: bool,
    },
}

/// Changes to any number of files, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorkspaceEdit {
    /// The steps.
    pub operations: Vec<Operation>,
}

/// Why some JSON is no edit that can be applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The JSON has another shape than the protocol's.
    #[error("not a valid WorkspaceEdit: {0}")]
    Malformed(String),
    /// The edit names something other than a local file.
    #[error("{0} is not a local file: only file: URIs can be edited")]
    NotAFile(String),
    /// The edit holds editor placeholders, which would be written out as they are.
    #[error("{}: the edit is a snippet, and only plain text can be applied", .0.display())]
    Snippet(PathBuf),
}

impl WorkspaceEdit {
    /// Decodes the protocol's JSON. `null` is an empty edit; `documentChanges` wins over `changes`.
    pub fn from_json(json: &Value) -> Result<Self, DecodeError> {
        let operations = match (&json["documentChanges"], &json["changes"]) {
            (Value::Array(steps), _) => steps.iter().map(operation).collect::<Result<_, _>>()?,
            (Value::Null, Value::Object(files)) => files
                .iter()
                .map(|(uri, edits)| Operation::edit_from_json(&file(uri)?, None, edits))
                .collect::<Result<_, _>>()?,
            (Value::Null, Value::Null) if json.is_object() || json.is_null() => Vec::new(),
            _ => return Err(malformed("it needs a `documentChanges` list or a `changes` map")),
        };
        Ok(Self { operations })
    }

    /// What the server wants a person to confirm about an edit in the protocol's JSON, such as that
    /// a rename changes the meaning of another name.
    pub fn warnings_in(json: &Value) -> Vec<String> {
        let steps = json["documentChanges"].as_array().into_iter().flatten();
        let parts =
            steps.flat_map(|step| step["edits"].as_array().into_iter().flatten().chain([step]));
        let used: BTreeSet<_> = parts.filter_map(|part| part["annotationId"].as_str()).collect();
        let annotations = used.into_iter().map(|id| &json["changeAnnotations"][id]);
        let text = |annotation: &Value| {
            let parts = ["label", "description"].map(|key| annotation[key].as_str());
            parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
        };
        annotations.filter(|it| it["needsConfirmation"] == true).map(text).collect()
    }

    /// Every path that an operation names, in order, with repeats.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.operations
            .iter()
            .flat_map(|operation| match operation {
                Operation::Rename { from, to, .. } => [Some(from), Some(to)],
                Operation::Edit { path, .. }
                | Operation::Create { path, .. }
                | Operation::Delete { path, .. } => [Some(path), None],
            })
            .flatten()
            .map(PathBuf::as_path)
    }
}

impl Operation {
    /// Decodes a list of text edits for one file, such as the result of a formatting request.
    pub fn edit_from_json(
        path: &Path,
        version: Option<i64>,
        edits: &Value,
    ) -> Result<Self, DecodeError> {
        let broken = |what: &str| malformed(&format!("{}: {what}", path.display()));
        let edits = match edits {
            Value::Null => &[][..],
            other => other.as_array().ok_or_else(|| broken("the edits are not a list"))?,
        };
        let decode = |edit: &Value| {
            if edit["insertTextFormat"] == 2 || !edit["snippet"].is_null() {
                return Err(DecodeError::Snippet(path.to_owned()));
            }
            let range = Range::deserialize(&edit["range"])
                .map_err(|error| broken(&format!("an edit has a bad `range` ({error})")))?;
            let text =
                edit["newText"].as_str().ok_or_else(|| broken("an edit has no `newText`"))?;
            Ok(TextEdit { range, new_text: text.to_owned() })
        };
        let edits = edits.iter().map(decode).collect::<Result<_, _>>()?;
        Ok(Self::Edit { path: path.to_owned(), version, edits })
    }
}

fn operation(step: &Value) -> Result<Operation, DecodeError> {
    let option = |name: &str| step["options"][name] == true;
    let if_exists = match (option("overwrite"), option("ignoreIfExists")) {
        (true, _) => IfExists::Overwrite,
        (false, true) => IfExists::Skip,
        (false, false) => IfExists::Refuse,
    };
    match step["kind"].as_str() {
        Some("create") => Ok(Operation::Create { path: file_at(step, "uri")?, if_exists }),
        Some("rename") => Ok(Operation::Rename {
            from: file_at(step, "oldUri")?,
            to: file_at(step, "newUri")?,
            if_exists,
        }),
        Some("delete") => Ok(Operation::Delete {
            path: file_at(step, "uri")?,
            recursive: option("recursive"),
            ignore_if_missing: option("ignoreIfNotExists"),
        }),
        Some(other) => Err(malformed(&format!("`{other}` is no kind of file operation"))),
        None => {
            let document = &step["textDocument"];
            let path = file_at(document, "uri")?;
            if step["edits"].is_null() {
                return Err(malformed(&format!("{}: `edits` is missing", path.display())));
            }
            Operation::edit_from_json(&path, document["version"].as_i64(), &step["edits"])
        }
    }
}

fn file_at(object: &Value, key: &str) -> Result<PathBuf, DecodeError> {
    file(object[key].as_str().ok_or_else(|| malformed(&format!("a change has no `{key}`")))?)
}

fn file(uri: &str) -> Result<PathBuf, DecodeError> {
    uri_to_path(uri).ok_or_else(|| DecodeError::NotAFile(uri.to_owned()))
}

fn malformed(what: &str) -> DecodeError {
    DecodeError::Malformed(what.to_owned())
}
