//! Cross-examining a server's list of uses against the text of the whole repository.
//!
//! A server answers for the projects that it has loaded. So each mention of the name that its answer
//! lacks is put to that file's own server, as a question for the `definition` there.

mod bound;
mod derived;
mod file;
mod identity;
mod keys;
mod macro_calls;
mod outcome;
mod probes;
mod quoted;
mod request;
mod shorthands;
mod uses;
mod witness;

use std::path::{Path, PathBuf};

use file::{File, Meaning, Mention};
use identity::{Anchor, Identity, definitions, is_built, package_of};
pub use outcome::Examination;
use outcome::Tally;
pub use request::{Direction, Use};
pub(crate) use request::{RENAME, Request, calls};
pub use uses::Uses;
use warden_catalog::own_counterpart;
use warden_check::{Group, Panel, Repository, Uncovered};
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Position};
use warden_scope::{Extent, Role, Rules, Search, Shorthand, rules, rules_for};
use warden_server_manager::{self as manager, Coverage};
use warden_workspace::Inventory;
use witness::Witness;

use crate::Error;
use crate::checkout::Checkout;
use crate::target::Target;

/// A symbol, and the mentions of its name that could mean it.
pub(crate) struct Inquiry<'a> {
    checkout: &'a Checkout,
    target: &'a Target,
    request: Request<'a>,
    inventory: &'a Inventory,
    generation: u64,
    pub(crate) group: Group,
    pub(crate) rules: &'static dyn Rules,
    identity: Identity,
    files: Vec<File>,
    /// The files with the name that a sparse checkout leaves out.
    left_out: Vec<Uncovered>,
    complete: bool,
    is_local: bool,
}

impl<'a> Inquiry<'a> {
    /// Finds the mentions, while the server works on its answer. There is nothing to examine for
    /// a position on no name, for a file that stands alone, or for the rename of an alias.
    pub(crate) async fn open(
        checkout: &'a Checkout,
        target: &'a Target,
        request: Request<'a>,
    ) -> Result<Option<Self>, Error> {
        let (name, path) = (target.word(), &target.document.path);
        let is_in_vain =
            name.is_empty() || target.coverage != Coverage::Whole || !checkout.files.is_workspace();
        let Some(group) = checkout.group_of(path).filter(|_| !is_in_vain) else { return Ok(None) };
        let asked = checkout.ask(&target.server, "textDocument/definition", target.params());
        let (found, refreshed) = tokio::join!(asked, checkout.repository());
        let mut found = match found {
            Err(Error::Unsupported { .. }) => return Ok(None),
            Err(Error::Server(manager::Error::Response { .. })) => Default::default(),
            found => definitions(&found?, target.server.encoding()),
        };
        let repository = refreshed?;
        let inventory = &**repository.inventory();
        let (text, start) = (&target.document.text, target.word_span().start);
        let is_in_braces = text[start + name.len()..].trim_start().starts_with([',', '}']);
        let starts = Vec::from_iter(is_in_braces.then_some(start));
        let is_key =
            shorthands::among(checkout, path, text, starts).await == [(start, Shorthand::Literal)];
        // At `{ a }` a server renames the variable, whose definition comes first. The key may be
        // read by code that no server can follow.
        let is_rename = matches!(request, Request::Rename(_));
        if is_key && is_rename {
            found = found.iter().take(1).cloned().collect();
        }
        let (generation, mut identity) = (inventory.generation(), Identity::new(name, &found));
        if found.is_empty() || (is_key && !is_rename) {
            identity.add(path, text, Anchor::Name(start));
        }
        add_source_of_output(checkout, repository, &group, &mut identity).await?;
        join_stubs(checkout, inventory, &mut identity).await;

        let own = || identity.places().filter(|(path, _)| inventory.owns(path));
        let is_alias_or_foreign = own().all(|(_, anchor)| matches!(anchor, Anchor::Nameless(_)));
        if is_alias_or_foreign && is_rename {
            return Ok(None);
        }
        // No one declaration tells who can use a symbol that is made of two.
        let is_twofold = identity.is_joined || (is_key && !is_rename);
        let declared = identity.declared(inventory).pop_first().filter(|_| !is_twofold);
        let (name, limit) = (name.to_owned(), checkout.search_limit());
        let search = move |index: &mut warden_scope::Index| {
            index.mentions(&name, declared.as_ref().map(|(path, at)| (&**path, *at)), limit)
        };
        let found = repository.search(&group, search).await?;
        let left_out = match found.is_local {
            true => Vec::new(),
            false => checkout.left_out(path, &target.words_of_users()).await?,
        };
        let files = found
            .files
            .into_iter()
            .filter(|file| inventory.owns(&file.path))
            .map(File::from)
            .collect();
        let (rules, complete) =
            (rules(group.language()), found.complete && !inventory.watch().is_truncated());
        Ok(Some(Self {
            checkout,
            target,
            request,
            inventory,
            generation,
            group,
            rules,
            identity,
            files,
            left_out,
            complete,
            is_local: found.is_local,
        }))
    }

