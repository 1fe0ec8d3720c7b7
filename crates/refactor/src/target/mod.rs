//! From `file`, `line`, `symbol` and `column` to one position in one server's document.

mod declaration;
mod on_line;
mod search;
mod whole;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use on_line::occurrences;
pub use search::{Found, declarations, workspace_search};
use serde_json::{Value, json};
use warden_catalog::module_name;
use warden_lsp_proto::{Encoding, LineIndex, Location, Position, uri_to_path};
use warden_scope::{Named, rules_for};
use warden_server_manager::{self as manager, Coverage, Document, Server};
pub use whole::{Declared, Purpose};

use crate::Error;
use crate::checkout::Checkout;
use crate::phrase::is_word_character;
use crate::wrong;

const MAX_DEFINITIONS: usize = 32;

/// How a caller names a symbol. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted<'a> {
    /// The action that needs it, for messages.
    pub action: &'a str,
    /// The file, from the working directory.
    pub file: Option<&'a str>,
    /// The line.
    pub line: Option<u32>,
    /// The column, in code points.
    pub column: Option<u32>,
    /// The name, which may be qualified, or end in `#2` for its second place on the line.
    pub symbol: Option<&'a str>,
}

/// What an action is about.
pub struct Target {
    /// The server of its file.
    pub server: Server,
    /// That file, open in the server.
    pub document: Document,
    /// The bytes of the document's text: the symbol, an empty range at the column, or the line
    /// from its first character that is not blank.
    pub span: Range<usize>,
    /// Whether the server had indexed the project in time.
    pub coverage: Coverage,
}

impl Target {
    /// Starts the server, waits for its index, and finds the position in the file's current text.
    pub async fn find(checkout: &Checkout, wanted: Wanted<'_>) -> Result<Self, Error> {
        match (wanted.file, wanted.line, wanted.symbol) {
            (Some(file), Some(line), _) => {
                let path = checkout.source_file(file)?;
                let locate = |text: &str| on_line::find(text, line, wanted, &checkout.show(&path));
                // A wrong line is refused before a server is started for it.
                locate(&warden_files::read_source(&path)?)?;
                let server = checkout.server_for(&path).await?;
                let (document, coverage) = open_when_ready(checkout, &server, &path).await?;
                Ok(Self { span: locate(&document.text)?, server, document, coverage })
            }
            (Some(file), None, Some(symbol)) => {
                declaration::in_file(checkout, &checkout.source_file(file)?, symbol).await
            }
            (None, None, Some(symbol)) => declaration::in_workspace(checkout, symbol).await,
            _ => Err(wrong(format!(
                "`{}` needs a position. Send `symbol`, or `file` and `line`, or all three.",
                wanted.action
            ))),
        }
    }

    /// The name that starts at a byte of a file's text.
    pub async fn at(checkout: &Checkout, path: &Path, start: usize) -> Result<Self, Error> {
        let server = checkout.server_for(path).await?;
        let (document, coverage) = open_when_ready(checkout, &server, path).await?;
        let start = document.text.floor_char_boundary(start);
        Ok(Self { server, document, span: start..start, coverage })
    }

    /// The files and bytes at which the name is defined.
    pub async fn definitions(&self, checkout: &Checkout) -> Result<Vec<(PathBuf, usize)>, Error> {
        let result = checkout.ask(&self.server, "textDocument/definition", self.params()).await?;
        let found = Location::list_from_json(&result).into_iter().take(MAX_DEFINITIONS);
        Ok(found
            .filter_map(|at| byte_of(&at.uri, at.range.start, self.server.encoding()))
            .collect())
    }

    /// Where the span starts, in the server's encoding.
    pub fn position(&self) -> Position {
        self.range().start
    }

    /// The span, in the server's encoding.
    pub fn range(&self) -> warden_lsp_proto::Range {
        let (lines, encoding) =
            (LineIndex::new(self.document.text.as_bytes()), self.server.encoding());
        warden_lsp_proto::Range::new(
            lines.position(self.span.start, encoding),
            lines.position(self.span.end, encoding),
        )
    }

