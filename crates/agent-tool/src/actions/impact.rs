//! `impact`: what the changes reach, and with `apply` what its tests find.

use std::path::{Path, PathBuf};

use warden_catalog::{Catalog, TestSuite};
use warden_check::{Baseline, TestGap};
use warden_refactor::checkout::Checkout;

use crate::phrase::display_path;
use crate::render::{MAX_COMMAND_BYTES, describe_test_gaps, test_report};
use crate::{Changed, Error, Impact, TestCommand, TestFile, User, blocking};

const MAX_CHANGED: usize = 500;
const MAX_TESTS: usize = 10_000;

/// It moves no baseline on, and tells the session nothing.
pub(crate) async fn run(
    checkout: &Checkout,
    session: &Baseline,
    since: Option<&str>,
    runs_tests: bool,
) -> Result<Impact, Error> {
    let own = match since {
        None => checkout.check(session)?.own_changes().await?,
        Some(_) => None,
    };
    let since = own.is_none().then(|| since.map_or("HEAD", str::trim));
    let (state, root) = (&checkout.catalog.folders().state, &checkout.files.root);
    let of_revision = since.map(|revision| Baseline::since(state, root, revision));
    let check = checkout.check(of_revision.as_ref().unwrap_or(session))?;
    let view = match own {
        Some(view) => view,
        None => check.view().await?,
    };
    let found = check.impact(&view.edits).await?;
    let files = Vec::from_iter(found.tests.iter().map(|it| it.path.clone()));
    let (catalog, cwd) = (checkout.catalog.clone(), checkout.cwd().to_owned());
    let (commands, nearest, unknown) = blocking(move || commands(&catalog, &files, &cwd)).await?;
    let (run, gaps) = if runs_tests {
        let tested = Box::pin(check.run_tests(&view, &found)).await?;
        let has_run = !tested.gaps.contains(&TestGap::Untrusted);
        (has_run.then(|| test_report(&tested, checkout.cwd())), tested.gaps.clone())
    } else {
        let unknown = (!unknown.is_empty()).then_some(TestGap::NoRunner(unknown));
        (None, found.doubts.iter().cloned().map(TestGap::Unlisted).chain(unknown).collect())
    };
    let is_decided = run.as_ref().is_none_or(|it| it.undecided_total == 0);
    let changed = |it: &warden_check::Changed| Changed {
        path: checkout.name(&it.path),
        name: it.name.clone(),
        change: it.change,
        line: it.line,
        users: Vec::from_iter(it.users.iter().map(|it| User {
            path: checkout.name(&it.path),
            line: it.line,
            name: it.name.clone(),
        })),
        users_total: it.user_count,
    };
    let test = |it: &warden_check::TestFile| TestFile {
        path: checkout.name(&it.path),
        via: it.via.clone(),
    };
    Ok(Impact {
        since: since.map(str::to_owned),
        files: view.edits.values().filter(|it| !it.ignored).count(),
        changed: found.changed.iter().take(MAX_CHANGED).map(changed).collect(),
        changed_total: found.changed.len(),
        tests: found.tests.iter().take(MAX_TESTS).map(test).collect(),
        tests_total: found.tests.len(),
        test_files: found.test_files,
        commands,
        complete: gaps.is_empty() && is_decided,
        gaps: describe_test_gaps(&gaps, checkout.cwd()),
        run,
        nearest,
    })
}

/// The commands, [those of the nearest files](Impact::nearest), and the files that have none.
type Commands = (Vec<TestCommand>, Option<(usize, Vec<String>)>, Vec<PathBuf>);

fn commands(catalog: &Catalog, files: &[PathBuf], cwd: &Path) -> Commands {
    let (suites, unknown) = catalog.test_suites(files);
    let all = Vec::from_iter(suites.iter().flat_map(TestSuite::commands).map(|it| TestCommand {
        cwd: display_path(cwd, &it.cwd),
        shell: it.line(cwd),
        argv: it.argv,
        env: it.variables.into_iter().collect(),
    }));
    let size = |line: &String| crate::one_line(line).len() + 3;
    let of_nearest = |count: usize| {
        let near = files.get(..count)?;
        let own = |it: &TestSuite| {
            it.with_files(near.iter().filter(|file| it.files.contains(file)).cloned().collect())
        };
        let commands = suites.iter().flat_map(|it| own(it).commands());
        let lines = Vec::from_iter(commands.map(|it| it.line(cwd)));
        (lines.iter().map(size).sum::<usize>() <= MAX_COMMAND_BYTES).then_some((count, lines))
    };
    let is_long = all.iter().map(|it| size(&it.shell)).sum::<usize>() > MAX_COMMAND_BYTES;
    let nearest =
        is_long.then(|| [10, 6, 3, 1].into_iter().find_map(of_nearest).unwrap_or_default());
    (all, nearest, unknown)
}
