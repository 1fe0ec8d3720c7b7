//! The outline of a TypeScript or JavaScript file.

mod aliases;
mod lexer;
mod syntax;

use std::path::Path;

use super::outline::{
    ALL, ANY, BARE, EVERYTHING, Item, Mention, Outline, Reach, UNRESOLVED, mentions,
    mentions_in_text,
};
use super::spread::Language;
use super::token::{Kind, Token, find, skip, text_at};
use super::word::{SCRIPT_EXTENSIONS, Word, extension, module_name, specifiers};

pub(super) const TYPESCRIPT: Language = Language { outline, module_names: aliases::module_names };

fn outline(path: &Path, text: &str) -> Outline {
    let is_script = SCRIPT_EXTENSIONS.contains(&extension(path));
    let Some(mut source) = is_script.then(|| lexer::lex(text)).flatten() else {
        return Outline::opaque();
    };
    let tokens = &source.tokens[..];
    let is_javascript = extension(path).contains("js");
    source.docs.retain(|it| is_javascript && it.1.contains('@'));
    let statements = syntax::statements(tokens);
    let is_module = statements.iter().any(|range| {
        let (first, second) = (tokens[range.start].text, text_at(tokens, range.start + 1));
        matches!(first, "import" | "export") && second != "("
    }) || (is_javascript
        && tokens.iter().any(|it| matches!(it.text, "require" | "exports")));
    let is_ambient = path.file_stem().is_some_and(|it| extension(it.as_ref()) == "d");
    let mut file = File {
        path,
        reach: match (is_module, is_ambient) {
            (false, _) => Reach::Everywhere,
            (true, true) => Reach::Importers,
            (true, false) => Reach::File,
        },
        outline: Outline::default(),
        namespaces: Vec::new(),
    };
    // Importing a file that is no module is an error.
    file.push_wildcard(&[Token::mark(if is_module { "module" } else { "script" })]);
    let mut docs = &source.docs[..];
    for range in statements {
        let own;
        (own, docs) = docs.split_at(docs.partition_point(|doc| doc.0 < range.end));
        let docs = file.docs(own);
        file.statement(&tokens[range], &docs);
    }
    file.docs(docs);
    file.outline.resolved(file.namespaces)
}

struct File<'a> {
    path: &'a Path,
    /// How far a declaration without `export` reaches.
    reach: Reach,
    outline: Outline,
    namespaces: Vec<(Word, Word)>,
}

