//! The lock on a file.

use std::fs::File;

use warden_files::FileLock;

#[test]
fn a_dropped_lock_is_free_though_a_starting_child_has_its_descriptor() {
    let file = tempfile::NamedTempFile::new().expect("a file");
    let open = || File::open(file.path()).expect("a file");
    let lock = FileLock::try_hold(open()).expect("a lock");
    let _in_the_child = lock.file().try_clone().expect("a copy");
    assert!(FileLock::try_hold(open()).is_err());
    drop(lock);
    assert!(FileLock::try_hold(open()).is_ok());
}
