//! `cargo test`, by a package's targets and their modules.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::disk::{entries, read_settings, read_text};
use crate::test_runner::{Selection, TestOutput, TestRunner};
use crate::{LocalCommand, TestOutcome, TestResults};

const DOC: &str = "--doc";
/// With more modules than this, their whole target is run.
const MAX_FILTERS: usize = 40;

#[derive(Debug)]
pub(super) struct CargoTest;

/// The options that select a target, and its first file.
type Target = (Vec<String>, PathBuf);

impl TestRunner for CargoTest {
    fn id(&self) -> &'static str {
        "cargo"
    }

    fn unit<'a>(&self, root: &'a Path, _: &'a Path) -> &'a Path {
        root
    }

    fn selections(&self, root: &Path, files: &[PathBuf]) -> Vec<Selection> {
        let (targets, has_doctests) = targets(root);
        // By its options, each target's files and filters. An empty filter takes all.
        let mut chosen = Vec::<(Vec<String>, Vec<PathBuf>, Vec<String>)>::new();
        for file in files {
            let text = read_text(file).unwrap_or_default();
            let own_of = |file: &Path, below: &str| {
                let own = |it: &Target| Some((it.0.clone(), module_path(&it.1, file)? + below));
                Vec::from_iter(targets.iter().filter_map(own))
            };
            let mut own = own_of(file, "");
            if own.is_empty() {
                let near =
                    crate::disk::up_to(file.parent().unwrap_or(root), root).flat_map(entries);
                for (parent, _) in near.filter(|it| it.1.ends_with(".rs")) {
                    let placed = placed_modules(&parent).into_iter().filter(|it| it.1 == *file);
                    own.extend(placed.flat_map(|it| own_of(&parent, &format!("{}::", it.0))));
                }
            }
            let is_documented = has_doctests
                && (own.is_empty() || own.iter().any(|it| it.0 == ["--lib"]))
                && ["```", "~~~", "doc = include_str!", "///     "]
                    .iter()
                    .any(|it| text.contains(it));
            // No `mod` of a usual name leads to it, so any target may have it.
            own.extend(own.is_empty().then(|| (vec!["--tests".to_owned()], String::new())));
            own.retain(|_| !is_documented || has_tests(&text));
            own.extend(is_documented.then(|| (vec![DOC.to_owned()], String::new())));
            for (options, filter) in own {
                let at = chosen.iter().position(|it| it.0 == options).unwrap_or(chosen.len());
                chosen.extend((at == chosen.len()).then_some((options, Vec::new(), Vec::new())));
                chosen[at].1.push(file.clone());
                chosen[at].2.push(filter);
            }
        }
        let selection = |(options, files, filters): (Vec<_>, _, Vec<String>)| {
            let mut args = [vec!["test".to_owned()], options].concat();
            if filters.len() <= MAX_FILTERS && filters.iter().all(|it| !it.is_empty()) {
                args.extend(["--".to_owned()].into_iter().chain(filters));
            }
            Selection { args, files }
        };
        chosen.into_iter().map(selection).collect()
    }

    fn prepare(&self, command: &mut LocalCommand, _: &Path) {
        command.args.splice(1..1, ["--no-fail-fast", "--color=never"].map(String::from));
        // The first would mix what tests print with their results, and the second leave those out.
        let unset = ["RUST_TEST_NOCAPTURE", "CARGO_TERM_QUIET"].map(|it| (it, None));
        command.environment = command.environment.clone().changed(unset.into());
    }

    fn read(&self, TestOutput { root, files, args, stdout, .. }: TestOutput<'_>) -> TestResults {
        let (is_doc, targets) = (args.iter().any(|it| it == DOC), targets(root).0);
        let target = targets.iter().find(|it| args.windows(it.0.len()).any(|own| own == it.0));
        let mut said = HashMap::new();
        for section in stdout.split("\n---- ").skip(1) {
            let Some((name, text)) = section.split_once(" stdout ----\n") else { continue };
            let text = text.find("panicked at ").map_or(text, |at| &text[at..]);
            let ends = ["\nnote: run with", "\nstack backtrace", "\nfailures:"];
            said.insert(
                name,
                ends.iter().fold(text, |text, end| text.split(end).next().unwrap_or(text)),
            );
        }
        let lines = stdout.lines().filter_map(|it| it.strip_prefix("test ")?.split_once(" ... "));
        let mut all = Vec::from_iter(lines.filter_map(|(name, end)| {
            let name = name.trim_end_matches(" - should panic").trim_end_matches(" - compile fail");
            let name = name.trim_end_matches(" - compile");
            let outcome = match end.split([' ', ',']).next() {
                Some("ignored") => TestOutcome::Skipped,
                Some("FAILED") => TestOutcome::Failed(String::new()),
                _ => TestOutcome::Passed,
            };
            (!said.contains_key(name)).then_some((name, outcome))
        }));
        all.extend(said.iter().map(|(name, text)| (*name, TestOutcome::Failed(text.to_string()))));
        // Doctests of one item differ only in their lines, and so keep that order.
        all.sort_by_key(|it| (it.0.len(), it.0));
        let mut results = TestResults::default();
        for (name, outcome) in all {
            let (path, name) = match (name.split_once(" - ").filter(|_| is_doc), target) {
                (Some((file, item)), _) => {
                    let item = item.rsplit_once("(line ").map_or(item, |it| it.0);
                    let path = root.ancestors().map(|it| it.join(file)).find(|it| it.is_file());
                    (
                        path.filter(|it| !file.contains("..") && it.starts_with(root)),
                        format!("{item}(doctest)"),
                    )
                }
                (None, Some((_, first))) => (Some(file_of(first, name)), name.to_owned()),
                (None, None) => (None, name.to_owned()),
            };
            results.add(path.unwrap_or(files[0].clone()), &name, outcome);
        }
        let count = |start: &str| stdout.lines().filter(|it| it.starts_with(start)).count();
        results.is_broken = count("running ") > count("test result: ");
        let is_due = |file: &&PathBuf| {
            stdout.is_empty()
                || target.is_some() && read_text(file).is_some_and(|it| has_tests(&it))
        };
        results.expect(files.iter().filter(is_due));
        results
    }
}

