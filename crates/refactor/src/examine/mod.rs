//! Cross-examining a server's list of uses against the text of the whole repository.
//!
//! A server answers for the projects that it has loaded. So each mention of the name that its answer
//! lacks is put to that file's own server, as a question for the `definition` there.

mod bound;
mod file;
mod identity;
mod keys;
mod macro_calls;
mod outcome;
mod request;
mod uses;
mod witness;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use file::{File, Meaning, Mention};
use futures_util::future::join_all;
use identity::{Anchor, Identity, definitions, is_built, package_of};
pub use outcome::Examination;
use outcome::Tally;
pub use request::{Direction, Use};
pub(crate) use request::{Request, calls};
pub use uses::Uses;
use warden_catalog::own_counterpart;
use warden_check::{Group, Panel, Reason, Repository, Uncovered};
use warden_files::read_source;
use warden_judges::Linters;
use warden_lsp_proto::{Encoding, LineIndex, Position};
use warden_scope::{Role, Rules, Search, rules};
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
        let found = match found {
            Err(Error::Unsupported { .. }) => return Ok(None),
            Err(Error::Server(manager::Error::Response { .. })) => Default::default(),
            found => definitions(&found?, target.server.encoding()),
        };
        let repository = refreshed?;
        let inventory = &**repository.inventory();
        let (generation, mut identity) = (inventory.generation(), Identity::new(name, &found));
        if found.is_empty() {
            identity.add(path, &target.document.text, Anchor::Name(target.word_span().start));
        }
        add_source_of_output(checkout, repository, &group, &mut identity).await?;

        let own = || identity.places().filter(|(path, _)| inventory.owns(path));
        let is_alias_or_foreign = own().all(|(_, anchor)| matches!(anchor, Anchor::Nameless(_)));
        if is_alias_or_foreign && matches!(request, Request::Rename(_)) {
            return Ok(None);
        }
        let declared = identity.declared(inventory).pop_first();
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
        file.into_iter().for_each(|file| self.identity.join(file, start));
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
        } = self;
        if rules.usage().infers_properties && !matches!(request, Request::Rename(_)) {
            note_shorthand(checkout, &identity, &files);
        }
        if request == Request::Callers {
            files.iter_mut().for_each(File::keep_calls);
        }
        let mut tally = Tally::new(&mut files, first);
        identity.learn(&files, inventory);
        if matches!(request, Request::Rename(_)) {
            keys::settle(checkout, inventory, &mut identity, &mut files).await;
        }

        let (open, mut done): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.mentions.iter().any(|it| it.is_to_ask()));
        let routes = checkout.route(open.iter().map(|file| (file.path.clone(), Linters::Not)));
        let mut open: HashMap<PathBuf, File> =
            open.into_iter().map(|file| (file.path.clone(), file)).collect();
        for (path, reason) in routes.unserved {
            let Some(mut file) = open.remove(&path) else { continue };
            file.close(&Meaning::Unread(Reason::NoServer(reason)));
            done.push(file);
        }
        let mut shares: Vec<Vec<File>> = (routes.served.iter())
            .map(|route| route.files.iter().filter_map(|path| open.remove(path)).collect())
            .collect();
        let (identity, deadline) = (&identity, checkout.with_reserve());
        let witness =
            Witness { checkout, inventory, generation, target, identity, rules, request, deadline };
        let hearings =
            routes.served.iter().zip(&mut shares).map(|(route, files)| witness.hear(route, files));
        let answers = join_all(hearings.collect::<Vec<_>>()).await;

        done.extend(shares.into_iter().flatten());
        done.sort_by(|a, b| a.path.cmp(&b.path));
        let encoding = target.server.encoding();
        for answer in answers.into_iter().flatten() {
            tally.add(&mut done, answer, encoding, inventory);
        }
        let mut examined = tally.conclude(done, request, encoding, complete);
        examined.uncovered.extend(left_out);
        if request != Request::Callers {
            let mut places = identity.declared(inventory);
            places.insert((target.document.path.clone(), target.word_span().start));
            let named = (identity.name.clone(), Vec::from_iter(places));
            let found = bound::find(checkout, &group, named, encoding).await;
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
