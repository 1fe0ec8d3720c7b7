//! A subcommand for each action of the `lsp` tool.

use anyhow::Context;
use serde_json::{Value, json};

use super::Format;
use super::place::{self, Place};
use crate::input;

#[derive(clap::Subcommand)]
pub(crate) enum Action {
    /// Find where a symbol is defined
    #[command(after_help = "Examples:
  lsp-warden definition src/cart.py:12:5
  lsp-warden definition src/cart.py:12 --symbol total")]
    Definition(Place),
    /// Find where a symbol's type is defined
    #[command(alias = "type_definition")]
    #[command(after_help = "Example:\n  lsp-warden type-definition src/cart.py:12:5")]
    TypeDefinition(Place),
    /// Find what implements an interface or method
    #[command(after_help = "Example:\n  lsp-warden implementation Store.save")]
    Implementation(Place),
    /// Find every use of a symbol
    #[command(after_help = "Examples:
  lsp-warden references src/cart.py:12:5
  lsp-warden references Cart.total")]
    References(Place),
    /// Show a symbol's type and documentation
    #[command(after_help = "Example:\n  lsp-warden hover src/cart.py:12:5")]
    Hover(Place),
    /// Print a whole declaration, with the comments above it
    #[command(
        after_help = "Examples:\n  lsp-warden read Cart.total\n  lsp-warden read src/cart.py:12"
    )]
    Read(Place),
    /// List a type's subtypes, or its supertypes
    #[command(after_help = "Example:\n  lsp-warden hierarchy Store --supertypes")]
    Hierarchy {
        #[command(flatten)]
        place: Place,
        /// List what it extends and implements
        #[arg(long)]
        supertypes: bool,
    },
    /// Put other code in the place of a declaration
    #[command(
        after_help = "Example:\n  lsp-warden replace Cart.total --apply --if-clean < total.py"
    )]
    Replace {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        code: Code,
        #[command(flatten)]
        write: Write,
    },
    /// Add a declaration after another
    #[command(
        after_help = "Example:\n  lsp-warden insert Cart.total --text 'size = 0' --before --apply"
    )]
    Insert {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        code: Code,
        /// Put it before the other
        #[arg(long)]
        before: bool,
        #[command(flatten)]
        write: Write,
    },
    /// Remove a declaration that nothing uses
    #[command(after_help = "Example:\n  lsp-warden delete Cart.old_total --apply")]
    Delete {
        #[command(flatten)]
        place: Place,
        /// Go ahead though it is used, or may be
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        write: Write,
    },
    /// Move top-level declarations to another file, and mend their users
    #[command(after_help = "Examples:
  lsp-warden move total src/sums.py
  lsp-warden move src/prices.py src/sums.py --symbol total,FEE --apply")]
    Move {
        /// FILE:LINE, FILE, or a declaration's name; several names with commas between them
        place: String,
        /// Where they go. It is made if need be.
        file: String,
        /// The names, where PLACE is a file
        #[arg(long, short)]
        symbol: Option<String>,
        /// Go ahead though something stands in the way, and list that
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        write: Write,
    },
    /// Add, remove and reorder a function's parameters, and mend its calls
    #[command(
        alias = "change_signature",
        after_help = "Example:
  lsp-warden change-signature Cart.total --text '(self, tax: int)' --argument tax=0 --apply"
    )]
    ChangeSignature {
        #[command(flatten)]
        place: Place,
        /// The new parameter list, which is matched to the old one by name
        #[arg(long, value_name = "LIST")]
        text: String,
        /// The code that calls pass for a new parameter; once for each
        #[arg(long = "argument", value_name = "NAME=VALUE", value_parser = named_value)]
        arguments: Vec<(String, String)>,
        /// Go ahead though some calls cannot be mended, and list those
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        write: Write,
    },
    /// Outline a file, or map a folder
    #[command(after_help = "Example:\n  lsp-warden symbols src/cart.py\n  lsp-warden symbols src")]
    Symbols {
        /// A file or a folder. Without one, the workspace is searched for --query
        #[arg(required_unless_present = "query")]
        file: Option<String>,
        /// The text to search for
        #[arg(long)]
        query: Option<String>,
    },
    /// Search the workspace's symbols
    #[command(alias = "workspace_symbols")]
    #[command(after_help = "Example:\n  lsp-warden workspace-symbols Cart")]
    WorkspaceSymbols {
        query: String,
        /// Ask this file's server
        #[arg(long)]
        file: Option<String>,
    },
    /// List a function's callers, or its callees
    #[command(after_help = "Example:\n  lsp-warden calls Cart.total --outgoing")]
    Calls {
        #[command(flatten)]
        place: Place,
        /// List what it calls
        #[arg(long)]
        outgoing: bool,
    },
    /// List the problems in a file or folder
    #[command(after_help = "Example:\n  lsp-warden diagnostics src")]
    Diagnostics {
        /// A file, a folder, or * for all that was reported so far
        #[arg(default_value = ".")]
        path: String,
    },
    /// List the errors that changes have introduced since the last check, in any file
    #[command(after_help = "Example:
  lsp-warden check    # the first one sets the baseline
  $EDITOR src/cart.py
  lsp-warden check
  lsp-warden check --since origin/main --format github")]
    Check {
        /// Look at this file's changes only
        file: Option<String>,
        /// Judge every source file, not only those that depend on the changes
        #[arg(long)]
        all: bool,
        /// Judge the commits and uncommitted files since the merge base with REV, in no session
        // An unset variable in a script must not turn this into a check that passes.
        #[arg(long, value_name = "REV", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        since: Option<String>,
        /// List new warnings too; they do not change the exit status
        #[arg(long)]
        warnings: bool,
        /// Print the verdict for a CI system
        #[arg(long)]
        format: Option<Format>,
    },
    /// List the changed declarations, and the tests that can reach them
    #[command(after_help = "Examples:
  lsp-warden impact
  lsp-warden impact --since origin/main --run")]
    Impact {
        /// Take the commits and uncommitted files since the merge base with REV, in no session
        #[arg(long, value_name = "REV", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        since: Option<String>,
        /// Run the tests, and list those that the changes make fail
        #[arg(long)]
        run: bool,
    },
    /// Rename a symbol everywhere
    #[command(
        override_usage = "lsp-warden rename [OPTIONS] [PLACE] <NEW_NAME>",
        after_help = "Examples:
  lsp-warden rename Cart.total subtotal
  lsp-warden rename src/cart.py:12:5 subtotal --apply"
    )]
    Rename {
        /// FILE:LINE:COLUMN, FILE:LINE, FILE, or a declaration's name such as Cart.total
        place: String,
        /// The new name. With --symbol it can be given alone.
        #[arg(required_unless_present = "symbol")]
        new_name: Option<String>,
        /// A name on that line (name#2 for the second), or without a line a declaration's name
        #[arg(long, short)]
        symbol: Option<String>,
        /// Go ahead though some files with the name cannot be read by any server
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        write: Write,
    },
    /// Move a file, and mend what refers to it
    #[command(alias = "rename_file")]
    #[command(after_help = "Example:\n  lsp-warden rename-file src/cart.ts src/basket.ts --apply")]
    RenameFile {
        file: String,
        new_path: String,
        #[command(flatten)]
        write: Write,
    },
    /// List the fixes and refactorings at a place, or preview or apply one
    #[command(
        alias = "code_actions",
        after_help = "Examples:
  lsp-warden code-actions src/cart.ts:12
  lsp-warden code-actions src/cart.ts:12 'Add import' --apply
  lsp-warden code-actions cart.go:12 --end-line 18 'Extract function'"
    )]
    CodeActions {
        #[command(flatten)]
        place: Place,
        /// An action's number in the list, or part of its title
        choice: Option<String>,
        /// The last line of a range that starts at PLACE
        #[arg(long, value_name = "LINE")]
        end_line: Option<u32>,
        #[command(flatten)]
        write: Write,
    },
    /// Format a file
    #[command(after_help = "Example:\n  lsp-warden format src/main.rs --apply")]
    Format {
        file: String,
        #[command(flatten)]
        write: Write,
    },
    /// Undo writes
    #[command(after_help = "Examples:\n  lsp-warden rewind\n  lsp-warden rewind --preview")]
    Rewind {
        /// Ids from `lsp-warden checkpoints`; without any, this session's last write
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// Overwrite files that changed since
        #[arg(long)]
        force: bool,
        /// Show the diff, and write nothing
        #[arg(long)]
        preview: bool,
        /// Keep it only if it is known to add no error
        #[arg(long)]
        if_clean: bool,
    },
    /// Show which servers are running, installed or missing
    Status,
    /// Show what a file's server can do
    #[command(after_help = "Example:\n  lsp-warden capabilities src/cart.py")]
    Capabilities { file: Option<String> },
    /// Restart a file's servers, or all of this session's
    #[command(after_help = "Example:\n  lsp-warden reload src/cart.py")]
    Reload { file: Option<String> },
    /// Send a raw request to a server
    #[command(after_help = "Example:\n  lsp-warden request textDocument/foldingRange src/cart.py")]
    Request {
        method: String,
        /// FILE, FILE:LINE or FILE:LINE:COLUMN
        place: Option<String>,
        /// The request's parameters
        #[arg(long, value_name = "JSON")]
        payload: Option<String>,
    },
}

