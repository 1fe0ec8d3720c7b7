//! The index follows the disk.

use std::fs;

use warden_scope::{Family, Index};

#[test]
fn the_index_forgets_old_text() {
    let root = tempfile::tempdir().expect("a temporary folder");
    let [a, b] = ["a.py", "b.py"].map(|name| root.path().join(name));
    let mut index = Index::new(Family::Python);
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
