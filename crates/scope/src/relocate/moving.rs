//! What a move takes, from where and to where.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::Obstacle;
use super::effects::Deeds;
use super::file::{File, Form, Item, Kind, Module, Reach, Takes, Use, When};
use super::language::{Loading, Naming};
use super::meaning::{Meaning, Step};
use super::tree::Tree;

/// Whole lines that move.
pub(crate) struct Piece {
    pub file: Arc<File>,
    pub span: Range<usize>,
}

pub(crate) struct Moving {
    pub source: Arc<File>,
    pub target: Arc<File>,
    pub from: Module,
    pub to: Module,
    /// In the order of the text.
    pub pieces: Vec<Piece>,
    pub names: BTreeSet<String>,
    /// The names that other modules have for them, each with the declaration's own.
    pub offered: BTreeMap<String, String>,
    /// The names that change, of what moves or stays, since their spelling gives their reach.
    pub renamed: BTreeMap<String, String>,
    /// Why the old module goes on offering them, so that their users are left alone.
    pub still_offered: Option<Obstacle>,
    /// Where the old module is loaded on demand, if the new one is there already and is not.
    pub lazy_source: Option<Obstacle>,
    /// The other way round.
    pub lazy_target: Option<Obstacle>,
    /// The files that may have to change.
    pub files: Vec<Arc<File>>,
    /// Of what stays, and of what moves.
    deeds: [OnceCell<Deeds>; 2],
}

impl Moving {
    /// The error says why one of the names cannot move.
    pub(crate) fn new(
        tree: &Tree,
        source: Arc<File>,
        target: Arc<File>,
        wanted: &[String],
    ) -> Result<Self, String> {
        let (from, to) = (tree.module(&source, ""), tree.module(&target, ""));
        let home = if from == to { [source.clone()].into() } else { tree.files_of(&from) };
        let (pieces, names) = pieces(&source, &home, wanted)?;
        let (offered, renamed, still_offered, files, deeds) = Default::default();
        let is_loaded = target.path.is_file() && tree.language.manner().naming == Naming::Imports;
        let (lazy_source, lazy_target) =
            match [&from, &to].map(|it| is_loaded.then(|| on_demand(tree, it)).flatten()) {
                [Some(_), Some(_)] => (None, None),
                [source, target] => (source, target),
            };
        let mut moving = Self {
            source,
            target,
            from,
            to,
            pieces,
            names,
            offered,
            renamed,
            still_offered,
            lazy_source,
            lazy_target,
            files,
            deeds,
        };
        if moving.from != moving.to {
            moving.offered = moving.offers();
            moving.renamed = moving.renames(tree);
        }
        moving.files = moving.concerned(tree);
        moving.still_offered = moving.reason_to_offer(tree).filter(|_| moving.from != moving.to);
        Ok(moving)
    }