    /// The files and bytes that declare the name, each with whether it is the symbol.
    pub(crate) fn declarations(&self) -> Vec<((PathBuf, usize), bool)> {
        let mut found = Vec::new();
        for File { path, text, mentions } in &self.files {
            for Mention { span, role, .. } in mentions {
                let is_local =
                    *role == Role::Name && self.rules.is_local_declaration(text, span.start);
                if *role == Role::Declaration || is_local {
                    let is_own = self.identity.has(path, Anchor::Name(span.start));
                    found.push(((path.clone(), span.start), is_own));
                }
            }
        }
        found
    }

    /// Takes one of those for the symbol too.
    pub(crate) fn join(&mut self, path: &Path, start: usize) {
        let file = self.files.iter().find(|file| file.path == path);
        file.into_iter().for_each(|file| self.identity.join(path, &file.text, start));
    }

    /// Adds to the first answer what it lacks, and says what stays in doubt.
    pub(crate) async fn examine(self, first: &[Use]) -> Examination {
        let Self {
            checkout,
            target,
            request,
            inventory,
            generation,
            group,
            rules,
            mut identity,
            mut files,
            left_out,
            complete,
            is_local,
        } = self;
        if rules.usage().infers_properties && !matches!(request, Request::Rename(_)) {
            note_shorthand(checkout, &identity, &files);
        }
        if request == Request::Callers {
            files.iter_mut().for_each(File::keep_calls);
        }
        let mut tally = Tally::new(&mut files, first);
        identity.learn(&files, inventory);
        Box::pin(shorthands::join_exported(checkout, &mut identity, &mut files)).await;
        if matches!(request, Request::Rename(_)) {
            keys::settle(checkout, inventory, &mut identity, &mut files).await;
            quoted::settle(checkout, inventory, &identity, &mut files).await;
        }

        let (encoding, deadline) = (target.server.encoding(), checkout.with_reserve());
        loop {
            let witness = Witness {
                checkout,
                inventory,
                generation,
                target,
                identity: &identity,
                rules,
                request,
                deadline,
            };
            for answer in witness.hear_all(&mut files).await {
                tally.add(&mut files, answer, encoding, inventory);
            }
            if !shorthands::mark(checkout, &mut identity, &mut files).await {
                break;
            }
            let mentions = files.iter_mut().flat_map(|file| &mut file.mentions);
            let others =
                mentions.filter(|it| matches!(it.meaning, Meaning::Other | Meaning::Unresolved));
            others.for_each(|it| it.meaning = Meaning::Open);
        }
        let mut examined = tally.conclude(files, &identity, request, encoding, complete);
        examined.is_local = is_local;
        examined.uncovered.extend(left_out);
        if request != Request::Callers {
            let mut places = identity.declared(inventory);
            places.insert((target.document.path.clone(), target.word_span().start));
            let places = Vec::from_iter(places);
            let found = bound::find(checkout, &group, &identity, places, encoding).await;
            bound::add(found, request, first, &mut examined);
        }
        examined
    }
}

