//! gopls: it judges unopened files too, but only in the modules and builds that have an open file.

mod cgo;
mod embeds;
mod imports;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tokio::time::Instant;
use warden_catalog::Dependents;
use warden_lsp_proto::Certainty;

use super::{Habits, Waiting};
use crate::Document;
use crate::finality;
use crate::shared::{Core, State};
use warden_files::{ChangeKind, FileChange, read_source};

/// This many of the asked files are opened whether or not the server needs that.
const ALWAYS_OPENED: usize = 16;
/// The values of `GOOS` and `GOARCH`. A file whose name ends in one is built only for that.
const PLATFORMS: &str = "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl \
    netbsd openbsd plan9 solaris wasip1 windows zos 386 amd64 amd64p32 arm armbe arm64 arm64be \
    loong64 mips mipsle mips64 mips64le mips64p32 mips64p32le ppc ppc64 ppc64le riscv riscv64 \
    s390 s390x sparc sparc64 wasm";

#[derive(Debug)]
pub(super) struct Gopls;

#[derive(Debug, Default)]
struct Notes {
    cgo: cgo::Notes,
    imports: imports::Notes,
    folders: embeds::Folders,
}

impl Habits for Gopls {
    fn to_open(&self, core: &Core, paths: &[PathBuf]) -> Vec<PathBuf> {
        to_open(core, paths)
    }

    fn reload_stale(&self, core: &Core, owner: u64) -> bool {
        reload_stale(core, owner)
    }

    /// gopls loads a new package, or retries a load that failed, only as a part of judging, and
    /// holds no request back for that.
    fn load_new_files<'a>(
        &self,
        core: &'a Core,
        owner: u64,
        deadline: Instant,
    ) -> Waiting<'a, bool> {
        Box::pin(async move {
            let pending =
                |state: &State| state.created > state.processed || state.work.failure().is_some();
            if !pending(&core.state()) {
                return Ok(true);
            }
            Ok(finality::judge(core, owner, &[], deadline).await?.certainty > Certainty::Incomplete)
        })
    }

    fn text_changed(&self, state: &mut State, path: &Path) {
        state.notes::<Notes>().imports.note(path);
        state.notes::<Notes>().cgo.note(path);
    }

    fn changed_on_disk(&self, _: &Core, state: &mut State, change: &FileChange) {
        state.notes::<Notes>().folders.note(change);
        state.notes::<Notes>().cgo.note(&change.path);
    }

    /// It keeps a package in its old module when a `go.mod` comes or goes above it, and can go on
    /// showing that it failed to load one which has been mended.
    fn cannot_follow(&self, _: &Core, state: &State, changes: &[FileChange]) -> bool {
        let mut manifests = changes.iter().filter(|it| !it.ignored && it.path.ends_with("go.mod"));
        manifests.any(|it| it.kind != ChangeKind::Changed || state.work.failure().is_some())
    }
}

/// The files that must be open for the server to judge all the asked ones and their modules: one of
/// each module's default build, and each asked one that this build may leave out.
fn to_open(core: &Core, paths: &[PathBuf]) -> Vec<PathBuf> {
    if core.launch.behaviour.dependents != Dependents::Workspace {
        return paths.to_vec();
    }
    let (mut chosen, mut loaded, mut others) = (Vec::new(), HashSet::new(), HashSet::new());
    for (index, path) in paths.iter().enumerate() {
        let is_needed = module_of(path).is_none_or(|module| {
            let is_doubtful = may_be_left_out(module, path) || core.state().has_other_text(path);
            others.extend(is_doubtful.then_some(module));
            is_doubtful || loaded.insert(module)
        });
        chosen.extend((is_needed || index < ALWAYS_OPENED).then(|| path.clone()));
    }
    for module in others.difference(&loaded) {
        let sources = core.watch.files(|path| path.starts_with(module) && core.launch.serves(path));
        let is_built = |path: &PathBuf| {
            module_of(path) == Some(module)
                && !may_be_left_out(module, path)
                && !core.state().has_other_text(path)
        };
        chosen.extend(sources.into_iter().map(|(path, _)| path).find(is_built));
    }
    chosen
}

/// Has the server list again the packages that it knows wrongly, and says whether there were any.
fn reload_stale(core: &Core, owner: u64) -> bool {
    let mut files = embeds::stale(core);
    files.extend(imports::stale(&mut core.state()));
    files.extend(cgo::stale(&mut core.state()));
    let documents: Vec<_> = files.iter().filter_map(|path| core.open(path, owner).ok()).collect();
    let mut state = core.state();
    for Document { path, .. } in &documents {
        let open = state.documents.get(path).map(|open| (open.text.clone(), open.stamp));
        let Some((text, stamp)) = open else { continue };
        // A file that leaves its package and joins it again has that package listed.
        core.set_text(&mut state, path, &"".into(), None);
        core.set_text(&mut state, path, &text, stamp);
        state.notes::<Notes>().imports.changed.remove(path);
        state.created = state.tick();
    }
    !documents.is_empty()
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "go")
}

fn module_of(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).find(|folder| folder.join("go.mod").exists())
}

/// Whether `go build ./...` may skip a file, for its place, its name or a build constraint.
fn may_be_left_out(module: &Path, file: &Path) -> bool {
    let mut names = file.strip_prefix(module).unwrap_or(file).iter().map(|it| it.to_string_lossy());
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let ending = stem.trim_end_matches("_test").rsplit_once('_').map(|(_, ending)| ending);
    let constrains = |line: &str| {
        line.starts_with("//go:build")
            || line.starts_with("// +build")
            || matches!(line, "import \"C\"" | "\"C\"")
    };
    names.any(|name| name.starts_with(['.', '_']) || name == "testdata" || name == "vendor")
        || PLATFORMS.split(' ').any(|platform| ending == Some(platform))
        || read_source(file).map_or(true, |text| text.lines().map(str::trim).any(constrains))
}
