//! The specifiers of a script, or of an asset, that moves.

use warden_scope::stale_specifiers;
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
        let stale = stale_specifiers(&files.path(importer), &text, step, ample()).expect("a tree");
        for it in stale.into_iter().rev() {
            text.replace_range(it.span, it.new.as_deref().unwrap_or("?"));
        }
        assert_eq!(text, side(1), "{from} to {to}");
    }
}
