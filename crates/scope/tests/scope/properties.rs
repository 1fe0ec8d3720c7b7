//! What holds for any text.

use proptest::prelude::*;
use warden_scope::Family::{C, Python, Script};

use crate::fixture::check_each;

const PIECES: &str = "def class import from export default as type const enum struct async for \
    declare global #define #if #endif ## ( ) [ ] { } ( ) { } < > : ; , . = => -> * @ ' \" ` ${ \
    / /** */ \\ é f m './m' \n \n \n\t";

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(500)
    })]

    #[test]
    fn replacing_a_declaration_with_any_text_reaches_its_user(
        pieces in prop::collection::vec(prop::sample::select(Vec::from_iter(PIECES.split(' '))), 0..9)
    ) {
        let text = pieces.join(" ");
        for (kind, name, old, user) in [
            (Python, "m.py", "used = 1", "from m import used"),
            (Script, "m.js", "export let used", "import { used } from './m'"),
            (C, "m.h", "int used;", "#include \"m.h\"\nint x = used;"),
        ] {
            check_each(kind, name, user, &[&format!("«{old}→{text}»")], &[]);
        }
    }
}
