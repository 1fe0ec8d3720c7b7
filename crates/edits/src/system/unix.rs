//! Unix's files have an owner, a mode and extended attributes, which on Linux include the ACLs.

use std::ffi::{OsStr, OsString};
use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
pub(crate) use std::os::unix::fs::symlink;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use xattr::FileExt;

use crate::entry::{Access, Attributes};

pub(crate) fn access_of(path: &Path, found: &Metadata) -> Option<Access> {
    let (mode, attributes) = (found.mode() & 0o7777, attributes_of(path));
    Some(Access { mode, uid: found.uid(), gid: found.gid(), attributes })
}

pub(crate) fn grant(file: &File, access: &Access) -> io::Result<()> {
    let (uid, gid) = (Some(access.uid), Some(access.gid));
    // Only root may give a file away; anyone may keep a group that they belong to.
    let _ = fchown(file, uid, gid).or_else(|_| fchown(file, None, gid));
    set_attributes(file, &access.attributes)?;
    file.set_permissions(Permissions::from_mode(access.mode))
}

pub(crate) fn set_access(path: &Path, access: &Access) -> io::Result<()> {
    grant(&File::open(path)?, access)
}

/// Gives a file that is to replace another the extended attributes and ACLs of that one.
pub fn copy_attributes(from: &Path, to: &File) -> io::Result<()> {
    set_attributes(to, &attributes_of(from))
}

/// Those that the user may see, in an order in which they can be set: an ACL can take away the
/// right to set a `user.` attribute.
fn attributes_of(path: &Path) -> Attributes {
    let value = |name| Some((xattr::get(path, &name).ok()??, name));
    let all = xattr::list(path).into_iter().flatten().filter_map(value);
    let mut all = Vec::from_iter(all.map(|(value, name)| (name.into_vec(), value)));
    all.sort_by(|one, two| two.cmp(one));
    all
}

/// Gives a file exactly these. A new one may have inherited others, such as its folder's ACL.
fn set_attributes(file: &File, wanted: &Attributes) -> io::Result<()> {
    // The system gives a new file its own labels, and may let no user change them.
    let is_label = |name: &[u8]| name.starts_with(b"security.") || name.starts_with(b"com.apple.");
    let is_wanted = |name: &[u8]| wanted.iter().any(|(other, _)| other == name);
    for name in file.list_xattr().into_iter().flatten() {
        if name.as_bytes().starts_with(b"system.posix_acl") && !is_wanted(name.as_bytes()) {
            file.remove_xattr(name)?;
        }
    }
    wanted.iter().try_for_each(|(name, value)| {
        let set = file.set_xattr(OsStr::from_bytes(name), value);
        if is_label(name) { Ok(()) } else { set }
    })
}

/// Whether what was `found` at a path is a file that has other names too.
pub fn has_hard_links(_: &Path, found: &Metadata) -> bool {
    found.is_file() && found.nlink() > 1
}

pub(crate) fn new_file(path: &Path, mode: u32) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)
}

pub(crate) fn new_folder(mode: u32) -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(mode);
    builder
}

/// A file that is open elsewhere can be replaced or removed at once.
pub(crate) fn when_free(change: impl Fn() -> io::Result<()>) -> io::Result<()> {
    change()
}

/// Makes a file durable, as far as its disk offers that.
pub fn flush(file: &File) -> io::Result<()> {
    // On macOS `sync_all` empties the drive's own cache too, which shares refuse to do.
    let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL];
    file.sync_all().or_else(|error| match Errno::from_io_error(&error) {
        Some(cause) if refusals.contains(&cause) => Ok(rustix::fs::fsync(file)?),
        _ => Err(error),
    })
}

pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    flush(&File::open(path)?).or_else(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ => Err(error),
    })
}

pub(crate) fn path_to_bytes(path: &Path) -> Option<&[u8]> {
    Some(path.as_os_str().as_bytes())
}

pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> Option<PathBuf> {
    Some(OsString::from_vec(bytes).into())
}
