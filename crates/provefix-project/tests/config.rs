use std::path::PathBuf;

use provefix_evidence::{Gate, Hint};
use provefix_project::{Config, Error, Result};

const DARING: &str = r#"
[executor]
mode = "local"
allow_local = true
network = true
memory_mb = 99999
processes = 64
[policy]
allow = ["network"]
"#;

fn from_repository(text: &str) -> Result<(Config, Vec<String>)> {
    Config::load(Some(text.as_bytes()), None, None)
}

fn file(text: &str) -> std::io::Result<tempfile::NamedTempFile> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    Ok(file)
}

#[test]
fn no_file_gives_the_defaults() {
    let absent = PathBuf::from("/nonexistent/config.toml");
    assert_eq!(Config::load(None, None, Some(&absent)).unwrap(), (Config::default(), Vec::new()));
    assert!(matches!(Config::load(None, Some(&absent), None), Err(Error::Io { .. })));
}

#[test]
fn a_repository_can_tighten_limits_but_not_loosen_the_sandbox() {
    let (config, notes) = from_repository(DARING).unwrap();
    assert_eq!(config, Config { processes: 64, ..Config::default() });
    assert_eq!(config.limits().processes, 64);
    for key in ["allow_local", "network", "mode", "memory_mb", "policy.allow"] {
        assert!(notes.iter().any(|note| note.contains(key)), "{key}: {notes:?}");
    }
}

#[test]
fn a_repository_cannot_name_an_image_or_an_agent() {
    let (config, notes) = from_repository("[executor]\nmode='docker'\nimage='x'\n[agent]\ncommand=['x']").unwrap();
    assert_eq!((config, notes.len()), (Config::default(), 3));
}

#[test]
fn a_repository_cannot_raise_a_limit_that_the_user_lowered() {
    let user = file("[executor]\nmemory_mb = 512").unwrap();
    let (config, notes) = Config::load(Some(b"[executor]\nmemory_mb = 1024"), None, Some(user.path())).unwrap();
    assert_eq!((config.memory_mb, notes.len()), (512, 1));
}

#[test]
fn a_named_file_is_trusted_and_replaces_the_repositorys() {
    let named = file(DARING).unwrap();
    let (config, notes) = Config::load(Some(b"not even toml"), Some(named.path()), None).unwrap();
    assert!(config.local && config.allow_local && config.network && notes.is_empty());
    assert_eq!((config.limits().memory_bytes, config.allow), (99999 << 20, vec!["network".to_owned()]));
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let text = "[verification]\nrequired_gates = ['build']\n[python]\ninstall = false\n";
    let (config, _) = from_repository(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(config, from_repository(text).unwrap().0);
    assert_eq!((config.required_gates, config.python.install), (Some(vec![Gate::Build]), false));
}

#[test]
fn an_unknown_key_is_named_with_its_file_and_line() {
    let error = from_repository("\u{feff}[project]\r\nname = 'x'\r\n[executor]\r\nnetwrok = true\r\n").unwrap_err();
    assert!(error.to_string().starts_with("target.toml, line 4: unknown key `netwrok`"), "{error}");
    assert!(error.hint().is_some());
}

#[test]
fn a_setting_without_effect_is_refused() {
    for text in ["[executor]\nmode = 'docker'", "[executor]\nimage = 'x'", "[project]\nlanguage = 'cobol'"] {
        let named = file(text).unwrap();
        assert!(matches!(Config::load(None, Some(named.path()), None), Err(Error::NotSupported { .. })), "{text}");
    }
}

#[test]
fn commands_are_argument_arrays_with_placeholders() {
    let text = "[gates]\nreproducer = [['{workspace}/run', '--in={reproducer}', 'a b']]";
    let (config, _) = from_repository(text).unwrap();
    assert_eq!(config.gates.reproducer[0].expand("/r", "/r/x"), ["/r/project/run", "--in=/r/x", "a b"]);
}

#[test]
fn a_command_pattern_or_sanitizer_that_cannot_work_is_refused_with_its_line() {
    for text in [
        "[gates]\nbuild = 'make'",
        "[gates]\nbuild = ['make']",
        "[gates]\nbuild = [[]]",
        "[gates]\nbiuld = [['make']]",
        "[reproduction]\nfailure_regex = '('",
        "[reproduction]\nfailure_regex = 'x|'",
        "[c]\nsanitizers = ['address; true']",
    ] {
        assert!(matches!(from_repository(text), Err(Error::Config { line: 2, .. })), "{text}");
    }
}

#[test]
fn the_root_stays_inside_the_project() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    std::os::unix::fs::symlink("..", folder.path().join("link")).unwrap();
    let resolve = |root: &str| Config { root: root.into(), ..Config::default() }.project_folder(folder.path());
    assert!(resolve("inner").unwrap().ends_with("inner"));
    for root in ["..", "link", "/"] {
        assert!(matches!(resolve(root), Err(Error::RootOutside(_))), "{root}");
    }
}
