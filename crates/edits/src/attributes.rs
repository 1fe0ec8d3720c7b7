//! Extended attributes, which on Linux include a file's ACLs.

use std::fs::File;
use std::io;
use std::path::Path;

/// Each name with its value, as bytes.
pub(crate) type Attributes = Vec<(Vec<u8>, Vec<u8>)>;

/// Gives a file that is to replace another the extended attributes and ACLs of that one.
pub fn copy_attributes(from: &Path, to: &File) -> io::Result<()> {
    set(to, &read(from))
}

/// Those that the user may see, in an order in which they can be set: an ACL can take away the
/// right to set a `user.` attribute.
#[cfg(unix)]
pub(crate) fn read(path: &Path) -> Attributes {
    use std::os::unix::ffi::OsStringExt;
    let value = |name| Some((xattr::get(path, &name).ok()??, name));
    let all = xattr::list(path).into_iter().flatten().filter_map(value);
    let mut all = Vec::from_iter(all.map(|(value, name)| (name.into_vec(), value)));
    all.sort_by(|one, two| two.cmp(one));
    all
}

/// Gives a file exactly these. A new one may have inherited others, such as its folder's ACL.
#[cfg(unix)]
pub(crate) fn set(file: &File, wanted: &Attributes) -> io::Result<()> {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use xattr::FileExt;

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

#[cfg(not(unix))]
pub(crate) fn read(_: &Path) -> Attributes {
    Attributes::new()
}

#[cfg(not(unix))]
pub(crate) fn set(_: &File, _: &Attributes) -> io::Result<()> {
    Ok(())
}
