//! The outline of a Python module or stub.

mod imports;
mod lexer;

use std::collections::HashSet;
use std::path::Path;

pub(super) use imports::implied_packages;
use lexer::Line;

use super::outline::{EVERYTHING, Item, Outline, Reach, mentions};
use super::spread::{Aliases, Language};
use super::token::{Token, find, outermost, text_at, text_before};
use super::word::Word;

pub(super) const PYTHON: Language = Language { outline, module_names };

/// Python itself refuses deeper blocks.
const MAX_DEPTH: usize = 100;

fn module_names(path: &Path, _: &mut Aliases) -> Vec<Word> {
    vec![match &*path.file_stem().unwrap_or_default().to_string_lossy() {
        "__init__" => imports::package(path, 1),
        stem => Word::of(stem),
    }]
}

fn outline(path: &Path, text: &str) -> Outline {
    let Some(lines) = lexer::lines(text) else {
        return Outline::opaque();
    };
    let mut module = Module { path, outline: Outline::default(), namespaces: Vec::new() };
    module.block(&lines, &Item::default(), 0);
    for line in lines.iter().filter(|it| !imports::is_import(&it.tokens)) {
        module.outline.uses.extend(mentions(&line.tokens));
    }
    module.outline.resolved(module.namespaces)
}

struct Module<'a> {
    path: &'a Path,
    outline: Outline,
    namespaces: Vec<(Word, Word)>,
}

impl Module<'_> {
    /// Adds the statements of the module's own scope. `context` is the headers that they are under.
    fn block(&mut self, lines: &[Line], context: &Item, depth: usize) {
        if depth > MAX_DEPTH {
            self.outline.opaque = true;
            return;
        }
        let (mut decorators, mut branches) = (Vec::new(), Vec::new());
        for (line, body) in statements(lines) {
            let tokens = &line.tokens[..];
            if tokens[0].text == "@" {
                decorators.extend(tokens);
            } else if let Some((_, name)) = definition(tokens) {
                let mut surface = std::mem::take(&mut decorators);
                definition_surface(line, body, &mut surface);
                let globals = body.iter().filter(|it| it.tokens[0].text == "global");
                let globals = globals.flat_map(|it| &it.tokens[1..]).filter(|it| it.is_word());
                let names = globals.map(|token| token.text).chain([name]);
                self.push(Item::new(&surface).under(context), names);
                for inner in body.iter().filter(|it| imports::is_import(&it.tokens)) {
                    self.import(&inner.tokens, None);
                }
            } else {
                // A later branch depends on the conditions of the earlier ones.
                if !matches!(tokens[0].text, "elif" | "else" | "except" | "case") {
                    branches.clear();
                }
                branches.extend(tokens);
                let item = Item::new(&branches).under(context);
                self.block(body, &item, depth + 1);
                if imports::is_import(tokens) {
                    self.import(tokens, Some(context));
                } else {
                    self.push(item, bound_names(tokens));
                }
            }
        }
    }

    fn import(&mut self, tokens: &[Token], context: Option<&Item>) {
        let (outline, namespaces) = (&mut self.outline, &mut self.namespaces);
        imports::add(self.path, tokens, context, outline, namespaces);
    }

    fn push<'a>(&mut self, mut item: Item, names: impl IntoIterator<Item = &'a str>) {
        for name in names {
            match name {
                "__all__" => {
                    // The list changes what is exported; a change to a listed name does not.
                    item.mentions.retain(|it| it.1 == Word::of(name));
                    item.declare(Reach::Importers, EVERYTHING);
                }
                "__getattr__" => item.declare(Reach::Importers, EVERYTHING),
                _ => {}
            }
            item.declare(Reach::File, name);
            item.declare(Reach::Importers, name);
        }
        self.outline.items.push(item);
    }
}

/// Each outermost line, with the lines indented under it.
fn statements<'a, 't>(
    mut lines: &'a [Line<'t>],
) -> impl Iterator<Item = (&'a Line<'t>, &'a [Line<'t>])> {
    std::iter::from_fn(move || {
        let (line, rest) = lines.split_first()?;
        let length = rest.iter().take_while(|it| it.indent > line.indent).count();
        lines = &rest[length..];
        Some((line, &rest[..length]))
    })
}

/// The keyword and name of a `def` or `class` line.
fn definition<'a>(tokens: &[Token<'a>]) -> Option<(&'a str, &'a str)> {
    let at = usize::from(tokens[0].text == "async");
    let keyword = text_at(tokens, at);
    matches!(keyword, "def" | "class").then(|| (keyword, text_at(tokens, at + 1)))
}

