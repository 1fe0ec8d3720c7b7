//! What Django adds when it runs, and type checkers cannot see.
//!
//! An error is passed over only where the project's texts show that Django supplies the name, so a
//! misspelt or removed field is still an error.

mod classes;
mod models;

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use self::classes::enclosing_class;
use self::models::Models;
use crate::word::{is_among, occurrences, placed_words, words};
use crate::{Complaint, Sources};

/// How ty, pyright, pyrefly and zuban say that a type lacks an attribute.
static MISSING: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let forms = [
        r#"[`"](?<type>[^`"]+)[`"] has no attribute [`"](?<name>\w+)"#,
        r#"[Aa]ttribute [`"](?<name>\w+)[`"] (?:for class|on type|is not defined on) [`"](?<type>[^`"]+)"#,
    ];
    forms.into_iter().filter_map(|it| Regex::new(it).ok()).collect()
});

/// Parts of the codes for a value of the wrong type, in lower case and without hyphens.
const MISMATCHES: &str = "operator assign subscript index iterable generaltype \
    argumenttype return override attributeaccess";

/// Parts of a message and of its line, for types that checkers infer wrongly from Django's source.
const MISREADINGS: [(&str, &str); 9] = [
    ("NOT_PROVIDED", "default"),
    ("\"Meta\" overrides", ""),
    ("override of attribute `Meta`", ""),
    ("\"cached_property\"", "request."),
    ("parameter \"ownerclass\"", ""),
    ("parameter \"content\" of type \"bytes\"", ""),
    ("does not correctly implement __", "atomic("),
    ("None", "request.method."),
    ("for class \"WSGIRequest\"", ""),
];

/// What the usual middleware puts on a request.
const OF_REQUESTS: &str = "user auser session site LANGUAGE_CODE urlconf current_app";
/// What the admin reads from a function.
const OF_FUNCTIONS: &str = "short_description admin_order_field boolean empty_value_display \
    allowed_permissions alters_data";

/// See [`Rules::blind_spots`](crate::Rules::blind_spots).
pub(super) fn blind_spots(sources: &Sources<'_>, errors: &[Complaint<'_>]) -> Vec<bool> {
    let imports_it =
        |line: &str| ["from django", "import django"].iter().any(|it| line.starts_with(it));
    let is_used = sources.texts_with("django").any(|text| text.lines().any(imports_it));
    let models = Models::new(sources);
    errors.iter().map(|error| is_used && is_blind_spot(sources, &models, error)).collect()
}

/// See [`Rules::clues_to_blind_spots`](crate::Rules::clues_to_blind_spots).
pub(super) fn clues(old: &str, new: &str) -> Vec<String> {
    if !old.contains("django.db") {
        return Vec::new();
    }
    let [old, new] = [old, new].map(|text| HashSet::<_>::from_iter(text.lines().map(str::trim)));
    // A line that is gone may have declared the name, and a new option may have replaced it.
    let heads = old.difference(&new).filter_map(|line| {
        let mut words = words(line);
        let first = words.next().filter(|it| !["class", "def"].contains(it));
        let named = line.split("related_name").nth(1).and_then(|it| crate::word::words(it).next());
        Some([first.or_else(|| words.next())?, named.unwrap_or_default()])
    });
    let options = [("related_name", "_set"), ("primary_key", "id"), ("Manager", "objects")];
    let replaced =
        options.into_iter().filter(|it| new.difference(&old).any(|line| line.contains(it.0)));
    let all = heads.flatten().filter(|it| !["", "self", "if", "return"].contains(it));
    all.chain(replaced.map(|it| it.1)).map(str::to_lowercase).collect()
}

fn is_blind_spot(sources: &Sources<'_>, models: &Models<'_>, error: &Complaint<'_>) -> bool {
    let (number, message) = (error.line.saturating_sub(1) as usize, error.message);
    let line = error.text.lines().nth(number).unwrap_or_default();
    if MISREADINGS.iter().any(|(said, written)| message.contains(said) && line.contains(written)) {
        return true;
    }
    let missing = MISSING.iter().find_map(|it| it.captures(message));
    if let Some(found) = missing.filter(|_| !message.contains("assignable")) {
        let (owner, name) = (&found["type"], &found["name"]);
        if owner.starts_with("def ") || owner == "FunctionType" {
            return is_among(OF_FUNCTIONS, name);
        }
        let own = owner.contains("Self@").then(|| enclosing_class(error.text, number)).flatten();
        // After `&`, ty adds what a condition has shown of the value.
        let members = owner.split('|').filter_map(|it| it.split('&').next()).flat_map(words);
        let members = members.filter(|it| !is_among("type None Unknown class", it));
        let classes = own.map_or_else(|| members.collect(), |it| vec![it]);
        let has_it = |class: &&str| match *class {
            "HttpRequest" | "WSGIRequest" | "ASGIRequest" => {
                let set = format!("request.{name} =");
                is_among(OF_REQUESTS, name) || sources.texts_with(name).any(|it| it.contains(&set))
            }
            "ForeignKey" | "OneToOneField" => {
                let mut relations = occurrences(line, name)
                    .filter_map(|at| words(line[..at].strip_suffix('.')?).last())
                    .peekable();
                relations.peek().is_none() || relations.any(|it| models.may_lead_to(it, name))
            }
            _ => models.is_field_class(class) || models.generates(class, name),
        };
        return !classes.is_empty() && !message.starts_with("Module") && classes.iter().all(has_it);
    }
    // Without stubs, a field has the type of its class, and not that of its value.
    let names_no_type = ["No overload", "Unsupported `"].iter().any(|it| message.starts_with(it));
    if names_no_type {
        let mut attributes = placed_words(line).filter(|(at, _)| line[..*at].ends_with('.'));
        return attributes.any(|(_, name)| !models.fields_named(name).is_empty());
    }
    let is_type = |(at, word): (usize, &str)| {
        !message[at + word.len()..].starts_with(['.', '[']) && models.is_field_class(word)
    };
    let code = error.code.to_lowercase().replace('-', "");
    MISMATCHES.split_whitespace().any(|it| code.contains(it))
        && !["import symbol", "of module"].iter().any(|it| message.contains(it))
        && placed_words(message).any(is_type)
}
