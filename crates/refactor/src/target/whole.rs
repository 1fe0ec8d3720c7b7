//! From a name or a position to one whole declaration.
//!
//! Its range comes from the file's outline, and the server's is held against that. The server alone
//! gives the range of a local declaration, and any in a language without a grammar.

use std::path::PathBuf;
use std::sync::Arc;

use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex};
use warden_scope::{Extent, extent_around, rules_for};

use super::declaration::{ambiguous, candidates, fits, is_stub_of, not_found, parts_of, symbol_of};
use super::{Target, Wanted, on_line};
use crate::checkout::{Checkout, Known};
use crate::phrase::shorten;
use crate::wrong;
use crate::{Error, blocking};

/// What a declaration is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A position on a use of a name leads to its declaration.
    Read,
    /// Only what is declared at the position will do.
    Write,
}

/// One whole declaration.
pub struct Declared {
    /// Its file.
    pub path: PathBuf,
    /// The text of that.
    pub text: Arc<str>,
    /// Its place in the text.
    pub extent: Extent,
    /// Why it may not end where the extent does.
    pub doubt: Option<String>,
}

/// One file, with what its outline and its server say is declared in it.
struct Declarations {
    path: PathBuf,
    text: Arc<str>,
    outline: Arc<[Extent]>,
    by_server: Arc<[Known]>,
}

impl Declared {
    /// The one that a caller names. Where several fit, the error lists them.
    pub async fn find(
        checkout: &Checkout,
        wanted: Wanted<'_>,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        let mut found = Self::fitting(checkout, wanted, purpose).await?;
        match found.len() {
            1 => Ok(found.remove(0)),
            _ => Err(several(checkout, wanted, &found)),
        }
    }

    /// All that one file declares under a name at its top level, as a value and a type can share
    /// one. It is never empty.
    pub async fn at_top_level(checkout: &Checkout, wanted: Wanted<'_>) -> Result<Vec<Self>, Error> {
        let found = Self::fitting(checkout, wanted, Purpose::Write).await?;
        let (top, inner): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|it| !it.extent.member && it.extent.containers.is_empty());
        match (&top[..], &inner[..]) {
            ([], [it, ..]) => Err(wrong(format!(
                "`{}` ({}) is not at the top level of its file. Move what it is in.",
                it.full_name(),
                it.place(checkout)
            ))),
            ([first, ..], _) if top.iter().all(|it| it.path == first.path) => Ok(top),
            _ => Err(several(checkout, wanted, &top)),
        }
    }

    /// At least one.
    async fn fitting(
        checkout: &Checkout,
        wanted: Wanted<'_>,
        purpose: Purpose,
    ) -> Result<Vec<Self>, Error> {
        let (name, (paths, gap)) = match (wanted.file, wanted.line, wanted.symbol) {
            (Some(file), Some(line), _) => {
                let file = Declarations::of(checkout, checkout.source_file(file)?).await?;
                return Ok(vec![file.on_line(checkout, line, wanted, purpose).await?]);
            }
            (Some(file), None, Some(name)) => (name, ([checkout.source_file(file)?].into(), None)),
            (None, None, Some(name)) => (name, candidates(checkout, name).await?),
            _ => {
                let action = wanted.action;
                return Err(wrong(format!("`{action}` needs `symbol`, or `file` and `line`.")));
            }
        };
        if let Some(gap) = gap.as_ref().filter(|_| purpose == Purpose::Write) {
            return Err(wrong(format!(
                "There may be another `{}`: {gap}. Send `file` too.",
                shorten(name, 80)
            )));
        }
        let mut found = Vec::new();
        for path in paths {
            found.extend(Declarations::of(checkout, path).await?.named(checkout, name).await?);
        }
        // A constructor often has its type's name.
        if found.iter().any(|it| it.extent.kind != "constructor") {
            found.retain(|it| it.extent.kind != "constructor");
        }
        prefer_sources(&mut found, purpose);
        match (found.len(), wanted.file) {
            (0, Some(file)) => Err(wrong(format!(
                "{} declares no `{}`. `symbols` lists what it does.",
                crate::one_line(file),
                shorten(name, 80)
            ))),
            (0, None) => Err(not_found(name, gap)),
            _ => Ok(found),
        }
    }

    /// The declaration whose name is at a byte of a file.
    pub async fn at(checkout: &Checkout, path: PathBuf, at: usize) -> Result<Option<Self>, Error> {
        Declarations::of(checkout, path).await?.name_at(checkout, at).await
    }

    /// Its name after those of the types around it.
    pub fn full_name(&self) -> String {
        let Extent { containers, name, .. } = &self.extent;
        shorten(&[&containers[..], std::slice::from_ref(name)].concat().join("."), 120)
    }

    /// The line of a byte, counted from 1.
    pub fn line_of(&self, at: usize) -> u32 {
        LineIndex::new(self.text.as_bytes()).position(at, Encoding::Utf8).line + 1
    }

    /// `path:line` of its name.
    pub fn place(&self, checkout: &Checkout) -> String {
        format!("{}:{}", checkout.show(&self.path), self.line_of(self.extent.name_start()))
    }

    /// For a declaration in a stub, the same in the source beside that, if there is one.
    async fn in_source(self, checkout: &Checkout) -> Result<Self, Error> {
        let source = rules_for(&self.path).source_of_stub(&self.path).filter(|it| it.is_file());
        let Some(source) = source else { return Ok(self) };
        let file = Declarations::of(checkout, source).await?;
        let mut found = file.named(checkout, &self.full_name()).await?;
        found.retain(|it| it.extent.containers == self.extent.containers);
        Ok(found.pop().unwrap_or(self))
    }

    fn listing(&self, checkout: &Checkout) -> String {
        let (kind, signature) = (self.extent.kind, shorten(&self.extent.signature, 100));
        format!("{} {kind} {}: {signature}", self.place(checkout), self.full_name())
    }
}

