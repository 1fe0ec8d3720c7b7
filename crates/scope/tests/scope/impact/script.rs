use warden_scope::Language::TypeScript;

use super::reaches;

#[test]
fn barrels_defaults_and_namespaces_lead_to_a_function() {
    reaches(
        TypeScript,
        "//- src/lib.ts
export const price = (n: number) => n * «2→3»;
export function label() { return 'x'; }
export interface Priced { price: typeof price }
//- src/cart.ts
import { price as of } from './lib.js';
export default function () { return of(2); }
//- src/index.ts
export * from './lib';
export * as all from './lib';
export { default as total } from './cart';
//- src/hit.test.ts
import { total } from '.';
test('a', () => total());
//- src/hit.spec.tsx
import { all } from './index';
it('a', () => all.price(1));
//- src/__tests__/hit.ts
it('a', async () => (await import('../lib')).price(1));
//- src/label.test.ts
import { label, all, type Priced } from './index';
test('a', (it?: Priced) => label() + all.label());
//- e2e/page.spec.ts
import { test } from '@playwright/test';
import { price } from '../src';
test('a', () => price(1));
",
    );
}

#[test]
fn common_js_offers_in_many_ways() {
    let price = "function price() { return «2→3» }";
    for (module, usage) in [
        (format!("{price}\nmodule.exports = price"), "require('../lib')()"),
        (format!("{price}\nmodule.exports = {{ cost: price }}"), "require('../lib').cost()"),
        (
            format!("{price}\nmodule.exports = {{ total() {{ return price() }} }}"),
            "const { total } = require('../lib'); total()",
        ),
        (
            format!(
                "exports.price = {price}\nexports.total = function () {{ return this.price() }}"
            ),
            "const lib = require('../lib'); lib.total()",
        ),
        (
            format!("function Cart() {{}}\nCart.prototype.price = {price}\nmodule.exports = Cart"),
            "const Cart = require('../lib'); new Cart().price()",
        ),
        (format!("{price}\nmodule.exports = price"), "for (const it of all) require(`../${it}`)"),
        (format!("{price}\nprice()"), "require('node:child_process').execSync('node lib.js')"),
    ] {
        reaches(
            TypeScript,
            &format!(
                "//- lib.js\n{module}\n//- test/hit.js\nconst {{ test }} = require('node:test');\ntest('a', () => {{ {usage} }})\n//- test/none.test.js\ntest('a', () => {{}})\n//- test/helper.js\nmodule.exports = require('../lib')\n"
            ),
        );
    }
}

#[test]
fn a_method_needs_its_class_and_its_name() {
    let tests = ["new Cart().checkout()", "new Cart()[which]()", "const { total } = new Cart()"];
    let tests = tests.iter().zip(0..).map(|(code, at)| format!("//- hit{at}.test.ts\nimport {{ Cart }} from './cart';\ntest('a', () => {{ {code} }});\n"));
    reaches(
        TypeScript,
        &format!(
            "//- cart.ts
abstract class Base {{ checkout() {{ return this.total(); }} abstract total(): number; }}
export class Cart extends Base {{ total = () => «1→2»; label() {{}} }}
export class Free extends Base {{ total() {{ return 0; }} }}
//- label.test.ts
import {{ Cart }} from './cart';
test('a', () => new Cart().label());
//- free.test.ts
import {{ Free }} from './cart';
test('a', () => new Free().checkout());
{}",
            String::from_iter(tests)
        ),
    );
}

#[test]
fn what_the_language_calls_needs_only_the_class() {
    for method in ["*[Symbol.iterator]()", "toString()", "constructor()"] {
        reaches(
            TypeScript,
            &format!(
                "//- cart.js\nexport class Cart {{ {method} {{ «a→b»(); }} }}\nexport const other = 1;\n//- hit.test.js\nimport {{ Cart }} from './cart';\ntest('a', () => [...new Cart()]);\n//- other.test.js\nimport {{ other }} from './cart';\ntest('a', () => other);\n"
            ),
        );
    }
}

#[test]
fn a_package_is_reached_through_its_build_or_an_alias() {
    for source in ["@shop/core", "~/prices"] {
        reaches(
            TypeScript,
            &format!(
                "//- core/package.json\n{{\"name\": \"@shop/core\", \"main\": \"dist/index.js\"}}\n//- core/src/index.ts\nexport * from './prices';\n//- core/src/prices.ts\nexport function price() {{ return «1→2»; }}\nexport function label() {{}}\n//- app/hit.test.ts\nimport {{ price }} from '{source}';\ntest('a', () => price());\n//- app/label.test.ts\nimport {{ label }} from '{source}';\ntest('a', () => label());\n"
            ),
        );
    }
}

#[test]
fn what_a_runner_sets_up_reaches_the_tests_of_its_package() {
    let rest = "//- a/setup.ts\nbeforeEach(() => «1→2»);\n//- a/hit.test.ts\ntest('a', () => {});\n//- b/far.test.ts\ntest('a', () => {});\n";
    reaches(
        TypeScript,
        &format!(
            "//- a/vitest.config.ts\nexport default {{ test: {{ setupFiles: ['./setup.ts'] }} }};\n{rest}"
        ),
    );
    reaches(
        TypeScript,
        &format!(
            "//- a/package.json\n{{\"jest\": {{\"setupFilesAfterEnv\": [\"<rootDir>/setup\"]}}}}\n{rest}"
        ),
    );
}

#[test]
fn a_component_uses_what_it_imports_in_its_markup() {
    let test = "//- hit.test.ts\nimport Cart from './Cart.vue';\ntest('a', () => mount(Cart));\n";
    let script = "<script setup>\nimport { price } from './lib';\n</script>";
    reaches(
        TypeScript,
        &format!(
            "//- lib.ts\nexport const price = () => «1→2»;\n//- Cart.vue\n{script}\n<template>{{{{ price() }}}}</template>\n{test}"
        ),
    );
    reaches(TypeScript, &format!("//- Cart.vue\n{script}\n<template>«a→b»</template>\n{test}"));
}

#[test]
fn a_module_is_loaded_wherever_the_top_level_requires_it() {
    reaches(
        TypeScript,
        "//- db.js\n«a→b»();\n//- app.js\nconst parts = { db: require('./db') };\nexports.other = () => 1;\n//- hit.test.js\ntest('a', () => require('./app').other());\n",
    );
}

#[test]
fn an_import_fails_by_what_is_no_longer_offered_or_is_loaded_later() {
    let test = "//- three-d.hit.test.js\nimport './app.js';\n";
    reaches(
        TypeScript,
        &format!(
            "//- lib.js\n«export →»function a() {{}}\n//- app.js\nimport {{ a }} from './lib.js';\n{test}"
        ),
    );
    reaches(
        TypeScript,
        &format!(
            "//- a.js\n//- b.js\n//- app.js\nimport './«a→b».js';\nimport './«b→a».js';\n{test}"
        ),
    );
}
