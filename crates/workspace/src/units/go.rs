//! What a `go.mod` declares.

use std::path::Path;

use warden_files::read_source;

use super::Declared;

/// Under a `go.work` a module can import its neighbours without requiring them.
pub(super) fn read(root: &Path, text: &str, top: &Path) -> Declared {
    let above = root.ancestors().take_while(|folder| folder.starts_with(top));
    let work = above.filter_map(|at| Some((at, read_source(&at.join("go.work")).ok()?))).next();
    let neighbours = work.iter().flat_map(|(folder, text)| {
        let folders = words(text).filter(|word| word.starts_with('.'));
        folders.map(|path| warden_catalog::resolved(&folder.join(path)))
    });
    let neighbours: Vec<_> = neighbours.collect();
    let is_member = neighbours.iter().any(|folder| folder == root);
    let manifests = neighbours.iter().filter(|_| is_member).map(|folder| folder.join("go.mod"));
    let mut uses: Vec<_> =
        manifests.filter_map(|path| Some(name(&read_source(&path).ok()?))).collect();
    // Without a `replace`, a required module comes from the module cache.
    let replacements = text.lines().filter_map(|line| Some(line.split_once("=>")?.0));
    uses.extend(replacements.flat_map(words).map(str::to_owned));
    Declared { name: name(text), uses, optional: Vec::new(), is_member }
}

fn name(text: &str) -> String {
    words(text).skip_while(|word| *word != "module").nth(1).unwrap_or_default().to_owned()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter_map(|line| line.split("//").next());
    code.flat_map(str::split_whitespace).map(|word| word.trim_matches(['"', '(', ')']))
}