impl Declarations {
    async fn of(checkout: &Checkout, path: PathBuf) -> Result<Self, Error> {
        let text = read_source(&path)?;
        let (outline, by_server) =
            tokio::join!(checkout.extents(&path, &text), checkout.declared_by_server(&path, &text));
        let by_server = if outline.is_some() { by_server.unwrap_or_default() } else { by_server? };
        Ok(Self { path, text, outline: outline.unwrap_or_default(), by_server })
    }

    async fn named(&self, checkout: &Checkout, name: &str) -> Result<Vec<Declared>, Error> {
        let (wanted, place) = (parts_of(name), checkout.show(&self.path));
        let is_named = |extent: &&Extent| fits(&symbol_of(extent), &wanted, &place);
        let may_be =
            |extent: &&Extent| wanted.last().is_some_and(|last| extent.name.contains(last));
        let mut found = Vec::new();
        for extent in self.outline.iter().filter(may_be).filter(is_named) {
            found.push(self.checked(checkout, extent).await?);
        }
        let is_in_outline = !found.is_empty();
        for known in
            self.by_server.iter().filter(|it| !is_in_outline && fits(&it.symbol, &wanted, &place))
        {
            found.push(self.as_known(checkout, known).await?);
        }
        // `typedef struct list { … } list;`
        found.dedup_by_key(|it| it.extent.span.clone());
        Ok(found)
    }

    async fn name_at(&self, checkout: &Checkout, at: usize) -> Result<Option<Declared>, Error> {
        if let Some(extent) = self.outline.iter().find(|extent| has_name_at(extent, at)) {
            return self.checked(checkout, extent).await.map(Some);
        }
        match self.by_server.iter().find(|known| known.name.contains(&at)) {
            Some(known) => self.as_known(checkout, known).await.map(Some),
            None => Ok(None),
        }
    }

