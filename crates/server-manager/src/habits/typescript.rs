//! The errors that TypeScript's servers find in right code.
//!
//! Without a plugin they cannot read a Vue, Svelte or Astro component. And for a script that no
//! `tsconfig.json` lists, they guess the options and know nothing of what runs it.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use warden_catalog::Language;
use warden_lsp_proto::Diagnostic;

use super::Habits;
use crate::Judgement;
use crate::shared::Core;

const COMPONENTS: [&str; 3] = ["vue", "svelte", "astro"];
/// The codes that ask for a runtime's types, or for another option: a newer library, `await` at the
/// top, `import.meta`, a default import, or an import of `.ts` or JSON.
const OF_OPTIONS: &str = "2580 2591 2867 2868 2550 2583 2585 2802 2737 1375 1378 1431 1432 1309 1343 \
    1470 1259 1323 2821 2823 5097 2732";
/// What Bun, Deno and Node.js declare or resolve by themselves, as a message has it.
const OF_RUNTIMES: [&str; 18] = [
    "name 'Bun'",
    "name 'Deno'",
    "name '__dirname'",
    "name '__filename'",
    "name 'global'",
    "name 'setImmediate'",
    "namespace 'NodeJS'",
    "namespace 'Bun'",
    "namespace 'Deno'",
    "type 'ImportMeta'",
    "module 'bun'",
    "module 'bun:",
    "'Console' must have",
    "module 'npm:",
    "module 'jsr:",
    "module 'https:",
    "name 'HTMLRewriter'",
    "name 'exports'",
];
const NODE_MODULES: &str = "assert assert/strict async_hooks buffer child_process cluster console constants \
    crypto dgram diagnostics_channel dns dns/promises domain events fs fs/promises http http2 https inspector \
    inspector/promises module net os path path/posix path/win32 perf_hooks process punycode querystring \
    readline readline/promises repl sea sqlite stream stream/consumers stream/promises stream/web \
    string_decoder test test/reporters timers timers/promises tls trace_events tty url util util/types v8 vm \
    wasi worker_threads zlib";
/// The codes for a value without a type, which follow from those.
const OF_UNTYPED: &str = "7006 7031 7053 18046";

#[derive(Debug)]
pub(super) struct Typescript;

impl Habits for Typescript {
    /// TypeScript 7's edits for several files contradict each other.
    fn takes_folder_moves(&self) -> bool {
        true
    }

    /// TypeScript 7 registers in the background, after the request that loaded a project.
    fn registers_late(&self) -> bool {
        true
    }

    fn review(&self, core: &Core, judgement: &mut Judgement) {
        drop_false_errors(core, judgement);
    }
}

pub(super) fn drop_false_errors(core: &Core, judgement: &mut Judgement) {
    drop_for_components(core, judgement);
    // Deno's server knows its runtime.
    if !core.launch.behaviour.unresolved_import_codes.is_empty() {
        drop_for_scripts(core, judgement);
    }
}

fn drop_for_scripts(core: &Core, judgement: &mut Judgement) {
    let is_in = |list: &str, word: Option<&str>| list.split_whitespace().any(|it| Some(it) == word);
    let ecosystem = Language::TypeScript.ecosystem();
    for (path, file) in &mut judgement.files {
        let is_guess = |it: &Diagnostic| {
            let module = it
                .message
                .strip_prefix("Cannot find module '")
                .and_then(|it| it.split('\'').next());
            is_in(OF_OPTIONS, it.code.as_deref())
                || is_in(NODE_MODULES, module.map(|it| it.trim_start_matches("node:")))
                || module.is_some_and(|it| it.starts_with('.') && path.with_file_name(it).is_file())
                || OF_RUNTIMES.iter().any(|part| it.message.contains(part))
        };
        if file.diagnostics.iter().any(is_guess)
            && ecosystem.is_in_no_project(path, &core.launch.workspace)
        {
            let is_real =
                |it: &&Diagnostic| !is_guess(it) && !is_in(OF_UNTYPED, it.code.as_deref());
            file.diagnostics = file.diagnostics.iter().filter(is_real).cloned().collect();
        }
    }
}

/// An import of a component is no error where the component exists.
fn drop_for_components(core: &Core, judgement: &mut Judgement) {
    let launch = &core.launch;
    let is_unread = |path: &Path| {
        path.extension().is_some_and(|it| COMPONENTS.iter().any(|known| it == *known))
            && launch.languages.id_of(path).or(launch.also_reads.id_of(path)).is_none()
    };
    let components = LazyCell::new(|| core.watch.files(is_unread));
    // What an alias such as `@/` or `$lib/` stands for is not known here, so the rest decides.
    let exists = |importer: &Path, module: &Path| {
        if module.starts_with(".") || module.starts_with("..") {
            return importer.with_file_name("").join(module).is_file();
        }
        let rest: PathBuf = module.iter().skip(1).collect();
        components.iter().any(|(path, _)| path.ends_with(&rest) && rest.extension().is_some())
    };
    for (path, file) in &mut judgement.files {
        let is_false = |error: &Diagnostic| {
            let codes = &launch.behaviour.unresolved_import_codes;
            let is_unresolved = error.code.as_ref().is_some_and(|code| codes.contains(code));
            // `declare module "*.svelte"` stands in for every component, and has no named exports.
            let is_stand_in = error.message.starts_with("Module '\"*.");
            module_in(&error.message).is_some_and(|module| {
                is_unread(module) && (is_stand_in || (is_unresolved && exists(path, module)))
            })
        };
        if file.diagnostics.iter().any(is_false) {
            file.diagnostics =
                file.diagnostics.iter().filter(|it| !is_false(it)).cloned().collect();
        }
    }
}

/// The first text in single quotes, as in `Cannot find module './Cart.vue'`.
fn module_in(message: &str) -> Option<&Path> {
    Some(Path::new(message.split('\'').nth(1)?.trim_matches('"')))
}
