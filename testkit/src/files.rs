//! Files that each system makes in its own way.

use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{fs, io};

/// Makes a symbolic link. On Windows that takes Developer Mode, so a test begins with
/// `require!("symlinks")`, and a link to a folder is made after that folder.
#[track_caller]
pub fn symlink(target: impl AsRef<Path>, at: impl AsRef<Path>) {
    try_symlink(target.as_ref(), at.as_ref()).expect("a link");
}

#[cfg(unix)]
fn try_symlink(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(windows)]
fn try_symlink(target: &Path, at: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    // Windows follows no link whose target has forward slashes.
    let target = std::path::PathBuf::from_iter(target.components());
    if at.with_file_name(&target).is_dir() {
        symlink_dir(target, at)
    } else {
        symlink_file(target, at)
    }
}

/// Wine reports success, and makes none.
pub(crate) fn has_symlinks() -> bool {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let link = folder.path().join("link");
    try_symlink(Path::new("target"), &link).is_ok() && link.is_symlink()
}

/// Writes a file that may be run, with the folders that it needs.
#[track_caller]
pub fn write_program(path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
    let path = path.as_ref();
    fs::create_dir_all(path.parent().expect("a folder")).expect("new folders");
    fs::write(path, text).expect("a written file");
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).expect("a mode");
}

/// Makes a file or a folder look as if it was last written this many days ago.
#[track_caller]
pub fn age(path: &Path, days: u64) {
    let mut options = fs::File::options();
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;
        const WRITE_ATTRIBUTES: u32 = 0x100;
        const ALSO_FOLDERS: u32 = 0x0200_0000;
        options.access_mode(WRITE_ATTRIBUTES).custom_flags(ALSO_FOLDERS);
    }
    let then = SystemTime::now() - Duration::from_hours(days * 24);
    options.read(true).open(path).and_then(|it| it.set_modified(then)).expect("an earlier time");
}
