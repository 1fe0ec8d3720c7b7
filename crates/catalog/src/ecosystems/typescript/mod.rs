//! TypeScript and JavaScript, with their package managers and compilers.

pub(crate) mod built;
mod packages;
mod pnp;
mod testing;
pub(super) mod tsconfig;
pub(crate) mod versions;
mod workspaces;
mod worktree;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{
    Borrowed, Declared, Ecosystem, Facts, Furnishing, Input, Package, RunnerChoice, Subject,
    Tooling,
};
use crate::disk::{has_extension, read_settings, rebased};
use crate::environment::Variables;
use crate::placeholders::Values;
use crate::site::Site;
use crate::{Environment, Launch, LineEnds, members};

pub(super) struct TypeScript;

impl Ecosystem for TypeScript {
    fn facts(&self) -> &'static Facts {
        &Facts {
            extensions: &[
                "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro",
            ],
            interpreters: &["node", "nodejs", "deno", "bun", "tsx", "ts-node", "zx"],
            imported_data: &["json"],
            folder_module: Some("index"),
            manifests: &["package.json"],
            package_lists: &["package.json", "package-lock.json", "pnpm-lock.yaml"],
            has_packages: true,
            finds_modules_on_disk: true,
            is_used_through_output: true,
            line_ends: LineEnds::Unicode,
            ..Facts::USUAL
        }
    }

    fn declared(&self, root: &Path, _: &Path) -> Declared {
        let manifest = read_settings(&root.join("package.json"));
        Declared {
            name: manifest["name"].as_str().unwrap_or_default().into(),
            ..Declared::default()
        }
    }

    /// An import of any asset can fail once that is gone.
    fn may_read(&self, input: Input<'_>) -> Option<bool> {
        let is_read = has_extension(input.path, &["json", "jsonc", "html"]);
        Some(is_read || (input.is_gone && input.language().is_none()))
    }

    fn package_folders(&self, project: &Path, _: &Environment) -> Vec<PathBuf> {
        vec![project.join(packages::FOLDER), project.join(pnp::MAP)]
    }

    fn package_marks(&self, package_folder: &Path) -> Vec<PathBuf> {
        packages::marks(package_folder)
    }

    fn installed(&self, package_folder: &Path) -> Vec<(String, Vec<PathBuf>)> {
        match package_folder.parent().filter(|_| package_folder.ends_with(pnp::MAP)) {
            Some(project) => pnp::installed(project),
            None => packages::installed(package_folder),
        }
    }

    fn holds_links(&self, folder: &Path) -> bool {
        let is_scope = folder.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"@"));
        folder.ancestors().nth(is_scope.into()).is_some_and(|it| it.ends_with(packages::FOLDER))
    }

    fn borrowed(&self, checkout: &Path, own: &[Package<'_>]) -> Option<Borrowed> {
        worktree::borrowed(checkout, own)
    }

    fn furnish(&self, checkout: &Path, copy: &Path, own: &[Package<'_>]) -> Vec<Furnishing> {
        worktree::furnish(checkout, copy, own)
    }

    fn is_in_no_project(&self, source: &Path, checkout: &Path) -> bool {
        tsconfig::is_unlisted(source, checkout)
    }
}

impl Tooling for TypeScript {
    fn program_folders(&self, site: &Site, project: &Path) -> Vec<PathBuf> {
        let folders = pnp::stand_in(site, project).into_iter().chain([project.to_owned()]);
        folders.map(|it| it.join(packages::FOLDER).join(".bin")).collect()
    }

    fn variables(&self, site: &Site, root: &Path) -> Variables {
        Vec::from_iter(pnp::map_of(site, root).map(|map| (pnp::VARIABLE, Some(map))))
    }

    /// Only the project's own TypeScript can follow a map, which is a script.
    fn complete(&self, site: &Site, launch: &mut Launch) {
        if let Some(map) = pnp::map_of(site, &launch.root) {
            launch.needs_trust_for_imports = site.project_folders(&launch.root).next().is_none();
            launch.package_folders.push(map);
        }
    }

    fn relocate(
        &self,
        site: &Site,
        root: &Path,
        copy: &Path,
        environment: &mut Environment,
        _: &mut [&mut Value],
    ) {
        environment.rebase("NODE_PATH", &site.workspace, copy);
        let Some(map) = pnp::map_of(site, root) else { return };
        let of_main = || rebased(&map, &site.main_checkout.as_ref()?.folder, copy);
        let moved = rebased(&map, &site.workspace, copy).or_else(of_main);
        *environment = environment.clone().changed(vec![(pnp::VARIABLE, moved)]);
    }

    fn placeholders(&self, name: &str, subject: Subject<'_>) -> Option<Values> {
        ["tsserver", "tsdk"].contains(&name).then_some(())?;
        let tsserver = versions::tsserver(subject.site, subject.root, subject.program);
        let folder = tsserver.as_deref().and_then(Path::parent).map(PathBuf::from);
        Some(vec![("tsserver", Vec::from_iter(tsserver)), ("tsdk", Vec::from_iter(folder))])
    }

    fn is_test_root(&self, folder: &Path) -> bool {
        testing::is_root(folder)
    }

    fn test_runners(&self, _: &Site, root: &Path) -> Option<RunnerChoice> {
        Some(testing::runners(root))
    }

    fn workspace_of<'a>(&self, package: &Path, above: &[&'a Path]) -> Option<&'a Path> {
        members::nearest(package, above, workspaces::lists)
    }
}