    pub(crate) fn holds(&self, file: &File, at: usize) -> bool {
        self.pieces.iter().any(|it| it.span.contains(&at) && it.file.path == file.path)
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = (&Arc<File>, &Item)> {
        self.pieces.iter().flat_map(|Piece { file, span }| {
            let items = file.items.iter().filter(|it| span.contains(&it.span.start));
            items.map(move |item| (file, item))
        })
    }

    /// What a name of the old module is called afterwards.
    pub(crate) fn new_name<'n>(&'n self, name: &'n str) -> &'n str {
        self.renamed.get(name).map_or(name, String::as_str)
    }

    /// What stands for the same thing afterwards.
    pub(crate) fn after(&self, meaning: Meaning) -> Meaning {
        match meaning {
            Meaning::Item(module, mut names) if module == self.from => {
                let module = if self.names.contains(&names[0]) { self.to.clone() } else { module };
                names[0] = self.new_name(&names[0]).to_owned();
                Meaning::Item(module, names)
            }
            other => other,
        }
    }

    pub(crate) fn is_moved(&self, meaning: &Meaning) -> bool {
        matches!(meaning, Meaning::Item(module, names) if *module == self.from && self.names.contains(&names[0]))
    }

    /// The new declarations of what a list offered, which their module must offer though nothing may use them.
    pub(crate) fn listed(&self, after: &Tree) -> Vec<Step> {
        let offers = self.source.imports.iter().filter(|it| it.is_unbound && it.source.is_empty());
        let step = |name: &String| {
            let file = after.file(&self.target.path)?;
            Some(Step {
                entry: *file.entries(name).first()?,
                file,
                name: name.clone(),
                user: self.from.clone(),
            })
        };
        offers.filter_map(|it| self.offered.get(&it.local)).filter_map(step).collect()
    }

    /// What the code that moves, or that which stays, does as it loads. `before` is the tree that this is of.
    pub(crate) fn deeds(&self, before: &Tree, is_moved: bool) -> &Deeds {
        self.deeds[usize::from(is_moved)].get_or_init(|| Deeds::of(before, self, is_moved))
    }

    /// A moved declaration that a decorator may keep.
    pub(crate) fn registration(&self) -> Option<(&Arc<File>, &Item)> {
        self.items().find(|it| it.1.registers)
    }

    /// Whether the old module loses a name that other code could use.
    pub(crate) fn withdraws(&self, tree: &Tree) -> bool {
        let is_open = tree.language.manner().loading != Loading::Whole || self.public().is_some();
        self.from != self.to && self.still_offered.is_none() && is_open
    }

    /// One of the moved declarations that any module can use.
    fn public(&self) -> Option<(&Arc<File>, &Item)> {
        let is_listed = self
            .source
            .imports
            .iter()
            .any(|it| it.source.is_empty() && self.offered.contains_key(&it.local));
        let mut items = self.items().filter(|it| it.1.kind != Kind::Companion);
        items.find(|it| is_listed || it.1.visibility.reach == Reach::All)
    }

    fn offers(&self) -> BTreeMap<String, String> {
        let mut offered = BTreeMap::new();
        for (_, item) in self.items().filter(|it| it.1.kind != Kind::Companion) {
            let name = if item.default.is_some() { "default" } else { &item.name };
            offered.insert(name.to_owned(), item.name.clone());
        }
        for import in self.source.imports.iter().filter(|it| it.is_unbound && it.source.is_empty())
        {
            match &import.takes {
                Takes::Name(name) if self.names.contains(name) => {
                    offered.insert(import.local.clone(), name.clone());
                }
                _ => {}
            }
        }
        offered
    }

    /// Those of the names that one side declares and the other uses.
    fn renames(&self, tree: &Tree) -> BTreeMap<String, String> {
        let mut renamed = BTreeMap::new();
        for file in tree.files_of(&self.from).iter() {
            for used in &file.uses {
                let name = &used.path[0].name;
                if self.holds(file, used.start()) != self.names.contains(name)
                    && let Some(new) = tree.language.public_name(name)
                    && tree.follow_part(file, used, 1).meaning
                        == Meaning::Item(self.from.clone(), vec![name.clone()])
                {
                    renamed.insert(name.clone(), new);
                }
            }
        }
        renamed
    }

    fn concerned(&self, tree: &Tree) -> Vec<Arc<File>> {
        let mut paths = BTreeSet::from([self.source.path.clone(), self.target.path.clone()]);
        if self.from != self.to {
            paths.extend(tree.files_of(&self.from).iter().map(|it| it.path.clone()));
            let names = self.names.iter().chain(self.offered.keys()).filter(|it| *it != "default");
            paths.extend(names.flat_map(|name| tree.index.files_with(name)));
            let signs = tree.language.manner().wholesale;
            let may_take = |path: &PathBuf| {
                self.offered.contains_key("default")
                    || tree.text(path).is_some_and(|text| signs.iter().any(|it| text.contains(it)))
            };
            if !signs.is_empty() {
                paths.extend(tree.importers(&self.from).into_iter().filter(may_take));
                // What takes all from the target gets its new names too.
                if self.target.path.is_file() && tree.language.manner().shows_imports {
                    paths.extend(tree.importers(&self.to).into_iter().filter(may_take));
                }
            }
        }
        paths.iter().filter_map(|path| tree.file(path)).collect()
    }

    fn is_used(&self, tree: &Tree) -> bool {
        self.files.iter().any(|file| {
            let is_named = |it: &&Use| {
                !self.holds(file, it.start())
                    && it.path.iter().any(|it| self.names.contains(&it.name))
            };
            let uses = file.uses.iter().filter(is_named).map(|it| tree.follow(file, it));
            uses.chain((0..file.imports.len()).map(|at| tree.follow_import(file, at)))
                .any(|it| self.is_moved(&it.meaning))
        })
    }

    /// Code that cannot be followed may use any name that the module offers.
    fn reason_to_offer(&self, tree: &Tree) -> Option<Obstacle> {
        let manner = tree.language.manner();
        let deed = self.deeds(tree, true).change_to(self, false).map(|(file, at)| (file, *at));
        if let Some((file, at)) = deed
            .or(self.registration().map(|(file, item)| (file, item.span.start)))
            .filter(|_| manner.naming == Naming::Imports)
        {
            return Some(tree.obstacle(file, at, "loading it has an effect"));
        }
        let (file, item) = self.public()?;
        if let Some(at) = self.source.reflection {
            return Some(tree.obstacle(file, at, "its names are looked up by strings"));
        }
        if tree.language.is_entry(tree, &self.source) {
            return Some(tree.obstacle(
                file,
                item.span.start,
                "it is where its package's users look",
            ));
        }
        let whole = Meaning::Module(self.from.clone());
        if tree.language.is_loaded_by_name(&self.source) && !self.is_used(tree) {
            return Some(tree.obstacle(
                file,
                item.span.start,
                "no code uses it, so a framework may look for it there",
            ));
        }
        let default = Takes::Name("default".to_owned());
        let takes_default = |file: &Arc<File>| {
            file.imports.iter().any(|it| it.takes == default && tree.source_of(file, it) == whole)
        };
        if self.offered.contains_key("default") && !self.files.iter().any(takes_default) {
            return Some(tree.obstacle(
                file,
                item.span.start,
                "a framework may load this default export",
            ));
        }
        let files = self.files.iter().filter(|_| manner.naming == Naming::Imports);
        files.filter(|it| it.path != self.source.path).find_map(|file| {
            let import = file.imports.iter().find(|it| {
                let is_handed_on = match it.takes {
                    Takes::Nothing => it.copies,
                    Takes::Module => it.is_unbound,
                    _ => it.takes == default && self.source.entries("default").is_empty(),
                };
                is_handed_on && tree.source_of(file, it) == whole
            });
            let mut uses = file.uses.iter().filter(|it| it.form == Form::Code);
            let used =
                || uses.find(|it| tree.follow(file, it).meaning == whole).map(|it| it.start());
            let at = import.map(|it| it.start()).or_else(used)?;
            Some(tree.obstacle(file, at, "the module is used as a whole"))
        })
    }

    /// Where a name of the old module gets another value after it is declared: by the module's own
    /// code, or through the module's name.
    pub(crate) fn rebinding(&self, tree: &Tree, name: &str) -> Option<(Arc<File>, usize)> {
        let own = self.source.uses.iter().find(|it| {
            let is_declaring =
                it.context.when == When::Load && tree.language.manner().shows_imports;
            it.is_write && !is_declaring && it.names() == [name]
        });
        if own.is_some() || tree.language.manner().loading != Loading::InOrder {
            return own.map(|it| (self.source.clone(), it.start()));
        }
        let signs = [format!(".{name} ="), format!("{name}\""), format!("{name}'")];
        let may_write = |path: &PathBuf| {
            tree.text(path).is_some_and(|text| signs.iter().any(|it| text.contains(it)))
        };
        let mut files = tree.holders(&self.from, name).into_iter().filter(may_write);
        files.find_map(|path| {
            let file = tree.file(&path)?;
            let write = file.uses.iter().find(|it| {
                let (last, before) = (it.path.len() - 1, Meaning::Module(self.from.clone()));
                it.is_write
                    && last > 0
                    && it.path[last].name == name
                    && tree.follow_part(&file, it, last).meaning == before
            });
            Some((file.clone(), write?.start()))
        })
    }
}

/// Where a module is imported in a function or under a condition, if only tests import it otherwise.
/// It may be slow to load, or work on one system only.
fn on_demand(tree: &Tree, module: &Module) -> Option<Obstacle> {
    let mut place = None;
    let paths = tree.importers(module).into_iter().filter(|it| !tree.show(it).contains("test"));
    for file in paths.filter_map(|it| tree.file(&it)) {
        for (at, import) in file.imports.iter().enumerate().filter(|it| it.1.when != When::Typing) {
            let whole = Meaning::Module(module.clone());
            if tree.source_of(&file, import) == whole
                || (import.local == tree.language.word_for(tree, module)
                    && tree.follow_import(&file, at).meaning == whole)
            {
                (import.when == When::Call || import.is_conditional).then_some(())?;
                place = Some(tree.obstacle(&file, import.start(), "this loads its module only when that is needed, and another import would do so always"));
            }
        }
    }
    place
}

/// The statements of these names, of those that share a statement with them, and their companions.
fn pieces(
    source: &Arc<File>,
    home: &[Arc<File>],
    wanted: &[String],
) -> Result<(Vec<Piece>, BTreeSet<String>), String> {
    let at_top = |item: &&Item| item.inner.is_empty();
    let declared = || source.items.iter().filter(at_top).filter(|it| it.kind != Kind::Companion);
    if let Some(name) = wanted.iter().find(|name| declared().all(|it| it.name != **name)) {
        return Err(format!("`{name}` is not declared at the top level of its file"));
    }
    if let Some((name, why)) =
        declared().filter(|it| wanted.contains(&it.name)).find_map(|it| Some((&it.name, it.fixed?)))
    {
        return Err(format!("`{name}` cannot be moved: {why}"));
    }
    let (mut names, mut known) = (BTreeSet::from_iter(wanted.iter().cloned()), 0);
    while known < names.len() {
        known = names.len();
        let spans =
            Vec::from_iter(declared().filter(|it| names.contains(&it.name)).map(|it| &it.span));
        names.extend(declared().filter(|it| spans.contains(&&it.span)).map(|it| it.name.clone()));
        names.remove("_");
    }
    let mut pieces = Vec::<Piece>::new();
    let others = home.iter().filter(|it| it.path != source.path);
    for file in std::iter::once(source).chain(others) {
        let mut items =
            Vec::from_iter(file.items.iter().filter(at_top).filter(|it| names.contains(&it.name)));
        items.sort_by_key(|it| (it.span.start, it.kind == Kind::Companion));
        for Item { name, span, fixed, kind, .. } in items {
            let is_twin = file.path != source.path && *kind != Kind::Companion;
            if let Some(why) = fixed.or(is_twin.then_some("another file declares it too")) {
                return Err(format!("`{name}` cannot be moved: {why}"));
            }
            if pieces.last().is_none_or(|last| last.span != *span || last.file.path != file.path) {
                pieces.push(Piece { file: file.clone(), span: span.clone() });
            }
        }
    }
    Ok((pieces, names))
}