/// A local name gets out of its function as a property, as in `return { save }`. That is another
/// symbol, with uses of its own.
fn note_shorthand(checkout: &Checkout, identity: &Identity, files: &[File]) {
    for File { path, text, mentions } in files {
        let is_local = |it: &&Mention| {
            it.role == Role::Name && identity.has(path, Anchor::Name(it.span.start))
        };
        let mut after = mentions.iter().skip_while(|it| !is_local(it));
        if let Some(shorthand) = after.find(|it| it.role == Role::Shorthand) {
            let at = LineIndex::new(text.as_bytes()).position(shorthand.span.start, Encoding::Utf8);
            checkout.note(format!(
                "It may be handed on as a property at {}:{}. `references` there has the uses of that.",
                checkout.show(path),
                at.line + 1
            ));
        }
    }
}

/// A stub and the source beside it declare one symbol, of which a server may see only one half.
async fn join_stubs(checkout: &Checkout, inventory: &Inventory, identity: &mut Identity) {
    for (path, start) in identity.declared(inventory) {
        let twin = rules_for(&path).twin_of(&path);
        let Some(twin) = twin.filter(|it| inventory.owns(it)) else { continue };
        let (Ok(own), Ok(text)) = (read_source(&path), read_source(&twin)) else { continue };
        let source = checkout.extents(&path, &own).await.unwrap_or_default();
        let Some(own) = source.iter().find(|it| it.name_starts.contains(&start)) else { continue };
        let all = checkout.extents(&twin, &text).await.unwrap_or_default();
        let named = || all.iter().filter(|it| (&it.name, it.member) == (&own.name, own.member));
        // A stub that is written by hand may have the type under another name, as an interface.
        let shared = |other: &&Extent| {
            let members = all.iter().filter(|it| it.containers == other.containers);
            members
                .filter(|it| {
                    source
                        .iter()
                        .any(|mine| (&mine.name, &mine.containers) == (&it.name, &own.containers))
                })
                .count()
        };
        let is_found = named().any(|it| it.containers == own.containers);
        let likest =
            named().filter(|it| own.member && !is_found && shared(it) > 1).max_by_key(shared);
        let containers = &likest.unwrap_or(own).containers;
        let same = named().filter(|it| it.containers == *containers);
        same.flat_map(|it| &it.name_starts).for_each(|&at| identity.join(&twin, &text, at));
    }
}

/// Asked from a package's user, `definition` may lead into that package's built output. The source
/// is the package's one declaration of that name.
async fn add_source_of_output(
    checkout: &Checkout,
    repository: &Repository,
    group: &Group,
    identity: &mut Identity,
) -> Result<(), Error> {
    let inventory = repository.inventory();
    let Some((output, _)) = identity.places().find(|(path, _)| !inventory.owns(path)) else {
        return Ok(());
    };
    let units = inventory.units();
    let package = |path: &Path| package_of(path, &units);
    let own = own_counterpart(output, inventory.root());
    let root = package(own.as_ref().unwrap_or(output));
    let Some(root) = root.filter(|root| is_built(output, root, inventory)) else {
        return Ok(());
    };
    let (name, limit) = (identity.name.clone(), checkout.search_limit());
    let mut found = repository
        .search(group, move |index| index.declarations(Search::Exact(&name), limit))
        .await?
        .found;
    found.retain(|it| inventory.owns(&it.path) && package(&it.path) == Some(root));
    if let [only] = &found[..]
        && let Ok(text) = read_source(&only.path)
    {
        let at = LineIndex::new(text.as_bytes())
            .offset(Position::new(only.line, only.column), Encoding::Utf32);
        identity.add(&only.path, &text, Anchor::Name(at));
    }
    Ok(())
}
