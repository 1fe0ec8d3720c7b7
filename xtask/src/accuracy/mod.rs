//! `cargo xtask accuracy`: compares the first word, the last word and `rename` with each language's
//! batch checker, on seeded edits of real projects. In `refactors` and `impact`, tests judge too.

mod checker;
mod declarations;
mod edits;
mod impact;
mod oracle;
mod parameters;
mod recipes;
mod refactors;
mod score;
mod session;
mod subjects;
mod trial;
mod verdict;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use warden_testkit::Sandbox;

use crate::projects::Project;
use crate::{cargo, tools};
use edits::Editor;
use oracle::Oracle;
pub(crate) use refactors::peer_scripts;
use score::Score;
use session::Session;
use subjects::{Server, Subject};
use trial::Trial;

/// Judge `check` and the writes by batch checkers and tests, on seeded edits of real projects
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    part: Option<Part>,
    /// The servers to try [default: all]
    servers: Vec<Server>,
    /// The projects to try them on [default: all]
    #[arg(long, value_delimiter = ',')]
    projects: Vec<Project>,
    /// Decides which edits are made
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many edits to make in each project [default: 54, or fewer with a slow batch checker]
    #[arg(long)]
    count: Option<usize>,
    /// How many symbols to rename in each project [default: 10, or fewer likewise]
    #[arg(long)]
    renames: Option<usize>,
    /// Make only the edits with these numbers
    #[arg(long, value_delimiter = ',')]
    only: Vec<usize>,
    /// Make only the renames with these numbers
    #[arg(long, value_delimiter = ',')]
    only_renames: Vec<usize>,
    /// The lsp-warden to try [default: build one in release mode]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Only make the edits and ask the batch checkers
    #[arg(long)]
    oracle_only: bool,
}

#[derive(clap::Subcommand)]
enum Part {
    Refactors(refactors::Args),
    Impact(impact::Args),
}

impl Args {
    /// Whether nothing narrows the run, which then ends with the refactors and `impact`.
    fn is_whole(&self) -> bool {
        let numbers = self.only.len() + self.only_renames.len();
        self.servers.is_empty() && self.projects.is_empty() && numbers == 0 && !self.oracle_only
    }

    fn wants(&self, subject: &Subject) -> bool {
        (self.servers.is_empty() || self.servers.contains(&subject.server))
            && (self.projects.is_empty() || self.projects.contains(&subject.project))
    }

    /// The numbers of the edits and of the renames to make.
    fn numbers(&self, subject: Subject) -> [Vec<usize>; 2] {
        if !self.only.is_empty() || !self.only_renames.is_empty() {
            return [self.only.clone(), self.only_renames.clone()];
        }
        let counts = [self.count.unwrap_or(subject.edits), self.renames.unwrap_or(subject.renames)];
        counts.map(|count| (1..=count).collect())
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    match &args.part {
        Some(Part::Refactors(args)) => return refactors::run(args),
        Some(Part::Impact(args)) => return impact::run(args),
        None => {}
    }
    let subjects: Vec<_> = subjects::all().into_iter().filter(|it| args.wants(it)).collect();
    ensure!(!subjects.is_empty(), "none of those servers is tried on any of those projects");
    let binary = args.binary.clone().map_or_else(|| cargo::binary("release"), Ok)?;
    let needed = subjects.iter().flat_map(|subject| subject.server.tools());
    tools::rerun_with(&binary, &needed.copied().collect::<Vec<_>>())?;
    let (mut scores, mut holds) = (Vec::new(), true);
    for subject in subjects {
        let name = format!("{} | {}", subject.server.name(), subject.project.label()?);
        match measure(subject, &binary, &args) {
            Ok(score) => {
                holds &= score.holds();
                scores.push((name, score));
            }
            Err(error) => {
                println!("Not measured: {name}: {error:#}\n");
                holds = false;
            }
        }
    }
    println!("{}", score::tables(&scores));
    let parts = args.is_whole().then(|| {
        let refactors = refactors::run(&refactors::Args::all(args.seed, binary.clone()));
        refactors.and(impact::run(&impact::Args::all(args.seed, binary)))
    });
    ensure!(holds, "not all agrees with the batch checker: repeat with --only or --only-renames");
    parts.unwrap_or(Ok(()))
}

fn measure(subject: Subject, binary: &Path, args: &Args) -> Result<Score> {
    let Subject { server, project, .. } = subject;
    let sandbox = Sandbox::new().with_binary(binary);
    let mut files = project.files(sandbox.root())?;
    server.name_in(&mut files);
    let (files, units) = (&files, &project.units());
    let mut oracle = Oracle::new(server.checker(), project)?;
    let faulty = oracle.findings(files)?.errors.into_iter().map(|error| error.path).collect();
    let (recipes, rng) = (recipes::of(project), fastrand::Rng::new());
    let mut trial = Trial {
        title: format!("{} on {}", server.name(), project.label()?),
        seed: args.seed,
        surest: if server == Server::Jdtls { "settled" } else { "final" },
        editor: Editor { units, files, recipes, faulty, rng },
        oracle,
        session: (!args.oracle_only)
            .then(|| Session::start(sandbox, subject, files))
            .transpose()?,
        score: Score::default(),
    };
    let [edits, renames] = args.numbers(subject);
    ensure!(!edits.contains(&0) && !renames.contains(&0), "the numbers begin at 1");
    edits.into_iter().try_for_each(|number| trial.edit(number))?;
    renames.into_iter().try_for_each(|number| trial.rename(number))?;
    Ok(trial.score)
}