/// The tokens of a definition, less the bodies that cannot change what it offers.
fn definition_surface<'a>(header: &Line<'a>, body: &[Line<'a>], surface: &mut Vec<Token<'a>>) {
    let (mut next, mut rest) = (Some(header), body);
    let (mut indents, declared) = (Vec::new(), declared_fields(header, body));
    while let Some(line) = next {
        while indents.pop_if(|indent| *indent >= line.indent).is_some() {
            surface.push(Token::mark("<dedent>"));
        }
        indents.push(line.indent);
        surface.extend(&line.tokens);
        if matches!(definition(&line.tokens), Some(("def", _))) {
            let length = rest.iter().take_while(|it| it.indent > line.indent).count();
            if let Some(traits) = sealed(&line.tokens, &rest[..length], &declared) {
                surface.extend(traits);
                rest = &rest[length..];
            }
        }
        next = rest.split_off_first();
    }
}

/// The fields of a class whose type no assignment can change: properties, and annotated names.
fn declared_fields<'a>(header: &Line, body: &[Line<'a>]) -> HashSet<&'a str> {
    let is_class = |line: &Line| matches!(definition(&line.tokens), Some(("class", _)));
    if !is_class(header) || body.iter().any(is_class) {
        return HashSet::new();
    }
    let members = Vec::from_iter(statements(body).map(|(line, _)| &line.tokens[..]));
    let properties = members.windows(2).filter_map(|pair| {
        let (_, name) = definition(pair[1])?;
        (text_at(pair[0], 0) == "@" && text_at(pair[0], 1) == "property").then_some(name)
    });
    // A bare qualifier leaves the type to be inferred.
    let has_type = |tokens: &&[Token]| {
        let kind = &tokens[..find(tokens, "=").unwrap_or(tokens.len())];
        let bare = matches!(text_before(kind, kind.len()), "Final" | "ClassVar" | ":");
        text_at(tokens, 1) == ":" && !bare
    };
    let on_self = body.iter().filter_map(|line| match &line.tokens[..] {
        [this, dot, rest @ ..] if (this.text, dot.text) == ("self", ".") => Some(rest),
        _ => None,
    });
    let annotated = members.iter().copied().chain(on_self).filter(has_type);
    properties.chain(annotated.map(|tokens| tokens[0].text)).collect()
}

/// If a function's signature says all about it, the little that a checker still takes from the body.
fn sealed<'a>(header: &[Token], body: &[Line], declared: &HashSet<&str>) -> Option<[Token<'a>; 2]> {
    find(header, "->")?;
    let receiver = text_at(header, find(header, "(")? + 1);
    let assigns_field = |tokens: &[Token]| {
        targets(tokens).any(|at| {
            let ends = !matches!(text_at(tokens, at + 3), "." | "[" | "(");
            let is_free =
                !declared.contains(text_at(tokens, at + 2)) || text_at(tokens, at + 3) == ":";
            tokens[at].text == receiver && text_at(tokens, at + 1) == "." && ends && is_free
        })
    };
    if body.iter().any(|line| assigns_field(&line.tokens)) {
        return None;
    }
    let has = |text| body.iter().flat_map(|it| &it.tokens).any(|it| it.text == text);
    if has("global") {
        return None;
    }
    // An empty method of a protocol is abstract.
    let is_empty = |line: &Line| matches!(line.tokens[0].text, "." | "pass" | "raise");
    Some([
        Token::mark(if has("yield") { "<generator>" } else { "" }),
        Token::mark(if body.iter().all(is_empty) { "<stub>" } else { "" }),
    ])
}

/// The positions of the tokens that a statement may assign to.
fn targets(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let range = match tokens[usize::from(tokens[0].text == "async" && tokens.len() > 1)].text {
        "for" => 1..find(tokens, "in").unwrap_or(0),
        "del" | "case" => 1..tokens.len(),
        "with" | "except" => {
            let alias = tokens.iter().position(|token| token.text == "as");
            alias.map_or(0..0, |at| at + 1..tokens.len())
        }
        "if" | "elif" | "else" | "while" | "try" | "finally" | "return" | "assert" => 0..0,
        _ => {
            let last_equals = || outermost(tokens).filter(|&at| tokens[at].text == "=").last();
            let annotation = find(tokens, ":").filter(|&colon| {
                colon + 1 < tokens.len() && find(tokens, "=").is_none_or(|equals| colon < equals)
            });
            0..annotation.or_else(last_equals).unwrap_or(0)
        }
    };
    range.filter(|&at| tokens[at].is_word() && text_before(tokens, at) != ".")
}

/// The names that a statement of the module's scope binds or changes.
fn bound_names<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let walrus = (0..tokens.len()).filter(|&at| text_at(tokens, at + 1) == ":=");
    let extended = (tokens[0].text == "__all__").then_some(0);
    let is_alias = tokens[0].text == "type" && tokens.get(1).is_some_and(Token::is_word);
    targets(tokens)
        .skip(usize::from(is_alias))
        .chain(walrus)
        .chain(extended)
        .map(|at| tokens[at].text)
        .collect()
}
