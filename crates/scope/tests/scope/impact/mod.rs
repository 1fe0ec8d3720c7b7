//! A test file whose name has `hit` must be listed, and no other may be.

mod changes;
mod go;
mod python;
mod rust;
mod script;

use warden_scope::impact::{Impact, Question};
use warden_scope::{Change, Language};

use crate::fixture::{Repository, ample};

fn ask(language: Language, repository: &mut Repository) -> Impact {
    let known = |it: Change| Change { old: it.old.or(Some("".into())), ..it };
    let changes = repository.changes.iter().cloned().map(known);
    let (sources, others): (_, Vec<_>) =
        changes.partition(|it| Language::of_name(&it.path) == Some(language));
    let others = others.into_iter().map(|it| it.path).collect();
    let question = Question { root: repository.root.clone(), sources, others, data: Vec::new() };
    question.answer(language, &mut repository.index, ample())
}

/// The listed files, in their order.
fn listed(language: Language, fixture: &str) -> Vec<String> {
    let mut repository = Repository::new(language, fixture);
    let impact = ask(language, &mut repository);
    assert_eq!(impact.doubts, []);
    impact.tests.iter().map(|it| repository.name(&it.path)).collect()
}

#[track_caller]
fn reaches(language: Language, fixture: &str) {
    let names = fixture.split("//- ").skip(1).filter_map(|it| it.lines().next());
    let mut due =
        Vec::from_iter(names.filter(|it| it.contains("hit")).map(|it| it.trim_start_matches('+')));
    due.sort_unstable();
    for fixture in [fixture.to_owned(), fixture.replace('\n', "\r\n").replace("//- ", "\n//- ")] {
        let lines = fixture
            .split_inclusive('\n')
            .map(|it| if it.starts_with("//- ") { it.replace('\r', "") } else { it.to_owned() });
        let mut found = listed(language, &String::from_iter(lines));
        found.sort();
        assert_eq!(found, due, "{fixture}");
    }
}
