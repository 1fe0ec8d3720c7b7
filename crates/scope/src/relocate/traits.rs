//! What a file needs in scope and never names: the traits of its methods, and the names in its macros.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::file::{Context, Entry, File, Form, Import, Kind, Segment, Takes, Use};
use super::language::Naming;
use super::meaning::{Meaning, Step};
use super::tree::Tree;
use crate::text::read;
use crate::word::occurrences;

/// How many imports of all are followed in a row.
const MAX_WHOLESALE: usize = 3;
/// Stands for whatever traits a dependency's module holds.
const ANY: &str = "any trait";

impl Tree<'_> {
    /// What a file uses beyond what it says.
    pub(crate) fn implied(&self, file: &Arc<File>) -> Rc<[Use]> {
        let known = self.implied.borrow().get(file.path.as_os_str()).cloned();
        known.unwrap_or_else(|| {
            let uses = Rc::from(self.find_implied(file));
            self.implied.borrow_mut().entry(file.path.clone().into()).or_insert(uses).clone()
        })
    }

    fn find_implied(&self, file: &Arc<File>) -> Vec<Use> {
        let mut uses = Vec::new();
        if self.language.manner().naming != Naming::Paths {
            return uses;
        }
        uses.extend(file.uses.iter().flat_map(|it| self.expansion(it)));
        let mut inners = Vec::from_iter(file.touched.iter().map(|it| it.2.clone()));
        inners.dedup_by(|a, b| Arc::ptr_eq(a, b));
        inners.sort();
        inners.dedup();
        for inner in inners {
            let mut names = Vec::new();
            self.type_names(file, &inner, MAX_WHOLESALE, &mut names);
            names.sort();
            names.dedup();
            for name in names {
                let at = |start: usize| Use {
                    path: vec![Segment { name: name.clone(), span: start..start }],
                    form: Form::Implied,
                    is_write: false,
                    is_macro: false,
                    is_repeat: false,
                    context: Context { inner: inner.clone(), ..Context::default() },
                };
                let methods = self.methods(file, &at(file.text.len()));
                if methods.as_ref().is_some_and(Vec::is_empty) {
                    continue;
                }
                let needs_it = |it: &&(usize, String, Arc<str>)| {
                    methods.as_ref().is_none_or(|all| all.contains(&it.1)) && it.2 == inner
                };
                uses.extend(file.touched.iter().filter(needs_it).map(|it| at(it.0)));
            }
        }
        uses
    }

    /// The names in a macro's rules mean what they do where it is called.
    fn expansion(&self, call: &Use) -> Vec<Use> {
        let Some(name) = call.path.last().filter(|_| call.is_macro) else {
            return Vec::new();
        };
        let rules = format!("macro_rules! {}", name.name);
        let mut uses = Vec::new();
        for owner in self.declaring(&name.name, &rules).iter() {
            for item in
                owner.items.iter().filter(|it| it.kind == Kind::Macro && it.name == name.name)
            {
                let inside = owner
                    .uses
                    .iter()
                    .filter(|it| item.span.contains(&it.start()) && it.context.inner.is_empty());
                uses.extend(inside.map(|it| {
                    let path = vec![Segment {
                        name: it.path[0].name.clone(),
                        span: call.start()..call.start(),
                    }];
                    Use {
                        path,
                        form: Form::Implied,
                        is_macro: it.is_macro,
                        is_repeat: false,
                        ..call.clone()
                    }
                }));
            }
        }
        uses
    }

    /// The names in a module's scope that could be a trait's.
    fn type_names(&self, file: &Arc<File>, inner: &str, depth: usize, names: &mut Vec<String>) {
        let traits = file.items.iter().filter(|it| it.kind == Kind::Trait && it.inner == inner);
        names.extend(traits.map(|it| it.name.clone()));
        let is_at_top = |it: &(usize, &Import)| it.1.inner == inner && it.1.scope.is_none();
        for (at, import) in file.imports.iter().enumerate().filter(is_at_top) {
            match &import.takes {
                Takes::Name(name) if name.starts_with(char::is_uppercase) => {
                    names.push(import.local.clone());
                }
                Takes::All if depth > 0 => match self.source_of_all(file, at) {
                    Meaning::Module(module) => {
                        for other in self.files_of(&module).iter() {
                            self.type_names(other, &module.inner, depth - 1, names);
                        }
                    }
                    _ => names.push(ANY.to_owned()),
                },
                _ => {}
            }
        }
    }

    /// None for what is no trait. `None` for what must be one, with methods that are unknown.
    fn methods(&self, file: &Arc<File>, name: &Use) -> Option<Vec<String>> {
        let found =
            Some(name).filter(|it| it.path[0].name != ANY).map(|it| self.follow(file, it))?;
        let Meaning::Outside(path) = found.meaning else {
            let item = found.trail.last().and_then(Step::item).filter(|it| it.kind == Kind::Trait);
            return Some(
                item.iter().flat_map(|it| &it.members).flat_map(|it| it.names.clone()).collect(),
            );
        };
        let path = path.join("::");
        if let Some(methods) = self.memory.borrow().traits.get(&path) {
            return Some(methods.clone());
        }
        let is_named = |step: &&Step| step.import().is_some_and(|it| it.takes != Takes::All);
        let Some(step @ Step { entry: Entry::Import(_), .. }) = found.trail.iter().find(is_named)
        else {
            return Some(Vec::new());
        };
        let import = step.import()?;
        if let (Takes::Name(name), Some(entry)) = (&import.takes, import.spans.first()) {
            let at = occurrences(&step.file.text[entry.clone()], name).next();
            let place = self.place_on_disk(&step.file, entry.start + at.unwrap_or(0));
            self.questions.borrow_mut().entry(path).or_insert((step.file.path.clone(), place));
        }
        // On disk, since a move takes the uses away.
        let is_spelled = |path: &PathBuf| {
            read(path).is_some_and(|it| occurrences(&it, &import.local).nth(1).is_some())
        };
        (import.offers || [&step.file.path].into_iter().chain(self.near.first()).any(is_spelled))
            .then(Vec::new)
    }
}
