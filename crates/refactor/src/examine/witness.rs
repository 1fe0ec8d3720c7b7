//! Asking each server what the mentions in its files mean.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use warden_check::{Panel, Reason};
use warden_judges::{Linters, Route};
use warden_lsp_proto::path_to_uri;
use warden_scope::{Role, Rules, Typing, Usage};
use warden_server_manager::{self as manager, Coverage, Document, PoolKey, Server};
use warden_workspace::Inventory;

use super::file::{File, Meaning, Mention};
use super::identity::{Identity, definitions};
use super::{Request, Use};
use crate::Error;
use crate::checkout::{Checkout, Definitions};
use crate::target::Target;

/// How many files are opened at a time, and how many requests are under way for each.
const BATCH: usize = 8;
/// How many files stay open for the second question. tsserver forgets a project with its last file.
const MAX_KEPT_OPEN: usize = 64;
/// After this many questions at single files, the rest is taken from the text.
const MAX_FURTHER_QUESTIONS: usize = 50;
/// For a name as common as `get`, asking about every `x.get` takes minutes. After this time, those
/// in files that the first answer has covered are counted as unresolved without asking.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub(super) struct Witness<'a> {
    pub(super) checkout: &'a Checkout,
    pub(super) inventory: &'a Inventory,
    /// The inventory's generation when the mentions were read.
    pub(super) generation: u64,
    pub(super) target: &'a Target,
    pub(super) identity: &'a Identity,
    pub(super) rules: &'static dyn Rules,
    pub(super) request: Request<'a>,
    pub(super) deadline: Instant,
}