fn has_tests(text: &str) -> bool {
    let mut attributes = text.lines().filter_map(|it| it.trim_start().strip_prefix("#["));
    attributes.any(|it| {
        it.split(['(', ']'])
            .next()
            .is_some_and(|it| it.ends_with("test") || it.ends_with("test_case"))
    })
}

/// A package's targets, and whether it runs doctests.
fn targets(root: &Path) -> (Vec<Target>, bool) {
    let manifest = read_settings(&root.join("Cargo.toml"));
    let library = root.join(manifest["lib"]["path"].as_str().unwrap_or("src/lib.rs"));
    let has_doctests = library.is_file() && manifest["lib"]["doctest"] != false;
    let mut all = vec![(vec!["--lib".to_owned()], library)];
    for (kind, folder) in super::manifest::TARGETS {
        let listed = manifest[kind].as_array().into_iter().flatten();
        let listed = listed
            .filter_map(|it| Some((it["name"].as_str()?.into(), root.join(it["path"].as_str()?))));
        let main = manifest["package"]["name"].as_str().filter(|_| kind == "bin");
        let usual =
            entries(&root.join(folder)).map(|(path, name)| match name.strip_suffix(".rs") {
                Some(name) => (name.to_owned(), path),
                None => (name, path.join("main.rs")),
            });
        for (name, first) in
            listed.chain(main.map(|it| (it.into(), root.join("src/main.rs")))).chain(usual)
        {
            if all.iter().all(|it| it.1 != first) {
                all.push((vec![format!("--{kind}"), name], first));
            }
        }
    }
    all.retain(|it| it.1.is_file());
    (all, has_doctests)
}

/// How the names of a file's tests begin, where the modules of a target lead to it by their names.
fn module_path(first: &Path, file: &Path) -> Option<String> {
    if first == file {
        return Some(String::new());
    }
    let path = file.strip_prefix(first.parent()?).ok()?.with_extension("");
    let names = path.iter().map(|it| it.to_string_lossy()).filter(|it| it != "mod");
    let prefix = String::from_iter(names.map(|it| format!("{it}::")));
    (file_of(first, &prefix) == file).then_some(prefix)
}

/// The modules to which a file gives a `#[path]` in or below its folder, with their files.
fn placed_modules(file: &Path) -> Vec<(String, PathBuf)> {
    let placed = |rest: &str| {
        let (path, rest) = rest.split_once('"')?.1.split_once('"')?;
        let head = rest.split_once(';')?.0;
        let name = head.rsplit_once("mod ")?.1.trim().to_owned();
        (!head.contains('{') && !path.contains("..")).then(|| (name, file.with_file_name(path)))
    };
    read_text(file).unwrap_or_default().split("#[path").skip(1).filter_map(placed).collect()
}

/// The last file on the way from a target's first to the test with this name.
fn file_of(first: &Path, name: &str) -> PathBuf {
    let (mut file, mut folder) = (first.to_owned(), first.parent().unwrap_or(first).to_owned());
    for module in name.rsplit_once("::").into_iter().flat_map(|it| it.0.split("::")) {
        if let Some((_, next)) = placed_modules(&file).into_iter().find(|it| it.0 == module) {
            (folder, file) = (next.with_file_name(""), next);
            continue;
        }
        folder.push(module);
        let next = [folder.with_added_extension("rs"), folder.join("mod.rs")]
            .into_iter()
            .find(|it| it.is_file());
        let declares = |text: String| text.contains(&format!("mod {module};"));
        match next.filter(|_| read_text(&file).is_some_and(declares)) {
            Some(next) => file = next,
            None => break,
        }
    }
    file
}
