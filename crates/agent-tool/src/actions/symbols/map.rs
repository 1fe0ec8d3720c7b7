//! `symbols` of a folder: its files and their most used declarations. It needs no server.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use warden_check::{Group, Panel};
use warden_scope::{Declaration, Language, Popular};

use super::fold::{Source, Tree};
use crate::actions::places::Listing;
use crate::answer::Layout;
use crate::phrase::{display_path, shorten};
use crate::{Answer, Error, Locations, Place, render};
use warden_refactor::checkout::Checkout;

/// With room for a note in 8 KB.
const MAX_BYTES: usize = 7_600;
/// How many names a line has: the first while files are left out, and up to the second with room.
const NAMES: [usize; 2] = [4, 12];
const ASIDE_FOLDERS: [&str; 13] = [
    "__generated__",
    "__mocks__",
    "__tests__",
    "e2e",
    "fixtures",
    "generated",
    "node_modules",
    "spec",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
];
/// These hold compiled output, unless they are a part of the sources that has such a name.
const OUTPUT_FOLDERS: [&str; 5] = ["_build", "build", "dist", "out", "target"];
/// Parts of a file's name, which has a slash before it.
const ASIDE_NAMES: [&str; 12] = [
    "/test_",
    "/tests.",
    "/conftest.",
    "_test.",
    ".test.",
    ".test-d.",
    "_spec.",
    ".spec.",
    ".min.",
    ".pb.",
    "_pb2",
    ".g.",
];
const GENERATED_MARKS: [&str; 3] = ["do not edit", "@generated", "auto-generated"];

pub(super) async fn run(checkout: &Checkout, folder: &Path) -> Result<Answer, Error> {
    let repository = checkout.repository().await?;
    let group = |path: &Path| match Language::of_name(path) {
        Some(language) => Some(Group::from(language)),
        None => checkout.catalog.is_source(path).then(|| checkout.group_of(path))?,
    };
    let mut groups = HashMap::<Group, Vec<PathBuf>>::new();
    for path in repository.inventory().files(|path| path.starts_with(folder)) {
        group(&path).into_iter().for_each(|it| groups.entry(it).or_default().push(path.clone()));
    }
    // In a folder of nothing but tests, those are what the caller wants to see.
    let has_own = groups.values().flatten().any(|it| !is_aside(folder, it));
    let (mut sources, mut gap) = (Vec::new(), None);
    for (group, paths) in groups {
        let (top, limit) = (folder.to_owned(), checkout.search_limit());
        let search = repository.search(&group, move |index| {
            let (aside, own): (Vec<_>, Vec<_>) =
                paths.into_iter().partition(|it| has_own && is_aside(&top, it));
            (index.most_used(own.clone(), limit), own, aside)
        });
        let ((popular, is_complete), own, aside) = search.await?;
        gap = gap.or((!is_complete).then(|| "not every file was read in time".to_owned()));
        let mut names = HashMap::<PathBuf, Vec<_>>::new();
        for Popular { declaration, users, .. } in popular {
            let list = names.entry(declaration.path.clone()).or_default();
            list.extend((list.len() < NAMES[1]).then(|| (users, place(checkout, declaration))));
        }
        let all = own.iter().map(|it| (it, false)).chain(aside.iter().map(|it| (it, true)));
        sources.extend(all.map(|(path, is_aside)| {
            let names = names.remove(path).unwrap_or_default();
            Source { path: display_path(folder, path), is_aside, names }
        }));
    }
    let subject = checkout.show(folder);
    let listing = Listing { noun: "symbol", subject, gap, offset: 0, cap: 0, excerpts: 0 };
    let empty = listing.locations(checkout, Vec::new(), |_| 0);
    Ok(Answer::Locations(fullest(&Tree::new(sources), &empty)))
}

/// The map with the most lines that fits, and then with the most names on each.
fn fullest(tree: &Tree, empty: &Locations) -> Locations {
    let map = |entries: usize, names: usize| {
        let (lines, locations) = tree.lines(entries, names);
        Locations { total: locations.len(), locations, layout: Layout::Map(lines), ..empty.clone() }
    };
    let fits = |entries, names| render::locations(&map(entries, names)).len() <= MAX_BYTES;
    // No line is shorter than four bytes.
    let counts = Vec::from_iter(1..=tree.entries().min(MAX_BYTES / 4));
    let entries = counts.partition_point(|&entries| fits(entries, NAMES[0]));
    map(entries, (NAMES[0]..=NAMES[1]).rfind(|&names| fits(entries, names)).unwrap_or(0))
}

fn place(checkout: &Checkout, declaration: Declaration) -> Place {
    let Declaration { path, name, kind, line, column, .. } = declaration;
    let (path, name, kind) = (checkout.name(&path), Some(shorten(&name, 60)), Some(kind));
    Place { path, line: line + 1, column: column + 1, name, kind, ..Place::default() }
}

/// Whether a folder has the name of compiled output, and one of its files looks the part: it has a
/// source map or declarations beside it, or is a copy of a source, or the folder is a `dist`.
fn is_output(folder: &Path, file: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    let (Some(project), Ok(below)) = (folder.parent(), file.strip_prefix(folder)) else {
        return false;
    };
    let is_compiled = || {
        let own = file.file_name().unwrap_or_default().to_string_lossy();
        let twin = |end| {
            file.with_file_name(format!("{}.{end}", own.split('.').next().unwrap_or_default()))
        };
        let is_copy = |it| ["", "src"].iter().any(|top| project.join(top).join(it).is_file());
        (name == "dist" && !project.ends_with("src") && project.join("src").is_dir())
            || own.contains(".d.")
            || file.with_added_extension("map").is_file()
            || twin("d.ts").is_file()
            || below.strip_prefix("lib").is_ok_and(is_copy)
    };
    OUTPUT_FOLDERS.iter().any(|it| name == *it) && is_compiled()
}

/// Whether a file is a test, generated or vendored, by its path below `folder` or by its opening.
fn is_aside(folder: &Path, path: &Path) -> bool {
    let below = format!("/{}", display_path(folder, path));
    let (folders, name) = below.split_at(below.rfind('/').unwrap_or_default());
    let is_generated = || {
        let mut opening = Vec::new();
        let _ = File::open(path).and_then(|file| file.take(300).read_to_end(&mut opening));
        let opening = String::from_utf8_lossy(&opening).to_lowercase();
        GENERATED_MARKS.iter().any(|mark| opening.contains(mark))
    };
    let mut above = path.ancestors().skip(1).take_while(|it| *it != folder);
    folders.split('/').any(|it| ASIDE_FOLDERS.contains(&it))
        || above.any(|it| is_output(it, path))
        || ASIDE_NAMES.iter().any(|it| name.contains(it))
        || (path.is_file() && is_generated())
}
