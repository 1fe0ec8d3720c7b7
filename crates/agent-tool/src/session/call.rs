//! One call of a session: its deadline and notes, and the checkout that it is about.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use warden_check::{Baseline, Check};
use warden_judges::{Active, Background, Judges, Notes, Purpose};

use super::visits::Visit;
use crate::attention::Attention;
use crate::{Answer, CallOptions, Error, Reply, Session, blocking, lock};
use warden_refactor::checkout::{Checkout, resolve};

/// It hands each action what that needs, and never leaves this folder itself.
pub(super) struct Call<'a> {
    pub(super) session: &'a Session,
    pub(super) attention: Attention,
    notes: Notes,
    purpose: Purpose,
    _active: Active,
}

/// A checkout, and what the session has there.
pub(super) struct Entered {
    pub(super) checkout: Checkout,
    pub(super) baseline: Arc<Baseline>,
    pub(super) background: Arc<Background>,
}

impl<'a> Call<'a> {
    /// First rolls back any write that a crash cut short.
    pub(super) async fn begin(
        session: &'a Session,
        time_limit: Duration,
        options: CallOptions,
    ) -> Result<Self, Error> {
        let (_active, aborted) = session.begin_call();
        let (manager, leases) = (&session.warden.0.manager, &session.conversation.leases);
        let attention = Attention::new(time_limit, options, aborted, manager, leases);
        let recovery = match session.edits.may_need_recovery().then(|| session.edits.clone()) {
            Some(edits) => blocking(move || edits.recover()).await?,
            None => Ok(None),
        };
        // The next reply tells of it, since some calls make none.
        match recovery {
            Ok(None) => {}
            Ok(Some(recovery)) => {
                session.options.read_tracker.refresh(&recovery.receipt.rolled_back);
                *lock(&session.conversation.recovery) =
                    Some(crate::render::recovery(&recovery, session.cwd()));
            }
            Err(error) => {
                let note = format!("An interrupted write could not be rolled back: {error}");
                *lock(&session.conversation.recovery) = Some(note);
            }
        }
        Ok(Self {
            session,
            attention,
            notes: Notes::default(),
            purpose: Purpose::Question,
            _active,
        })
    }

    /// The same call, for something other than a question. A hook's verdict can only follow in a
    /// session that works between calls.
    pub(super) fn for_purpose(self, purpose: Purpose) -> Self {
        let must_wait = purpose == Purpose::Hook && !self.session.options.background;
        if must_wait { self } else { Self { purpose, ..self } }
    }

    /// The checkout that holds a file, or without one the session's own.
    pub(super) async fn enter(&self, file: Option<&Path>) -> Result<Entered, Error> {
        match file {
            Some(file) => self.open(&self.session.visit_for(file, self.attention.deadline()).await),
            None => self.open(&self.session.conversation.visits.own),
        }
    }

    /// These files, sorted by checkout. With none, every checkout that the session has worked in.
    pub(super) async fn enter_each(
        &self,
        files: &[PathBuf],
    ) -> Result<Vec<(Entered, Vec<PathBuf>)>, Error> {
        let (session, deadline) = (self.session, self.attention.deadline());
        let mut visits: Vec<(Visit, Vec<PathBuf>)> = Vec::new();
        if files.is_empty() {
            visits
                .extend(session.all_visits(deadline).await.into_iter().map(|it| (it, Vec::new())));
        }
        for file in files {
            let visit = session.visit_for(file, deadline).await;
            match visits.iter_mut().find(|(known, _)| known.files.root == visit.files.root) {
                Some((_, files)) => files.push(file.clone()),
                None => visits.push((visit, vec![file.clone()])),
            }
        }
        visits.into_iter().map(|(visit, files)| Ok((self.open(&visit)?, files))).collect()
    }

    /// Reads the configuration as it stands now.
    fn open(&self, visit: &Visit) -> Result<Entered, Error> {
        let session = self.session;
        let (shared, leases) =
            (Arc::clone(&visit.files.shared), session.conversation.leases.clone());
        let mut judges = Judges::new(
            shared,
            session.catalog_of(visit)?,
            leases,
            self.notes.clone(),
            self.purpose,
            self.attention.deadline(),
        );
        judges.guests.clone_from(&session.options.guests);
        let checkout =
            Checkout { judges, files: Arc::clone(&visit.files), cwd: session.cwd().to_owned() };
        Ok(Entered {
            checkout,
            baseline: Arc::clone(&visit.baseline),
            background: Arc::clone(&visit.background),
        })
    }

    /// Has the session go on between calls with what is left, and warm for an edit of `files`.
    pub(super) fn go_on(
        &self,
        Entered { checkout, baseline, background }: &Entered,
        files: &[PathBuf],
    ) {
        if self.session.options.background
            && self.session.reports_edits()
            && checkout.files.is_workspace()
        {
            background.resume(checkout, baseline, &self.session.conversation.calls, files);
        }
    }

    /// A check for one of the host's own events.
    pub(super) fn automatic<'e>(
        &self,
        Entered { checkout, baseline, .. }: &'e Entered,
    ) -> Result<Check<'e>, Error> {
        let (warnings, is_hurried) =
            (checkout.catalog.warnings_after_edit(), self.session.options.background);
        Ok(Check { warnings, is_hurried, is_automatic: true, ..checkout.check(baseline)? })
    }

    pub(super) fn resolve(&self, file: impl AsRef<Path>) -> PathBuf {
        resolve(self.session.cwd(), file)
    }

    pub(super) fn reply(&self, answer: Result<Answer, Error>) -> Reply {
        Reply { answer, notes: self.take_notes() }
    }

    pub(super) fn take_notes(&self) -> Vec<String> {
        let recovery = lock(&self.session.conversation.recovery).take();
        recovery.into_iter().chain(self.notes.take()).collect()
    }
}
