//! The members that override a renamed one, or that it overrides. Some servers rename only the
//! member that they are asked about, and no checker objects when an override is left behind.
//!
//! A base that a call computes is not followed.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_check::{Group, Renamed};
use warden_files::read_source;
use warden_scope::{Class, Index, Rules};
use warden_workspace::Inventory;

use crate::checkout::Checkout;
use crate::examine::Inquiry;
use crate::target::Target;
use crate::{Error, blocking};

/// A file, and the byte at which a name starts.
type Place = (PathBuf, usize);

/// Joins to the inquiry's symbol the members of that name which one class inherits together with it,
/// directly or through each other. Returns the classes that declare them.
async fn join_members<'a>(
    checkout: &'a Checkout,
    inquiry: &mut Inquiry<'_>,
) -> Result<(Classes<'a>, BTreeSet<Place>), Error> {
    let inventory = checkout.files.repository()?.inventory();
    let (group, rules) = (inquiry.group.clone(), inquiry.rules);
    let mut classes =
        Classes { checkout, inventory, group, rules, files: HashMap::new(), bases: HashMap::new() };
    let (mut joined, mut others) = (BTreeSet::new(), HashMap::<_, Vec<_>>::new());
    for (place, is_own) in inquiry.declarations() {
        match classes.around(&place).await {
            Some(class) if is_own => drop(joined.insert(class)),
            Some(class) => others.entry(class).or_default().push(place),
            None => {}
        }
    }
    if joined.is_empty() {
        return Ok((classes, joined));
    }
    let declaring: BTreeSet<_> = others.keys().chain(&joined).cloned().collect();
    let mut heirs = declaring.clone();
    if !others.is_empty() {
        heirs.extend(classes.mixing(&declaring).await?);
    }
    let mut lineages = Vec::new();
    for heir in heirs {
        let mut lineage = classes.lineage([heir], false).await?;
        lineage.retain(|class| declaring.contains(class));
        lineages.push(lineage);
    }
    while let Some(at) = lineages.iter().position(|it| !it.is_disjoint(&joined)) {
        joined.extend(lineages.swap_remove(at));
    }
    let members = joined.iter().filter_map(|class| others.get(class)).flatten();
    members.for_each(|(path, start)| inquiry.join(path, *start));
    Ok((classes, joined))
}

/// Joins the overrides of a method to the inquiry's symbol. Returns a library's method that is among them.
pub(super) async fn join_all_of(
    checkout: &Checkout,
    inquiry: &mut Inquiry<'_>,
    name: &str,
) -> Result<Option<Place>, Error> {
    let (mut classes, joined) = join_members(checkout, inquiry).await?;
    for (path, start) in classes.lineage(joined, true).await? {
        let source = classes.of(&path).await;
        let method = source.class_at(start).and_then(|class| source.method(class, name));
        if let Some(at) = method.filter(|_| !classes.inventory.owns(&path)) {
            return Ok(Some((path, at)));
        }
    }
    Ok(None)
}

/// The same for a rename. Returns why that would change which method is called, if so.
pub(super) async fn join(
    checkout: &Checkout,
    inquiry: &mut Inquiry<'_>,
    Renamed { old, new }: &Renamed,
) -> Result<Option<String>, Error> {
    let (mut classes, joined) = join_members(checkout, inquiry).await?;
    if joined.is_empty() {
        return Ok(None);
    }
    let inventory = classes.inventory;
    let mut kin = classes.lineage(joined.clone(), true).await?;
    let has_new_name = |source: &Source, class: &Class| source.has_method(class, new);
    for class in classes.find(BTreeSet::from([new.clone()]), has_new_name).await? {
        if !classes.lineage([class.clone()], false).await?.is_disjoint(&joined) {
            kin.insert(class);
        }
    }
    for (path, start) in kin {
        let (source, file) = (classes.of(&path).await, checkout.show(&path));
        let Some(class) = source.class_at(start) else { continue };
        if !inventory.owns(&path) && source.has_method(class, old) {
            return Ok(Some(format!(
                "`{old}` overrides a method in {file}, which would no longer call it"
            )));
        }
        if source.has_method(class, new) {
            let class = source.text.get(class.name.clone()).unwrap_or_default();
            return Ok(Some(format!(
                "`{class}` in {file} has a method `{new}`, and one would hide the other"
            )));
        }
    }
    Ok(None)
}

