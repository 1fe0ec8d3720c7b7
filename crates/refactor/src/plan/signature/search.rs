//! What has been found of a function, and following it to the other names that it goes by.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};
use warden_catalog::resolved;
use warden_check::Panel;
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Location, uri_to_path};
use warden_scope::signature::{Head, Site, Source, is_in_template};
use warden_scope::{Index, Typing, rules_for};
use warden_server_manager::{self as manager, Server};
use warden_workspace::Inventory;

use crate::checkout::Checkout;
use crate::examine::{Examination, Use, Uses};
use crate::hierarchy::Place;
use crate::phrase::is_word_character;
use crate::target::{Target, byte_of, occurrences};
use crate::{Error, blocking};

/// How many requests are under way at a time.
const BATCH: usize = 16;

/// One declaration of a function.
#[derive(Clone)]
pub(super) struct Declaration {
    pub source: Arc<Source>,
    pub head: Head,
}

impl Declaration {
    pub(super) fn is(&self, other: &Self) -> bool {
        (&self.source.path, self.head.start()) == (&other.source.path, other.head.start())
    }

    pub(super) fn place(&self) -> Place {
        (self.source.path.clone(), self.head.name.start)
    }

    pub(super) fn name(&self) -> &str {
        word_at(&self.source.text, self.head.name.start)
    }

    /// Whether its parameters are part of its type wherever it goes.
    pub(super) fn is_static(&self) -> bool {
        rules_for(&self.source.path).usage().typing == Typing::Static
    }
}

/// How sure it is that a name means the function, from the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// It is in a string or a comment.
    Prose,
    /// No server has said what it means.
    Unresolved,
    /// It may mean another function too, by what the program does.
    Shared,
    Sure,
}

/// What a name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sought {
    Function,
    /// The class whose constructor the function is.
    Class,
}

/// Something to ask the servers about.
pub(super) enum Lead {
    /// Another name of the function or the class.
    Alias(Place),
    /// A module that is the function or the class.
    Module(PathBuf),
    /// A subclass, and the name of its base.
    Heir(Place, usize),
}

pub(super) struct Search<'a> {
    pub checkout: &'a Checkout,
    pub inventory: &'a Inventory,
    sources: HashMap<PathBuf, Option<Arc<Source>>>,
    /// The declarations that change.
    pub family: Vec<Declaration>,
    /// The other declarations of the name.
    pub namesakes: BTreeSet<Place>,
    /// The declarations that should change too, or may have to, each with why it does not.
    pub strangers: BTreeMap<Place, &'static str>,
    pub uses: BTreeMap<Place, (Site, Standing)>,
    pub leads: Vec<(Lead, Standing)>,
    followed: BTreeSet<Place>,
    /// Only what nobody read is set.
    pub unread: Examination,
}

impl<'a> Search<'a> {
    pub(super) fn new(checkout: &'a Checkout) -> Result<Self, Error> {
        let inventory = checkout.files.repository()?.inventory();
        let (sources, family, namesakes, strangers, uses, leads, followed, unread) =
            Default::default();
        Ok(Self {
            checkout,
            inventory,
            sources,
            family,
            namesakes,
            strangers,
            uses,
            leads,
            followed,
            unread,
        })
    }

    /// A file, which is parsed once. `None` where it cannot be.
    pub(super) async fn source(&mut self, path: &Path) -> Option<Arc<Source>> {
        if !self.sources.contains_key(path) {
            let (own, limit) = (path.to_owned(), self.checkout.search_limit());
            let parse = move || Source::parse(&own, read_source(&own).ok()?, limit).map(Arc::new);
            self.sources.insert(path.to_owned(), blocking(parse).await.ok().flatten());
        }
        self.sources.get(path)?.clone()
    }

    /// `path:line`.
    pub(super) fn place(&self, path: &Path, at: usize) -> String {
        let text = read_source(path).unwrap_or_default();
        let line = LineIndex::new(text.as_bytes()).position(at, Encoding::Utf8).line + 1;
        format!("{}:{line}", self.checkout.show(path))
    }

    /// Where the name at a place is defined.
    pub(super) async fn definitions(&self, (path, at): &Place) -> Result<Vec<Place>, Error> {
        Ok(self.definitions_in(path, &[*at]).await?.concat())
    }

    /// The same for several names in one file, which are asked about together.
    pub(super) async fn definitions_in(
        &self,
        path: &Path,
        starts: &[usize],
    ) -> Result<Vec<Vec<Place>>, Error> {
        let Target { server, document, .. } = &Target::at(self.checkout, path, 0).await?;
        let (lines, encoding) = (&LineIndex::new(document.text.as_bytes()), server.encoding());
        let ask = |start: usize| async move {
            let position = lines.position(start, encoding);
            let at = json!({ "textDocument": { "uri": document.uri }, "position": position });
            ask_for_places(self.checkout, server, "textDocument/definition", at).await
        };
        let mut all = Vec::new();
        for batch in starts.chunks(BATCH) {
            all.extend(join_all(Vec::from_iter(batch.iter().map(|&start| ask(start)))).await);
        }
        all.into_iter().collect()
    }

