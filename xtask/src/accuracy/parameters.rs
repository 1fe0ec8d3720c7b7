//! Reads a parameter list, and changes it in ways that the language allows.

use std::ops::Range;

use fastrand::Rng;

use crate::projects::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Receiver,
    Required,
    Optional,
    /// A variadic parameter, or a marker such as Python's `*`. Nothing is moved across it.
    Barrier,
}

#[derive(Clone, Debug)]
pub(super) struct Parameter {
    pub name: String,
    pub text: String,
    role: Role,
}

impl Parameter {
    /// One more required parameter, which the build allows to be unused, and which takes a `0`.
    pub(super) fn seeded(language: Language) -> Self {
        let (name, rest) = match language {
            Language::Python | Language::JavaScript => ("seeded", ""),
            Language::TypeScript => ("_seeded", ": number"),
            Language::Rust => ("_seeded", ": u8"),
            Language::Go => ("seeded", " int"),
        };
        Self { name: name.into(), text: format!("{name}{rest}"), role: Role::Required }
    }
}

pub(super) fn list(parameters: &[Parameter]) -> String {
    format!("({})", Vec::from_iter(parameters.iter().map(|it| it.text.as_str())).join(", "))
}

/// Reads what is between the parentheses. `code` is `text` with its strings blanked.
/// Gives `None` if a parameter has no name to match it by.
pub(super) fn parse(language: Language, code: &str, text: &str) -> Option<Vec<Parameter>> {
    let has_angles = matches!(language, Language::TypeScript | Language::Rust);
    let commas = outermost(code, has_angles).filter(|&(_, it)| it == ',').map(|(at, _)| at);
    let (mut all, mut start) = (Vec::new(), 0);
    for end in commas.chain([code.len()]) {
        let (code, text) = (code[start..end].trim(), text[start..end].trim());
        start = end + 1;
        if code.is_empty() {
            continue;
        }
        let head = code.split([':', '=']).next()?.trim();
        let mut words = head.split(|it: char| !it.is_alphanumeric() && it != '_');
        let name = if language == Language::Rust { words.next_back() } else { words.next() }?;
        let mut signs = outermost(code, has_angles);
        let has_default = signs.any(|(at, it)| it == '=' && !code[at..].starts_with("=>"));
        let role = match name {
            "self" | "cls" | "this" if all.is_empty() && language != Language::Go => Role::Receiver,
            _ if code.starts_with(['*', '/', '.']) || head.contains(" ...") => Role::Barrier,
            "" | "_" => return None,
            _ if has_default || head.ends_with('?') => Role::Optional,
            _ => Role::Required,
        };
        let text = Vec::from_iter(text.lines().map(str::trim)).join(" ");
        all.push(Parameter { name: name.into(), text, role });
    }
    if language == Language::Go {
        // In `a, b int`, the first takes the type of the next. In `int, string`, there are no names.
        let mut next_type = None;
        for parameter in all.iter_mut().rev() {
            match parameter.text.split_once(' ') {
                Some((_, own)) => next_type = Some(own.to_owned()),
                None => parameter.text += &format!(" {}", next_type.as_ref()?),
            }
        }
    }
    Some(all)
}

/// The characters that are outside all brackets, and the outermost brackets themselves.
pub(super) fn outermost(code: &str, has_angles: bool) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0;
    code.char_indices().filter(move |&(at, it)| {
        let is_angle = has_angles && !code[..at].ends_with(['=', '-']);
        if "([{".contains(it) || (it == '<' && is_angle) {
            depth += 1;
            return depth == 1;
        }
        if ")]}".contains(it) || (it == '>' && is_angle) {
            depth -= 1;
        }
        depth == 0
    })
}

/// Puts `new` anywhere among the required parameters.
pub(super) fn add(parameters: &mut Vec<Parameter>, new: Parameter, rng: &mut Rng) {
    let [required, _] = runs(parameters);
    parameters.insert(rng.usize(required.start..=required.end), new);
}

pub(super) fn can_swap(parameters: &[Parameter]) -> bool {
    runs(parameters).iter().any(|run| run.len() > 1)
}

/// Swaps two required parameters, or else two optional ones.
pub(super) fn swap(parameters: &mut [Parameter], rng: &mut Rng) {
    if let Some(run) = runs(parameters).into_iter().find(|run| run.len() > 1) {
        let pair = rng.choose_multiple(run, 2);
        parameters.swap(pair[0], pair[1]);
    }
}

/// The required parameters after the receiver, and the optional ones after those.
fn runs(parameters: &[Parameter]) -> [Range<usize>; 2] {
    let run = |start: usize, role| {
        start..start + parameters[start..].iter().take_while(|it| it.role == role).count()
    };
    let required = run(run(0, Role::Receiver).end, Role::Required);
    [required.clone(), run(required.end, Role::Optional)]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Every list that a swap and then an addition make of `text`.
    fn changed(language: Language, text: &str) -> Vec<String> {
        let lists = (0..100).map(|seed| {
            let (mut all, mut rng) = (parse(language, text, text).unwrap(), Rng::with_seed(seed));
            swap(&mut all, &mut rng);
            add(&mut all, Parameter::seeded(language), &mut rng);
            list(&all)
        });
        Vec::from_iter(BTreeSet::from_iter(lists))
    }

    #[test]
    fn a_changed_list_is_valid() {
        let python = changed(Language::Python, "self, a=1, b=2, *, c, **d");
        assert_eq!(python, ["(self, seeded, b=2, a=1, *, c, **d)"]);
        let typescript = changed(Language::TypeScript, "f: () => T, a?: T");
        assert_eq!(
            typescript,
            ["(_seeded: number, f: () => T, a?: T)", "(f: () => T, _seeded: number, a?: T)"]
        );
        assert_eq!(changed(Language::Rust, "&mut self"), ["(&mut self, _seeded: u8)"]);
        assert_eq!(changed(Language::Go, "a ...int"), ["(seeded int, a ...int)"]);
    }
}
