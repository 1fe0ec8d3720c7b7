//! Vue and Svelte components, and the TypeScript that they import and that imports them.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use warden_lsp_proto::uri_to_path;
use warden_server_manager::{Coverage, OnTimeout};
use warden_testkit::{Sandbox, require, tool};

use super::project::{Project, sandbox};
use crate::patiently;

const PRICES: &str = "src/prices.ts";
const MAIN: &str = "src/main.ts";
const VUE: &str = "src/Cart.vue";
const SVELTE: &str = "src/Cart.svelte";

/// An app whose component calls `price` in its script and in its markup, and exports `limit`.
fn app(framework: &str, component: &str) -> Sandbox {
    let options = json!({
        "strict": true, "noEmit": true, "types": [],
        "module": "preserve", "moduleResolution": "bundler", "resolveJsonModule": true,
    });
    let manifest = json!({ "type": "module", "devDependencies": { framework: "*" } });
    sandbox(&[
        ("package.json", &manifest.to_string()),
        ("tsconfig.json", &json!({ "compilerOptions": options, "include": ["src"] }).to_string()),
        (".gitignore", "node_modules\n"),
        (PRICES, "export function price(count: number) { return count; }\n"),
        (MAIN, &format!("import {{ limit }} from './Cart.{framework}';\nMath.abs(limit);\n")),
        (&format!("src/Cart.{framework}"), component),
    ])
}

fn vue_app() -> Sandbox {
    let component = "<script lang=\"ts\">\nexport const limit = 1;\n</script>\n\
                     <script setup lang=\"ts\">\nimport { price } from './prices';\n\
                     const sum = price(2);\n</script>\n\
                     <template>{{ sum }} {{ price(3) }}</template>\n";
    with_packages(app("vue", component))
}

fn svelte_app() -> Sandbox {
    let component = "<script context=\"module\" lang=\"ts\">\nexport const limit = 1;\n</script>\n\
                     <script lang=\"ts\">\nimport { price } from './prices';\n\
                     const sum = price(2);\n</script>\n\
                     <p>{sum} {price(3)}</p>\n";
    with_packages(app("svelte", component))
}

fn with_packages(files: Sandbox) -> Sandbox {
    warden_testkit::symlink(tool("frameworks").unwrap(), files.path("node_modules"));
    files
}

/// Asks about a place, and gives the answer's places as `file:line`, counted from 0.
async fn ask(
    project: &Project,
    method: &str,
    (file, line, column): (&str, u32, u32),
) -> Vec<String> {
    let server = project.server().await;
    let document = server.open(&project.files.path(file), patiently()).await.unwrap();
    assert_eq!(server.ready(patiently()).await.unwrap(), Coverage::Whole);
    let params = json!({
        "textDocument": { "uri": document.uri },
        "position": { "line": line, "character": column },
        "context": { "includeDeclaration": true },
        "newName": "cost",
    });
    let method = format!("textDocument/{method}");
    let answer = server.request(&method, params, patiently(), OnTimeout::Cancel).await.unwrap();
    let place = |uri: &str, range: &Value| {
        let path = uri_to_path(uri).unwrap();
        format!("{}:{}", path.file_name().unwrap().display(), range["start"]["line"])
    };
    let mut places = BTreeSet::new();
    for it in answer.as_array().into_iter().flatten() {
        let [uri, range] = [["targetUri", "uri"], ["targetSelectionRange", "range"]]
            .map(|[linked, plain]| it.get(linked).unwrap_or(&it[plain]));
        places.insert(place(uri.as_str().unwrap(), range));
    }
    for (uri, edits) in answer["changes"].as_object().into_iter().flatten() {
        places.extend(edits.as_array().unwrap().iter().map(|edit| place(uri, &edit["range"])));
    }
    places.into_iter().collect()
}

async fn component_is_judged(project: &Project, component: &str) {
    project.expect_with_text(PRICES, "export {};\n", component, true).await;
    project.expect_break(PRICES, "count: number", "count: string", component).await;
    project.expect_break(component, "price(3)", "price('3')", component).await;
    project.expect_with_text(PRICES, "export {};\n", component, true).await;
    project.expect(&[component], &[], "after the overlay").await;
    assert_eq!(ask(project, "definition", (component, 5, 13)).await, ["prices.ts:0"]);

    project.files.write("src/tax.json", r#"{"rate": 1}"#);
    project.files.replace(
        component,
        "const sum = price(2",
        "import tax from './tax.json';\nconst sum = price([tax.rate][0]",
    );
    project.expect_break("src/tax.json", "rate", "share", component).await;
    project.files.replace("tsconfig.json", "noEmit", "noUncheckedIndexedAccess");
    project.expect(&[component], &[component], "a stricter tsconfig").await;
    project.files.replace("tsconfig.json", "noUncheckedIndexedAccess", "noEmit");

    project.files.replace(component, "./prices", "./rates");
    project.expect(&[component], &[component], "a missing module").await;
    let rates = project.files.write("src/rates.ts", "export * from './prices';\n");
    project.expect(&[component], &[], "a new module").await;
    std::fs::remove_file(rates).unwrap();
    project.expect(&[component], &[component], "a deleted module").await;
}

async fn typescript_sees_component(project: &Project, component: &str) {
    let name = component.trim_start_matches("src/");
    let uses = |lines: [u32; 3]| {
        let in_component = lines.map(|line| format!("{name}:{line}"));
        [&in_component[..], &["prices.ts:0".to_owned()]].concat()
    };
    for method in ["references", "rename"] {
        assert_eq!(ask(project, method, (PRICES, 0, 17)).await, uses([4, 5, 7]), "{method}");
    }
    project.expect_break(component, "limit = 1", "limit = 'one'", MAIN).await;
    project.files.replace(component, "export const", "\nexport const");
    assert_eq!(ask(project, "rename", (PRICES, 0, 17)).await, uses([5, 6, 8]));
}

#[tokio::test]
async fn a_vue_component_is_judged() {
    require!("frameworks", "vue-language-server", "typescript-language-server");
    component_is_judged(&Project::of_unit("vue_language_server", "", vue_app()).await, VUE).await;
}

#[tokio::test]
async fn a_svelte_component_is_judged() {
    require!("frameworks", "svelteserver");
    component_is_judged(&Project::of_unit("svelte", "", svelte_app()).await, SVELTE).await;
}

#[tokio::test]
async fn typescript_sees_a_vue_component() {
    require!("frameworks", "vue-language-server", "typescript-language-server");
    let project = Project::trusted("typescript_language_server", "", vue_app()).await;
    typescript_sees_component(&project, VUE).await;
}

#[tokio::test]
async fn typescript_sees_a_svelte_component() {
    require!("frameworks", "svelteserver", "typescript-language-server");
    let project = Project::trusted("typescript_language_server", "", svelte_app()).await;
    typescript_sees_component(&project, SVELTE).await;
}

#[tokio::test]
async fn without_a_plugin_only_a_missing_component_is_an_error() {
    require!("typescript-language-server", "typescript7");
    for id in ["typescript_language_server", "typescript7"] {
        let files = app("vue", "");
        files.write("src/env.d.ts", "declare module '*.svelte' { export default 1; }\n");
        let imports = "import Till from '@/ui/Till.vue';\nimport { tax } from './Tax.svelte';\n";
        files.write("src/till.ts", imports);
        files.write("src/ui/Till.vue", "");
        let project = Project::of_unit(id, "", files).await;
        project.expect_break(MAIN, "Cart", "Trolley", MAIN).await;
        project.expect_break("src/till.ts", "/ui/", "/views/", "src/till.ts").await;
    }
}