/// What has been learned of classes, so that each file is parsed and each base resolved once.
struct Classes<'a> {
    checkout: &'a Checkout,
    inventory: &'a Inventory,
    group: Group,
    rules: &'static dyn Rules,
    files: HashMap<PathBuf, Arc<Source>>,
    bases: HashMap<Place, Vec<Place>>,
}

#[derive(Default)]
struct Source {
    text: Arc<str>,
    classes: Vec<Class>,
}

impl Source {
    fn class_at(&self, start: usize) -> Option<&Class> {
        self.classes.iter().find(|class| class.name.start == start)
    }

    fn has_method(&self, class: &Class, name: &str) -> bool {
        self.method(class, name).is_some()
    }

    fn method(&self, class: &Class, name: &str) -> Option<usize> {
        class
            .methods
            .iter()
            .find(|it| self.text.get((*it).clone()) == Some(name))
            .map(|it| it.start)
    }
}

impl Classes<'_> {
    async fn of(&mut self, path: &Path) -> Arc<Source> {
        if let Some(known) = self.files.get(path) {
            return Arc::clone(known);
        }
        let (own, rules, limit) = (path.to_owned(), self.rules, self.checkout.search_limit());
        let read = move || {
            let text = read_source(&own).unwrap_or_default();
            Arc::new(Source { classes: rules.classes(&own, &text, limit), text })
        };
        let source = blocking(read).await.unwrap_or_default();
        self.files.insert(path.to_owned(), Arc::clone(&source));
        source
    }

    /// The class whose member is declared here. A function inside a method is none.
    async fn around(&mut self, (path, start): &Place) -> Option<Place> {
        let source = self.of(path).await;
        let class = source.classes.iter().rfind(|class| class.body.contains(start))?;
        let is_function = self.rules.is_local_declaration(&source.text, *start);
        let is_member = !is_function || class.methods.iter().any(|it| it.start == *start);
        is_member.then(|| (path.clone(), class.name.start))
    }

    /// The classes that have one of these among several bases. There a mixin overrides a class that
    /// it knows nothing of.
    async fn mixing(&mut self, classes: &BTreeSet<Place>) -> Result<Vec<Place>, Error> {
        let mut names = BTreeSet::new();
        for (path, start) in classes {
            let source = self.of(path).await;
            let name = source.class_at(*start).and_then(|it| source.text.get(it.name.clone()));
            names.extend(name.map(str::to_owned));
        }
        let mixes = |source: &Source, class: &Class| {
            let mut bases = class.bases.iter().filter_map(|base| source.text.get(base.clone()));
            class.bases.len() > 1 && bases.any(|base| names.contains(base))
        };
        self.find(names.clone(), mixes).await
    }

    /// The classes that are wanted, in the files that hold one of these words.
    async fn find(
        &mut self,
        words: BTreeSet<String>,
        is_wanted: impl Fn(&Source, &Class) -> bool,
    ) -> Result<Vec<Place>, Error> {
        let holders = move |index: &mut Index| -> BTreeSet<_> {
            words.iter().flat_map(|word| index.files_with(word)).collect()
        };
        let repository = self.checkout.files.repository()?;
        let mut found = Vec::new();
        for path in repository.search(&self.group, holders).await? {
            let source = self.of(&path).await;
            let wanted = source.classes.iter().filter(|class| is_wanted(&source, class));
            found.extend(wanted.map(|class| (path.clone(), class.name.start)));
        }
        Ok(found)
    }

    /// Some classes, and all that they inherit from.
    async fn lineage(
        &mut self,
        classes: impl IntoIterator<Item = Place>,
        enters_libraries: bool,
    ) -> Result<BTreeSet<Place>, Error> {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(classes));
        while let Some(class) = waiting.pop() {
            if (enters_libraries || self.inventory.owns(&class.0)) && found.insert(class.clone()) {
                waiting.extend(self.bases_of(&class).await?);
            }
        }
        Ok(found)
    }

    async fn bases_of(&mut self, class @ (path, start): &Place) -> Result<Vec<Place>, Error> {
        if let Some(known) = self.bases.get(class) {
            return Ok(known.clone());
        }
        let (source, mut found) = (self.of(path).await, Vec::new());
        for base in source.class_at(*start).into_iter().flat_map(|class| &class.bases) {
            let target = Target::at(self.checkout, path, base.start).await?;
            found.extend(target.definitions(self.checkout).await?);
        }
        self.bases.insert(class.clone(), found.clone());
        Ok(found)
    }
}
