//! The attributes that Django gives a model. Classes are read by their indentation, without
//! parsing, since a hook may ask about many.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::Sources;
use crate::word::{occurrences, words};

/// Every model has these.
const ALWAYS: &str =
    "DoesNotExist MultipleObjectsReturned NotUpdated _meta _default_manager _base_manager";
/// The models of Django and of its REST framework that projects use or build on.
const LIBRARY: &str = "Model User AbstractUser AbstractBaseUser PermissionsMixin Group Permission \
    ContentType Site Session LogEntry Token";
const RELATIONS: [&str; 3] = ["ForeignKey", "OneToOneField", "ManyToManyField"];
/// So many classes are followed from one name.
const MAX_LINEAGE: usize = 200;

pub(super) fn is_field_class(name: &str) -> bool {
    ["Field", "ForeignKey", "GenericRelation"].iter().any(|it| name.ends_with(it))
        && name != "Field"
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn class_name(line: &str) -> Option<&str> {
    words(line.trim_start().strip_prefix("class ")?).next()
}

/// The class around a line, which is counted from 0.
pub(super) fn enclosing_class(text: &str, number: usize) -> Option<&str> {
    let above = Vec::from_iter(text.lines().take(number + 1));
    let mut depth = usize::MAX;
    let heads = above.into_iter().rev().filter(|it| is_statement(it)).filter(|line| {
        let is_outer = indent(line) < depth;
        depth = depth.min(indent(line));
        is_outer
    });
    heads.into_iter().find_map(class_name)
}

fn is_statement(line: &str) -> bool {
    line.trim_start().starts_with(|it: char| it.is_alphabetic() || it == '_' || it == '@')
}

/// The bases and the body of each class of this name in a text.
fn classes<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = (&'t str, &'t str)> {
    occurrences(text, name).filter_map(move |at| {
        let head = text[..at].rsplit('\n').next().filter(|it| it.trim() == "class")?;
        let (bases, rest) = text[at + name.len()..].split_once(':')?;
        let mut lines = rest.split_inclusive('\n');
        let first = lines.next()?.len();
        let inner = lines.take_while(|it| indent(it) > indent(head) || !is_statement(it));
        Some((bases, &rest[..first + inner.map(str::len).sum::<usize>()]))
    })
}

/// For each `name = a.Class(` in a text, the name and the class.
fn assignments(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| {
        let (target, value) = line.split_once('=')?;
        Some((target.split(':').next()?.trim(), words(value.split_once('(')?.0).last()?))
    })
}

/// A class with all that it inherits. Those of one name in several apps count as one.
#[derive(Default)]
struct Lineage {
    is_declared: bool,
    is_model: bool,
    names: Vec<String>,
    bodies: String,
}

pub(super) struct Models<'a> {
    sources: &'a Sources<'a>,
    lineages: HashMap<String, Rc<Lineage>>,
    /// The classes in the files that have a relation, by their names in lower case.
    related: OnceCell<HashMap<String, String>>,
    /// The ends of the patterns that give an abstract model's heirs their names, as in `%(class)s_notes`.
    endings: OnceCell<Vec<String>>,
}

impl<'a> Models<'a> {
    pub(super) fn new(sources: &'a Sources<'a>) -> Self {
        Self {
            sources,
            lineages: HashMap::new(),
            related: OnceCell::new(),
            endings: OnceCell::new(),
        }
    }

    /// Whether some model has a field of this name.
    pub(super) fn is_field(&self, name: &str) -> bool {
        let declares = |text: &str, at: usize| {
            let first = assignments(text[at..].lines().next().unwrap_or_default()).next();
            text[..at].ends_with(' ')
                && first.is_some_and(|it| it.0 == name && is_field_class(it.1))
        };
        self.sources
            .texts_with(name)
            .any(|text| occurrences(&text, name).any(|at| declares(&text, at)))
    }

    /// Whether a class is a model to which Django adds this attribute.
    pub(super) fn generates(&mut self, class: &str, name: &str) -> bool {
        let lineage = self.lineage(class);
        let Lineage { is_declared, is_model, bodies, names } = &*lineage;
        if !is_model {
            // A package's model is known by these alone.
            let is_class = !is_declared && class.starts_with(char::is_uppercase);
            return is_class && ["objects", "DoesNotExist"].contains(&name);
        }
        let has_field = |field: Option<&str>, kinds: &[&str]| {
            let is_kind = |class: &str| kinds.iter().any(|it| class.ends_with(it));
            field.is_some_and(|field| assignments(bodies).any(|it| it.0 == field && is_kind(it.1)))
        };
        let dated = name.strip_prefix("get_next_by_").or(name.strip_prefix("get_previous_by_"));
        let shown = name.strip_prefix("get_").and_then(|it| it.strip_suffix("_display"));
        match name {
            "id" => !bodies.contains("primary_key=True"),
            // A manager of another name takes the place of the usual one.
            "objects" => {
                !assignments(bodies)
                    .any(|it| it.1.ends_with("Manager") && it.1 != "TaggableManager")
                    || occurrences(bodies, name).any(|at| bodies[..at].ends_with(' '))
            }
            _ => {
                ALWAYS.split(' ').any(|it| it == name)
                    || name.trim_end_matches("_id").ends_with("_ptr")
                    || has_field(name.strip_suffix("_id"), &RELATIONS[..2])
                    || has_field(dated.or(shown), &["Field", "ForeignKey"])
                    || self.is_named_elsewhere(name)
                    || self.is_reverse(name, names)
            }
        }
    }

