//! Taking a module's `mod` line, and the files of its submodules, along with its file.

use std::path::Path;

use super::super::Rust;
use super::super::modules::name_of;
use super::crates::mod_line;
use crate::relocate::text::{changed, edited, line_start};
use crate::relocate::tree::Tree;
use crate::relocate::{Modules, Rehomed};
use crate::text::{extension, folder, stem};

/// `None` for what is no module, or keeps its parent.
pub(super) fn rehome(tree: &Tree, from: &Path, to: &Path) -> Result<Option<Rehomed>, String> {
    let is_folder = from.is_dir();
    let [old, new] = [from, to].map(|path| match is_folder {
        true if tree.has(&from.join("mod.rs")) => path.join("mod.rs"),
        true => path.with_added_extension("rs"),
        false => path.to_owned(),
    });
    let inside = |file: &Path| {
        if stem(file) == "mod" { folder(file).to_owned() } else { file.with_extension("") }
    };
    let is_moved = extension(&new) == "rs" && folder(&inside(&old)) != folder(&inside(&new));
    let Some(((parent, line), file)) =
        mod_line(tree, &old).zip(tree.file(&old)).filter(|_| is_moved)
    else {
        return Ok(None);
    };
    if new.starts_with(inside(&old)) {
        return Err("a module cannot move into itself".to_owned());
    }
    let mut renames = vec![(old.clone(), new.clone())];
    match (is_folder, stem(&old) == "mod") {
        (true, true) => renames = vec![(from.to_owned(), to.to_owned())],
        (false, true) if file.items.iter().any(|it| super::is_outlined(&file, it)) => {
            return Err(format!(
                "its submodules would stay behind. Move {} instead",
                tree.show(folder(&old))
            ));
        }
        (_, false) if inside(&old).is_dir() => renames.insert(0, (inside(&old), inside(&new))),
        _ => {}
    }

    let made = Rust.make(tree, &file, &new)?.into_iter().map(|(path, text)| (path, Some(text)));
    let mut made = tree.with(made);
    // The comments and attributes of the old line go to the new one.
    let above = &parent.text
        [line.span.start..line_start(&parent.text, line.spelled[0]).max(line.span.start)];
    if let Some((owner, added)) = mod_line(&made, &new) {
        let above = above.split_inclusive('\n').filter(|it| !added.guard.contains(it.trim()));
        let change = (added.span.start..added.span.start, above.collect());
        made = made.with([(
            owner.path.clone(),
            Some(changed(&owner.text, 0..owner.text.len(), &[change])),
        )]);
    }
    if let Some(why) = made
        .file(&new)
        .and_then(|it| Rust.objection(&made, &file, &it, &[]))
        .filter(|_| !file.text.contains("#![cfg("))
    {
        return Err(why);
    }
    let (parent, line) =
        mod_line(&made, &old).ok_or(format!("`mod {}` was not found", name_of(&old)))?;

    let made = made.with([(
        parent.path.clone(),
        Some(edited(&parent.text, 0..parent.text.len(), &[], &[line.span])),
    )]);
    let texts = made.texts.iter().filter(|it| *it.0 != new);
    let texts = texts
        .filter_map(|(path, text)| Some((path.clone(), text.as_deref()?.to_owned())))
        .collect();
    Ok(Some(Rehomed { file: old, renames, texts }))
}