    /// Finds the declarations and the uses of a function.
    pub(super) async fn gather(&mut self, asked: &Declaration) -> Result<(), Error> {
        let sought = if asked.head.class.is_some() { Sought::Class } else { Sought::Function };
        match sought {
            Sought::Class => Box::pin(self.gather_constructor(asked)).await?,
            Sought::Function => Box::pin(self.gather_family(asked)).await?,
        }
        while let Some((lead, standing)) = self.leads.pop() {
            match lead {
                Lead::Alias(place) if self.is_known(&place).await? => {}
                Lead::Alias(place) => Box::pin(self.follow(place, sought, standing)).await?,
                Lead::Module(path) => Box::pin(self.follow_module(path, sought, standing)).await?,
                Lead::Heir(place, base) => {
                    Box::pin(self.follow_heir(place, base, standing)).await?
                }
            }
        }
        self.gather_templates(asked).await
    }

    /// Takes in the templates that name a method. No server reads those.
    async fn gather_templates(&mut self, asked: &Declaration) -> Result<(), Error> {
        let (name, kinds) = (asked.name().to_owned(), asked.source.templates(asked.name()));
        if kinds.is_empty() || !asked.head.is_member {
            return Ok(());
        }
        let is_template =
            |path: &Path| path.extension().is_some_and(|it| kinds.iter().any(|kind| it == *kind));
        let files = self.inventory.files(is_template);
        let search = move || {
            let mut found = Vec::new();
            for path in files {
                let text = read_source(&path).unwrap_or_default();
                let starts = text.match_indices(&name).map(|it| it.0);
                let uses =
                    starts.filter(|&at| word_at(&text, at) == name && is_in_template(&text, at));
                found
                    .extend(uses.map(|at| ((path.clone(), at), (Site::Template, Standing::Prose))));
            }
            found
        };
        self.uses.extend(blocking(search).await?);
        Ok(())
    }

    /// Takes in the uses of the name at a place, none of which is surer than `standing`.
    pub(super) async fn follow(
        &mut self,
        place: Place,
        sought: Sought,
        standing: Standing,
    ) -> Result<(), Error> {
        if self.followed.insert(place.clone()) {
            let Uses { all, examined, gap } = Uses::at(self.checkout, &place.0, place.1).await?;
            self.unread.cut_short |= gap.is_some() && examined.uncovered.is_empty();
            self.take(&all, examined, sought, standing).await;
        }
        Ok(())
    }

    /// Whether the answers so far have all the uses of an alias. Some servers follow aliases, and
    /// others stop there. One call of its name proves nothing, since that may be the function's own.
    async fn is_known(&mut self, (path, at): &Place) -> Result<bool, Error> {
        let (Some(source), Some(group)) = (self.source(path).await, self.checkout.group_of(path))
        else {
            return Ok(false);
        };
        let alias = word_at(&source.text, *at).to_owned();
        // A pattern that takes a member under its own name declares a variable of that file.
        let is_variable = matches!(self.uses.get(&(path.clone(), *at)), Some((Site::Alias(_), _)));
        let is_settled = |file: &PathBuf| {
            let Some(Some(source)) = self.sources.get(file) else { return false };
            let mut is_called = false;
            for span in occurrences(&source.text, &alias) {
                match self.uses.get(&(file.clone(), span.start)) {
                    Some((Site::Call(_), Standing::Sure)) => {
                        let is_member = source.text[..span.start].trim_end().ends_with('.');
                        is_called |= !(is_variable && is_member);
                    }
                    Some((_, Standing::Sure)) => {}
                    _ if (file, span.start) == (path, *at) => {}
                    _ if matches!(source.site(span.start), Site::Harmless | Site::Text) => {}
                    _ => return false,
                }
            }
            is_called
        };
        if is_variable {
            return Ok(is_settled(path));
        }
        let word = alias.clone();
        let holders = move |index: &mut Index| index.files_with(&word);
        Ok(self.checkout.files.repository()?.search(&group, holders).await?.iter().all(is_settled))
    }

    /// Takes in what each importer does with a module.
    async fn follow_module(
        &mut self,
        module: PathBuf,
        sought: Sought,
        standing: Standing,
    ) -> Result<(), Error> {
        let is_new = self.followed.insert((module.clone(), usize::MAX));
        let Some(group) = self.checkout.group_of(&module).filter(|_| is_new) else { return Ok(()) };
        let (own, limit) = (module.clone(), self.checkout.search_limit());
        let importers = move |index: &mut Index| rules_for(&own).importers_of(index, &own, limit);
        for path in self.checkout.files.repository()?.search(&group, importers).await? {
            let Some(source) = self.source(&path).await else { continue };
            for (specifier, site) in source.module_sites(&module, sought == Sought::Class) {
                let place = (path.clone(), specifier);
                if self.definitions(&place).await?.iter().any(|it| it.0 == module) {
                    self.add(&source, specifier, site, standing);
                }
            }
        }
        Ok(())
    }