    async fn on_line(
        &self,
        checkout: &Checkout,
        line: u32,
        wanted: Wanted<'_>,
        purpose: Purpose,
    ) -> Result<Declared, Error> {
        let shown = checkout.show(&self.path);
        let span = on_line::find(&self.text, line, wanted, &shown)?;
        if let Some(declared) = self.name_at(checkout, span.start).await? {
            return Ok(declared);
        }
        let on_name = wanted.symbol.is_some();
        if on_name {
            let target = Target::at(checkout, &self.path, span.start).await?;
            let mut found = Vec::new();
            for (path, at) in target.definitions(checkout).await? {
                let Some(declared) = Declared::at(checkout, path, at).await? else { continue };
                found.push(match purpose {
                    Purpose::Read => declared.in_source(checkout).await?,
                    Purpose::Write => declared,
                });
            }
            found.dedup_by(|a, b| (&a.path, &a.extent.span) == (&b.path, &b.extent.span));
            let name = shorten(target.word(), 80);
            return match (found.len(), purpose) {
                (0, _) => {
                    Err(wrong(format!("No declaration of `{name}` was found from {shown}:{line}.")))
                }
                (1, Purpose::Read) => Ok(found.remove(0)),
                (1, Purpose::Write) => Err(wrong(format!(
                    "`{name}` is only used on {shown}:{line}. Send the place of its declaration: {}.",
                    found[0].place(checkout)
                ))),
                _ => Err(ambiguous(&name, found.iter().map(|it| it.listing(checkout)).collect())),
            };
        }
        if let Some(extent) =
            self.outline.iter().find(|it| it.name_starts.iter().any(|at| span.contains(at)))
        {
            return self.checked(checkout, extent).await;
        }
        let is_named_here = |it: &&Known| {
            span.contains(&it.name.start)
                && (self.outline.is_empty() || it.symbol.kind != "variable")
        };
        if let Some(known) = self.by_server.iter().find(is_named_here) {
            return self.as_known(checkout, known).await;
        }
        let in_outline = self.outline.iter().filter(|it| it.span.contains(&span.start));
        let by_server = self.by_server.iter().filter(|it| it.span.contains(&span.start));
        let nearest =
            (in_outline.min_by_key(|it| it.span.len()), by_server.min_by_key(|it| it.span.len()));
        let around = match nearest {
            (Some(extent), _) => self.checked(checkout, extent).await?,
            (None, Some(known)) => self.as_known(checkout, known).await?,
            (None, None) => {
                return Err(wrong(format!(
                    "{shown}:{line} is in no declaration. `symbols` lists them."
                )));
            }
        };
        // Servers place an overload at its first keyword.
        let is_on_the_line = |&at: &usize| {
            self.text
                .get(at.min(span.start)..at.max(span.start))
                .is_some_and(|it| !it.contains('\n'))
        };
        match purpose {
            Purpose::Read => Ok(around),
            Purpose::Write if around.extent.name_starts.iter().any(is_on_the_line) => Ok(around),
            // A line number that is off by one would stand for the whole class.
            Purpose::Write => Err(wrong(format!(
                "No name is declared on {shown}:{line}. It lies in {}. Send that line, or `symbol`.",
                around.listing(checkout)
            ))),
        }
    }

    /// The outline's range, unless the server shows that the grammar has misread the code.
    async fn checked(&self, checkout: &Checkout, extent: &Extent) -> Result<Declared, Error> {
        let known = self.by_server.iter().filter(|known| has_name_at(extent, known.name.start));
        let known =
            known.filter(|known| known.span != known.name).max_by_key(|known| known.span.end);
        let doubt = match known {
            Some(known) if extent.misread && extent.name_starts.len() == 1 => {
                let mut declared = self.as_known(checkout, known).await?;
                declared.extent.containers.clone_from(&extent.containers);
                (declared.extent.member, declared.extent.bases) =
                    (extent.member, extent.bases.clone());
                return Ok(declared);
            }
            Some(known) => {
                let beyond = self.text.get(extent.span.end..known.span.end).unwrap_or_default();
                (extent.misread || beyond.contains(char::is_alphanumeric))
                    .then_some("the server and the outline disagree on where it ends")
            }
            None => {
                extent.misread.then_some("it cannot be parsed, and no server says where it ends")
            }
        };
        Ok(self.declared(extent.clone(), doubt))
    }

    async fn as_known(&self, checkout: &Checkout, known: &Known) -> Result<Declared, Error> {
        let (path, text, limit) =
            (self.path.clone(), Arc::clone(&self.text), checkout.search_limit());
        let (name, span, kind) = (known.name.clone(), known.span.clone(), known.symbol.kind);
        let mut extent =
            blocking(move || extent_around(&path, &text, name, span, kind, limit)).await?;
        extent.containers.clone_from(&known.symbol.containers);
        let doubt = extent
            .misread
            .then_some("its end cannot be told, as in the head of a block or after a syntax error");
        Ok(self.declared(extent, doubt))
    }

    fn declared(&self, extent: Extent, doubt: Option<&str>) -> Declared {
        let (path, text) = (self.path.clone(), Arc::clone(&self.text));
        Declared { path, text, extent, doubt: doubt.map(str::to_owned) }
    }
}

fn several(checkout: &Checkout, wanted: Wanted<'_>, found: &[Declared]) -> Error {
    let listed = found.iter().map(|it| it.listing(checkout));
    ambiguous(wanted.symbol.unwrap_or_default(), listed.collect())
}

/// A reader wants the code, and not its stub. A write to only one of the two has to say which.
fn prefer_sources(found: &mut Vec<Declared>, purpose: Purpose) {
    let paths = Vec::from_iter(found.iter().map(|it| it.path.clone()));
    let is_stub = |it: &Declared| paths.iter().any(|source| is_stub_of(&it.path, source));
    found.retain(|it| purpose == Purpose::Write || !is_stub(it));
}

fn has_name_at(extent: &Extent, at: usize) -> bool {
    extent.name_starts.iter().any(|start| (*start..start + extent.name.len()).contains(&at))
}
