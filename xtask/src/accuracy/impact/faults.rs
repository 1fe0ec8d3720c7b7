//! Draws faults by a seed: a function that fails when it is called, or a constant with another value.

use std::fmt;
use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::accuracy::declarations::{Kind, Reader};
use crate::accuracy::parameters::outermost;
use crate::projects::{Files, Language, Tested};

/// One in so many of the faults that are tried is in a constant.
const CONSTANT_EVERY: usize = 6;
/// Words that parentheses and a block follow, as they follow a method's name.
const KEYWORDS: [&str; 6] = ["if", "for", "while", "switch", "catch", "return"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Fault {
    pub path: String,
    line: usize,
    name: String,
    /// The bytes that `text` replaces.
    range: Range<usize>,
    text: String,
}

impl Fault {
    pub(super) fn made_in(&self, files: &Files) -> Files {
        let mut files = files.clone();
        files.entry(self.path.clone()).or_default().replace_range(self.range.clone(), &self.text);
        files
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{} `{}` gets `{}`", self.path, self.line, self.name, self.text.trim())
    }
}

/// A project's faults, in the order in which a seed tries them.
pub(super) fn draw(project: Tested, files: &Files, seed: u64) -> Result<Vec<Fault>> {
    let (finder, mut rng) = (Finder::new(project.language())?, Rng::with_seed(seed));
    let (mut functions, mut constants) = (Vec::new(), Vec::new());
    for (path, text) in files.iter().filter(|(path, _)| project.is_source(path)) {
        functions.extend(finder.in_functions(path, text));
        constants.extend(finder.in_constants(path, text));
    }
    rng.shuffle(&mut functions);
    rng.shuffle(&mut constants);
    let runs = functions.chunks(CONSTANT_EVERY - 1);
    Ok(runs.flat_map(|run| run.iter().cloned().chain(constants.pop())).collect())
}

struct Finder {
    language: Language,
    reader: Reader,
    /// Captures a function's name, or the arrow of one that has none.
    head: Regex,
    literal: Regex,
}

impl Finder {
    fn new(language: Language) -> Result<Self> {
        let head = match language {
            Language::Python => r"\bdef (\w+)",
            Language::TypeScript | Language::JavaScript => {
                r"\b(function\*? \w*)|(=>) \{|(?m:^) +(?:(?:public|protected|private|static|async|override|get|set) )*(#?\w+) ?[(<]"
            }
            Language::Rust => r"\bfn (\w+)",
            Language::Go => r"(?m:^)func (?:\([^)]*\) )?(\w+)|= (func)\(",
        };
        let (head, literal) = (Regex::new(head)?, Regex::new(r#"\b\d+\b|"{3,}"#)?);
        Ok(Self { language, reader: Reader::new(language)?, head, literal })
    }

    fn in_functions(&self, path: &str, text: &str) -> Vec<Fault> {
        let code = self.reader.code(text);
        // Rust's unit tests are in the file that they test.
        let code = code.split("#[cfg(test)]\nmod ").next().unwrap_or_default();
        let names = self.head.captures_iter(code).filter_map(|it| it.iter().flatten().nth(1));
        let names = names.filter(|name| !KEYWORDS.contains(&name.as_str()));
        let faults = names.filter_map(|name| {
            let rest = &code[name.end()..];
            let (at, statement) = match self.language {
                Language::Python => indented_body(rest)
                    .map(|(at, indent)| (at, format!("{indent}assert not __debug__\n")))?,
                // On the line of the brace, since a doctest is named by its line.
                Language::Rust => (braced_body(rest, true)?, " if true { panic!() };".into()),
                Language::Go => (braced_body(rest, false)?, " if true { panic(0) };".into()),
                _ => (braced_body(rest, true)?, " throw new Error();".into()),
            };
            let at = name.end() + at;
            Some(fault(path, text, name.range(), at..at, statement))
        });
        faults.collect()
    }

    /// Changes the first number or string on a constant's line.
    fn in_constants(&self, path: &str, text: &str) -> Vec<Fault> {
        let (code, all) = (self.reader.code(text), self.reader.declarations(path, text));
        let faults = all.iter().filter(|it| it.kind == Kind::Constant).filter_map(|it| {
            let line = code[it.offset..].lines().next()?;
            let found = self.literal.find_at(line, line.find(" = ")?)?;
            let (start, end) = (it.offset + found.start(), it.offset + found.end());
            let (range, new) = match found.as_str().parse::<u64>() {
                Ok(number) => (start..end, (number ^ 1).to_string()),
                Err(_) => {
                    let at = start + text[start..end].find(|it| !"\"'`".contains(it))?;
                    (at..at, "x".into())
                }
            };
            Some(fault(path, text, it.offset..it.offset + it.name.len(), range, new))
        });
        faults.collect()
    }
}

fn fault(path: &str, file: &str, name: Range<usize>, range: Range<usize>, text: String) -> Fault {
    let line = file[..name.start].split('\n').count();
    Fault { path: path.into(), line, name: file[name].into(), range, text }
}

/// Where the first statement of a Python function begins, after any docstring, with its indent.
/// `rest` follows the function's name. `None` for a body on the line of the head.
fn indented_body(rest: &str) -> Option<(usize, &str)> {
    let (colon, _) = outermost(rest, false).find(|&(_, it)| it == ':')?;
    let (same_line, body) = rest[colon + 1..].split_once('\n')?;
    let first = body.split_inclusive('\n').find(|line| !line.trim().is_empty())?;
    let is_docstring = first.trim().trim_start_matches('r').chars().all(|it| it == '"');
    let at = rest.len() - body.len() + body.find(first)? + usize::from(is_docstring) * first.len();
    same_line.trim().is_empty().then_some((at, &first[..first.len() - first.trim_start().len()]))
}

/// The offset after the brace that opens a function's body. `None` for a call or a bare signature.
fn braced_body(rest: &str, has_angles: bool) -> Option<usize> {
    let ends_head = |at: usize| {
        !rest[at + 1..].trim_start().starts_with("where") && !rest[..at].contains("where")
    };
    // Braces after these belong to a type.
    let is_type = |at| [": ", "interface", "struct"].iter().any(|it| rest[..at].ends_with(it));
    let (at, found) = outermost(rest, has_angles).find(|&(at, it)| match it {
        '{' => !is_type(at),
        '\n' => ends_head(at),
        other => other == ';' || other == '=',
    })?;
    (found == '{').then_some(at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `marked` has a `$` at each place that must get a fault.
    fn check(language: Language, marked: &str) {
        let (finder, mut text) = (Finder::new(language).unwrap(), marked.replace('$', ""));
        let faults = [finder.in_functions("a", &text), finder.in_constants("a", &text)].concat();
        let mut places = Vec::from_iter(faults.iter().map(|it| it.range.start));
        places.sort();
        places.iter().rev().for_each(|&at| text.insert(at, '$'));
        assert_eq!(text, marked);
    }

    #[test]
    fn python() {
        let text = "N = $3\nS = '$a'\ndef f(a: int): ...\nclass C:\n    def __eq__(\n        self,\n    ) -> X[1:2]:\n        \
            '''def no():\n        '''\n$        def inner():\n$            pass\n";
        check(Language::Python, text);
    }

    #[test]
    fn typescript() {
        let text = "function f(a: T): void\nfunction f<T>(a = {}): { b: T } {$\n  g(a)\n  if (a) {}\n  \
            g(() => {$})\n}\nclass C {\n  protected override m(): void {$}\n}\n";
        check(Language::TypeScript, text);
    }

    #[test]
    fn rust() {
        let text = "trait T {\n    fn a();\n}\nimpl T for U {\n    fn a<V>() -> [u8; 2]\n    where\n        V: W,\n    \
            {$}\n}\n#[cfg(test)]\nmod tests {\n    fn t() {}\n}\n";
        check(Language::Rust, text);
    }

    #[test]
    fn go() {
        check(Language::Go, "func (r *R) M(a <-chan int) interface{} {$}\nvar f = func() {$}\n");
    }
}
