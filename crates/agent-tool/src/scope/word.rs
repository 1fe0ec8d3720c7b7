//! Identifiers and module names, hashed. A collision can only add a file to a scope.

use std::path::Path;

use crate::target::is_word_character;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Word(u32);

impl Word {
    pub(super) const fn of(text: &str) -> Self {
        let (bytes, mut at, mut hash) = (text.as_bytes(), 0, 0x811c_9dc5_u32);
        while at < bytes.len() {
            // A variable is `$name` in one place and `name` in another in PHP, Perl and shells.
            if bytes[at] != b'$' {
                hash = (hash ^ bytes[at] as u32).wrapping_mul(0x0100_0193);
            }
            at += 1;
        }
        Self(hash)
    }
}

/// The identifiers of any text, those in comments and strings included.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_character(c))
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

/// The stretches between quotes or angle brackets that could name a module or a header.
pub(super) fn specifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(['"', '\'', '`', '<', '>']).filter(|piece| {
        let plain = |c| is_word_character(c) || ".@~#/\\-+[]() ".contains(c) || !c.is_ascii();
        (1..256).contains(&piece.len()) && piece.trim() == *piece && piece.chars().all(plain)
    })
}

/// The last name in `specifier`, as `importer` means it: `../a/b.js` and `b/index` are both `b`.
pub(super) fn module_name<'a>(importer: &'a Path, specifier: &'a str) -> &'a str {
    let written = specifier.rsplit(['/', '\\']);
    let folders = importer.iter().rev().skip(1);
    let mut up = 0;
    for segment in written.chain(folders.map(|it| it.to_str().unwrap_or_default())) {
        let name = without_script_extension(segment);
        match name {
            "" | "." => {}
            ".." => up += 1,
            _ if up > 0 => up -= 1,
            "index" => {}
            _ => return name,
        }
    }
    ""
}

pub(super) const SCRIPT_EXTENSIONS: [&str; 8] =
    ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];

fn without_script_extension(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, extension)) if SCRIPT_EXTENSIONS.contains(&extension) => {
            stem.strip_suffix(".d").unwrap_or(stem)
        }
        _ => name,
    }
}

/// The name by which other files import or include this one.
pub(super) fn own_name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    module_name(path, name.unwrap_or_default())
}

pub(super) fn extension(path: &Path) -> &str {
    path.extension().and_then(|it| it.to_str()).unwrap_or("")
}