    /// The `textDocument` and `position` of a request.
    pub fn params(&self) -> Value {
        json!({ "textDocument": { "uri": self.document.uri }, "position": self.position() })
    }

    /// The word at the position, or nothing.
    pub fn word(&self) -> &str {
        &self.document.text[self.word_span()]
    }

    /// The words of which a file must hold one to use what is here. A default export goes by the
    /// name of its module.
    pub fn words_of_users(&self) -> Vec<&str> {
        let (word, Document { path, text, .. }) = (self.word(), &self.document);
        let module = module_name(path).filter(|_| rules_for(path).is_default_export(text, word));
        [word].into_iter().chain(module).filter(|word| !word.is_empty()).collect()
    }

    /// The word at the position, in its file.
    pub fn named(&self) -> Named<'_> {
        let Document { path, text, .. } = &self.document;
        Named { path, text, start: self.word_span().start, name: self.word() }
    }

    /// Why its server's answer may be incomplete.
    pub fn gap(&self) -> Option<String> {
        gap(&self.server, &self.coverage)
    }

    /// `path:line:column` of a byte in its document.
    pub fn place(&self, checkout: &Checkout, offset: usize) -> String {
        let at = LineIndex::new(self.document.text.as_bytes()).position(offset, Encoding::Utf32);
        format!("{}:{}:{}", checkout.show(&self.document.path), at.line + 1, at.character + 1)
    }

    /// The bytes of the word at the position.
    pub fn word_span(&self) -> Range<usize> {
        word_around(&self.document.path, &self.document.text, self.span.start)
    }

    /// The answer to a question about this position. `None` means that the file changed meanwhile,
    /// so that the position has to be found and asked about again.
    pub async fn confirm<T: Default>(
        &self,
        checkout: &Checkout,
        answer: Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let answer = match answer {
            // The coverage says that the answer is incomplete, and why.
            Err(Error::Server(manager::Error::Timeout { .. }))
                if self.coverage != Coverage::Whole =>
            {
                return Ok(Some(T::default()));
            }
            answer => answer?,
        };
        match self.server.open(&self.document.path, checkout.deadline).await? {
            now if now.text == self.document.text => Ok(Some(answer)),
            _ if tokio::time::Instant::now() < checkout.deadline => Ok(None),
            _ => Err(Error::Timeout("the file to stop changing")),
        }
    }
}

/// The bytes of the word at a byte of a file's text, without a variable's sigil.
pub(crate) fn word_around(path: &Path, text: &str, at: usize) -> Range<usize> {
    let start = text[..at].trim_end_matches(is_word_character).len();
    let end = text.len() - text[at..].trim_start_matches(is_word_character).len();
    let bare = rules_for(path).usage().sigil.and_then(|it| text[start..end].strip_prefix(it));
    bare.map_or(start, |it| end - it.len())..end
}

/// Opens a document and waits for the index. The file may change during a long wait.
pub async fn open_when_ready(
    checkout: &Checkout,
    server: &Server,
    path: &Path,
) -> Result<(Document, Coverage), Error> {
    let _first = server.open(path, checkout.deadline).await?;
    let coverage = server.ready(checkout.with_reserve()).await?;
    Ok((server.open(path, checkout.deadline).await?, coverage))
}

/// A server's place as a real path, and a byte of the text that is there now.
pub fn byte_of(uri: &str, at: Position, encoding: Encoding) -> Option<(PathBuf, usize)> {
    let path = warden_catalog::resolved(&uri_to_path(uri)?);
    let text = warden_files::read_source(&path).ok()?;
    Some((path, LineIndex::new(text.as_bytes()).offset(at, encoding)))
}

/// Why a server's answer may be incomplete.
pub fn gap(server: &Server, coverage: &Coverage) -> Option<String> {
    match coverage {
        Coverage::Whole => None,
        Coverage::Partial(reason) => Some(format!("{}: {reason}", server.launch().id)),
    }
}
