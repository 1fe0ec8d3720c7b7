//! Finds declarations and their parameters in formatted code. It shares nothing with the product's
//! parsers, so that a fault of theirs cannot hide a call from the measure.

use std::ops::Range;

use anyhow::Result;
use regex::{Captures, Regex};

use super::parameters::{self, Parameter};
use crate::projects::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Function,
    Type,
    Constant,
    Method,
}

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub path: String,
    pub name: String,
    pub kind: Kind,
    /// Of its name, in bytes.
    pub offset: usize,
    pub line: usize,
    /// The first line of the class or `impl` that holds a method.
    pub owner: String,
    /// `None` where there is no list, or the language fixes it, or a parameter has no name.
    pub parameters: Option<Vec<Parameter>>,
}

pub(super) struct Reader {
    language: Language,
    comments_and_strings: Regex,
    /// Each captures the name in the one group that takes part.
    patterns: Vec<(Kind, Regex)>,
    /// The first line of what can hold methods, in languages that nest them.
    owner: Option<Regex>,
    /// What comes before a method's name, or the name, when the language fixes its parameters.
    fixed: Regex,
}

impl Reader {
    pub(super) fn new(language: Language) -> Result<Self> {
        const QUOTED: &str = r#""(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'"#;
        let c_like = format!(r"(?<comment>//[^\n]*|/\*.*?\*/)|`(\\.|[^`\\])*`|{QUOTED}");
        let (hidden, patterns, owner, fixed) = match language {
            Language::Python => (
                format!(r#"(?<comment>#[^\n]*)|""".*?"""|'''.*?'''|{QUOTED}"#),
                [
                    r"^(?:async )?def (\w+)",
                    r"^class (\w+)",
                    r"^([A-Za-z]\w*|_[A-Za-z]\w*)(?:: [^=\n]+)? = ",
                    r"^    (?:async )?def (\w+)",
                ],
                Some("^class "),
                r"(property|\.setter)\s+def \w+$|def __\w+__$",
            ),
            Language::TypeScript | Language::JavaScript => (
                c_like,
                [
                    r"^(?:export )?(?:async )?function\*? (\w+)",
                    r"^(?:export )?(?:abstract )?(?:class|interface|type|enum) (\w+)",
                    r"^(?:export )?const (\w+)\b",
                    r"^  (?:(?:public|protected|private|static|async|override) )*(#?\w+) ?[(<]|^\w+\.prototype\.(\w+) = function",
                ],
                Some(r"^(export )?(abstract )?class |\.prototype\.\w+$"),
                r" constructor$",
            ),
            Language::Rust => (
                r##"(?<comment>//[^\n]*|/\*.*?\*/)|\br#".*?"#|\br"[^"]*"|"(\\.|[^"\\])*"|'(\\.[^'\n]*|[^'\\])'"##.into(),
                [
                    r"^(?:pub(?:\(\w+\))? )?(?:const |async |unsafe )*fn (\w+)",
                    r"^(?:pub(?:\(\w+\))? )?(?:struct|enum|trait|type) (\w+)",
                    r"^(?:pub(?:\(\w+\))? )?(?:const|static) (\w+):",
                    r"^    (?:pub(?:\(\w+\))? )?(?:const |async |unsafe )*fn (\w+)",
                ],
                Some(r"^(unsafe )?impl|^(pub(\(\w+\))? )?trait "),
                r"fn (fmt|next|size_hint|count|from|from_str|try_from|index|deref|deref_mut|drop|clone|default)$",
            ),
            Language::Go => (
                c_like,
                [r"^func (\w+)", r"^type (\w+)", r"^(?:const|var) ([A-Za-z]\w*)", r"^func \([^)]*\) (\w+)"],
                None,
                r"\) (String|Error|Read|ReadRune|Write|WriteByte|Len|Less|Swap)$",
            ),
        };
        let kinds = [Kind::Function, Kind::Type, Kind::Constant, Kind::Method];
        let compile = |(kind, pattern)| Ok((kind, Regex::new(&format!("(?m){pattern}"))?));
        Ok(Self {
            language,
            comments_and_strings: Regex::new(&format!("(?s){hidden}"))?,
            patterns: kinds.into_iter().zip(patterns).map(compile).collect::<Result<_>>()?,
            owner: owner.map(Regex::new).transpose()?,
            fixed: Regex::new(fixed)?,
        })
    }

    /// The text with spaces for its comments and quotes for its strings, at the same offsets.
    pub(super) fn code(&self, text: &str) -> String {
        self.blank(text, true)
    }

    /// A file's declarations. Of overloads, it gives the last, which has the body.
    pub(super) fn declarations(&self, path: &str, text: &str) -> Vec<Declaration> {
        let (code, with_strings) = (self.code(text), self.blank(text, false));
        let mut all: Vec<Declaration> = Vec::new();
        for (kind, pattern) in &self.patterns {
            for found in pattern.captures_iter(&code) {
                let Some(name) = found.iter().skip(1).flatten().next() else { continue };
                let (before, after) = (&code[..name.end()], &code[name.end()..]);
                let Some(owner) = self.owner(*kind, before) else { continue };
                if after.starts_with(" = require(") {
                    continue;
                }
                let near = &before[before.rmatch_indices('\n').nth(1).map_or(0, |it| it.0)..];
                let is_free = matches!(kind, Kind::Function | Kind::Method)
                    && (name.as_str() == "__init__" || !self.fixed.is_match(near));
                let list = is_free.then(|| list_after(&code, name.end())).flatten();
                let parameters = list.and_then(|it| {
                    parameters::parse(self.language, &code[it.clone()], &with_strings[it])
                });
                all.retain(|it| it.name != name.as_str() || it.owner != owner);
                all.push(Declaration {
                    path: path.into(),
                    name: name.as_str().into(),
                    kind: *kind,
                    offset: name.start(),
                    line: text[..name.start()].split('\n').count(),
                    owner: owner.into(),
                    parameters,
                });
            }
        }
        all
    }

    /// Empty for what is no method, and `None` for what only looks like one.
    fn owner<'a>(&self, kind: Kind, before: &'a str) -> Option<&'a str> {
        if kind != Kind::Method {
            return Some("");
        }
        let is_head = |it: &&str| it.starts_with(char::is_alphabetic) && !it.starts_with("where");
        let head = before.lines().rev().find(is_head)?;
        self.owner.as_ref().is_none_or(|it| it.is_match(head)).then_some(head)
    }

    fn blank(&self, text: &str, strings_too: bool) -> String {
        let blank = |found: &Captures| match found.name("comment") {
            Some(_) => " ".repeat(found[0].len()),
            None if strings_too => "\"".repeat(found[0].len()),
            None => found[0].to_owned(),
        };
        self.comments_and_strings.replace_all(text, blank).into_owned()
    }
}

