//! The outline of a C header. What is not understood declares everything.

use std::path::Path;

use super::{PASTE, lexer};
use crate::scope::outline::{EVERYTHING, Item, Outline, Reach};
use crate::scope::token::{Token, balanced, find, outermost, skip, text_at, text_before};

const KEYWORDS: [&str; 16] = [
    "void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "const",
    "volatile", "struct", "union", "enum", "extern", "static",
];

pub(super) fn outline(_: &Path, text: &str) -> Outline {
    let tokens = lexer::lex(text);
    let Some(items) = tokens.as_deref().and_then(items) else {
        let mut outline = Outline::opaque();
        // The digest lets an edit to comments alone pass.
        let tokens = tokens.unwrap_or_else(|| vec![Token::mark(text)]);
        let mut item = Item::new(&tokens);
        item.declare(Reach::Everywhere, EVERYTHING);
        outline.items.push(item);
        return outline.resolved(Vec::new());
    };
    let outline = Outline { items, ..Outline::default() };
    outline.resolved(Vec::new())
}

fn items(tokens: &[Token]) -> Option<Vec<Item>> {
    let mut items = Vec::new();
    // The directives of each open `#if`, up to the current branch.
    let mut conditions = Vec::<Vec<Token>>::new();
    // The declaration being read, and the conditions of its tokens.
    let (mut pending, mut guards) = (Vec::<Token>::new(), Vec::new());
    let (mut depth, mut linkage_blocks) = (0, 0);
    for line in tokens.chunk_by(|_, next| !next.starts_line) {
        if line[0].text == "#" {
            if !pending.is_empty() {
                guards.extend(line);
                guards.push(pending[pending.len() - 1]);
            }
            match text_at(line, 1) {
                "if" | "ifdef" | "ifndef" => conditions.push(line.to_vec()),
                "elif" | "elifdef" | "elifndef" | "else" => conditions.last_mut()?.extend(line),
                "endif" => drop(conditions.pop()?),
                _ => items.push(directive(line).under(&Item::new(&conditions.concat()))),
            }
            continue;
        }
        for token in line {
            if is_cpp(token, &pending) {
                return None;
            }
            if token.text == "{" && pending.len() == 2 && pending[1].text == "\"C\"" {
                linkage_blocks += 1;
                pending.clear();
                continue;
            }
            if token.text == "}" && pending.is_empty() {
                linkage_blocks -= 1;
                continue;
            }
            if pending.is_empty() {
                guards = conditions.concat();
            }
            pending.push(*token);
            depth += i32::from(token.opens()) - i32::from(token.closes());
            let body = (depth == 0 && token.text == "}").then(|| function_body(&pending));
            let body = body.flatten();
            if depth == 0 && (token.text == ";" || body.is_some()) {
                balanced(&pending).then_some(())?;
                let surface = &pending[..body.map_or(pending.len(), |brace| brace + 1)];
                items.push(declaration(surface).under(&Item::new(&guards)));
                pending.clear();
            }
        }
    }
    (pending.is_empty() && conditions.is_empty() && linkage_blocks == 0).then_some(items)
}

/// C++ uses declarations without naming them: operators, conversions, overloads and templates.
fn is_cpp(token: &Token, pending: &[Token]) -> bool {
    matches!(token.text, "::" | "operator" | "virtual")
        || (pending.is_empty()
            && matches!(token.text, "class" | "namespace" | "template" | "using"))
}

fn function_body(tokens: &[Token]) -> Option<usize> {
    let brace = find(tokens, "{")?;
    let head = &tokens[..brace];
    // `struct __attribute__((packed)) {` also has a parenthesis before its brace.
    let has_attribute = (1..brace).any(|at| {
        matches!(head[at - 1].text, "struct" | "union" | "enum") && text_at(head, at + 1) == "("
    });
    (text_before(tokens, brace) == ")" && find(head, "=").is_none() && !has_attribute)
        .then_some(brace)
}

