//! The specifiers of a script, or of an asset, that moves.

use warden_scope::{Language, rules};
use warden_testkit::Sandbox;

use crate::fixture::ample;

/// `«old→new»` marks a specifier that changes, and `«old→?»` one that is only pointed out.
#[test]
fn each_form_of_specifier_follows_the_move() {
    let files = Sandbox::new();
    let all = ["lib/db.ts", "lib/db/x.ts", "lib/ui/index.js", "lib/a b.css", "lib/rates.json"];
    files.write_all(&all.map(|name| (name, "")));
    files.write_all(&["x.js", "x.mjs", "x.d.ts", "y.d.ts"].map(|name| (name, "")));
    files.write("tsconfig.json", r#"{"compilerOptions": {"paths": {"@/*": ["./lib/*"]}}}"#);
    let renamed = ("lib/db.ts", "lib/store.ts");
    for ((from, to), importer, marked) in [
        (renamed, "a.js", "import a from '«./lib/db→./lib/store»'; import './lib/db/x'"),
        (renamed, "t/a.ts", "export * from '«../lib/db.js→../lib/store.js»' // './lib/db'"),
        (renamed, "lib/a.js", "require('«./db→./store»'); vi.mock('«./db.ts→./store.ts»', f)"),
        (renamed, "a.vue", "<script>import('«./lib/db→./lib/store»')</script>"),
        (renamed, "a.ts", "import '«@/db→@/store»'; new Worker('«./lib/db.ts→?»'); import 'db'"),
        (("x.mjs", "z.mjs"), "a.js", "import './x'; import './x.js'; import '«./x.mjs→./z.mjs»'"),
        (("x.js", "z.js"), "a.js", "require(`«./x→./z»`); import './x.mjs'"),
        (("x.d.ts", "z.d.ts"), "a.ts", "import './x'"),
        (("y.d.ts", "z.d.ts"), "a.ts", "import type {} from '«./y→./z»'"),
        (("lib/db.ts", "db.ts"), "a.ts", "import '«@/db→?»'"),
        (("lib/ui", "lib/a/ui"), "a.ts", "import '«@/ui→@/a/ui»'"),
        (("lib/db.ts", "lib/db.tsx"), "a.ts", "import './lib/db'; import './lib/db.js'"),
        (("lib/db.ts", "db.ts"), "lib/db.ts", "import '«./a b.css→./lib/a b.css»'; import './no'"),
        (("lib/db", "data"), "a.ts", "import './lib/db'; import '«./lib/db/x→./data/x»'"),
        (("lib/ui", "ui"), "lib/ui/b.js", "import '.'; import '«../db→../lib/db»'"),
        (("lib/ui/index.js", "lib/ui/all.js"), "lib/ui/b.js", "import '«.→./all»'"),
        (("lib/a b.css", "é.css"), "lib/a.js", "import '«./a b.css→../é.css»?inline'"),
        (("lib/rates.json", "r.json"), "a.js", "require('«./lib/rates→./r.json»')"),
    ] {
        let side = |side| -> String {
            marked.split(['«', '»']).map(|it| it.split('→').nth(side).unwrap_or(it)).collect()
        };
        let (mut text, step) = (side(0), (&*files.path(from), &*files.path(to)));
        let rules = rules(Some(Language::TypeScript));
        let edits =
            rules.import_edits(&files.path(importer), &text, step, ample()).expect("a tree");
        let mut changes = Vec::from_iter(edits.imports.into_iter().flat_map(|it| it.changes));
        let specifier = |at: usize| at..at + text[at..].find('\'').expect("a closing quote");
        changes.extend(edits.doubts.into_iter().map(|at| (specifier(at), "?".to_owned())));
        changes.sort_by_key(|(span, _)| span.start);
        changes.into_iter().rev().for_each(|(span, new)| text.replace_range(span, &new));
        assert_eq!(text, side(1), "{from} to {to}");
    }
}
