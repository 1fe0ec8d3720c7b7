//! The edits that move declarations to another file.
//!
//! A name at the top of a module gets its meaning from imports alone, so no types are needed. A
//! move is drafted on a model of each file, and the model of the result is held against the old one.
//!
//! | Part | Its job |
//! | --- | --- |
//! | `file`, `language` | What a language's home reads from a file, and writes into one |
//! | `tree`, `meaning`, `traits` | What each name means, before and after |
//! | `moving` | What goes, and which files that concerns |
//! | `draft`, `retarget`, `carry` | A way for each use and import to what it meant |
//! | `module` | The same for a whole module, where paths lead through it |
//! | `imports`, `text` | Those as changes to a text |
//! | `unused`, `widen` | The imports that are left over, and the reach that is missing |
//! | `verify`, `loading`, `effects` | What would differ all the same |

mod carry;
mod draft;
mod effects;
pub(crate) mod file;
mod imports;
mod language;
mod loading;
pub(crate) mod meaning;
mod module;
mod moving;
mod retarget;
pub(crate) mod text;
mod traits;
pub(crate) mod tree;
mod unused;
mod verify;
mod widen;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use self::draft::{Draft, Late};

pub(crate) use self::language::{Loading, Manner, Modules, Naming, Narrow, UNSEEN};
pub(crate) use self::module::Rehomed;
use self::moving::Moving;
use self::tree::{Memory, Project, Tree};

use crate::Index;

/// Where a plan is made.
pub struct Site<'a> {
    pub(crate) language: &'static dyn Modules,
    pub(crate) index: &'a mut Index,
    pub(crate) root: &'a Path,
    pub(crate) deadline: Instant,
    /// What has been found out for an earlier plan's [`questions`](Plan::questions): the file and
    /// the byte at which each name is declared.
    pub answers: &'a [(String, PathBuf, usize)],
}

/// A place that stands in the way, or that a remark is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Obstacle {
    /// The file.
    pub path: PathBuf,
    /// The line in its text on disk, from 1.
    pub line: usize,
    /// What is the matter there.
    pub why: String,
}

/// The result of a move.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// Each file's old text, where it has one, and its new text.
    pub texts: BTreeMap<PathBuf, (Option<Arc<str>>, Arc<str>)>,
    /// The files and folders that move once the texts are written.
    pub renames: Vec<(PathBuf, PathBuf)>,
    /// The names that move, which can be more than were asked for.
    pub names: Vec<String>,
    /// Why the program would not mean the same.
    pub obstacles: Vec<Obstacle>,
    /// What the moved code needs of what stays, where that is in the way.
    pub needed: Vec<String>,
    /// Why the old file goes on offering the names.
    pub still_offered: Option<Obstacle>,
    /// The files in which an import stands in a function, since it would not work at the top.
    pub delayed: Vec<PathBuf>,
    /// The names that change, for other modules to see them.
    pub renamed: Vec<(String, String)>,
    /// For each file that is known to use a moved name, the lines that do. Any other use would
    /// break. `None` where the old module offers all that it did.
    pub followed: Option<BTreeMap<PathBuf, BTreeSet<usize>>>,
    /// Imported names that may be traits, each with a file and a byte where it is written. With
    /// their declarations, a further plan brings and keeps just the imports that are needed.
    pub questions: Vec<(String, PathBuf, usize)>,
}

