//! Names and paths in the markup of Vue and Svelte components.

use serde_json::json;
use warden_testkit::{require, tool};

use crate::harness::{Host, paths, sandbox};

async fn app(framework: &str, components: &[(&str, &str)]) -> Host {
    let config = r#"{"include": ["src"], "compilerOptions": {"strict": true, "types": [],
        "module": "preserve", "paths": {"$lib/*": ["./src/lib/*"]}}}"#;
    let manifest = json!({ "type": "module", "devDependencies": { framework: "*" } }).to_string();
    let files = sandbox(&[("package.json", &manifest), ("tsconfig.json", config)]);
    files.write_all(components);
    let packages = tool("frameworks").expect("Vue and Svelte");
    warden_testkit::symlink(packages, files.path("node_modules"));
    Host::on(files).await
}

#[tokio::test]
async fn svelte() {
    require!("frameworks", "svelteserver", "typescript-language-server");
    let card = "<script lang=\"ts\">
export let size: number;
let active = true;
</script>
<p class:active>{size}</p>
<img src=\"./logo.svg\" alt=\"\" />
";
    let page = "<script lang=\"ts\">\nimport Card from '$lib/Card.svelte';\n</script>\n<Card size={1} />\n";
    let (file, user) = ("src/lib/Card.svelte", "src/Page.svelte");
    let host = app("svelte", &[(file, card), (user, page)]).await;
    host.check_file(user).await;
    host.files.replace(user, "<Card", "<Card size={2} />\n<Card");
    let uses = host
        .lsp(json!({ "action": "references", "file": file, "line": 2, "symbol": "size" }))
        .await;
    assert!(
        uses.text.contains("Page.svelte:4:") && uses.text.contains("Page.svelte:5:"),
        "{}",
        uses.text
    );

    let rename = json!({ "action": "rename", "file": file, "line": 3, "symbol": "active", "new_name": "on", "apply": true });
    let renamed = host.lsp(rename).await;
    assert!(host.files.read(file).contains("<p class:active={on}>"), "{}", renamed.text);

    let step = json!({ "action": "rename_file", "file": file, "new_name": "src/lib/ui/Card.svelte", "apply": true });
    let moved = host.lsp(step).await;
    assert!(host.files.read(user).contains("'$lib/ui/Card.svelte'"), "{}", moved.text);
    assert!(moved.text.contains("out of date in src/lib/ui/Card.svelte:6"), "{}", moved.text);
}

#[tokio::test]
async fn a_hyphenated_vue_listener_is_in_the_answer() {
    require!("frameworks", "vue-language-server", "typescript-language-server");
    let list = "<script setup lang=\"ts\">\ndefineEmits<{ itemPicked: [] }>()\n</script>\n<template><b /></template>\n";
    let page = "<script setup lang=\"ts\">\nimport List from './List.vue'\n</script>
<template><List @item-picked=\"() => 1\" class=\"item-picked\" /></template>\n";
    let host = app("vue", &[("src/List.vue", list), ("src/Page.vue", page)]).await;
    let call = json!({ "action": "references", "file": "src/List.vue", "line": 2, "symbol": "itemPicked" });
    let uses = host.lsp(call).await;
    assert_eq!(paths(&uses, "locations"), ["src/List.vue"]);
    assert_eq!(uses.details["mentions"]["in_code"], 1, "{}", uses.text);
}

#[tokio::test]
async fn a_vue_shorthand_keeps_the_name_that_is_not_renamed() {
    require!("frameworks", "vue-language-server", "typescript-language-server");
    let card = "<script setup lang=\"ts\">\ndefineProps<{ maxWidth: number }>()\n</script>\n<template><b /></template>\n";
    let page = |variable: &str, tags: &str| {
        format!(
            "<script setup lang=\"ts\">\nimport Card from './Card.vue'\nconst {variable} = 1
const either = Math.random() ? 0 :{variable}\n</script>\n<template>{tags}</template>\n"
        )
    };
    let tags = r#"<Card @click="() => either" :max-width/><Card v-bind:maxWidth />
<Card :maxWidth.camel /><Card v-bind="{ id: String(1), maxWidth }" /><b :maxWidth.prop />"#;
    let host =
        app("vue", &[("src/Card.vue", card), ("src/Page.vue", &page("maxWidth", tags))]).await;
    let rename = |file, line| json!({ "action": "rename", "file": file, "line": line, "symbol": "maxWidth", "new_name": "wide", "apply": true });

    let renamed = host.lsp(rename("src/Card.vue", 2)).await;
    let tags = r#"<Card @click="() => either" :wide="maxWidth"/><Card v-bind:wide="maxWidth" />
<Card :wide.camel="maxWidth" /><Card v-bind="{ id: String(1), wide: maxWidth }" /><b :maxWidth.prop />"#;
    assert_eq!(host.files.read("src/Page.vue"), page("maxWidth", tags), "{}", renamed.text);
    let renamed = host.lsp(rename("src/Page.vue", 3)).await;
    let tags = tags.replace("maxWidth", "wide").replace(":wide.prop", r#":maxWidth.prop="wide""#);
    assert_eq!(host.files.read("src/Page.vue"), page("wide", &tags), "{}", renamed.text);
}

#[tokio::test]
async fn a_vue_watcher_is_listed_after_a_rename_of_its_data() {
    require!("frameworks", "vue-language-server", "typescript-language-server");
    let card = "<script lang=\"ts\">\nimport { defineComponent } from 'vue'\nexport default defineComponent({
  props: { size: Number },
  watch: {
    other() { return { size: 1 } },
    size(now) { return now },
  },
  methods: { shown() { return { size: 2 } } },
})\n</script>\n<template><b /></template>\n";
    let host = app("vue", &[("src/Card.vue", card)]).await;
    let rename = json!({ "action": "rename", "file": "src/Card.vue", "line": 4, "symbol": "size", "new_name": "width" });
    let renamed = host.lsp(rename).await;
    assert_eq!(renamed.details["mentions"]["in_code"], 1, "{}", renamed.text);
    assert!(renamed.text.contains("src/Card.vue:7:5"), "{}", renamed.text);
}
