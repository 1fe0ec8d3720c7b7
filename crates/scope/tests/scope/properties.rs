//! What holds for any text.

use proptest::prelude::*;
use warden_scope::Language::{C, Python, TypeScript};
use warden_scope::{Language, Search};

use crate::fixture::{Repository, ample, check, check_each};

const PIECES: &str = "def class import from export default as type const enum struct async for \
    declare global #define #if #endif ## ( ) [ ] { } ( ) { } < > : ; , . = => -> * @ ' \" ` ${ \
    / /** */ \\ é f m './m' \n \n \n\t";

const MORE_PIECES: &str = "f f f é $f @f :f #f \r \r\n \n { } ( ) < > ; , . = ' \" \\ /** */ @type \
    <script> </script> <style> --- <?php fn impl use mod func package class def end import from \
    require namespace #define ## ! ::";
const EXTENSIONS: &str = "py ipynb ts js vue astro go rs c hpp java cs php rb";

/// Ways for a module to offer as `v` something whose type rests on the `v` that it imports as `u`.
const PYTHON_LINKS: &[&str] = &[
    "v = u",
    "v = [u]",
    "def v(): return u",
    "def v(a: u) -> None: ...",
    "class v(u): pass",
    "class v:\n  def m(self) -> None:\n    self.a = u",
    "@u\ndef v() -> int: return 1",
    "def w() -> 'u': ...\nv = w()",
];
const SCRIPT_LINKS: &[&str] = &[
    "export { u as v }",
    "export const v = { u }",
    "export function v() { return u }",
    "export function v(a: typeof u): void {}",
    "export class v extends u {}",
    "export interface v { a: u }",
    "export namespace v { export const a = u }",
    "const w = (): u => x\nexport const v = w()",
];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(250)
    })]

    #[test]
    fn replacing_a_declaration_with_any_text_reaches_its_user(
        pieces in prop::collection::vec(prop::sample::select(Vec::from_iter(PIECES.split(' '))), 0..9)
    ) {
        let text = pieces.join(" ");
        for (kind, name, old, user) in [
            (Python, "m.py", "used = 1", "from m import used"),
            (TypeScript, "m.js", "export let used", "import { used } from './m'"),
            (C, "m.h", "int used;", "#include \"m.h\"\nint x = used;"),
        ] {
            check_each(kind, name, user, &[&format!("«{old}→{text}»")], &[]);
        }
    }

    #[test]
    fn any_text_gives_answers_that_lie_within_it(
        pieces in prop::collection::vec(prop::sample::select(Vec::from_iter(MORE_PIECES.split(' '))), 0..30),
        glue in prop::sample::select(&["", " "]),
        extension in prop::sample::select(Vec::from_iter(EXTENSIONS.split(' '))),
    ) {
        let (name, mut text) = (format!("m.{extension}"), pieces.join(glue));
        if extension == "ipynb" {
            text = serde_json::json!({ "cells": [{ "cell_type": "code", "source": text }] }).to_string();
        }
        let language = Language::of_name(name.as_ref()).expect("a language");
        let mut repository = Repository::new(language, &format!("//- {name}\n«→f »{text}\n//- u{name}\n{text}"));
        prop_assert!(repository.reach().complete);
        let home = repository.root.join(name);
        for file in repository.index.mentions("f", Some((&home, 0)), ample()).files {
            prop_assert!(file.mentions.iter().all(|it| file.text.get(it.span.clone()) == Some("f")));
        }
        for found in repository.index.declarations(Search::Containing(""), ample()).found {
            let text = std::fs::read_to_string(&found.path).expect("a text");
            prop_assert!(text.get(found.span).is_some());
        }
    }

    #[test]
    fn a_changed_type_reaches_the_end_of_any_chain(links in prop::collection::vec(0..8_usize, 1..5)) {
        let mut python = "//- m.py\nclass v:\n  a: «int→str»\n".to_owned();
        let mut script = "//- m.ts\nexport class v { a: «1→2» }\n".to_owned();
        let mut last = "m".to_owned();
        for (at, link) in links.into_iter().chain([0]).enumerate() {
            python += &format!("//- hit{at}.py\nfrom {last} import v as u\n{}\n", PYTHON_LINKS[link]);
            script += &format!("//- hit{at}.ts\nimport {{ v as u }} from './{last}'\n{}\n", SCRIPT_LINKS[link]);
            last = format!("hit{at}");
        }
        check(Python, &python);
        check(TypeScript, &script);
    }
}
