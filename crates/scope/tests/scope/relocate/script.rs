use super::{check, refused};

#[test]
fn es_modules_keep_their_barrels_aliases_and_types() {
    check(
        "src/prices.ts",
        "total,Sum",
        "src/money/sums.ts",
        r#"
//- package.json
{}
//- tsconfig.json
{"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"]}}}
//- src/maths.ts
export const floor = Math.floor, label = String
export default 1
//- src/prices.ts
import «one, →»{ «floor, →»label } from './maths'
«import data from './data.json'
→»
«→export »type Unit = number
«→export »const FEE = 3

«export interface Sum { unit: Unit }

/** In cents. */
export function total(label: Sum) {
  return floor(label.unit) + FEE + one + data
}

→»export const dump = () => label(FEE)
//- +src/money/sums.ts
import data from '../data.json'
import one, { floor } from '../maths'
import { FEE } from '../prices'
import type { Unit } from '../prices'

export interface Sum { unit: Unit }

/** In cents. */
export function total(label: Sum) {
  return floor(label.unit) + FEE + one + data
}
//- src/data.json
1
//- src/all.ts
«→export { total } from './money/sums'
export type { Sum } from './money/sums'
»export * from './prices'
//- src/cart.ts
«→import { total } from '@/money/sums';
import type { Sum as S } from '@/money/sums';
»import { dump«, total, type Sum as S→» } from '@/prices';
export { total as sum } from '«./prices→./money/sums»';
export const all: S[] = [dump, total];
//- src/till.ts
import * as «prices from "./prices.js"→sums from "./money/sums.js"»;

«prices→sums».total(1);
"#,
    );
}

#[test]
fn a_default_export_becomes_a_named_one() {
    check(
        "a.tsx",
        "Card",
        "b.tsx",
        r#"
//- a.tsx
«import React from "react";

export default function Card() {
  return <div />;
}→export {};»
//- +b.tsx
import React from "react";

export function Card() {
  return <div />;
}
//- c.tsx
import «Tile from "./a"→{ Card as Tile } from "./b"»;

export const c = <Tile />;
"#,
    );
}

#[test]
fn common_js_gets_its_tables_mended_and_its_cycle_broken() {
    check(
        "lib/a.js",
        "Reply",
        "lib/b.js",
        r#"
//- lib/a.js
'use strict'

const { «inherits, →»format } = require('node:util')
«→const { Reply } = require('./b')
»
const FEE = 3

«function Reply () {
  this.fee = FEE
}
inherits(Reply, Error)

Reply.prototype.send = function () {}

→»const blank = format(new Reply())

module.exports = {«→
  FEE,»
«  Reply,
→»  blank
}
//- +lib/b.js
'use strict'

const { inherits } = require('node:util')

function Reply () {
  const { FEE } = require('./a')

  this.fee = FEE
}
inherits(Reply, Error)

Reply.prototype.send = function () {}

module.exports = { Reply }
//- main.js
«→const { Reply: R } = require('./lib/b')
»const { «Reply: R, →»blank } = require('./lib/a')
const Same = require('./lib/«a→b»').Reply
console.log(R, Same, blank, require('./lib/«a→b»').Reply)
"#,
    );
}

#[test]
fn bare_imports_come_along_and_a_module_with_an_effect_stays_loaded() {
    check(
        "a.ts",
        "f",
        "b.ts",
        "
//- a.ts
import './polyfill'
import «{ log } from →»'./log'
«
export const f = () => log
→»//- +b.ts
import './polyfill'
import { log } from './log'

export const f = () => log
//- log.ts
export const log = 1
console.log(log)
",
    );
    check(
        "a.js",
        "f",
        "b.js",
        "
//- a.js
«exports.f = function () {}
→»exports.g = 1
//- +b.js
exports.f = function () {}
//- c.js
const { f } = require('./«a→b»')
",
    );
}

#[test]
fn a_module_that_is_used_whole_goes_on_offering_it() {
    for user in [
        "vi.mock('./a')\n",
        "declare module './a' {}\n",
        "require(path.join(__dirname, 'a'))\n",
        "import * as a from './a'\nObject.keys(a)\n",
        "export * as a from './a'\n",
        "import('./a').then(it => it.f)\n",
    ] {
        check(
            "a.ts",
            "f",
            "b.ts",
            &format!(
                "
//- a.ts
«export function f() {{}}→export {{ f }} from \"./b\"»
//- +b.ts
export function f() {{}}
//- c.ts
import {{ f }} from './a'
{user}"
            ),
        );
    }
}

#[test]
fn what_would_change_the_meaning_is_named() {
    let cases = [
        ("a.ts:2: `n` is assigned here", "let n = 0\nexport function f() { n++ }\n"),
        ("`import.meta` would mean", "export const f = import.meta.url\n"),
        (
            "an import cycle",
            "class A {}\nexport class f extends A {}\nexport class C extends f {}\n",
        ),
        ("no semicolon", "const a = b\nexport function f() {}\n[a].map(f)\n"),
        ("may be global", "function f() {}\n"),
        ("CommonJS", "export function f() {}\n//- b.ts\nmodule.exports = {}\n"),
        (
            "a.ts:1: this runs",
            "setUp()\nexport const f = 1\n//- c.ts\nimport { f } from './a'\nf\n",
        ),
        ("one value", "const n = 1\nconst f = n\nmodule.exports = class {}\n"),
        ("would not parse", "export const f = <number>1, g = 2\n"),
    ];
    for (reason, fixture) in cases {
        let to = if reason.contains("parse") { "b.tsx" } else { "b.ts" };
        refused("a.ts", "f", to, reason, &format!("//- a.ts\n{fixture}"));
    }
    let packages = "//- a/package.json\n{}\n//- a/a.ts\nexport const f = 1, g = 2\nexport const h = f\n//- b/package.json\n{}\n";
    refused("a/a.ts", "f", "b/b.ts", "another package", packages);
}
