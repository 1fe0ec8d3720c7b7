//! Go, with its modules and `go.work`.

mod testing;

use std::path::{Path, PathBuf};

use super::{
    Borrowed, Build, Declared, Ecosystem, Facts, Input, LeftOut, Package, RunnerChoice, Tooling,
};
use crate::checkouts::{lender_of, own_counterpart};
use crate::disk::{entries, read_text, resolved, up_to};
use crate::environment::Variables;
use crate::members::{self, plain};
use crate::site::Site;
use crate::test_runner::Invocation;
use crate::{Environment, Language, LineEnds};

pub(super) struct Go;

impl Ecosystem for Go {
    fn facts(&self) -> &'static Facts {
        &Facts {
            extensions: &["go"],
            manifests: &["go.mod"],
            workspace_files: &["go.work"],
            package_lists: &["go.mod"],
            build: Build::Units,
            left_out: LeftOut::ServerAtCost,
            line_ends: LineEnds::LineFeed,
            variables: &["GOFLAGS", "GOOS", "GOARCH", "CGO_ENABLED"],
            ..Facts::USUAL
        }
    }

    /// Under a `go.work` a module can import its neighbours without requiring them.
    fn declared(&self, root: &Path, top: &Path) -> Declared {
        let text = &read_text(&root.join("go.mod")).unwrap_or_default();
        let above = up_to(root, top);
        let own = above.filter_map(|at| Some((at, read_text(&at.join("go.work"))?))).next();
        let work = own.or_else(|| Some((top, work_around(top)?)));
        let neighbours = work.iter().flat_map(|(folder, text)| {
            let folders = words(text).filter(|word| word.starts_with('.'));
            folders.map(|path| resolved(&folder.join(path)))
        });
        let neighbours: Vec<_> = neighbours.collect();
        let is_member = neighbours.iter().any(|folder| folder == root);
        let manifests = neighbours.iter().filter(|_| is_member).map(|folder| folder.join("go.mod"));
        let mut uses: Vec<_> =
            manifests.filter_map(|path| Some(name(&read_text(&path)?))).collect();
        // Without a `replace`, a required module comes from the module cache.
        let replacements = text.lines().filter_map(|line| Some(line.split_once("=>")?.0));
        uses.extend(replacements.flat_map(words).map(str::to_owned));
        Declared { name: name(text), uses, optional: Vec::new(), is_member }
    }

    /// `go:embed` can name any file, and cgo compiles the C beside a package.
    fn may_read(&self, input: Input<'_>) -> Option<bool> {
        let is_read = input.is_gone || matches!(input.language(), None | Some(Language::C));
        Some(input.may_be_embedded() && is_read)
    }

    /// Without that `go.work`, a module's neighbours are missing or are their published versions.
    fn borrowed(&self, checkout: &Path, own: &[Package<'_>]) -> Option<Borrowed> {
        work_around(checkout).filter(|_| own.len() > 1)?;
        let modules = Vec::from_iter(own.iter().map(|it| (it.0.to_owned(), format!("\"{}", it.1))));
        let imports_neighbour = move |file: &Path| {
            let text = read_text(file).unwrap_or_default();
            let holder = modules.iter().filter(|it| file.starts_with(&it.0)).max();
            let named = |at: usize| {
                modules
                    .iter()
                    .filter(|it| text[at..].starts_with(&it.1))
                    .max_by_key(|it| it.1.len())
            };
            text.match_indices('"').filter_map(|(at, _)| named(at)).any(|it| Some(it) != holder)
        };
        let advice = "Its imports need the main checkout's go.work. Copy that into this worktree.";
        Some(Borrowed { marks: Vec::new(), advice, misleads: Box::new(imports_neighbour) })
    }

    fn embedded_from(&self, folder: &Path) -> Vec<String> {
        let sources = entries(folder).filter(|(_, name)| name.ends_with(".go"));
        let texts: Vec<_> = sources.filter_map(|(path, _)| read_text(&path)).collect();
        let lines = texts.iter().flat_map(|it| it.lines());
        let lists = lines.filter_map(|it| it.trim().strip_prefix("//go:embed "));
        let words = lists.flat_map(|it| shlex::split(&it.replace('`', "\"")).unwrap_or_default());
        words.map(|it| it.trim_start_matches("all:").to_owned()).collect()
    }
}

impl Tooling for Go {
    /// Go looks for a `go.work` above the top of a worktree too, where it finds the main checkout's.
    fn variables(&self, site: &Site, root: &Path) -> Variables {
        let given = site.environment.get("GOWORK").map(PathBuf::from);
        let found = || root.ancestors().map(|it| it.join("go.work")).find(|it| it.is_file());
        let file = given.or_else(found).filter(|it| it.is_absolute());
        let own = file.and_then(|it| own_counterpart(&resolved(&it), &site.workspace));
        let value = own.map(|it| if it.is_file() { it } else { "off".into() });
        Vec::from_iter(value.map(|it| ("GOWORK", Some(it))))
    }

    fn relocate(
        &self,
        site: &Site,
        _: &Path,
        copy: &Path,
        environment: &mut Environment,
        _: &mut [&mut serde_json::Value],
    ) {
        environment.rebase("GOWORK", &site.workspace, copy);
    }

    fn test_runners(&self, _: &Site, root: &Path) -> Option<RunnerChoice> {
        self.is_test_root(root)
            .then_some(Box::new(|_| Some(Invocation::new(&testing::GoTest, "go"))))
    }

    fn workspace_of<'a>(&self, package: &Path, above: &[&'a Path]) -> Option<&'a Path> {
        members::nearest(package, above, lists)
    }
}

/// For a worktree without a `go.work`, the text of that in the checkout which it lies in.
fn work_around(checkout: &Path) -> Option<String> {
    let around = lender_of(checkout).filter(|it| checkout.starts_with(it))?;
    read_text(&around.join("go.work")).filter(|_| !checkout.join("go.work").exists())
}

fn lists(folder: &Path, member: &Path) -> Option<bool> {
    let text = read_text(&folder.join("go.work"))?;
    let mut paths = text.lines().map(|line| {
        let line = line.split("//").next().unwrap_or_default().trim();
        line.strip_prefix("use").unwrap_or(line).trim_matches([' ', '\t', '(', ')', '"'])
    });
    Some(paths.any(|path| !path.is_empty() && Path::new(plain(path)) == member))
}

fn name(text: &str) -> String {
    words(text).skip_while(|word| *word != "module").nth(1).unwrap_or_default().to_owned()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter_map(|line| line.split("//").next());
    code.flat_map(str::split_whitespace).map(|word| word.trim_matches(['"', '(', ')']))
}
