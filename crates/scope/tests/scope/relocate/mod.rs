//! Moves of declarations. A fixture shows all that one changes, as `«old→new»`.

mod damaged;
mod go;
mod python;
mod rust;
mod script;

use std::collections::BTreeMap;
use std::path::Path;

use warden_scope::Language;
use warden_scope::relocate::{self, Plan, Site};

use crate::fixture::{Repository, ample};

/// The files of one side of a fixture.
fn side(fixture: &str, is_new: bool) -> BTreeMap<String, String> {
    let files = fixture.split("//- ").skip(1).filter_map(|it| it.split_once('\n'));
    let files = files.filter(|it| !it.0.starts_with(if is_new { '-' } else { '+' }));
    let text = |text: &str| {
        let pieces = text.split(['«', '»']);
        pieces.map(|it| it.split('→').nth(usize::from(is_new)).unwrap_or(it)).collect()
    };
    files
        .map(|(name, it)| (name.trim_start_matches(['+', '-']).trim().to_owned(), text(it)))
        .collect()
}

/// A plan for the old side of a fixture, and the files that it gives.
fn planned(
    fixture: &str,
    from: &str,
    plan: impl Fn(Site, &Path) -> Result<Plan, String>,
) -> Result<(Plan, BTreeMap<String, String>), String> {
    let mut files = side(fixture, false);
    let old = String::from_iter(files.iter().map(|(name, text)| format!("//- {name}\n{text}")));
    let Repository { root, index, .. } =
        &mut Repository::new(Language::of_name(from.as_ref()), &old);
    let plan = plan(
        Site::new(Language::of_name(from.as_ref()).expect("a plan"), index, root, ample())
            .expect("a plan"),
        root,
    )?;
    let name =
        |path: &Path| path.strip_prefix(&root).unwrap_or(path).to_string_lossy().replace('\\', "/");
    files.extend(plan.texts.iter().map(|(path, (_, new))| (name(path), new.to_string())));
    for (from, to) in &plan.renames {
        let moved = |path: String| match path.strip_prefix(&name(from)) {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => name(to) + rest,
            _ => path,
        };
        files = files.into_iter().map(|(path, text)| (moved(path), text)).collect();
    }
    Ok((plan, files))
}

fn moved(
    from: &str,
    names: &str,
    to: &str,
    fixture: &str,
) -> Result<(Plan, BTreeMap<String, String>), String> {
    let names = Vec::from_iter(names.split(',').map(str::to_owned));
    planned(fixture, from, |site, root| {
        relocate::declarations(site, &root.join(from), &names, &root.join(to))
    })
}

#[track_caller]
fn assert_gives((plan, files): (Plan, BTreeMap<String, String>), fixture: &str) {
    let show = |files: &BTreeMap<String, String>| {
        String::from_iter(files.iter().map(|it| format!("//- {}\n{}", it.0, it.1)))
    };
    assert_eq!(plan.obstacles, [], "{}", show(&files));
    let expected = side(fixture, true);
    let differing =
        files.clone().into_iter().filter(|it| expected.get(&it.0) != Some(&it.1)).collect();
    assert!(files == expected, "these differ:\n{}", show(&differing));
}

/// It holds with either line end.
#[track_caller]
fn check(from: &str, names: &str, to: &str, fixture: &str) {
    for fixture in [fixture.to_owned(), fixture.replace('\n', "\r\n")] {
        assert_gives(moved(from, names, to, &fixture).expect("a plan"), &fixture);
    }
}

/// `reason` is a part of `name:line: why` for an obstacle, or of the error.
#[track_caller]
fn refused(from: &str, names: &str, to: &str, reason: &str, fixture: &str) {
    let told = match moved(from, names, to, fixture) {
        Ok((plan, _)) => {
            let all = plan.obstacles.iter();
            all.map(|it| {
                format!(
                    "{}:{}: {}\n",
                    it.path.file_name().unwrap_or_default().display(),
                    it.line,
                    it.why
                )
            })
            .collect()
        }
        Err(why) => why,
    };
    assert!(told.contains(reason), "{told:?} lacks {reason:?}");
}
