//! Just enough grammar to find statements, their names, and the bodies that an annotation seals.

use std::ops::Range;

use crate::scope::token::{Kind, Token, find, outermost, skip, text_at, text_before};

const DECLARATIONS: [&str; 10] = [
    "function",
    "class",
    "interface",
    "type",
    "enum",
    "namespace",
    "module",
    "const",
    "let",
    "var",
];
const MODIFIERS: [&str; 5] = ["export", "default", "declare", "abstract", "async"];
/// Words that join what is before them to what is after.
const INFIXES: [&str; 11] = [
    "extends",
    "implements",
    "as",
    "satisfies",
    "is",
    "in",
    "instanceof",
    "from",
    "else",
    "catch",
    "finally",
];
/// Words that need something after them.
const PREFIXES: [&str; 8] =
    ["keyof", "typeof", "readonly", "infer", "asserts", "unique", "new", "await"];

fn is_keyword(text: &str) -> bool {
    text == "import" || MODIFIERS.contains(&text) || DECLARATIONS.contains(&text)
}

/// Whether an expression or a type can end with this token.
fn can_end(token: &Token) -> bool {
    match token.kind {
        Kind::Word => !INFIXES.contains(&token.text) && !PREFIXES.contains(&token.text),
        Kind::Mark => token.closes() || matches!(token.text, ">" | "/>"),
        Kind::Text | Kind::Literal => true,
    }
}

/// The top-level statements, with or without semicolons.
pub(super) fn statements(tokens: &[Token]) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    let mut decorating = text_at(tokens, 0) == "@";
    for at in outermost(tokens).skip(1) {
        let (previous, token) = (&tokens[at - 1], &tokens[at]);
        let begins = token.text == "@" || (token.is_word() && !INFIXES.contains(&token.text));
        let keyword = token.text == "@" || is_keyword(token.text);
        let ended = match previous.text {
            "}" => token.starts_line || keyword,
            ">" | "!" | "+" | "-" => token.starts_line && keyword,
            "export" | "default" | "const" | "let" | "var" | "function" | "class" | "import" => {
                token.starts_line && matches!(text_before(tokens, at - 1), "as" | ".")
            }
            _ => token.starts_line && can_end(previous),
        };
        // No statement has an `export` further on at the start of a line.
        let certain = token.starts_line && token.text == "export";
        if previous.text == ";" || (!decorating && (certain || (begins && ended))) {
            starts.push(at);
            decorating = false;
        }
        let leads = starts.last() == Some(&at) || MODIFIERS.contains(&previous.text);
        decorating = (decorating || (leads && token.text == "@")) && token.text != "class";
    }
    starts.push(tokens.len());
    let ranges = starts.windows(2).map(|pair| pair[0]..pair[1]);
    ranges.filter(|range| !range.is_empty()).collect()
}

/// A statement's modifiers, and the rest of it from its keyword on.
pub(super) fn split_modifiers<'a, 't>(
    tokens: &'a [Token<'t>],
) -> (&'a [Token<'t>], &'a [Token<'t>]) {
    let at = outermost(tokens).find(|&at| !MODIFIERS.contains(&tokens[at].text));
    let at = at.unwrap_or(tokens.len());
    tokens.split_at(match (text_at(tokens, at), text_at(tokens, at + 1)) {
        ("@", _) => find(tokens, "class").unwrap_or(at),
        ("const", "enum") => at + 1,
        _ => at,
    })
}

/// The names that a statement without its modifiers declares.
pub(super) fn declared<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let keyword = text_at(tokens, 0);
    if matches!(keyword, "const" | "let" | "var" | "using") {
        let starts = outermost(tokens).filter(|&at| at == 1 || text_before(tokens, at) == ",");
        return starts
            .map(|at| at..skip(tokens, at))
            .filter(|it| matches!(text_at(tokens, it.end), "=" | ":" | "," | ";" | "!" | ""))
            .flat_map(|pattern| &tokens[pattern])
            .filter_map(|token| token.is_word().then_some(token.text))
            .collect();
    }
    let name = if DECLARATIONS.contains(&keyword) || keyword == "import" {
        tokens.get(1 + usize::from(text_at(tokens, 1) == "*"))
    } else {
        // `f.property = …` adds to the type of `f`.
        let assigns = text_at(tokens, 1) == "." && find(tokens, "=").is_some();
        tokens.first().filter(|_| assigns)
    };
    let name = name.filter(|it| it.is_word() && !matches!(it.text, "extends" | "implements"));
    name.map(|token| token.text).into_iter().collect()
}

/// Every word that a block of ambient declarations may declare, members included.
pub(super) fn declared_within<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    let declares = |&at: &usize| {
        let named = DECLARATIONS.contains(&text_before(tokens, at)) && !is_keyword(tokens[at].text);
        tokens[at].is_word() && (named || matches!(text_at(tokens, at + 1), ":" | "?" | "(" | "="))
    };
    (0..tokens.len()).filter(declares).map(|at| tokens[at].text)
}

/// The statement without the bodies and initializers whose type is written out.
pub(super) fn surface<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let (modifiers, rest) = split_modifiers(tokens);
    if matches!(text_at(rest, 0), "const" | "let" | "var")
        && text_at(rest, 2) == ":"
        && let Some(equals) = find(rest, "=")
        && find(&rest[equals..], ",").is_none()
        // The `=` may be the default of a type parameter.
        && angle_depth(&rest[..equals]) == 0
    {
        return tokens[..modifiers.len() + equals].to_vec();
    }
    let (mut kept, mut at) = (Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let body = (token.text == "(").then(|| sealed_body(tokens, at));
        match body.flatten() {
            Some(body) => {
                kept.extend(&tokens[at..body]);
                kept.push(Token::mark("<body>"));
                at = skip(tokens, body);
            }
            None => {
                kept.push(*token);
                at += 1;
            }
        }
    }
    kept
}

fn angle_depth(tokens: &[Token]) -> i32 {
    let step = |it: &Token| i32::from(it.text == "<") - i32::from(it.text == ">");
    tokens.iter().map(step).sum()
}

/// Where the body starts, if the parenthesis at `open` begins `(…): Type {` or `= (…): Type => {`.
fn sealed_body(tokens: &[Token], open: usize) -> Option<usize> {
    let colon = skip(tokens, open);
    (text_at(tokens, colon) == ":").then_some(())?;
    // Elsewhere the colon may be that of `a ? (b) : c => {`.
    let is_arrow = matches!(text_before(tokens, open), "=" | "async");
    let (mut at, mut angles) = (colon + 1, 0);
    loop {
        let (previous, token) = (&tokens[at - 1], tokens.get(at)?);
        let after_type = can_end(previous);
        match token.text {
            "<" => angles += 1,
            ">" => angles -= 1,
            _ if token.closes() || token.text == ";" => return None,
            _ if angles > 0 => {}
            "{" if after_type => return Some(at),
            "=>" if is_arrow && previous.text != ")" => {
                return (text_at(tokens, at + 1) == "{").then_some(at + 1);
            }
            "," | "=" | "try" | "do" | "class" | "function" => return None,
            "extends" | "is" => {}
            "(" if after_type => return None,
            _ if after_type && token.is_word() => return None,
            _ => {}
        }
        at = skip(tokens, at);
    }
}
