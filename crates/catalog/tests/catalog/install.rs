//! Recipes, and finding what they installed.

use warden_catalog::{Installer, Recipe};

use crate::sandbox::Sandbox;

#[test]
fn recipes_come_in_order_and_say_whether_their_installer_is_there() {
    let sandbox = Sandbox::with_programs(&["micromamba"]);
    let [go, conda] = &sandbox.catalog().recipes("gopls").unwrap()[..] else { panic!("two ways") };
    assert_eq!((go.installer, go.available), (Installer::Go, false));
    assert_eq!(go.environment.get("GOBIN").unwrap(), go.folder.join("bin"));
    assert_eq!((conda.installer, conda.available), (Installer::Conda, true));
    assert!(conda.folder.starts_with(sandbox.folders.data.join("servers")));
    assert!(conda.steps[0].args.contains(&conda.folder.display().to_string()));
    assert!(sandbox.catalog().recipes("zls").unwrap().is_empty());
}

#[test]
fn pip_installs_with_the_new_environments_python() {
    let sandbox = Sandbox::with_programs(&["python3"]);
    let recipe = &sandbox.catalog().recipes("ty").unwrap()[0];
    assert_eq!(recipe.steps[0].args[..2], ["-m", "venv"]);
    assert!(recipe.steps[1].program.starts_with(&recipe.folder));
}

#[test]
fn an_installed_server_wins_over_path_and_finds_its_neighbours() {
    let sandbox = Sandbox::with_programs(&["rust-analyzer"]);
    let bin = sandbox.catalog().recipes("rust-analyzer").unwrap()[1].folder.join("bin");
    let program = sandbox.program(bin.join("rust-analyzer"));
    let launch = sandbox.primary("a.rs");
    assert_eq!(launch.program, program);
    let path: Vec<_> = std::env::split_paths(launch.environment.get("PATH").unwrap()).collect();
    assert_eq!((path.first(), path.last()), (Some(&bin), Some(&sandbox.top.join("bin"))));
}

#[test]
fn an_install_that_was_killed_halfway_is_passed_over() {
    let sandbox = Sandbox::with_programs(&["rust-analyzer"]);
    let folder = sandbox.catalog().recipes("rust-analyzer").unwrap().remove(1).folder;
    let half = sandbox.program(folder.join("bin/rust-analyzer"));
    std::fs::create_dir(Recipe::unfinished_mark(folder.parent().unwrap())).unwrap();
    assert_eq!(
        sandbox.primary("a.rs").program,
        sandbox.top.join("bin").join(half.file_name().unwrap())
    );
    let installers_view = sandbox.catalog().with_unfinished_installs();
    assert_eq!(installers_view.launch("rust-analyzer").unwrap().program, half);
}