fn directive(line: &[Token]) -> Item {
    let mut item = Item::new(line);
    let defines = matches!(text_at(line, 1), "define" | "undef");
    item.declare(Reach::Everywhere, if defines { text_at(line, 2) } else { EVERYTHING });
    let parameters = match text_at(line, 3) {
        "(" => &line[3..skip(line, 3)],
        _ => &[],
    };
    let fixed = |at| match text_at(line, at) {
        text if parameters.iter().any(|it| it.text == text) => String::new(),
        text => text.to_owned(),
    };
    for at in (1..line.len()).filter(|&at| line[at].text == PASTE) {
        let start = (text_before(line, at - 1) != PASTE).then(|| fixed(at - 1));
        let end = (text_at(line, at + 2) != PASTE).then(|| fixed(at + 1));
        item.pastes.push((start.unwrap_or_default(), end.unwrap_or_default()));
    }
    item
}

fn declaration(tokens: &[Token]) -> Item {
    let mut item = Item::new(tokens);
    let mut names = tags_and_constants(tokens);
    match declarators(tokens) {
        Some(declarators) => names.extend(declarators),
        None => names.push(EVERYTHING),
    }
    if names.is_empty() && tokens.len() > 1 {
        names.push(EVERYTHING);
    }
    for name in names {
        item.declare(Reach::Everywhere, name);
    }
    item
}

fn tags_and_constants<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let mut names = Vec::new();
    for at in (0..tokens.len()).filter(|&at| matches!(tokens[at].text, "struct" | "union" | "enum"))
    {
        let rest = &tokens[at + 1..];
        let ends = |&it: &usize| matches!(rest[it].text, "{" | ";" | "," | "*" | ")" | "=");
        let Some(brace) = outermost(rest).find(ends).filter(|&it| rest[it].text == "{") else {
            continue;
        };
        let tag = outermost(&rest[..brace]).filter(|&it| text_at(rest, it + 1) != "(");
        names.extend(tag.filter(|&it| rest[it].is_word()).map(|it| rest[it].text));
        if tokens[at].text == "enum" {
            let body = &rest[brace + 1..skip(rest, brace).min(rest.len())];
            for it in outermost(body).filter(|&it| it == 0 || body[it - 1].text == ",") {
                // A macro that expands to the constants hides their names.
                let known = matches!(text_at(body, it + 1), "," | "=" | "}" | "");
                let name = if known { body[it].text } else { EVERYTHING };
                names.extend(body[it].is_word().then_some(name));
            }
        }
    }
    names
}

/// `None` where a macro may be doing the declaring, as in `DECLARE_LIST(item);`.
fn declarators<'a>(tokens: &[Token<'a>]) -> Option<Vec<&'a str>> {
    let is_name = |token: &Token| token.is_word() && !KEYWORDS.contains(&token.text);
    let is_macro = |text: &str| text.starts_with("__") || !text.contains(char::is_lowercase);
    // `(name)(…)`, `(*name)(…)` or `(*name)[…]`.
    let wraps_name = |at| {
        text_at(tokens, at) == "("
            && (text_at(tokens, at + 1) == "*"
                || matches!(text_at(tokens, skip(tokens, at)), "(" | "["))
    };
    let (mut names, mut named) = (Vec::new(), false);
    for at in outermost(tokens) {
        let (token, next) = (&tokens[at], text_at(tokens, at + 1));
        if token.text == "," {
            named = false;
        } else if named {
            continue;
        } else if wraps_name(at) {
            let inside = tokens[at + 1..].iter().take_while(|it| !it.closes());
            let inside = inside.take_while(|it| it.text != "(" || tokens[at + 1].text != "*");
            names.extend(inside.filter(|it| is_name(it)).map(|it| it.text));
            named = true;
        } else if is_name(token) && !wraps_name(at + 1) {
            if next == "(" && (at == 0 || is_macro(token.text)) {
                return None;
            }
            named = matches!(next, "(" | "[" | ";" | "," | "=");
            let has_attribute =
                at > 0 && tokens.get(at + 1).is_some_and(|it| it.is_word() && is_macro(next));
            names.extend((named || has_attribute).then_some(token.text));
        }
    }
    Some(names)
}
