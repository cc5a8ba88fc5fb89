use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use provefix_http::double::{Reply, Seen};

use super::{INSTALLATION_TOKEN, Settings, TOKEN};

pub fn run(folder: &Path, arguments: &[&str], input: &[u8], variables: &[(&str, &str)]) -> Option<Vec<u8>> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Double", "-c", "user.email=double@example.invalid"]).args(arguments);
    git.env_clear().env("PATH", std::env::var_os("PATH")?).envs(variables.iter().copied());
    let output = git.current_dir(folder).stdin(file).output().unwrap();
    output.status.success().then_some(output.stdout)
}

pub fn fed(folder: &Path, arguments: &[&str], input: &[u8]) -> Option<String> {
    Some(
        String::from_utf8_lossy(&run(folder, arguments, input, &[("GIT_INDEX_FILE", "double.index")])?)
            .trim_end()
            .to_owned(),
    )
}

pub fn text(folder: &Path, arguments: &[&str]) -> Option<String> {
    fed(folder, arguments, b"")
}

/// Git's own HTTP protocol, for fetching.
pub fn serve(root: &Path, settings: Option<&Settings>, seen: &Seen) -> Reply {
    let basic = |token| format!("Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{token}")));
    let is_known = [TOKEN, INSTALLATION_TOKEN].iter().any(|token| seen.header("authorization") == Some(&basic(token)));
    if !settings.is_some_and(|settings| settings.public || is_known) {
        return Reply::new(404, "Repository not found.");
    }
    let (path, query) = seen.path.split_once('?').unwrap_or((&seen.path, ""));
    let header = |name| seen.header(name).unwrap_or_default();
    let variables = [
        ("GIT_PROJECT_ROOT", root.to_str().unwrap()),
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REQUEST_METHOD", &seen.method),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", header("content-type")),
        ("HTTP_CONTENT_ENCODING", header("content-encoding")),
        ("GIT_PROTOCOL", header("git-protocol")),
    ];
    let Some(output) = run(root, &["http-backend"], &seen.body, &variables) else { return Reply::new(500, "") };
    let (head, body) = output.split_at(output.windows(4).position(|own| own == b"\r\n\r\n").unwrap() + 4);
    let head = String::from_utf8_lossy(head);
    head.lines()
        .filter_map(|line| line.split_once(": "))
        .fold(Reply::new(200, body), |reply, (name, value)| reply.header(name, value))
}
