//! One call of an action: its request, and whether a tree shows that it did its job.

use clap::ValueEnum;
use serde_json::{Value, json};

use crate::accuracy::declarations::{Declaration, Kind, Reader};
use crate::accuracy::parameters::{self, Parameter};
use crate::projects::Files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub(super) enum Action {
    Move,
    ChangeSignature,
    Rename,
}

pub(super) struct Call {
    /// Its place among the calls that the seed draws for its project and action.
    pub number: usize,
    pub subject: Declaration,
    pub change: Change,
}

pub(super) enum Change {
    Move { target: String, companion: Option<Declaration> },
    Signature { parameters: Vec<Parameter>, added: Option<String> },
    Rename,
}

impl Call {
    /// The arguments of its preview.
    pub(super) fn request(&self) -> Value {
        let Declaration { path, line, name, .. } = &self.subject;
        match &self.change {
            Change::Move { target, companion: None } => json!({
                "action": "move", "file": path, "line": line, "symbol": name, "new_name": target,
            }),
            Change::Move { target, companion: Some(other) } => json!({
                "action": "move", "file": path, "symbol": format!("{name}, {}", other.name),
                "new_name": target,
            }),
            Change::Signature { parameters, added } => {
                let mut request = json!({
                    "action": "change_signature", "file": path, "line": line, "symbol": name,
                    "text": parameters::list(parameters),
                });
                if let Some(added) = added {
                    request["payload"] = json!({added: "0"});
                }
                request
            }
            Change::Rename => self.rename(),
        }
    }

    /// The preview of a rename of the same symbol.
    pub(super) fn rename(&self) -> Value {
        let Declaration { path, line, name, .. } = &self.subject;
        json!({
            "action": "rename", "file": path, "line": line, "symbol": name,
            "new_name": self.new_name(),
        })
    }

    /// The declarations that it names.
    pub(super) fn subjects(&self) -> Vec<&Declaration> {
        match &self.change {
            Change::Move { companion: Some(other), .. } => vec![&self.subject, other],
            _ => vec![&self.subject],
        }
    }

    /// What `after` lacks of the change that was asked for.
    pub(super) fn left_undone(&self, reader: &Reader, after: &Files) -> Option<String> {
        let declared =
            |path: &str| reader.declarations(path, after.get(path).map_or("", String::as_str));
        let Declaration { path, name, owner, .. } = &self.subject;
        let at_home = declared(path);
        match &self.change {
            Change::Move { target, .. } => self.subjects().into_iter().find_map(|moved| {
                let name = &moved.name;
                let is_top = |it: &&Declaration| it.kind != Kind::Method;
                // Go exports a name by its capital.
                let is_moved = |it: &Declaration| it.name.eq_ignore_ascii_case(name);
                if !declared(target).iter().filter(is_top).any(is_moved) {
                    return Some(format!("{target} does not declare {name}."));
                }
                let stays = at_home.iter().filter(is_top).any(|it| it.name == *name);
                stays.then(|| format!("{path} still declares {name}."))
            }),
            Change::Signature { parameters, .. } => {
                let now = at_home.iter().find(|it| it.name == *name && it.owner == *owner);
                let Some(now) = now.and_then(|it| it.parameters.as_ref()) else {
                    return Some(format!("{path} has no {name} with a list that can be read."));
                };
                // Types and defaults are for the build and the tests to judge.
                let is_done =
                    now.iter().map(|it| &it.name).eq(parameters.iter().map(|it| &it.name));
                (!is_done).then(|| format!("{name} in {path} has {}.", parameters::list(now)))
            }
            Change::Rename => {
                let is_done = at_home.iter().any(|it| it.name == self.new_name());
                (!is_done).then(|| format!("{path} does not declare {}.", self.new_name()))
            }
        }
    }

    fn new_name(&self) -> String {
        format!("{}Seeded", self.subject.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::projects::Language;

    #[test]
    fn a_copy_is_no_move_and_an_old_list_is_no_new_signature() {
        let (reader, text) = (Reader::new(Language::Python).unwrap(), "def f(a, b): ...\n");
        let subject = reader.declarations("a.py", text).remove(0);
        let undone = |call: &Call, files: &[(&str, &str)]| {
            let files = files.iter().map(|&(path, text)| (path.into(), text.into()));
            call.left_undone(&reader, &files.collect())
        };
        let change = Change::Move { target: "b.py".into(), companion: None };
        let mut call = Call { number: 1, subject, change };
        assert_eq!(undone(&call, &[("a.py", text)]).unwrap(), "b.py does not declare f.");
        let copied = [("a.py", text), ("b.py", text)];
        assert_eq!(undone(&call, &copied).unwrap(), "a.py still declares f.");
        assert_eq!(undone(&call, &[("a.py", "from b import f\n"), ("b.py", text)]), None);

        let parameters = parameters::parse(Language::Python, "b, a", "b, a").unwrap();
        call.change = Change::Signature { parameters, added: None };
        assert_eq!(undone(&call, &[("a.py", text)]).unwrap(), "f in a.py has (a, b).");
        assert_eq!(undone(&call, &[("a.py", "def f(\n    b,\n    a,\n): ...\n")]), None);
    }
}