/// What is inside the first parentheses after a name and its type parameters.
fn list_after(code: &str, name_end: usize) -> Option<Range<usize>> {
    let mut outermost = parameters::outermost(&code[name_end..], true);
    let (open, _) = outermost.find(|&(_, it)| it == '(')?;
    let (close, _) = outermost.next()?;
    Some(name_end + open + 1..name_end + close)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(language: Language, text: &str, expected: &[&str]) {
        let describe = |it: Declaration| {
            let list = it.parameters.map(|it| parameters::list(&it)).unwrap_or_default();
            format!("{} {:?} {}{list}", it.line, it.kind, it.name)
        };
        let found = Reader::new(language).unwrap().declarations("file", text);
        assert_eq!(Vec::from_iter(found.into_iter().map(describe)), expected);
    }

    #[test]
    fn python() {
        let text = "'''\ndef no(): é\n'''\ndef f(a): ...\ndef f(\n    a,  # one, two\n    b=', )',\n):\n    \
            def inner(): ...\nclass C:\n    @property\n    def p(self): ...\n    def m(self): ...\nN = 1\n";
        let found = [
            "5 Function f(a, b=', )')",
            "10 Type C",
            "14 Constant N",
            "12 Method p",
            "13 Method m(self)",
        ];
        check(Language::Python, text, &found);
    }

    #[test]
    fn typescript() {
        let text = "const x = require('x')\nexport function f<T extends () => void>(a: Map<T, T>, b?: T) {\n  \
            if (a) {}\n}\nclass C {\n  #m({ a }: T) {}\n}\n";
        check(
            Language::TypeScript,
            text,
            &["2 Function f(a: Map<T, T>, b?: T)", "5 Type C", "6 Method #m"],
        );
    }

    #[test]
    fn javascript() {
        let text = "R.prototype.on = function on (a) {\n  if (a) {}\n}\n";
        check(Language::JavaScript, text, &["1 Method on(a)"]);
    }

    #[test]
    fn rust() {
        let text = "impl<'a> T<'a> {\n    pub(crate) fn m(&'a self, f: impl Fn(u8, u8) -> u8) {}\n}\n\
            mod tests {\n    fn t() {}\n}\n";
        check(Language::Rust, text, &["2 Method m(&'a self, f: impl Fn(u8, u8) -> u8)"]);
    }

    #[test]
    fn go() {
        let text = "func (r *R) M(a, b int, c ...string) {}\nfunc F(int, string) {}\n";
        check(Language::Go, text, &["2 Function F", "1 Method M(a int, b int, c ...string)"]);
    }
}