#[derive(clap::Args)]
pub(crate) struct Write {
    /// Write the change, rather than show it
    #[arg(long)]
    apply: bool,
    /// Keep it only if it is known to add no error
    #[arg(long)]
    if_clean: bool,
}

impl Write {
    fn with(&self, mut arguments: Value) -> Value {
        (arguments["apply"], arguments["if_clean"]) = (self.apply.into(), self.if_clean.into());
        arguments
    }
}

#[derive(clap::Args)]
pub(crate) struct Code {
    /// The whole declaration [default: read from stdin]
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
}

impl Code {
    fn read(self) -> anyhow::Result<String> {
        let from_stdin =
            || input::read_text(std::io::stdin()).context("cannot read the code from stdin");
        self.text.map_or_else(from_stdin, Ok)
    }
}

fn named_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, such as tax=0")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Action {
    /// The tool's arguments for this command.
    pub(super) fn arguments(self) -> anyhow::Result<Value> {
        let none = Value::Null;
        let (action, mut arguments, more) = match self {
            Self::Definition(place) => ("definition", place.arguments(), none),
            Self::TypeDefinition(place) => ("type_definition", place.arguments(), none),
            Self::Implementation(place) => ("implementation", place.arguments(), none),
            Self::References(place) => ("references", place.arguments(), none),
            Self::Hover(place) => ("hover", place.arguments(), none),
            Self::Read(place) => ("read", place.arguments(), none),
            Self::Hierarchy { place, supertypes } => (
                "hierarchy",
                place.arguments(),
                json!({ "query": supertypes.then_some("supertypes") }),
            ),
            Self::Replace { place, code, write } => {
                ("replace", place.arguments(), write.with(json!({ "text": code.read()? })))
            }
            Self::Insert { place, code, before, write } => {
                let more = json!({ "text": code.read()?, "query": before.then_some("before") });
                ("insert", place.arguments(), write.with(more))
            }
            Self::Delete { place, force, write } => {
                ("delete", place.arguments(), write.with(json!({ "force": force })))
            }
            Self::Move { place, file, symbol, force, write } => (
                "move",
                place::arguments(Some(&place), symbol.as_deref()),
                write.with(json!({ "new_name": file, "force": force })),
            ),
            Self::ChangeSignature { place, text, arguments, force, write } => {
                let more =
                    json!({ "text": text, "payload": Value::from_iter(arguments), "force": force });
                ("change_signature", place.arguments(), write.with(more))
            }
            Self::Symbols { file, query } => {
                ("symbols", json!({ "file": file, "query": query }), none)
            }
            Self::WorkspaceSymbols { query, file } => {
                ("workspace_symbols", json!({ "file": file, "query": query }), none)
            }
            Self::Calls { place, outgoing } => {
                ("calls", place.arguments(), json!({ "query": outgoing.then_some("outgoing") }))
            }
            Self::Diagnostics { path } => ("diagnostics", json!({ "file": path }), none),
            Self::Check { file, all, since, warnings, format: _ } => {
                let more = json!({ "since": since, "warnings": warnings });
                ("check", json!({ "file": file, "query": all.then_some("all") }), more)
            }
            Self::Impact { since, run } => {
                ("impact", json!({ "since": since, "apply": run }), none)
            }
            Self::Rename { place, new_name, symbol, force, write } => (
                "rename",
                place::arguments(new_name.as_ref().map(|_| &*place), symbol.as_deref()),
                write.with(json!({ "new_name": new_name.unwrap_or(place), "force": force })),
            ),
            Self::RenameFile { file, new_path, write } => {
                ("rename_file", write.with(json!({ "file": file, "new_name": new_path })), none)
            }
            Self::CodeActions { place, choice, end_line, write } => {
                let more = json!({ "query": choice, "end_line": end_line });
                ("code_actions", place.arguments(), write.with(more))
            }
            Self::Format { file, write } => ("format", write.with(json!({ "file": file })), none),
            Self::Rewind { ids, force, preview, if_clean } => (
                "rewind",
                json!({ "query": ids.join(" "), "force": force, "apply": !preview, "if_clean": if_clean }),
                none,
            ),
            Self::Status => ("status", none.clone(), none),
            Self::Capabilities { file } => ("capabilities", json!({ "file": file }), none),
            Self::Reload { file } => ("reload", json!({ "file": file }), none),
            Self::Request { method, place, payload } => (
                "request",
                place::arguments(place.as_deref(), None),
                json!({ "query": method, "payload": payload }),
            ),
        };
        arguments["action"] = action.into();
        for (name, value) in more.as_object().into_iter().flatten() {
            arguments[name] = value.clone();
        }
        Ok(arguments)
    }
}
