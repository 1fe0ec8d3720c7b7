//! Whatever a file holds, a move ends, and one that is not refused carries the declaration over.

use super::moved;

const SAMPLES: [(&str, &str); 5] = [
    (
        "py",
        "\"\"\"é\"\"\"\nimport os.path as p\nfrom . import b\nfrom b import (g as h,\n  k)\nif TYPE_CHECKING:\n    from c import T\n\
        __all__ = ['f']\nN = 1\n@wraps\ndef f(x: 'T', *r):\n    global M\n    return [p for y in h(N)], lambda z: setattr(b, 'k', z)\nf.a = 1\nprint(f)\n",
    ),
    (
        "ts",
        "'use é'\nimport d, { g as h, type T } from './b'\nimport * as n from './b'\nexport * from './b'\nconst N = 1\n\
        export function f<U>({ a = h }: T, ...r) { for (const y of n.g) { var z = { N, d } } return import('./b') }\nf.a = 1\nexport { N as M }\n",
    ),
    (
        "js",
        "const { g: h, k } = require('./b'), N = 1\nfunction f () { return require('./b').g + h + `é${N}` }\n\
        Object.assign(f, { k })\nmodule.exports = {\n  f,\n  n: N\n}\nexports.z = f\n",
    ),
    (
        "rs",
        "//! é\nmod b;\nuse b::{g as h, self, k::*};\nuse std::io::Write as _;\nmacro_rules! m { () => { N } }\nstruct S(u8);\nconst N: u8 = 1;\n\
        /// ```\n/// # use a::{f, N};\n/// ```\n#[cfg(é)]\nfn f(s: S) { if let Some(x) = h(s.0) { m!(); print!(\"{N}\", self::N) } }\nmod t { use super::*; fn u() { f() } }\n",
    ),
    (
        "go",
        "// é\n\npackage a\n\nimport (\n\t\"os\"\n\tq \"x.test/y\"\n)\n\nconst (\n\tN = 1\n\tM = 2\n)\n\ntype f struct{ q.T; n int }\n\n\
        func (s *f) g(a int) { for k := range (map[int]f{N: {n: a}}) { os.Exit(k) } }\n\nvar v = f{}\n",
    ),
];

#[test]
fn damaged_sources_never_panic() {
    let mut random = fastrand::Rng::with_seed(23);
    for (ending, sample) in SAMPLES {
        let mut planned = 0;
        for _ in 0..150 {
            let mut text = Vec::from_iter(sample.chars());
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..text.len());
                let end = text.len().min(at + random.usize(..6));
                let new =
                    random.choice(["", "é", "💶", "\r", "\n", "(", "}", "'", "\"", ",", ";", " "]);
                text.splice(at..end, new.unwrap_or_default().chars());
            }
            let (from, to) = (
                format!("src/main.{ending}"),
                format!("src/{}.{ending}", if random.bool() { "b" } else { "c/d" }),
            );
            let other = if ending == "go" { "package a\n" } else { "" };
            let fixture = format!(
                "//- Cargo.toml\n//- go.mod\nmodule a\n//- src/b.{ending}\n{other}//- {from}\n{}",
                String::from_iter(text)
            );
            if let Ok((plan, files)) = moved(&from, "f", &to, &fixture)
                && plan.obstacles.is_empty()
            {
                assert!(files[&to].len() > other.len(), "{fixture}");
                planned += 1;
            }
        }
        assert!(planned > 0, "no move of {ending} was planned");
    }
}
