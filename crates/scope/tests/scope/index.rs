//! The index follows the disk.

use std::fs;

use warden_scope::{Index, Language};

use crate::fixture::check;

#[test]
fn the_index_forgets_old_text() {
    let root = tempfile::tempdir().expect("a temporary folder");
    let [a, b] = ["a.py", "b.py"].map(|name| root.path().join(name));
    let mut index = Index::new(Some(Language::Python));
    let many: String = (0..40_000).map(|n| format!("w{n} ")).collect();
    for (path, text) in [(&a, "one"), (&b, "one two"), (&a, &many), (&b, "three")] {
        fs::write(path, text).expect("a new file");
        index.update([path.clone()]);
    }
    assert_eq!(["one", "two", "three", "w7"].map(|it| index.files_with(it).len()), [0, 0, 1, 1]);
    fs::remove_file(&a).expect("a file to remove");
    index.update([a, root.path().to_owned()]);
    assert_eq!(["three", "w7"].map(|it| index.files_with(it)), [vec![b], vec![]]);
}

#[test]
fn many_files_are_all_found() {
    let root = tempfile::tempdir().expect("a temporary folder");
    let mut index = Index::new(None);
    for round in 0..2 {
        let write = |file: usize| {
            let path = root.path().join(file.to_string());
            let words = (1..400).filter(|it| (file + round).is_multiple_of(*it)).chain(1000..1200);
            fs::write(&path, String::from_iter(words.map(|it| format!("w{it} "))))
                .expect("a new file");
            path
        };
        index.update((0..300).map(write));
    }
    assert_eq!(
        ["w1", "w7", "w150", "w301", "w1100"].map(|it| index.files_with(it).len()),
        [300, 42, 2, 0, 300]
    );
}

#[test]
fn a_text_too_long_or_too_deep_to_read_may_use_and_offer_anything() {
    for filler in ["// A comment.\n".repeat(80_000), "namespace a {".repeat(500) + &"}".repeat(500)]
    {
        let fixture = format!(
            "//- m.ts\nexport const f = «1→2»\n//- hit.ts\nimport {{ f }} from './m'\n{filler}
//- hit_far.ts\nimport {{ g }} from './hit'"
        );
        check(Language::TypeScript, &fixture);
    }
}