/// Moves what `from` declares under these names. The error says why there is no such move.
pub fn declarations(site: Site, from: &Path, names: &[String], to: &Path) -> Result<Plan, String> {
    let mut near = vec![from.to_owned(), to.to_owned()];
    near.extend(names.iter().flat_map(|name| site.index.files_with(name)));
    with_tree(site, near, |disk| {
        let unread =
            |path: &Path| format!("{} is over 1 MB, or could not be parsed", disk.show(path));
        let original = disk.file(from).ok_or_else(|| unread(from))?;
        let made = disk.language.make(disk, &original, to)?;
        let before = disk.with(made.into_iter().map(|(path, text)| (path, Some(text))));
        let [source, target] = [from, to].map(|it| before.file(it).ok_or_else(|| unread(it)));
        let moving = Moving::new(&before, source?, target?, names)?;
        let (mut plan, cycle) = attempt(&before, &moving, &Late::default());
        let sides = [(true, false), (false, true), (true, true)];
        for (inward, outward) in sides
            .into_iter()
            .filter(|_| !cycle.is_empty() && disk.language.manner().loading != Loading::Acyclic)
        {
            let [inward, outward] =
                [inward, outward].map(|it| if it { cycle.clone() } else { BTreeSet::new() });
            let (other, cycle) = attempt(&before, &moving, &Late { inward, outward });
            if cycle.is_empty() {
                plan = other;
                break;
            }
        }
        plan.obstacles.extend(verify::clashes(&before, &moving));
        plan.obstacles.extend(effects::reordered(&before, &moving));
        let names = Vec::from_iter(moving.names.iter().map(String::as_str));
        let objection = before.language.objection(&before, &moving.source, &moving.target, &names);
        let objection = objection.or_else(|| in_twin(&before, from, &names));
        plan.obstacles.extend(
            objection.map(|why| before.obstacle(&moving.source, moving.pieces[0].span.start, why)),
        );
        // What is wrong in a file that is not there yet is told at the declaration.
        let own = before.obstacle(&moving.source, moving.pieces[0].span.start, "");
        for it in plan.obstacles.iter_mut().filter(|it| !it.path.is_file()) {
            (it.path, it.line) = (own.path.clone(), own.line);
        }
        plan.followed = moving.withdraws(&before).then(|| followed(&before, &moving));
        Ok(plan)
    })
}

/// A stub and its source must go on declaring the same names.
fn in_twin(tree: &Tree, path: &Path, names: &[&str]) -> Option<String> {
    let twin = tree.language.twin_of(path)?;
    let text = tree.text(&twin)?;
    let name = names.iter().find(|it| crate::word::occurrences(&text, it).next().is_some())?;
    Some(format!("{} declares `{name}` too", tree.show(&twin)))
}

/// Moves a module's file or folder, which `sample` is a source of. The plan is empty where no module
/// gets another parent, or the language needs no more than [`Rules`](crate::Rules) has.
pub fn module(site: Site, sample: &Path, from: &Path, to: &Path) -> Result<Plan, String> {
    let mut near = vec![sample.to_owned()];
    near.extend(site.index.files_with(crate::text::stem(from)));
    with_tree(site, near, |disk| {
        let rehomed = disk.language.rehome(disk, from, to)?;
        Ok(rehomed.map(|it| module::plan(disk, it)).unwrap_or_default())
    })
}

/// A file's new text without the imports that only the old one used.
pub fn without_unused(site: Site, path: &Path, new: String) -> Result<Plan, String> {
    with_tree(site, vec![path.to_owned()], |disk| {
        let after = disk.with([(path.to_owned(), Some(new))]);
        let after = after.with(unused::tidied(disk, &after, &[(path.to_owned(), path.to_owned())]));
        Ok(Plan { texts: after.changes(), ..Plan::default() })
    })
}

fn with_tree(
    site: Site,
    near: Vec<PathBuf>,
    work: impl FnOnce(&Tree) -> Result<Plan, String>,
) -> Result<Plan, String> {
    let Site { language, index, root, deadline, answers } = site;
    let memory = std::mem::take(index.memory.get::<Memory>()).into();
    let (kinds, phrases, questions) = Default::default();
    let project =
        Project { language, index, root, near, deadline, memory, kinds, phrases, questions };
    let disk = Tree::on_disk(&project);
    for (name, path, at) in answers {
        let methods =
            disk.text(path).map(|text| language.methods_at(&text, *at)).unwrap_or_default();
        project.memory.borrow_mut().traits.entry(name.clone()).or_default().extend(methods);
    }
    let plan = work(&disk);
    drop(disk);
    let Project { memory, questions, .. } = project;
    *index.memory.get() = memory.into_inner();
    if Instant::now() >= deadline {
        return Err("the time ran out before all files were read".to_owned());
    }
    let mut plan = plan?;
    plan.questions =
        questions.into_inner().into_iter().map(|(name, (path, at))| (name, path, at)).collect();
    let mut seen = BTreeSet::new();
    plan.obstacles.retain(|it| seen.insert((it.path.clone(), it.line)));
    Ok(plan)
}

