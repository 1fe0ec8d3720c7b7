//! What Django adds when it runs, and type checkers cannot see.
//!
//! An error is passed over only where the project's texts show that Django supplies the name, so a
//! misspelt or removed field is still an error.

mod models;

use std::sync::LazyLock;

use regex::Regex;

use self::models::{Models, enclosing_class, is_field_class};
use crate::word::{placed_words, words};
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
const MISMATCHES: &str = "operator assign subscript index iterable generaltype argumenttype return override attributeaccess";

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
    let is_used = !sources.files_with("django").is_empty();
    let mut models = Models::new(sources);
    errors.iter().map(|error| is_used && is_blind_spot(sources, &mut models, error)).collect()
}

fn is_blind_spot(sources: &Sources<'_>, models: &mut Models<'_>, error: &Complaint<'_>) -> bool {
    let (text, message) = (sources.text(error.path), error.message);
    let number = error.line.saturating_sub(1) as usize;
    let line = text.lines().nth(number).unwrap_or_default();
    if MISREADINGS.iter().any(|(said, written)| message.contains(said) && line.contains(written)) {
        return true;
    }
    let missing = MISSING.iter().find_map(|it| it.captures(message));
    if let Some(found) = missing.filter(|_| !message.contains("assignable")) {
        let (owner, name) = (&found["type"], &found["name"]);
        let is_in = |list: &str| list.split(' ').any(|it| it == name);
        if owner.starts_with("def ") || owner == "FunctionType" {
            return is_in(OF_FUNCTIONS);
        }
        let own = enclosing_class(&text, number).filter(|_| owner.contains("Self@"));
        let is_class = |it: &&str| !["type", "None", "Unknown", "class"].contains(it);
        // After `&`, ty adds what a condition has shown of the value.
        let members = owner.split('|').filter_map(|it| it.split('&').next()).flat_map(words);
        let classes = own.map_or_else(|| members.filter(is_class).collect(), |it| vec![it]);
        let set = format!("request.{name} =");
        let has_it = |class: &&str| match *class {
            "HttpRequest" | "WSGIRequest" | "ASGIRequest" => {
                is_in(OF_REQUESTS) || sources.texts_with(name).any(|it| it.contains(&set))
            }
            _ => is_field_class(class) || models.generates(class, name),
        };
        return !classes.is_empty() && !message.starts_with("Module") && classes.iter().all(has_it);
    }
    // Without stubs, a field has the type of its class, and not that of its value.
    let code = error.code.to_lowercase().replace('-', "");
    let names_no_type = ["No overload", "Unsupported `"].iter().any(|it| message.starts_with(it));
    if names_no_type {
        let attributes = placed_words(line).filter(|(at, _)| line[..*at].ends_with('.'));
        return attributes.into_iter().any(|(_, name)| models.is_field(name));
    }
    let is_type = |(at, word): (usize, &str)| {
        is_field_class(word) && !message[at + word.len()..].starts_with(['.', '['])
    };
    MISMATCHES.split(' ').any(|it| code.contains(it))
        && !message.contains("import symbol")
        && !message.contains("of module")
        && placed_words(message).any(is_type)
}
