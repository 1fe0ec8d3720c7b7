//! Random edits against naive models.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use warden_edits::IfChanged;
use warden_lsp_proto::{Encoding, IfExists, Operation, WorkspaceEdit};

use crate::scene::{Scene, commit, create, delete, edit, prepend, rename};

type Model = BTreeMap<String, String>;

fn pieces(count: usize) -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(
        select(&["a", "é", "🦀", "字", "\n", "\r\n", "\r", "\u{2028}"][..]),
        0..count,
    )
}

/// Every place in a text that a position can name: line, column and byte offset.
fn places(text: &str, encoding: Encoding) -> Vec<(u32, u32, usize)> {
    let (mut all, mut line, mut column) = (vec![(0, 0, 0)], 0, 0);
    for (at, character) in text.char_indices() {
        match (character, encoding) {
            _ if text[at..].starts_with("\r\n") => continue,
            ('\n' | '\r', _) => (line, column) = (line + 1, 0),
            (_, Encoding::Utf8) => column += character.len_utf8() as u32,
            (_, Encoding::Utf16) => column += character.len_utf16() as u32,
            (_, Encoding::Utf32) => column += 1,
        }
        all.push((line, column, at + character.len_utf8()));
    }
    all
}

fn operation() -> impl Strategy<Value = Operation> {
    let path = || select(&["a", "b", "d", "d/a", "d/e", "d/e/b", "n", "n/a", "a/n"][..]);
    let rule = || select(&[IfExists::Refuse, IfExists::Overwrite, IfExists::Skip][..]);
    prop_oneof![
        path().prop_map(|path| prepend(path, "+")),
        (path(), rule()).prop_map(|(path, rule)| create(path, rule)),
        (path(), path(), rule()).prop_map(|(from, to, rule)| rename(from, to, rule)),
        (path(), any::<bool>()).prop_map(|(path, recursive)| delete(path, recursive)),
    ]
}

/// The tree after one operation, or `None` where it must be refused. A folder's text is `/`.
fn simulate(mut tree: Model, operation: &Operation) -> Option<Model> {
    let name = |path: &std::path::Path| path.to_str().unwrap().to_owned();
    let under = |path: &str, top: &str| path == top || path.starts_with(&format!("{top}/"));
    let put = |tree: &mut Model, path: String, text: String| {
        for (slash, _) in path.match_indices('/') {
            (tree.entry(path[..slash].to_owned()).or_insert("/".into()) == "/").then_some(())?;
        }
        tree.insert(path, text);
        Some(())
    };
    match operation {
        Operation::Edit { path, .. } => {
            tree.get_mut(&name(path)).filter(|text| *text != "/")?.insert(0, '+');
        }
        Operation::Create { path, if_exists } => match (tree.get(&name(path)), if_exists) {
            (Some(_), IfExists::Skip) => {}
            (Some(text), rule) if text == "/" || *rule == IfExists::Refuse => return None,
            _ => put(&mut tree, name(path), String::new())?,
        },
        Operation::Delete { path, recursive, .. } => {
            let gone = tree.extract_if(.., |other, _| under(other, &name(path))).count();
            (gone == 1 || (gone > 1 && *recursive)).then_some(())?;
        }
        Operation::Rename { from, to, if_exists } => {
            let (from, to) = (name(from), name(to));
            tree.get(&from)?;
            let taken = tree.contains_key(&to);
            if from == to || (taken && *if_exists == IfExists::Skip) {
                return Some(tree);
            }
            if (taken && *if_exists == IfExists::Refuse) || under(&from, &to) || under(&to, &from) {
                return None;
            }
            tree.retain(|other, _| !under(other, &to));
            for (path, text) in tree.extract_if(.., |path, _| under(path, &from)).collect::<Model>()
            {
                put(&mut tree, path.replacen(&from, &to, 1), text)?;
            }
        }
    }
    Some(tree)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn text_edits_match_splicing_from_the_end(
        old in pieces(24),
        bom in select(&["", "\u{feff}"][..]),
        cuts in prop::collection::vec((0..99usize, 0..99usize, pieces(4)), 1..5),
        encoding in select(&[Encoding::Utf8, Encoding::Utf16, Encoding::Utf32][..]),
    ) {
        let old = old.concat();
        let places = places(&old, encoding);
        let mut ends: Vec<_> =
            cuts.iter().flat_map(|(a, b, _)| [a, b]).map(|n| places[n % places.len()]).collect();
        ends.sort();
        let crlf = old.contains("\r\n") && !old.replace("\r\n", "").contains(['\r', '\n']);
        let texts: Vec<_> = cuts.iter().map(|cut| cut.2.concat() + ".").collect();
        let (mut expected, mut spans) = (old.clone(), Vec::new());
        for (pair, text) in ends.chunks(2).zip(&texts).rev() {
            let converted = text.replace("\r\n", "\n").replace('\n', "\r\n");
            expected.replace_range(pair[0].2..pair[1].2, if crlf { &converted } else { text });
            spans.insert(0, (pair[0].0, pair[0].1, pair[1].0, pair[1].1, text.as_str()));
        }
        let scene = Scene::new(&[("f", &format!("{bom}{old}"))]);
        let edit = WorkspaceEdit { operations: vec![edit("f", &spans)] };
        commit(scene.workspace.plan(&edit, encoding).unwrap());
        prop_assert_eq!(scene.read("f"), format!("{bom}{expected}"));
    }

    #[test]
    fn operations_match_the_model_and_rewind_to_the_start(
        batches in prop::collection::vec(prop::collection::vec(operation(), 1..10), 1..4),
    ) {
        let scene = Scene::new(&[("a", "A"), ("b", "B"), ("d/a", "DA"), ("d/e/b", "DEB")]);
        scene.chmod("d/a", 0o700);
        scene.chmod("d/e", 0o750);
        let texts = || scene.tree().into_iter().map(|(name, (_, text))| (name, text)).collect();
        let (start, mut model, mut ids): (_, Model, _) = (scene.tree(), texts(), Vec::new());
        for batch in batches {
            let mut accepted = Vec::new();
            for operation in batch {
                let next = simulate(model.clone(), &operation);
                accepted.push(operation);
                prop_assert_eq!(scene.plan(&accepted).is_ok(), next.is_some(), "{:?}", accepted);
                match next {
                    Some(next) => model = next,
                    None => drop(accepted.pop()),
                }
            }
            ids.extend(scene.apply(&accepted).checkpoint_ids);
            prop_assert_eq!(&texts(), &model);
        }
        let end = scene.tree();
        let rewound = scene.rewind(&ids, IfChanged::Refuse).unwrap();
        prop_assert_eq!(scene.tree(), start);
        scene.rewind(&rewound.checkpoint_ids, IfChanged::Refuse).unwrap();
        prop_assert_eq!(scene.tree(), end);
    }
}
