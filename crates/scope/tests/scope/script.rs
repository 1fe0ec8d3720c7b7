//! What an edit to TypeScript, JavaScript or a component reaches.

use warden_scope::Language::TypeScript;

use crate::fixture::{check, check_each};

#[test]
fn surfaces() {
    let reach = [
        "export function f(a«→, b»): void {}",
        "«export →»function f() {}\nexport {}",
        "export function f() { return «1→''» }",
        "export function f(): { a: «1→2» } { return x }",
        "export function f(): () => { a: «1→2» } { return x }",
        "export const a = 1, f = c ? g(1) : x => { return «1→''» }",
        "export const { a: [f] } = «x→y»",
        "export class f { a(): void\n a(x?) { return «1→''» } }",
        "export class f { constructor() { this.x = «1→''» } }",
        "@D({})\nexport class f { x = «1→''» }",
        "type A = «1→2»\nconst g = (a: A) => a\nexport { g as f }",
        "const a = [] as const\nexport const enum f { «A→B» }",
        "export type f =\n  | 1\n  | «2→3»",
        "export { «a→b» as f } from './x'",
        "«export * from './x'→export {}»",
        "export function f(): void { «→{» }",
    ];
    let stay = [
        "export function f<T>(a: T): Map<T, { a: 1 }> { return «1→2» }",
        "/** «a→b» */ export const f = async (): Promise<void> => { «a→b» }",
        "export const f: F = () => «1→2»",
        "export class f { get a(): 1[] { return «1→2» } }",
        "export function f(): void { /[/{']/.test(`}${`${«a→b»}`}(`) / 2 }",
        "export function f(): E { return <a b={1} />, <p>don't {«a→b»}</p> }",
        "function g(«→a») {}\nexport function f(): void { g() }",
        "export const g = «1→2»\nexport const f = 1",
    ];
    check_each(TypeScript, "m.tsx", "import { f } from './m.js'", &reach, &stay);
    let reach = [
        "/** @param {«A→B»} a */\nexports.f = function (a) {}",
        "function f(«→a») {}\nmodule.exports = { f }",
    ];
    let stay = ["exports.f = 1 // «a→b»"];
    check_each(TypeScript, "m.js", "const { f } = require('./m')", &reach, &stay);
}

#[test]
fn imports() {
    check(
        TypeScript,
        r#"//- src/my-box.ts
export default class Box { «size→length» = 1 }
export const made = new Box(), also = 1
export const other = 1
//- tsconfig.json
{ "compilerOptions": { "paths": { "@crate": ["src/my-box.ts"] } } }
//- src/hit/index.ts
export * from '../my-box'
//- src/hit/a/dots.ts
import { made as m } from '..'
export const wrap = () => m
const hidden = m
//- hit_indirect.ts
import { wrap } from './src/hit/a/dots'
//- hit_default.ts
import type Anything from '~/my-box'
//- hit_alias.ts
import Anything from '@crate'
//- hit_package.ts
import { made } from 'some-package'
//- hit_namespace.ts
import * as all from './src/my-box'
export { all }
//- hit_through_namespace.ts
import { all } from './hit_namespace'
all.made
//- hit_dynamic.ts
export async function f(): Promise<void> { await import(/* lazy */ "./src/my-box") }
//- other_name.ts
import * as all from './src/my-box'
all.other
//- own_name.ts
import React from 'react'
export const made = 1, hidden = 2"#,
    );
    check(
        TypeScript,
        "//- a.ts\nexport {}\ndeclare global { interface Window { «tool→kit»: 1 } }
//- b.d.ts\ndeclare const VERSION: «1→2»\ndeclare module 'ext' { export default «1→2» }
//- -gone.ts\n//- hit_a.ts\nwindow.tool\n//- hit_b.ts\nexport const v = VERSION
//- hit_c.ts\nimport e from 'ext'\n//- hit_d.ts\nimport './gone'\n//- spared.ts\nwindow.name",
    );
}

