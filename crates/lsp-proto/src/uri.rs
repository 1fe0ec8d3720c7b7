//! `file:` URIs against paths. Servers spell one file in many ways, so compare paths, never URIs.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// How an operating system spells paths. Either style works on any host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathStyle {
    /// `/home/me/a.rs`
    Unix,
    /// `C:\me\a.rs` and `\\server\share\a.rs`
    Windows,
}

impl PathStyle {
    const NATIVE: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };

    /// The URI of an absolute path.
    pub fn to_uri(self, path: &[u8]) -> String {
        if self == Self::Unix {
            return format!("file://{}", percent_encode(path, ESCAPED));
        }
        let path: Vec<u8> = path.iter().map(|&b| if b == b'\\' { b'/' } else { b }).collect();
        let share = path.strip_prefix(b"//?/UNC/");
        match (share, path.strip_prefix(b"//?/").unwrap_or(&path)) {
            (Some(rest), _) | (None, [b'/', b'/', rest @ ..]) => {
                format!("file://{}", percent_encode(rest, ESCAPED))
            }
            (None, [drive, b':', rest @ ..]) => {
                let drive = drive.to_ascii_uppercase() as char;
                format!("file:///{drive}:{}", percent_encode(rest, ESCAPED))
            }
            (None, other) => format!("file://{}", percent_encode(other, ESCAPED)),
        }
    }

    /// The path that a URI names, or `None` where it names no local file.
    pub fn to_path(self, uri: &str) -> Option<Vec<u8>> {
        let (scheme, rest) = uri.split_once(':')?;
        if !scheme.eq_ignore_ascii_case("file") {
            return None;
        }
        // `?` and `#` stay part of the path: servers leave them raw in file names.
        let decoded: Vec<u8> = percent_decode_str(rest).collect();
        let (host, path) = match decoded.strip_prefix(b"//") {
            Some(rest) => rest.split_at(memchr::memchr(b'/', rest)?),
            None => decoded.split_at(0),
        };
        let local = host.is_empty() || host.eq_ignore_ascii_case(b"localhost");
        if !path.starts_with(b"/") || path.contains(&0) {
            return None;
        }
        if self == Self::Unix {
            return local.then(|| path.to_vec());
        }
        let spelled = match (host, path) {
            ([drive, b':'], rest) => [&[drive.to_ascii_uppercase(), b':'], rest].concat(),
            (_, [b'/', drive, b':', rest @ ..]) if local => {
                [&[drive.to_ascii_uppercase(), b':'], rest].concat()
            }
            _ if local => path.to_vec(),
            _ => [b"//", host, path].concat(),
        };
        Some(spelled.into_iter().map(|b| if b == b'/' { b'\\' } else { b }).collect())
    }
}

/// The URI of an absolute path on this machine.
pub fn path_to_uri(path: &Path) -> String {
    PathStyle::NATIVE.to_uri(path.as_os_str().as_encoded_bytes())
}

/// The path on this machine that a URI names, or `None` where it names no local file.
pub fn uri_to_path(uri: &str) -> Option<PathBuf> {
    let bytes = PathStyle::NATIVE.to_path(uri)?;
    #[cfg(unix)]
    let path = <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes);
    #[cfg(not(unix))]
    let path = String::from_utf8(bytes).ok()?;
    Some(path.into())
}