/// One way to make a move, and the modules whose imports are in its way.
fn attempt(before: &Tree, moving: &Moving, late: &Late) -> (Plan, BTreeSet<file::Module>) {
    let mut draft = Draft::new(before, moving, late);
    let landing = draft.landing();
    let texts = draft.carry(landing);
    let changed = Vec::from_iter(texts.iter().map(|it| it.0.clone()));
    let after = before.with(texts);
    let origins = widen::Origins {
        files: if moving.from == moving.to {
            Vec::new()
        } else {
            before.language.neighbours(before, &moving.from)
        },
        touch: &|file, at, inner| {
            before.module(if moving.holds(file, at) { &moving.target } else { file }, inner)
        },
        item: &|file, item| match after.module(file, &item.inner) {
            module
                if module == moving.to
                    && moving.names.iter().any(|it| moving.new_name(it) == item.name) =>
            {
                moving.from.clone()
            }
            module => module,
        },
        path: &Path::to_path_buf,
    };
    let (texts, narrow) =
        widen::widened(before, &after, &origins, &changed, &moving.listed(&after));
    let pairs = Vec::from_iter(changed.iter().map(|it| (it.clone(), it.clone())));
    let after = after.with(texts);
    let after = after.with(unused::tidied(before, &after, &pairs));
    let last = after.file(&moving.source.path).and_then(|new| {
        let change = after.language.finish(&moving.source, &new)?;
        Some((new.path.clone(), Some(text::changed(&new.text, 0..new.text.len(), &[change]))))
    });
    let after = after.with(last);
    let narrow = Vec::from_iter(narrow.into_iter().chain(effects::reloaded(
        before,
        moving,
        &Vec::from_iter(&draft.left_behind),
    )));
    let is_hidden = narrow.iter().any(|it| it.path == moving.source.path);
    let mut obstacles = [draft.obstacles, narrow].concat();
    if obstacles.is_empty() {
        obstacles = verify::changed_meanings(before, &after, moving, landing);
    }
    let loaded = verify::loading(before, &after, moving);
    let plan = Plan {
        texts: after.changes(),
        names: moving.names.iter().cloned().collect(),
        obstacles: [loaded.obstacles, obstacles].concat(),
        needed: draft.left_behind.into_iter().filter(|_| loaded.leads_back || is_hidden).collect(),
        still_offered: moving.still_offered.clone(),
        delayed: draft.delayed.into_iter().collect(),
        renamed: moving.renamed.clone().into_iter().collect(),
        ..Plan::default()
    };
    (plan, loaded.delayable)
}

fn followed(tree: &Tree, moving: &Moving) -> BTreeMap<PathBuf, BTreeSet<usize>> {
    let mut all = BTreeMap::from([(moving.source.path.clone(), BTreeSet::new())]);
    let word = tree.language.word_for(tree, &moving.from);
    for file in &moving.files {
        let is_named =
            |name: &String| moving.offered.contains_key(name) || moving.names.contains(name);
        let is_ours = |found: meaning::Found| {
            moving.is_moved(&found.meaning)
                || found.trail.iter().any(|it| moving.holds(&it.file, it.start()))
        };
        let uses = file.uses.iter().filter(|it| {
            it.path.iter().any(|it| is_named(&it.name)) && is_ours(tree.follow(file, it))
        });
        let imports = file.imports.iter().enumerate().filter(|(at, it)| {
            // Another package passes the name on, from a file that is built or is not read here.
            let is_indirect = matches!(&it.takes, file::Takes::Name(name) if is_named(name))
                && crate::word::words(&it.source).all(|it| it != word);
            is_indirect || is_ours(tree.follow_import(file, *at))
        });
        let places = uses
            .flat_map(|it| &it.path)
            .map(|it| it.span.start)
            .chain(imports.map(|it| it.1.start()));
        for at in places {
            all.entry(file.path.clone()).or_default().insert(tree.obstacle(file, at, "").line);
        }
    }
    all
}