impl Witness<'_> {
    /// Puts each open mention to its file's server. The files are in order of path, and stay so.
    pub(super) async fn hear_all(self, files: &mut Vec<File>) -> Vec<Vec<Use>> {
        let open = files.extract_if(.., |file| file.mentions.iter().any(Mention::is_to_ask));
        let open = Vec::from_iter(open);
        let routes = self.checkout.route(open.iter().map(|it| (it.path.clone(), Linters::Not)));
        let mut open: HashMap<_, _> = open.into_iter().map(|it| (it.path.clone(), it)).collect();
        for (path, reason) in routes.unserved {
            let Some(mut file) = open.remove(&path) else { continue };
            file.close(&Meaning::Unread(Reason::NoServer(reason)));
            files.push(file);
        }
        let mut shares: Vec<Vec<File>> = (routes.served.iter())
            .map(|route| route.files.iter().filter_map(|path| open.remove(path)).collect())
            .collect();
        let hearings =
            routes.served.iter().zip(&mut shares).map(|(route, files)| self.hear(route, files));
        let answers = join_all(hearings.collect::<Vec<_>>()).await;
        files.extend(shares.into_iter().flatten());
        files.sort_by(|a, b| a.path.cmp(&b.path));
        answers.into_iter().flatten().collect()
    }

    /// Gives each open mention in a route's files a meaning. Returns the server's further answers.
    async fn hear(self, route: &Route, files: &mut [File]) -> Vec<Vec<Use>> {
        let mut answers = Vec::new();
        let heard = timeout_at(self.deadline, self.question(route, files, &mut answers)).await;
        let failure = heard.ok().and_then(Result::err).filter(|error| !is_timeout(error));
        let reason = Reason::NoAnswer(failure.map(|error| error.to_string()));
        files.iter_mut().for_each(|file| file.close(&Meaning::Unread(reason.clone())));
        answers
    }

    async fn question(
        self,
        route: &Route,
        files: &mut [File],
        answers: &mut Vec<Vec<Use>>,
    ) -> Result<(), Error> {
        let server = self.checkout.server_of(route).await?;
        let is_first_server =
            PoolKey::of(server.launch()) == PoolKey::of(self.target.server.launch());
        let (began, mut kept) = (Instant::now(), Vec::new());
        files.sort_by_cached_key(|file| {
            file.mentions.iter().all(|it| !it.is_to_ask() || it.role == Role::Member)
        });
        for batch in files.chunks_mut(BATCH) {
            let is_hurried =
                is_first_server && !self.identity.is_joined && began.elapsed() > PATIENCE;
            let asked = batch.iter_mut().map(|file| self.resolve(&server, file, is_hurried));
            for document in join_all(asked.collect::<Vec<_>>()).await {
                kept.extend(document?.filter(|_| kept.len() < MAX_KEPT_OPEN));
            }
        }

        // With those files open, the first server may know projects that it did not know before.
        if is_first_server && !kept.is_empty() {
            let answer = self.request.ask(self.checkout, &server, self.target.params()).await;
            answers.extend(answer.ok());
        }
        let mut questions = 0..MAX_FURTHER_QUESTIONS;
        for file in files.iter().filter(|file| file.has(&Meaning::Ours)) {
            // One question finds all the uses in a file, unless several symbols have been joined.
            let mut asked = Vec::new();
            while (asked.is_empty() || self.identity.is_joined)
                && let Some(start) = next_to_ask(file, answers, &asked)
                && questions.next().is_some()
            {
                asked.push(start);
                let document = server.open(&file.path, self.deadline).await?;
                let at = params(&document, file.lines().position(start, server.encoding()));
                answers.extend(self.request.ask(self.checkout, &server, at).await.ok());
            }
        }
        for file in files.iter_mut().filter(|_| self.rules.usage().infers_properties) {
            answers.extend(self.ask_at_import(&server, file).await?);
        }
        Ok(())
    }

    /// An import of the symbol is a variable, all of whose uses go with it. The definition of a call
    /// can lead past it, to the function that it holds. So the server is asked which they are.
    async fn ask_at_import(
        self,
        server: &Server,
        file: &mut File,
    ) -> Result<Option<Vec<Use>>, Error> {
        let import = file.mentions.iter().find(|it| it.role == Role::Import && it.is_ours());
        let is_left = |it: &Mention| !it.is_ours() && it.role == Role::Name;
        let left = file.mentions.iter().position(is_left);
        let Some((start, left)) = import.map(|it| it.span.start).zip(left) else { return Ok(None) };
        // If no answer comes, the file counts as unread.
        let meaning = std::mem::replace(&mut file.mentions[left].meaning, Meaning::Open);
        let document = server.open(&file.path, self.deadline).await?;
        let at = params(&document, file.lines().position(start, server.encoding()));
        let answer = self.request.ask(self.checkout, server, at).await?;
        file.mentions[left].meaning = meaning;
        Ok(Some(answer))
    }

    /// Returns the file's document where the first server may now have more to say.
    async fn resolve(
        self,
        server: &Server,
        file: &mut File,
        is_hurried: bool,
    ) -> Result<Option<Document>, Error> {
        let unit = |path| self.checkout.primary(path).ok().map(|launch| launch.root.clone());
        let is_near = unit(&file.path) == unit(&self.target.document.path);
        if is_hurried && self.was_searched(file, is_near) {
            let members =
                file.mentions.iter_mut().filter(|it| it.is_to_ask() && it.role == Role::Member);
            members.filter(|it| !it.conditional).for_each(|it| it.meaning = Meaning::Unresolved);
        }
        let open: Vec<_> =
            (0..file.mentions.len()).filter(|&at| file.mentions[at].is_to_ask()).collect();
        let cached = |&at: &usize| {
            self.checkout.files.definitions(
                self.generation,
                &file.path,
                file.mentions[at].span.start,
            )
        };
        let (mut document, mut coverage) = (None, Coverage::Whole);
        let found = match open.iter().map(cached).collect::<Option<Vec<_>>>() {
            Some(found) => found,
            None => {
                let opened = server.open(&file.path, self.deadline).await?;
                if opened.text != file.text {
                    file.close(&Meaning::Unread(Reason::NoAnswer(Some(
                        "It changed meanwhile.".to_owned(),
                    ))));
                    return Ok(None);
                }
                coverage = server.ready(self.deadline).await?;
                self.define(
                    server,
                    document.insert(opened),
                    file,
                    &open,
                    coverage == Coverage::Whole,
                )
                .await?
            }
        };

        for (&at, found) in open.iter().zip(&found) {
            let meaning =
                self.identity.meaning(file, file.mentions[at].role, found, self.inventory);
            let is_astray = match &meaning {
                None => file.mentions[at].role == Role::Name,
                Some(it) => {
                    *it == Meaning::Other
                        && self.identity.is_in_other_checkout(found, self.inventory)
                }
            };
            let misled = is_astray.then(|| self.checkout.why_misled(&file.path)).flatten();
            let meaning = misled.map(|why| Meaning::Unread(Reason::Misled(why))).or(meaning);
            file.mentions[at].meaning = meaning.unwrap_or(Meaning::Open);
        }
        for (&at, found) in open.iter().zip(&found) {
            if self.identity.is_bound_in(file, found) {
                file.mentions[at].meaning = Meaning::Ours;
            }
        }
        if let Coverage::Partial(reason) = coverage {
            file.close(&Meaning::Unread(Reason::NoAnswer(Some(format!(
                "{}: {reason}",
                server.launch().id
            )))));
        }
        let is_read = [Meaning::Listed, Meaning::Ours, Meaning::Shared, Meaning::Other]
            .iter()
            .any(|it| file.has(it));
        for mention in file.mentions.iter_mut().filter(|mention| mention.is_to_ask()) {
            mention.meaning = meaning_of_silence(mention, self.rules.usage(), is_read);
        }

        // A method in another project may override ours, which its definition does not show.
        let may_override = |&at: &usize| !is_near && file.mentions[at].role == Role::Declaration;
        let is_telling =
            file.has(&Meaning::Ours) || file.has(&Meaning::Shared) || open.iter().any(may_override);
        Ok(match document {
            _ if !is_telling => None,
            Some(document) => Some(document),
            None => Some(server.open(&file.path, self.deadline).await?),
        })
    }

    /// Whether the first answer has evidently covered a file of the same server. tsserver leaves
    /// out what a `tsconfig.json` does not include, and most servers what lies in a dot folder.
    fn was_searched(self, file: &File, is_near: bool) -> bool {
        let inner = file.path.strip_prefix(self.inventory.root()).unwrap_or(&file.path);
        let is_hidden = inner.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        file.has(&Meaning::Listed)
            || (is_near && !is_hidden && !self.rules.usage().has_listed_projects)
    }

    async fn define(
        self,
        server: &Server,
        document: &Document,
        file: &File,
        mentions: &[usize],
        is_sure: bool,
    ) -> Result<Vec<Definitions>, Error> {
        let (lines, mut all) = (file.lines(), Vec::new());
        for batch in mentions.chunks(BATCH) {
            let starts = || batch.iter().map(|&at| file.mentions[at].span.start);
            let positions = starts().map(|start| lines.position(start, server.encoding()));
            let asked = positions.map(|at| {
                self.checkout.ask(server, "textDocument/definition", params(document, at))
            });
            for (start, result) in starts().zip(join_all(asked.collect::<Vec<_>>()).await) {
                let found = match result {
                    // gopls answers with an error where others answer with nothing.
                    Err(Error::Server(manager::Error::Response { .. })) => Definitions::default(),
                    result => definitions(&result?, server.encoding()),
                };
                if is_sure {
                    self.checkout.files.keep_definitions(
                        self.generation,
                        &file.path,
                        start,
                        found.clone(),
                    );
                }
                all.push(found);
            }
        }
        Ok(all)
    }
}