    /// Whether a relation's `related_name`, a prefetch or an annotation gives this name.
    fn is_named_elsewhere(&self, name: &str) -> bool {
        let gives_it = |text: &str, at: usize| {
            let before = text[..at].trim_end_matches(['"', '\'', ' ', '=']);
            ["related_name", "to_attr"].iter().any(|it| before.ends_with(it))
                || (text[at + name.len()..].starts_with('=') && text.contains(".annotate("))
        };
        let sources = self.sources;
        let endings = self.endings.get_or_init(|| {
            let texts = Vec::from_iter(sources.texts_with("related_name"));
            let patterns = texts.iter().flat_map(|it| it.split("%(class)s").skip(1));
            let endings =
                patterns.filter_map(|it| it.split(['"', '\'']).next()?.rsplit(")s").next());
            endings.filter(|it| !it.is_empty()).map(str::to_owned).collect()
        });
        endings.iter().any(|it| name.ends_with(it))
            || sources
                .texts_with(name)
                .any(|text| occurrences(&text, name).any(|at| gives_it(&text, at)))
    }

    /// Whether it is the usual name for the other end of a relation: `book_set`, or `book` where
    /// there is one at most.
    fn is_reverse(&mut self, name: &str, targets: &[String]) -> bool {
        let related = self.related.get_or_init(|| {
            let files =
                BTreeSet::from_iter(RELATIONS.iter().flat_map(|it| self.sources.files_with(it)));
            let texts = Vec::from_iter(files.iter().map(|it| self.sources.text(it)));
            let names = texts.iter().flat_map(|text| text.lines().filter_map(class_name));
            names.map(|it| (it.to_lowercase(), it.to_owned())).collect()
        });
        let many = name.strip_suffix("_set");
        let Some(class) = related.get(many.unwrap_or(name)).cloned() else { return false };
        let bodies = &self.lineage(&class).bodies;
        let is_kind = |class: &str| {
            RELATIONS.iter().any(|it| class.ends_with(it))
                && class.contains("OneToOne") == many.is_none()
        };
        // A relation with a `related_name` of its own does not get the usual one.
        let mut fields = bodies
            .split(" = ")
            .filter(|it| assignments(&format!("={it}")).take(1).any(|it| is_kind(it.1)));
        let is_target = |word: &str| {
            let is_user = ["AUTH_USER_MODEL", "get_user_model", "User"].contains(&word);
            word == "self"
                || targets.iter().any(|it| it == word || (is_user && it.contains("User")))
        };
        fields.any(|it| !it.contains("related_name") && words(it).any(is_target))
    }

    fn lineage(&mut self, class: &str) -> Rc<Lineage> {
        let read = || {
            let (mut lineage, mut names) = (Lineage::default(), vec![class.to_owned()]);
            for next in 0..MAX_LINEAGE {
                let Some(name) = names.get(next).cloned() else { break };
                let is_library = LIBRARY.split(' ').any(|it| it == name);
                let mut is_declared = false;
                // Nearly every file of a project mentions the base of all models.
                for text in self.sources.texts_with(if name == "Model" { "" } else { &name }) {
                    for (bases, body) in classes(&text, &name) {
                        is_declared = true;
                        lineage.is_model |= body.contains("= models.");
                        lineage.bodies.push_str(body);
                        let is_new = |it: &&str| {
                            it.starts_with(char::is_uppercase) && !names.iter().any(|own| own == it)
                        };
                        names
                            .extend(Vec::from_iter(words(bases).filter(is_new).map(str::to_owned)));
                    }
                }
                lineage.is_declared |= is_declared;
                lineage.is_model |= is_library && !is_declared;
            }
            Rc::new(Lineage { names, ..lineage })
        };
        let found = self.lineages.get(class).cloned().unwrap_or_else(read);
        Rc::clone(self.lineages.entry(class.to_owned()).or_insert(found))
    }
}
