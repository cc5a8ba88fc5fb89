use std::fs;
use std::net::TcpListener;

use provefix_sandbox::{Executor, Trial};

use crate::caller;
use crate::fixture::{Fixture, edits, on, shell};

tests! {
    fn every_check_of_the_probe_holds() {
        let isolation = Fixture::new().native.probe().unwrap();
        assert!(isolation.held(), "{isolation:#?}");
    }

    fn a_trial_can_read_a_toolchain_but_cannot_write_to_the_host() {
        let fixture = Fixture::new();
        let (shared, other) = (fixture.host_folder(&[("tool", "1")]), fixture.host_folder(&[("tool", "1")]));
        let mut trial = shell(&format!(
            "exec 2>/dev/null; for to in {shared:?} {other:?}; do mkdir -p $to; echo 2 >$to/tool; touch $to/new; done; cat {shared:?}/tool"
        ));
        trial.access.read_only = vec![shared.clone()];
        assert_eq!(fixture.output(&trial), "1");
        for folder in [shared, other] {
            assert_eq!(fs::read_to_string(folder.join("tool")).unwrap(), "1");
            assert!(!folder.join("new").exists());
        }
    }

    fn only_the_trials_own_mounts_are_writable() {
        let script = "grep -E '^[^ ]+ [^ ]+ [^ ]+ rw' /proc/mounts | cut -d' ' -f2 | sort; ls /.guest &>/dev/null || echo closed";
        assert_eq!(Fixture::new().output(&shell(script)), "/.guest/scratch\n/dev/pts\n/dev/shm\n/proc\n/provefix\n/tmp\nclosed\n");
    }

    fn a_trial_cannot_read_a_secret_of_the_caller() {
        let fixture = Fixture::new();
        let home = fixture.host_folder(&[(".netrc", "file-secret")]);
        let script = format!("env; cat /proc/{{$$,$PPID}}/environ {home:?}/.netrc ~/.netrc; cat; echo finished");
        let seen = |executor| {
            let mut caller = caller::command(&fixture, executor, &script);
            caller.env("HOME", &home).env("TOKEN", "variable-secret").stdin(fs::File::open(home.join(".netrc")).unwrap());
            String::from_utf8(caller.output().unwrap().stdout).unwrap()
        };
        let confined = seen("native");
        assert!(confined.ends_with("finished\n") && !confined.contains("-secret"), "{confined}");
        let unconfined = seen("local");
        assert!(unconfined.contains("file-secret") && !unconfined.contains("variable-secret"));
    }

    fn a_file_that_the_caller_left_open_does_not_reach_a_trial() {
        let fixture = Fixture::new();
        let inner = caller::command(&fixture, "native", "ls /proc/$$/fd; true");
        let mut outer = std::process::Command::new("bash");
        outer.args(["-c", r#"exec "$0" "$@" 9</dev/null"#]).arg(inner.get_program()).args(inner.get_args());
        assert_eq!(outer.output().unwrap().stdout, b"0\n1\n2\n");
    }

    fn a_listener_on_the_host_is_reached_only_with_a_network() {
        let fixture = Fixture::new();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let mut trial = shell(&format!("echo >/dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port()));
        // A refusal also shows that the trial's own loopback is up.
        assert!(fixture.output(&trial).contains("Connection refused"));
        assert!(listener.accept().is_err());
        trial.access.network = true;
        assert!(fixture.run(&trial).succeeded());
        assert!(listener.accept().is_ok());
    }

    fn a_trial_is_an_ordinary_user_without_nested_namespaces() {
        let output = Fixture::new().output(&shell("id -u; whoami; unshare --user true 2>/dev/null; echo $?"));
        assert_eq!(output, "1000\ntrial\n1\n");
    }

    fn files_are_neither_written_nor_collected_through_a_link() {
        let fixture = Fixture::new();
        let script = "mkdir real; echo -n kept >real/a; ln -s real folder; ln -s real/a file; ln -s /etc out; mkfifo pipe";
        let checkpoint = crate::fixture::derive(&fixture.native, &Default::default(), script);
        let outcome = fixture.run(&Trial {
            files: edits(&[("folder/a", "new"), ("file", "new")]),
            collect: ["real/a", "file", "out", "out/passwd", "pipe", "real"].map(String::from).into(),
            ..on(&checkpoint, "true")
        });
        let files: Vec<_> = outcome.files.iter().map(|(path, bytes)| (path.as_str(), str::from_utf8(bytes).unwrap())).collect();
        assert_eq!(files, [("file", "new"), ("out", ""), ("pipe", ""), ("real", ""), ("real/a", "kept")]);
    }

    fn a_path_that_leaves_the_root_is_refused() {
        let trial = Trial { files: edits(&[("project/../../marker", "")]), ..shell("true") };
        let error = Fixture::new().native.run_one(&trial, &Default::default()).unwrap_err();
        assert!(error.to_string().contains("does not stay below the root"), "{error}");
    }
}
