//! The declarations that must take the same arguments: overloads, stubs, and overrides up and down.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::join_all;
use warden_check::Group;
use warden_files::read_source;
use warden_scope::signature::{Kinship, Site, Source};
use warden_scope::{Index, Mention, Role, Subtyping, rules_for};

use super::search::{Declaration, Search, Sought, Standing, ask_for_places, places, word_at};
use crate::checkout::Checkout;
use crate::examine::{Examination, Inquiry, Request};
use crate::hierarchy::Place;
use crate::phrase::{is_word_character, shorten};
use crate::plan::overrides;
use crate::target::Target;
use crate::{Error, wrong};

pub(super) const FOREIGN: &str =
    "this declaration has to agree with it, and is outside the project";
pub(super) const DOUBTFUL: &str = "this declaration may have to agree with it";

const LISTLESS: &str = "this stands for it, and has no list of parameters to change";

impl Search<'_> {
    /// The function that a target declares or uses. For a class, that is its constructor.
    pub(super) async fn declaration_at(&mut self, target: &Target) -> Result<Declaration, Error> {
        let (checkout, path, text) = (self.checkout, &target.document.path, &target.document.text);
        let start = target.word_span().start;
        let place = target.place(checkout, start);
        if !Source::is_supported(path, text) {
            return Err(Error::Refused(format!(
                "`change_signature` does not know the language of {}. Edit it with the help of `calls`.",
                checkout.show(path)
            )));
        }
        // Without a name, the target is a whole line.
        let mut found = self.declared_in(path, start, target.span.end.max(start + 1)).await;
        if found.is_none() {
            for (path, at) in self.definitions(&(path.clone(), start)).await? {
                let Some(source) = self.source(&path).await.filter(|_| found.is_none()) else {
                    continue;
                };
                // Some servers give the whole declaration, from its first keyword.
                let line = source.text.get(at..).and_then(|it| it.split(['(', '\n']).next());
                found = self.declared_in(&path, at, at + line.map_or(0, str::len)).await;
            }
        }
        match found {
            Some(it) if self.inventory.owns(&it.source.path) => Ok(it),
            Some(it) => Err(wrong(format!(
                "`{}` is declared outside the project, in {}.",
                it.name(),
                checkout.show(&it.source.path)
            ))),
            None => Err(wrong(format!(
                "`{}` at {place} is no function with a list of parameters that can be read, and no \
                 class that declares a constructor. Send `symbol` with the name of one.",
                shorten(target.word(), 80)
            ))),
        }
    }

    /// The first function or constructor that a word between two bytes declares.
    async fn declared_in(&mut self, path: &Path, start: usize, end: usize) -> Option<Declaration> {
        let source = self.source(path).await?;
        let is_start = |at: &usize| {
            !word_at(&source.text, *at).is_empty()
                && !source.text[..*at].ends_with(is_word_character)
        };
        let mut words = (start..end).filter(is_start);
        words.find_map(|at| {
            declared(
                &source,
                source.class(at).and_then(|it| it.constructors.last().copied()).unwrap_or(at),
            )
        })
    }

    /// The overload that has the body, which takes all that the others take.
    pub(super) fn implementation_of(&self, asked: Declaration) -> Declaration {
        let is_body = |it: &&Declaration| {
            it.head.has_body
                && it.source.path == asked.source.path
                && it.head.is_beside(&asked.head)
        };
        self.family.iter().find(is_body).filter(|_| !asked.head.has_body).cloned().unwrap_or(asked)
    }

    /// Finds a function's family, and the uses of them all in one examination.
    pub(super) async fn gather_family(&mut self, asked: &Declaration) -> Result<(), Error> {
        let checkout = self.checkout;
        self.admit(asked.clone());
        if asked.head.is_nameless {
            return Ok(());
        }
        let target = Target::at(checkout, &asked.source.path, asked.head.name.start).await?;
        let references = Request::References.ask(checkout, &target.server, target.params());
        let (first, inquiry) = tokio::join!(
            references,
            Box::pin(Inquiry::open(checkout, &target, Request::References))
        );
        let (first, mut inquiry) = (first?, inquiry?);
        for place in places(&first, false) {
            let Some(source) = self.source(&place.0).await else { continue };
            if declared(&source, place.1).is_some() {
                self.admit_place(place, asked.name()).await?;
            }
        }
        if let Some(inquiry) = &mut inquiry {
            Box::pin(self.complete(asked, inquiry)).await?;
        }
        let examined = match inquiry {
            Some(inquiry) => Box::pin(inquiry.examine(&first)).await,
            None => Examination::default(),
        };
        let known = [&first[..], &examined.added].concat();
        self.take(&first, examined, Sought::Function, Standing::Sure).await;
        // The users of a file with a stub may be led to either.
        let twin =
            self.family.iter().find(|it| asked.source.twin().as_ref() == Some(&it.source.path));
        if let Some(place) = twin.map(Declaration::place).filter(|it| !self.uses.contains_key(it)) {
            Box::pin(self.follow(place, Sought::Function, Standing::Sure)).await?;
        }
        let second_names =
            self.family.iter().filter_map(|it| Some((it.source.path.clone(), it.head.other_name?)));
        let members =
            Vec::from_iter(self.family.iter().map(Declaration::place).chain(second_names));
        self.namesakes.retain(|it| !members.contains(it));
        self.strangers.retain(|it, _| !members.contains(it));
        Box::pin(self.settle_examples(asked, &target, &known)).await
    }

    /// Adds the kin of each member, and theirs, and has the inquiry take them all for the symbol.
    async fn complete(
        &mut self,
        asked: &Declaration,
        inquiry: &mut Inquiry<'_>,
    ) -> Result<(), Error> {
        let (checkout, rules) = (self.checkout, inquiry.rules);
        self.namesakes.extend(inquiry.declarations().into_iter().map(|it| it.0));
        let twins = self.twins(&asked.source, asked.name()).await?;
        if let Some(stub) = self.source(twins.first().map_or(&asked.source.path, |it| &it.0)).await
            && twins.iter().all(|it| declared(&stub, it.1).is_none())
        {
            self.strangers.extend(twins.iter().map(|it| (it.clone(), LISTLESS)));
        }
        self.namesakes.extend(twins);
        if asked.head.is_member {
            let unlisted = self.unlisted(asked, &inquiry.group).await?;
            self.namesakes.extend(unlisted);
        }
        let mut namesakes = Vec::new();
        for (path, at) in self.namesakes.clone() {
            let is_near = asked.head.is_member || asked.source.may_share_functions(&path);
            if is_near && let Some(source) = self.source(&path).await {
                namesakes.extend(declared(&source, at));
            }
        }
        let is_by_shape = asked.head.is_member && rules.usage().subtyping == Subtyping::ByShape;
        let interfaces =
            if is_by_shape { self.interfaces(asked, &namesakes).await? } else { Vec::new() };
        let mut done = 0;
        while done < self.family.len() {
            let members = self.family[done..].to_vec();
            done = self.family.len();
            let apart = inquiry.declarations().into_iter().filter(|it| !it.1).map(|it| it.0);
            for (path, at) in
                Vec::from_iter(apart.filter(|it| members.iter().any(|own| own.place() == *it)))
            {
                inquiry.join(&path, at);
            }
            let mut kin = Vec::new();
            if asked.head.is_member && rules.leaves_overrides(asked.name()) {
                let foreign =
                    Box::pin(overrides::join_all_of(checkout, inquiry, asked.name())).await?;
                self.strangers.extend(foreign.map(|place| (place, FOREIGN)));
                kin.extend(inquiry.declarations().into_iter().filter(|it| it.1).map(|it| it.0));
            } else if asked.head.is_member && rules.usage().subtyping != Subtyping::InHead {
                for found in
                    join_all(Vec::from_iter(members.iter().map(|it| counterparts(checkout, it))))
                        .await
                {
                    kin.extend(found?);
                }
            }
            let is_implemented = |all: &[Place]| members.iter().any(|it| all.contains(&it.place()));
            kin.extend(interfaces.iter().filter(|it| is_implemented(&it.1)).map(|it| it.0.clone()));
            for other in &namesakes {
                let kinship = members
                    .iter()
                    .map(|it| it.head.kinship(&it.source, &other.head, &other.source));
                match kinship.max() {
                    Some(Kinship::Sure) => kin.push(other.place()),
                    Some(Kinship::Perhaps) => {
                        self.strangers.insert(other.place(), DOUBTFUL);
                    }
                    _ => {}
                }
            }
            for place in kin {
                self.admit_place(place, asked.name()).await?;
            }
        }
        if is_by_shape {
            Box::pin(self.find_foreign_interfaces(asked.name(), &inquiry.group)).await?;
        }
        Ok(())
    }

    /// The methods of a name that are in no outline, as those of an object's literal or of an
    /// interface inside a function are not.
    async fn unlisted(&mut self, asked: &Declaration, group: &Group) -> Result<Vec<Place>, Error> {
        let (name, (path, at)) = (asked.name().to_owned(), asked.place());
        let limit = self.checkout.search_limit();
        let search = move |index: &mut Index| index.mentions(&name, Some((&path, at)), limit);
        let mut found = Vec::new();
        for file in self.checkout.files.repository()?.search(group, search).await?.files {
            for Mention { span, role, .. } in file.mentions {
                let after = file.text[span.end..].trim_start_matches([' ', '?']);
                if !file.text[..span.start].ends_with(['.', ':'])
                    && after.starts_with(['(', ':', '<'])
                    && !matches!(role, Role::Prose | Role::Declaration)
                    && self.inventory.owns(&file.path)
                    && let Some(source) = self.source(&file.path).await
                {
                    found.extend(
                        declared(&source, span.start)
                            .filter(|it| it.head.is_member)
                            .map(|it| it.place()),
                    );
                }
            }
        }
        Ok(found)
    }

    /// Where the stub of a file declares a name, or the file of a stub. No import leads there.
    pub(super) async fn twins(&self, source: &Source, name: &str) -> Result<Vec<Place>, Error> {
        let twin = source.twin().filter(|it| it.is_file() && self.inventory.owns(it));
        let Some(path) = twin else { return Ok(Vec::new()) };
        let all = self.checkout.extents(&path, &read_source(&path)?).await.unwrap_or_default();
        let starts = all.iter().filter(|it| it.name == name).flat_map(|it| &it.name_starts);
        Ok(starts.map(|&at| (path.clone(), at)).collect())
    }

    /// Adds what a server takes for a declaration of the function. That may be the call of a macro.
    async fn admit_place(&mut self, place: Place, name: &str) -> Result<(), Error> {
        if !self.inventory.owns(&place.0) {
            self.strangers.insert(place, FOREIGN);
            return Ok(());
        }
        let mut found =
            Vec::from_iter(self.source(&place.0).await.and_then(|it| declared(&it, place.1)));
        if found.is_empty() {
            for (path, at) in self.definitions(&place).await? {
                let Some(source) = self.source(&path).await else { continue };
                let starts = source.generated(at, name).into_iter();
                found.extend(starts.filter_map(|at| declared(&source, at)));
            }
        }
        // Of several in one macro, it is unknown which this is.
        match found.pop().filter(|it| found.is_empty() && self.inventory.owns(&it.source.path)) {
            Some(it) => drop(self.admit(it)),
            None => drop(self.strangers.insert(place, LISTLESS)),
        }
        Ok(())
    }
}

pub(super) fn declared(source: &Arc<Source>, at: usize) -> Option<Declaration> {
    let Site::Head(head) = source.site(at) else { return None };
    Some(Declaration { source: Arc::clone(source), head: *head })
}

/// What a server says that a method implements, or is implemented by.
pub(super) async fn counterparts(
    checkout: &Checkout,
    member: &Declaration,
) -> Result<Vec<Place>, Error> {
    let target = Target::at(checkout, &member.source.path, member.head.name.start).await?;
    let (server, mut found) = (&target.server, Vec::new());
    let in_blocks = rules_for(&member.source.path).usage().subtyping == Subtyping::InBlocks;
    let upward = in_blocks.then_some("textDocument/declaration");
    for method in upward.into_iter().chain(["textDocument/implementation"]) {
        found.extend(ask_for_places(checkout, server, method, target.params()).await?);
    }
    Ok(found)
}
