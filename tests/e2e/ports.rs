//! A server that already listens on a port, as an editor's does.

use std::net::TcpListener;

use warden_testkit::Sandbox;

use crate::sandbox;

fn listening() -> (Sandbox, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let (sandbox, port) = (sandbox(), listener.local_addr().expect("an address").port());
    sandbox.configure(&format!("[servers.editor]\nport = {port}\nextensions = ['fake']"));
    sandbox.write("a.fake", "def total\n");
    sandbox.write("b.fake", "use total\n");
    (sandbox, listener)
}

#[cfg(unix)]
#[test]
fn it_is_asked_like_any_other_and_never_told_to_exit() {
    use std::os::fd::OwnedFd;

    let (sandbox, listener) = listening();
    let server = warden_testkit::Script::new().build();
    let mut command = std::process::Command::new(server.program());
    command.args(server.args());
    let editor = std::thread::spawn(move || {
        let socket = OwnedFd::from(listener.accept().unwrap().0);
        command.stdin(socket.try_clone().unwrap()).stdout(socket).status().unwrap()
    });
    let ran = sandbox.run(&["definition", "b.fake:1:5"]);
    assert!(ran.stdout.contains("a.fake:1"), "{ran:?}");
    editor.join().unwrap();
    assert!(server.received("shutdown").is_empty() && server.received("exit").is_empty());
}

#[test]
fn one_that_hangs_up_is_a_failure_with_the_next_step() {
    let (sandbox, listener) = listening();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let ran = sandbox.run(&["definition", "b.fake:1:5"]);
    assert_eq!(ran.code, Some(2));
    assert!(ran.stderr.contains("Start it, or correct `port`"), "{ran:?}");
}
