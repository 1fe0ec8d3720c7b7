//! The attributes that Django gives a model.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use super::classes::{Field, before_call, class_name, classes, field, fields};
use crate::Sources;
use crate::word::{is_among, occurrences, words};

/// Every model has these.
const ALWAYS: &str =
    "DoesNotExist MultipleObjectsReturned NotUpdated _meta _default_manager _base_manager";
/// The class `Model` declares these.
const OF_BASE: &str = "pk save asave save_base delete adelete refresh_from_db arefresh_from_db clean \
    full_clean clean_fields validate_unique validate_constraints get_deferred_fields serializable_value _state";
/// The models of Django and of its REST framework that projects use or build on.
const LIBRARY: &str = "Model User AbstractUser AbstractBaseUser PermissionsMixin Group Permission \
    ContentType Site Session LogEntry Token";
const RELATIONS: [&str; 4] = ["ForeignKey", "ParentalKey", "OneToOneField", "ManyToManyField"];
/// So many classes are followed from one name.
const MAX_LINEAGE: usize = 200;

fn is_named_as_field(class: &str) -> bool {
    ["Field", "GenericRelation"].iter().chain(&RELATIONS).any(|it| class.ends_with(it))
}

fn is_relation(field: &Field<'_>) -> bool {
    RELATIONS.iter().any(|it| field.kind.ends_with(it))
}

/// A class with all that it inherits. Those of one name in several apps count as one.
#[derive(Default)]
struct Lineage {
    names: Vec<String>,
    /// Those of the names that the project does not declare.
    foreign: Vec<String>,
    bodies: String,
    /// Whether any of them is declared in a file that imports Django's database layer.
    has_database: bool,
}

impl Lineage {
    fn is_model(&self) -> bool {
        self.foreign.iter().any(|it| is_among(LIBRARY, it))
            || (self.has_database && self.bodies.contains("= models."))
    }

    /// Whether a relation can lead to it. One to `Order` leads to `AbstractOrder` too.
    fn is_target_of(&self, relation: &Field<'_>) -> bool {
        words(relation.arguments).any(|word| {
            let is_user = ["AUTH_USER_MODEL", "get_user_model", "User"].contains(&word);
            let is_it = |own: &String| {
                own.trim_start_matches("Abstract") == word || (is_user && own.contains("User"))
            };
            word == "self" || self.names.iter().any(is_it)
        })
    }
}

pub(super) struct Models<'a> {
    sources: &'a Sources<'a>,
    lineages: RefCell<HashMap<String, Rc<Lineage>>>,
    /// The classes in the files that have a relation, by their names in lower case.
    related: OnceCell<HashMap<String, String>>,
    /// The ends of the patterns that give an abstract model's heirs their names, as in `%(class)s_notes`.
    endings: OnceCell<Vec<String>>,
}

impl<'a> Models<'a> {
    pub(super) fn new(sources: &'a Sources<'a>) -> Self {
        let (lineages, related, endings) = Default::default();
        Self { sources, lineages, related, endings }
    }

    /// Migrations are left out, since they keep the names that models once had.
    fn texts_with(&self, word: &str) -> impl Iterator<Item = Arc<str>> {
        let files = self.sources.files_with(word).into_iter();
        let current = files.filter(|it| !it.parent().is_some_and(|it| it.ends_with("migrations")));
        current.map(|it| self.sources.text(&it))
    }

    /// Whether a class is one of Django's or a package's fields, or the project's own heir of one.
    pub(super) fn is_field_class(&self, class: &str) -> bool {
        is_named_as_field(class) && class != "Field" && {
            let lineage = self.lineage(class);
            lineage.bodies.is_empty()
                || (lineage.has_database
                    && lineage.names[1..].iter().any(|it| is_named_as_field(it)))
        }
    }

    /// For each field of this name in any model, its arguments.
    pub(super) fn fields_named(&self, name: &str) -> Vec<String> {
        let mut found = Vec::new();
        for text in self.texts_with(name).filter(|it| it.contains("django.db")) {
            let starts = occurrences(&text, name).filter(|at| text[..*at].ends_with([' ', '\t']));
            let own = starts
                .filter_map(|at| field(&text[at..]))
                .filter(|it| it.name == name && is_named_as_field(it.kind));
            found.extend(own.map(|it| it.arguments.to_owned()));
        }
        found
    }

    /// Whether the model that a relation of this name leads to may have an attribute.
    pub(super) fn may_lead_to(&self, relation: &str, name: &str) -> bool {
        let has_it = |arguments: &String| {
            let Some(target) = arguments.split(',').next().and_then(|it| words(it).last()) else {
                return true;
            };
            let lineage = self.lineage(target);
            lineage.foreign.iter().any(|it| it != "Model")
                || occurrences(&lineage.bodies, name).next().is_some()
                || is_among(OF_BASE, name)
                || self.generates(target, name)
        };
        let all = self.fields_named(relation);
        all.is_empty() || all.iter().any(has_it)
    }