    /// Takes in an examined answer.
    pub(super) async fn take(
        &mut self,
        sure: &[Use],
        examined: Examination,
        sought: Sought,
        standing: Standing,
    ) {
        self.unread.cut_short |= examined.cut_short;
        let mut uncovered = examined.uncovered;
        uncovered.retain(|it| self.unread.uncovered.iter().all(|known| known.path != it.path));
        self.unread.uncovered.append(&mut uncovered);
        let lists = [
            (sure, standing),
            (&examined.added, standing),
            (&examined.unresolved, Standing::Unresolved),
            (&examined.prose, Standing::Prose),
        ];
        for (uses, standing) in lists {
            for (path, at) in places(uses, standing == Standing::Prose) {
                if !self.inventory.owns(&path) {
                    continue;
                }
                match (self.source(&path).await, sought) {
                    (Some(source), Sought::Function) => {
                        self.add(&source, at, source.site(at), standing)
                    }
                    (Some(source), Sought::Class) => {
                        self.add(&source, at, source.class_site(at), standing)
                    }
                    (None, _) if standing == Standing::Prose => {}
                    (None, _) => drop(self.uses.insert((path, at), (Site::Unread, standing))),
                }
            }
        }
    }

    pub(super) fn add(&mut self, source: &Arc<Source>, at: usize, site: Site, standing: Standing) {
        let path = source.path.clone();
        if self.uses.get(&(path.clone(), at)).is_some_and(|it| it.1 >= standing) {
            return;
        }
        match (&site, standing) {
            (Site::Head(head), Standing::Sure) => {
                self.admit(Declaration { source: Arc::clone(source), head: (**head).clone() });
            }
            (_, Standing::Prose | Standing::Unresolved) => {}
            (Site::Alias(alias), _) => {
                self.leads.push((Lead::Alias((path.clone(), *alias)), standing))
            }
            (Site::Module, _) => self.leads.push((Lead::Module(path.clone()), standing)),
            (Site::Heir(heir), _) => {
                self.leads.push((Lead::Heir((path.clone(), *heir), at), standing))
            }
            _ => {}
        }
        self.uses.insert((path, at), (site, standing));
    }

    /// Adds a declaration to the family, and says whether it is new there.
    pub(super) fn admit(&mut self, declaration: Declaration) -> bool {
        if self.family.iter().any(|it| it.is(&declaration)) {
            return false;
        }
        let Declaration { source, head } = &declaration;
        let alias = head.other_name.map(|at| Lead::Alias((source.path.clone(), at)));
        let module = head.is_module.then(|| Lead::Module(source.path.clone()));
        self.leads.extend(alias.into_iter().chain(module).map(|it| (it, Standing::Sure)));
        self.family.push(declaration);
        true
    }
}

/// The real paths and the bytes of some uses. Of `prose`, only what looks like a call, ends a
/// string or is in a template is worth parsing its file for.
pub(super) fn places(uses: &[Use], is_prose: bool) -> Vec<Place> {
    let mut found = Vec::new();
    for run in uses.chunk_by(|a, b| a.uri == b.uri) {
        let Some(path) = uri_to_path(&run[0].uri).map(|it| resolved(&it)) else { continue };
        let text = read_source(&path).unwrap_or_default();
        let lines = LineIndex::new(text.as_bytes());
        for at in run.iter().map(|it| lines.offset(it.range.start, it.encoding)) {
            let rest = text.get(at + word_at(&text, at).len()..).unwrap_or_default();
            if !is_prose
                || rest.starts_with(['(', '"', '\''])
                || rest.starts_with("::<")
                || is_in_template(&text, at)
            {
                found.push((path.clone(), at));
            }
        }
    }
    found
}

pub(super) fn word_at(text: &str, start: usize) -> &str {
    let rest = text.get(start..).unwrap_or_default();
    let after = rest.trim_start_matches('#').trim_start_matches(is_word_character);
    &rest[..rest.len() - after.len()]
}

/// The places that a server gives in answer to a request.
pub(super) async fn ask_for_places(
    checkout: &Checkout,
    server: &Server,
    method: &str,
    at: Value,
) -> Result<Vec<Place>, Error> {
    let result = match checkout.ask(server, method, at).await {
        // gopls answers with an error where others answer with nothing.
        Err(Error::Server(manager::Error::Response { .. })) => return Ok(Vec::new()),
        result => result?,
    };
    let all = Location::list_from_json(&result).into_iter();
    Ok(all.filter_map(|at| byte_of(&at.uri, at.range.start, server.encoding())).collect())
}