#[test]
fn a_new_parameter_stops_at_the_callers() {
    check(
        TypeScript,
        "//- m.tsx\nexport function f(«→a: number») { return 1 }\nexport const C = («→p: P») => <p/>
//- hit.tsx\nimport { f, C } from './m'\nexport const v = f(), D = () => <C/>, g = [f]
//- hit_value.ts\nimport { g } from './hit'\n//- spared.ts\nimport { v, D } from './hit'",
    );
    check(
        TypeScript,
        "//- m.ts\nexport function f<T>(a: «T→T[]»): T { return x }
//- hit.ts\nimport { f } from './m'\nexport const v = f([1])\n//- hit_far.ts\nimport { v } from './hit'",
    );
}

#[test]
fn workspace_packages_by_name() {
    for exports in ["./src/index.ts", "./dist/index.js"] {
        check(
            TypeScript,
            &format!(
                r#"//- core/package.json
{{ "name": "@shop/core", "exports": "{exports}" }}
//- core/src/index.ts
export function f(«→a») {{}}
export default «1→2»
//- app/package.json
{{ "name": "app" }}
//- app/hit.ts
import {{ f }} from '@shop/core'
//- app/hit_default.ts
import anything from '@shop/core'
//- app/hit_star.ts
export * from '@shop/core'
//- app/spared.ts
import {{ g }} from '@shop/core'
import {{ f }} from './own'"#
            ),
        );
    }
}

#[test]
fn configs_data_and_directives() {
    check(
        TypeScript,
        r##"//- base.json
{ "compilerOptions": { "paths": { "shop": ["./lib/m.ts"] } } } // A comment.
//- app/tsconfig.json
{ "extends": "../base.json" }
//- package.json
{ "imports": { "#inner": "./lib/m.ts" } }
//- lib/m.ts
export default «1→2»
//- app/hit.ts
import a from 'shop'
//- hit_inner.ts
import a from '#inner'
//- rates.json
{ "«tax→vat»": 1 }
//- hit_data.ts
import rates from './rates.json'
//- hit_comment.js
/** @type {import('./lib/m').default} */
export let a
//- spared.ts
import a from 'shop'"##,
    );
    check(
        TypeScript,
        "//- a/tsconfig.json\n{}\n//- a/env.d.ts\n«/// <reference path=\"../shop.d.ts\" />→»
//- a/hit.ts\nexport const tax = TAX\n//- b/spared.ts\nexport {}",
    );
}

#[test]
fn an_addition_to_a_module_reaches_its_users_under_any_of_its_names() {
    for name in ["@/reg", "./hit/reg", "@/barrel", "./hit/barrel"] {
        check(
            TypeScript,
            &format!(
                r#"//- tsconfig.json
{{ "compilerOptions": {{ "paths": {{ "@/*": ["./hit/*"] }} }} }}
//- more.ts
export {{}}
declare module '{name}' {{ interface Reg {{ «→b: 1» }} }}
//- hit/reg.ts
export interface Reg {{ a: 1 }}
export function take(r: Reg) {{}}
//- hit/barrel.ts
export * from './reg'
//- hit.ts
import {{ take }} from './hit/reg'
take({{ a: 1 }})
//- spared.ts
interface Reg {{ c: 1 }}
export const r: Reg = {{ c: 1 }}"#
            ),
        );
    }
}

#[test]
fn the_loss_of_an_import_for_its_effects_reaches_the_project() {
    let reach = ["«import 'matchers'→»\nexport {}", "import «'./a'→{ a } from './b'»"];
    let stay = ["«import './look.css'→»\nexport {}", "«→import 'matchers'»\nexport {}"];
    check_each(TypeScript, "setup.ts", "export const a = expect(1).toBeOdd()", &reach, &stay);
}