impl File<'_> {
    fn module(&self, specifier: &str) -> Word {
        Word::of(module_name(self.path, specifier))
    }

    /// Adds an item that changes everything which the file offers.
    fn push_wildcard(&mut self, tokens: &[Token]) {
        let mut item = Item::default();
        item.absorb(tokens.iter().map(|token| token.text));
        item.declare(Reach::Importers, EVERYTHING);
        self.outline.items.push(item);
    }

    /// The modules that `require(…)` and `import(…)` load.
    fn loads(&self, tokens: &[Token]) -> Vec<Mention> {
        let calls = tokens
            .windows(3)
            .filter(|call| matches!(call[0].text, "require" | "import") && call[1].text == "(");
        calls.map(|call| (self.module(call[2].unquoted()), ANY)).collect()
    }

    /// What a statement's JSDoc comments add to its surface.
    fn docs(&mut self, docs: &[(usize, &str)]) -> Item {
        let mut all = Item::default();
        for (_, text) in docs {
            let mut item = Item::default();
            item.absorb([*text]);
            mentions_in_text(text, &mut item.mentions);
            let loaded = specifiers(text).filter(|_| text.contains("import"));
            item.mentions.extend(loaded.map(|it| (self.module(it), ANY)));
            self.outline.uses.extend(&item.mentions);
            all = all.under(&item);
            if ["@typedef", "@callback", "@import"].iter().any(|it| text.contains(it)) {
                item.declare(Reach::Importers, EVERYTHING);
                self.outline.items.push(item);
            }
        }
        all
    }

    fn statement(&mut self, tokens: &[Token], docs: &Item) {
        let (modifiers, rest) = syntax::split_modifiers(tokens);
        let has = |modifier| modifiers.iter().any(|token| token.text == modifier);
        let list = &rest[usize::from(text_at(rest, 0) == "type")..];
        if has("export") && !has("default") && matches!(text_at(list, 0), "{" | "*") {
            return self.bindings(rest, Reach::Importers);
        }
        let is_import = text_at(rest, 0) == "import" && !matches!(text_at(rest, 1), "(" | ".");
        if is_import && find(rest, "=").is_none() {
            return self.bindings(&rest[1..], Reach::File);
        }
        self.outline.uses.extend(mentions(tokens));
        self.outline.uses.extend(self.loads(tokens));
        let surface = syntax::surface(tokens);
        let mut item = Item::new(&surface).under(docs);
        item.mentions.extend(self.loads(&surface));
        for name in syntax::declared(rest) {
            item.declare(Reach::File, name);
            item.declare(self.reach, name);
            if has("export") && !has("default") {
                item.declare(Reach::Importers, name);
            }
        }
        if has("default") {
            item.declare(Reach::Importers, "default");
        }
        let is_commonjs = self.reach == Reach::File
            && (surface.iter().any(|token| token.text == "exports"))
            && extension(self.path).contains("js");
        if is_commonjs || (has("export") && matches!(text_at(rest, 0), "=" | "as")) {
            item.declare(Reach::Importers, EVERYTHING);
        }
        let ambient_module = rest.get(1).filter(|it| has("declare") && it.kind == Kind::Text);
        let merges = matches!(text_at(rest, 0), "interface" | "namespace");
        if (has("declare") && text_at(rest, 0) == "global")
            || ambient_module.is_some()
            || (merges && self.reach == Reach::Everywhere)
        {
            // These merge into types that a file can use without naming them.
            let module = ambient_module.map(|it| module_name(self.path, it.unquoted()));
            for name in syntax::declared_within(rest).chain(module) {
                item.declare(Reach::Everywhere, name);
            }
        }
        item.names.sort_unstable();
        item.names.dedup();
        self.outline.items.push(item);
    }

    /// Adds what follows `import`, or `export` in a list or a re-export.
    fn bindings(&mut self, tokens: &[Token], reach: Reach) {
        let from = find(tokens, "from").map_or(0, |at| at + 1);
        let specifier = tokens.get(from).filter(|token| token.kind == Kind::Text);
        let clause = match specifier {
            Some(_) => &tokens[..from.saturating_sub(1)],
            None => tokens,
        };
        let specifier = specifier.map(Token::unquoted);
        let mut modules = vec![specifier.map_or(BARE, |it| self.module(it))];
        if let Some(specifier) = specifier {
            self.outline.uses.push((modules[0], ALL));
            modules.extend((!specifier.starts_with('.')).then_some(UNRESOLVED));
        }
        let types_only = text_at(clause, 0) == "type" && clause.len() > 1;
        let clause = &clause[usize::from(types_only)..];
        let open = find(clause, "{").unwrap_or(clause.len());
        let listed = clause.get(open + 1..skip(clause, open) - 1).unwrap_or_default();
        let is_comma = |token: &Token| token.text == ",";
        let outside = clause[..open].split(is_comma).map(|entry| (entry, true));
        for (entry, is_outside) in outside.chain(listed.split(is_comma).map(|it| (it, false))) {
            let parts: Vec<_> = entry.iter().map(Token::unquoted).collect();
            let (imported, name) = match parts[..] {
                ["*"] => {
                    self.outline.stars.push(modules[0]);
                    self.push_wildcard(tokens);
                    continue;
                }
                [.., imported, "as", name] => (imported, name),
                [.., name] if is_outside => ("default", name),
                [.., name] => (name, name),
                [] => continue,
            };
            let mut item = Item::default();
            item.absorb(parts.iter().copied().chain(specifier));
            item.absorb(types_only.then_some("type"));
            item.declare(reach, name);
            // The default import of a CommonJS module is the module too.
            if is_outside && reach == Reach::File {
                let local = Word::of(name);
                self.namespaces.extend(modules.iter().map(|&it| (local, it)));
            }
            let imported = match (imported, reach) {
                ("*", Reach::File) => ALL,
                ("*", _) => ANY,
                _ => Word::of(imported),
            };
            item.mentions.extend(modules.iter().map(|&it| (it, imported)));
            match specifier {
                // A `declare module` block declares the module's name everywhere.
                Some(_) => item.mentions.push((ALL, modules[0])),
                // `export { ns }` passes on a namespace whole.
                None => item.mentions.extend(mentions(entry)),
            }
            self.outline.uses.extend(&item.mentions);
            self.outline.items.push(item);
        }
    }
}