/// Where to ask about the mentions of the symbol in a file that no answer has yet.
fn next_to_ask(file: &File, answers: &[Vec<Use>], asked: &[usize]) -> Option<usize> {
    let uri = path_to_uri(&file.path);
    let answered = file.touched_by(answers.iter().flatten().filter(|found| found.uri == uri));
    let is_answered = |at: &usize| answered.iter().any(|mentions| mentions.contains(at));
    // Asked at a string, a server answers for the other strings with that text.
    let is_ours = |it: &&Mention| {
        it.meaning == Meaning::Ours && it.role != Role::Prose && !asked.contains(&it.span.start)
    };
    let left = file.mentions.iter().enumerate().filter(|(at, _)| !is_answered(at));
    // A shorthand names two things, and the server might take the question for the other.
    let (shorthands, plain): (Vec<_>, Vec<_>) =
        left.map(|it| it.1).filter(is_ours).partition(|it| it.role == Role::Shorthand);
    let import = || file.mentions.iter().filter(is_ours).find(|it| it.role == Role::Import);
    let mention = plain.first().copied().or_else(|| shorthands.first().and_then(|_| import()))?;
    Some(mention.span.start)
}

fn params(document: &Document, position: warden_lsp_proto::Position) -> Value {
    json!({ "textDocument": { "uri": document.uri }, "position": position })
}

fn is_timeout(error: &Error) -> bool {
    matches!(error, Error::Server(manager::Error::Timeout { .. }))
}

/// What it means that a mention has no definition. `is_read` says whether another in its file has.
fn meaning_of_silence(mention: &Mention, usage: &Usage, is_read: bool) -> Meaning {
    match mention.role {
        // Without a grammar, a comment cannot be told from code.
        _ if !usage.is_parsed => Meaning::Unresolved,
        Role::Member if usage.typing == Typing::Dynamic => Meaning::Unresolved,
        _ if mention.conditional => Meaning::Unread(Reason::OutsideBuild),
        Role::Declaration => Meaning::Other,
        _ if usage.typing == Typing::Static && !is_read => Meaning::Unread(Reason::OutsideBuild),
        Role::Import => Meaning::Unread(Reason::UnresolvedImport),
        Role::Export if !is_read && usage.has_listed_projects => {
            Meaning::Unread(Reason::UnresolvedImport)
        }
        _ => Meaning::Unresolved,
    }
}
