//! Which process judges a Vue component, and when tsserver gets a framework's plugin.

use warden_catalog::{Launch, NoServer};

use crate::sandbox::Sandbox;

const HOST: &str = "typescript-language-server";

/// A project that depends on these packages, on a machine with both frameworks' plugins.
fn project(programs: &[&str], dependencies: &str, vue_version: u32) -> Sandbox {
    let sandbox = Sandbox::with_programs(programs);
    sandbox.write("package.json", format!(r#"{{"dependencies": {{{dependencies}}}}}"#));
    let vue = "../node_modules/@vue/language-server/node_modules/@vue/typescript-plugin";
    sandbox.write(format!("{vue}/package.json"), format!(r#"{{"version": "{vue_version}.0.0"}}"#));
    sandbox.write("../node_modules/typescript-svelte-plugin/package.json", "{}");
    sandbox
}

fn plugins(launch: &Launch) -> Vec<&str> {
    let plugins = launch.initialization_options["plugins"].as_array().into_iter().flatten();
    plugins.filter_map(|plugin| plugin["name"].as_str()).collect()
}

#[test]
fn a_trusted_vue_project_has_one_process_for_components_and_typescript() {
    let sandbox = project(&[HOST], r#""vue": "3""#, 3);
    assert!(plugins(&sandbox.primary("a.ts")).is_empty());
    assert_eq!(sandbox.primary("A.vue").id, "vue_language_server");
    sandbox.trust();
    let (script, component) = (sandbox.primary("a.ts"), sandbox.primary("A.vue"));
    assert_eq!(plugins(&script), ["@vue/typescript-plugin"]);
    assert_eq!((&script.id, script.fingerprint()), (&component.id, component.fingerprint()));

    sandbox.user_config("servers.typescript_language_server.disabled = true");
    let component = sandbox.primary("A.vue");
    assert_eq!((&*component.id, plugins(&component).len()), ("vue_language_server", 1));
}

#[test]
fn a_plugin_is_loaded_only_for_a_project_that_uses_it() {
    let sandbox = project(&[HOST, "svelteserver"], r#""svelte": "5""#, 3);
    sandbox.trust();
    let (script, component) = (sandbox.primary("a.ts"), sandbox.root.join("A.svelte"));
    assert_eq!(plugins(&script), ["typescript-svelte-plugin"]);
    assert!(script.reads(&component) && !script.serves(&component));
    assert_eq!(sandbox.primary("A.svelte").id, "svelte");
}

#[test]
fn vues_own_server_runs_alone_only_up_to_version_2() {
    let launch = project(&["vue-language-server"], "", 2).primary("A.vue");
    assert_eq!(launch.program.file_stem().unwrap(), "vue-language-server");
    let primary = project(&["vue-language-server"], "", 3).catalog().select("A.vue").primary;
    assert!(matches!(primary, Err(NoServer::Missing(it)) if it.install_hint.contains(HOST)));
}