    /// Whether a class is a model to which Django adds this attribute.
    pub(super) fn generates(&self, class: &str, name: &str) -> bool {
        let lineage = self.lineage(class);
        let bodies = &lineage.bodies;
        if !lineage.is_model() {
            // A package's model is known by these alone.
            return bodies.is_empty()
                && class.starts_with(char::is_uppercase)
                && ["objects", "DoesNotExist"].contains(&name);
        }
        let own = |name: Option<&str>| {
            name.and_then(|name| {
                fields(bodies)
                    .find(|it| it.name == name && (name == "objects" || is_named_as_field(it.kind)))
            })
        };
        let dated = name.strip_prefix("get_next_by_").or(name.strip_prefix("get_previous_by_"));
        let shown = name.strip_prefix("get_").and_then(|it| it.strip_suffix("_display"));
        match name {
            "id" => !bodies.contains("primary_key=True"),
            // A manager of another name takes the place of the usual one.
            "objects" => {
                own(Some(name)).is_some()
                    || !fields(bodies)
                        .any(|it| it.kind.ends_with("Manager") && it.kind != "TaggableManager")
            }
            _ => {
                is_among(ALWAYS, name)
                    || name.trim_end_matches("_id").ends_with("_ptr")
                    || own(name.strip_suffix("_id")).is_some_and(|it| is_relation(&it))
                    || own(dated.or(shown)).is_some()
                    || self.is_named_elsewhere(&lineage, name)
                    || self.is_reverse(&lineage, name)
            }
        }
    }

    /// Whether a relation to the model gives it this name, or a query of it does.
    fn is_named_elsewhere(&self, model: &Lineage, name: &str) -> bool {
        let gives_it = |text: &str, at: usize| {
            let (keyword, rest) =
                (text[..at].trim_end_matches(['"', '\'', ' ', '=']), &text[at + name.len()..]);
            if keyword.ends_with("default_related_name") || keyword.ends_with("to_attr") {
                true
            } else if keyword.ends_with("related_name") {
                let line = before_call(text, at).rfind('\n').map_or(0, |it| it + 1);
                field(&text[line..]).is_none_or(|it| model.is_target_of(&it))
            } else {
                let query = rest
                    .starts_with('=')
                    .then(|| before_call(text, at).strip_suffix(".annotate"))
                    .flatten();
                // Where a query does not start at a model's name, it can be of any.
                let start =
                    query.map(|it| it.rsplit("\n\n").next().unwrap_or(it).rsplit_once(".objects"));
                start.is_some_and(|it| {
                    it.and_then(|it| words(it.0).last()).is_none_or(|it| {
                        it.starts_with(char::is_lowercase)
                            || model.names.iter().any(|own| own == it)
                    })
                })
            }
        };
        let endings = self.endings.get_or_init(|| {
            let texts = Vec::from_iter(self.texts_with("related_name"));
            let patterns = texts.iter().flat_map(|it| it.split("%(class)s").skip(1));
            let endings =
                patterns.filter_map(|it| it.split(['"', '\'']).next()?.rsplit(")s").next());
            endings.filter(|it| !it.is_empty()).map(str::to_owned).collect()
        });
        endings.iter().any(|it| name.ends_with(it))
            || self
                .texts_with(name)
                .any(|text| occurrences(&text, name).any(|at| gives_it(&text, at)))
    }

    /// Whether it is the usual name for the other end of a relation: `book_set`, or `book` where
    /// there is one at most. A relation with a `related_name` does not get that.
    fn is_reverse(&self, model: &Lineage, name: &str) -> bool {
        let related = self.related.get_or_init(|| {
            let texts = BTreeSet::from_iter(RELATIONS.iter().flat_map(|it| self.texts_with(it)));
            let names = texts.iter().flat_map(|text| text.lines().filter_map(class_name));
            names
                .map(|it| (it.trim_start_matches("Abstract").to_lowercase(), it.to_owned()))
                .collect()
        });
        let many = name.strip_suffix("_set");
        related.get(many.unwrap_or(name)).is_some_and(|class| {
            fields(&self.lineage(class).bodies).filter(is_relation).any(|it| {
                it.kind.contains("OneToOne") == many.is_none()
                    && !it.arguments.contains("related_name")
                    && model.is_target_of(&it)
            })
        })
    }

    fn lineage(&self, class: &str) -> Rc<Lineage> {
        let read = || {
            let mut lineage = Lineage { names: vec![class.to_owned()], ..Lineage::default() };
            for next in 0..MAX_LINEAGE {
                let Some(name) = lineage.names.get(next).cloned() else { break };
                let known = lineage.bodies.len();
                // Nearly every file of a project mentions the base of all models.
                for text in (name != "Model").then(|| self.texts_with(&name)).into_iter().flatten()
                {
                    for (bases, body) in classes(&text, &name) {
                        lineage.has_database |= text.contains("django.db");
                        lineage.bodies.push_str(body);
                        for base in words(bases).filter(|it| it.starts_with(char::is_uppercase)) {
                            let is_new = !lineage.names.iter().any(|it| it == base);
                            lineage.names.extend(is_new.then(|| base.to_owned()));
                        }
                    }
                }
                lineage.foreign.extend((lineage.bodies.len() == known).then_some(name));
            }
            Rc::new(lineage)
        };
        Rc::clone(self.lineages.borrow_mut().entry(class.to_owned()).or_insert_with(read))
    }
}
