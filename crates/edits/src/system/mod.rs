//! What Unix and Windows do in their own ways. Each has a module with the same functions.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub(crate) use native::{
    access_of, grant, new_file, new_folder, path_from_bytes, path_to_bytes, set_access, symlink,
    sync_folder, when_free,
};
pub use native::{copy_attributes, flush, has_hard_links};
