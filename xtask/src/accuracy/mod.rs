//! `cargo xtask accuracy`: compares `check` with each language's batch checker, on seeded edits of
//! real projects.

mod checker;
mod edits;
mod oracle;
mod recipes;
mod score;
mod session;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use similar::TextDiff;
use warden_testkit::Sandbox;

use crate::projects::{Files, Project, differing};
use crate::{cargo, tools};
use checker::Checker;
use edits::{Edit, Editor, Kind};
use oracle::Oracle;
use score::Score;
use session::Session;

/// How often to draw an edit that is meant to break another file, until one does.
const DRAWS: usize = 3;

/// Compare `check` with the batch checkers, on seeded edits of real projects
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The servers to try [default: all]
    servers: Vec<Server>,
    /// Decides which edits are made
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many edits to make for each server
    #[arg(long, default_value_t = 54)]
    count: usize,
    /// Make only the edits with these numbers
    #[arg(long, value_delimiter = ',')]
    only: Vec<usize>,
    /// The lsp-warden to try [default: build one in release mode]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Only make the edits and ask the batch checkers
    #[arg(long)]
    oracle_only: bool,
}

/// Named by their ids in the catalog.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Server {
    Pyright,
    Ty,
    #[value(name = "typescript_language_server")]
    Typescript5,
    #[value(name = "typescript7")]
    Typescript7,
    RustAnalyzer,
    Gopls,
    Clangd,
}

impl Server {
    fn name(self) -> String {
        self.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
    }

    /// The server and its batch checker.
    fn tools(self) -> &'static [&'static str] {
        match self {
            Self::Pyright => &["pyright"],
            Self::Ty => &["ty"],
            Self::Typescript5 => &["node", "typescript_language_server", "tsc"],
            Self::Typescript7 => &["node"],
            Self::RustAnalyzer => &["rust_analyzer"],
            Self::Gopls => &["gopls", "go"],
            Self::Clangd => &["clangd"],
        }
    }

    fn subject(self) -> (Project, Checker) {
        match self {
            Self::Pyright => (Project::Click, Checker::Pyright),
            Self::Ty => (Project::Click, Checker::Ty),
            Self::Typescript5 => (Project::Rxjs, Checker::Tsc),
            Self::Typescript7 => (Project::Rxjs, Checker::ProjectTsc),
            Self::RustAnalyzer => (Project::Semver, Checker::Cargo),
            Self::Gopls => (Project::Pprof, Checker::Go),
            Self::Clangd => (Project::Lua, Checker::Gcc),
        }
    }
}

pub(crate) fn run(mut args: Args) -> Result<()> {
    if args.servers.is_empty() {
        args.servers = Server::value_variants().to_vec();
    }
    let binary = args.binary.take().map_or_else(|| cargo::binary("release"), Ok)?;
    tools::rerun_with(
        &binary,
        &args.servers.iter().flat_map(|server| server.tools()).copied().collect::<Vec<_>>(),
    )?;
    args.binary = Some(binary).filter(|_| !args.oracle_only);
    let (mut rows, mut holds) = (Vec::new(), true);
    for &server in &args.servers {
        let mut score = measure(server, &args)?;
        holds &= score.holds();
        rows.push(score.row(&server.name(), &server.subject().0.label()?));
    }
    println!("{}\n{}\n\n{}", score::HEADER, rows.join("\n"), score::LEGEND);
    ensure!(holds, "`check` and the batch checker disagree: repeat an edit with --only");
    Ok(())
}

fn measure(server: Server, args: &Args) -> Result<Score> {
    let (project, checker) = server.subject();
    let sandbox = Sandbox::new();
    let files = &project.files(sandbox.root())?;
    let mut oracle = Oracle::new(checker)?;
    let faulty = oracle.findings(files)?.errors.into_iter().map(|error| error.path).collect();
    let mut editor =
        Editor { files, recipes: recipes::of(project), faulty, rng: fastrand::Rng::new() };
    let start = |binary| Session::start(sandbox.with_binary(binary), server, files);
    let mut session = args.binary.as_ref().map(start).transpose()?;
    let mut score = Score::default();
    let numbers = (1..=args.count).filter(|it| args.only.is_empty() || args.only.contains(it));
    for number in numbers {
        editor.rng.seed(args.seed.rotate_left(32) ^ number as u64);
        let edit = draw(Kind::ALL[(number - 1) % Kind::ALL.len()], &mut editor, &mut oracle)?;
        let before = edit.prepared.as_ref().unwrap_or(files);
        let expected = oracle.expect(before, &edit.after)?;
        let broken = expected.broken();
        let lacks_symbol = |path: &&&str| {
            let text = before.get(**path);
            text.zip(edit.symbol.as_ref())
                .is_some_and(|(text, symbol)| !edits::has_word(text, symbol))
        };
        score.edits += 1;
        score.breaking += usize::from(!broken.is_empty());
        score.broken += broken.len();
        score.indirect += broken.iter().filter(lacks_symbol).count();
        let title = format!("{} edit {number}, {:?}", server.name(), edit.kind);
        eprintln!("{title} {}: breaks {}", edit.symbol.as_deref().unwrap_or("-"), broken.len());
        let Some(session) = &mut session else { continue };
        // By turns from one round of kinds to the next, so that each kind is asked both ways.
        let name_file = (number + (number - 1) / Kind::ALL.len()).is_multiple_of(2);
        if edit.prepared.is_some() {
            session.check(files, before, name_file)?;
        }
        let (answer, time) = session.check(before, &edit.after, name_file)?;
        score.times.push(time);
        let unbuilt = answer["details"]["certainty"] == "skipped"
            && oracle.ignores(before, &edit.after, editor.recipes.error)?;
        let due = if unbuilt { "skipped" } else { "final" };
        score.unbuilt += usize::from(unbuilt);
        let made = score.judge(&expected, &answer, due);
        let (answer, _) = session.check(&edit.after, files, name_file)?;
        let undone = score.judge(&oracle.expect(&edit.after, files)?, &answer, due);
        for (step, sides) in [("made", made), ("undone", undone)] {
            if let Some(sides) = sides {
                let diff = diff(before, &edit.after);
                println!("### {title}, {step}\n\n```diff\n{diff}```\n\n```\n{sides}\n```\n");
            }
        }
    }
    Ok(score)
}

fn draw(kind: Kind, editor: &mut Editor, oracle: &mut Oracle) -> Result<Edit> {
    for _ in 1..DRAWS {
        let edit = editor.edit(kind)?;
        if !kind.aims_at_dependents() {
            return Ok(edit);
        }
        let expected = oracle.expect(editor.files, &edit.after)?;
        if expected.broken().iter().any(|&it| editor.files.get(it) == edit.after.get(it)) {
            return Ok(edit);
        }
    }
    editor.edit(kind)
}

fn diff(before: &Files, after: &Files) -> String {
    let of_file = |path: &String| match (before.get(path), after.get(path)) {
        (Some(old), Some(new)) => {
            let diff = TextDiff::from_lines(old, new);
            diff.unified_diff().context_radius(0).header(path, path).to_string()
        }
        (Some(_), None) => format!("deleted {path}\n"),
        (None, _) => format!("created {path}\n"),
    };
    differing(before, after).into_iter().map(of_file).collect()
}