#[test]
fn a_vue_component_reaches_the_templates_that_use_it_without_an_import() {
    check(
        TypeScript,
        "//- Button.vue\n<script setup lang=\"ts\">defineProps<{ a: «string→number» }>()</script>
//- hit.d.ts\nexport {}\ndeclare module 'vue' {
  interface GlobalComponents { BaseButton: typeof import('./Button.vue')['default'] } }
//- hit.vue\n<template><Button /></template>\n//- hit2.vue\n<template><base-button /></template>
//- spared.vue\n<script setup>import Button from 'ui'</script><template><Button /><button /></template>",
    );
}

#[test]
fn components() {
    check(
        TypeScript,
        "//- m.ts\nexport type Size = «1→2»\nexport const total = «1→2»
//- hit_props.vue\n<script setup lang=\"ts\">\nimport { Size } from './m'\ndefineProps<{ a: Size }>()\n</script>
//- hit_parent.vue\n<script setup>\nimport Child from './hit_props.vue'\n</script>\n<template><Child/></template>
//- grandparent.vue\n<script setup>\nimport Parent from './hit_parent.vue'\n</script>
//- hit_template.svelte\n<script>import * as m from './m'</script>\n<p>{m.total}</p>
//- hit.astro\n---\nimport { total } from './m'\n---\n<p/>
//- comment.vue\n<!-- <script>import { total } from './m'</script> -->",
    );
    let user = "<script>import A from './m.svelte'</script>";
    let reach = ["<script>export let «a→b»</script>", "<script>let { «a→b» } = $props()</script>"];
    let stay = ["<script>export let a; let b = «1→2»</script><p>«a→b»</p><style>«a→b»{}</style>"];
    check_each(TypeScript, "m.svelte", user, &reach, &stay);
}

#[test]
fn a_deleted_module_reaches_those_who_import_it_by_an_alias() {
    check(
        TypeScript,
        r##"//- tsconfig.json
{ "compilerOptions": { "baseUrl": "src", "paths": { "@store": ["state/main.ts"] } } }
//- package.json
{ "imports": { "#db": "./src/state/main.ts" } }
//- -src/App.tsx
export default 1
//- -src/state/main.ts
export default 1
//- hit_base.ts
import App from 'App'
//- hit_paths.ts
import * as store from '@store'
//- hit_inner.ts
import db from '#db'
//- spared.ts
import React from 'react'"##,
    );
}

#[test]
fn a_global_interface_reaches_code_that_never_names_it() {
    let merged = |code| format!("export {{}}\ndeclare global {{ {code} }}");
    let reach = [
        "type E = { «A→B»: 1 }\n".to_owned()
            + &merged("namespace N { interface Env extends E {} }"),
        merged("interface Window extends «A→B» {}"),
        merged("interface WindowEventMap { 'cart:add': «1→2» }"),
        "declare namespace JSX { interface IntrinsicElements { add: «1→2» } }".to_owned(),
    ];
    let reach = reach.each_ref().map(String::as_str);
    let stay = ["export interface Window extends «A→B» {}", "interface Own { add: «1→2» }"];
    check_each(TypeScript, "m.ts", "export const a = on('cart:add', env.A)", &reach, &stay);
}

#[test]
fn the_first_and_the_last_import_of_a_package_that_adds_types_reach_the_project() {
    let adds = "import 'web'\ndeclare module 'web' { interface Request { cookies: 1 } }";
    for (types, edit, other, user) in [
        (adds, "«import cookies from 'more'→»", "", "hit"),
        ("interface Body { json(): unknown }", "«→import 'more'»", "", "hit"),
        (adds, "«import cookies from 'more'→»", "import type {} from 'more'", "spared"),
        ("export default 1", "«import one from 'more'→»", "", "spared"),
    ] {
        let fixture = format!(
            "//- package.json\n{{}}\n//- app/package.json\n{{}}\n//- node_modules/more/index.d.ts\n{types}
//- app/m.ts\nexport {{}}\n{edit}\n//- app/{user}.ts\nexport {{}}\n{other}"
        );
        check(TypeScript, &fixture);
    }
}
