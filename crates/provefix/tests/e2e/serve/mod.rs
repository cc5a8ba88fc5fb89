//! `provefix serve`, through its socket.

mod api;
mod app;
mod crash;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::case::Case;
use crate::interruption::eventually;

const TOKEN: &str = "a-token-for-the-tests";

struct Server {
    process: Child,
    address: String,
    link: String,
}

struct Answer {
    status: u16,
    head: String,
    body: Vec<u8>,
}

impl Answer {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("{}{}", self.head, self.text()))
    }
}

/// Its home has the tests' cache, and none of their runs. Its log is `server.log`.
fn serve(case: &Case, arguments: &[&str]) -> Command {
    let mut command = at_home(case, &["serve", "--port", "0"]);
    let log = std::fs::File::options().create(true).append(true).open(case.folder.0.join("server.log")).unwrap();
    command.args(arguments).env("PROVEFIX_TOKEN", TOKEN).stderr(log);
    command
}

fn at_home(case: &Case, arguments: &[&str]) -> Command {
    let (home, cache) = (case.folder.0.join("home"), concat!(env!("CARGO_TARGET_TMPDIR"), "/e2e/cache"));
    if std::fs::create_dir(&home).is_ok() {
        std::fs::create_dir_all(cache).and_then(|()| std::os::unix::fs::symlink(cache, home.join("cache"))).unwrap();
    }
    let mut command = case.command(arguments);
    command.env("PROVEFIX_HOME", "home");
    command
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut after = |start| lines.next().unwrap().unwrap().split_once(start).unwrap().1.to_owned();
        Self { address: after("listening on http://"), link: after("sign in at "), process }
    }

    /// HTTP/1.0 has no chunks, so a stream can be read as it comes.
    fn open(&self, line: &str, headers: &[&str], body: &str) -> TcpStream {
        let has_host = headers.iter().any(|header| header.starts_with("Host"));
        let host = if has_host { String::new() } else { format!("Host: {}\r\n", self.address) };
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let content = format!("Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        let mut socket = TcpStream::connect(&self.address).unwrap();
        // A body that is too large is refused before its end.
        let _ = socket.write_all(format!("{line} HTTP/1.0\r\n{host}{headers}{content}").as_bytes());
        socket
    }

    fn send(&self, line: &str, headers: &[&str], body: &str) -> Answer {
        read(self.open(line, headers, body))
    }

    fn ask(&self, line: &str) -> Answer {
        self.send(line, &[&bearer()], "")
    }

    fn order(&self, order: &Value) -> Answer {
        self.send("POST /api/runs", &[&bearer()], &order.to_string())
    }

    fn events_after(&self, id: &Value, last: usize) -> TcpStream {
        self.open(&format!("GET /api/runs/{id}/events"), &[&bearer(), &format!("Last-Event-ID: {last}")], "")
    }

    fn ended(&self, id: &Value) -> Value {
        let run = || self.ask(&format!("GET /api/runs/{id}")).json();
        assert!(eventually(600, || run()["ended"].is_string()), "{}", run());
        run()
    }

    fn kill(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn bearer() -> String {
    format!("Authorization: Bearer {TOKEN}")
}

/// As much as arrives before the connection ends, however it ends.
fn read(mut socket: TcpStream) -> Answer {
    let mut bytes = Vec::new();
    let _ = socket.read_to_end(&mut bytes);
    let body = bytes.split_off(bytes.windows(4).position(|own| own == b"\r\n\r\n").map_or(0, |end| end + 4));
    let head = String::from_utf8(bytes).unwrap();
    Answer { status: head.get(9..12).map_or(0, |code| code.parse().unwrap()), head, body }
}

/// The whole events of a stream.
fn notices(socket: TcpStream) -> Vec<Value> {
    let notice = |block: &str| {
        let field = |name| block.strip_suffix("\n\n")?.lines().find_map(|line| line.strip_prefix(name));
        let notice: Value = serde_json::from_str(field("data: ")?).unwrap();
        assert_eq!(field("id: "), Some(notice["number"].to_string().as_str()));
        Some(notice)
    };
    read(socket).text().split_inclusive("\n\n").filter_map(notice).collect()
}

fn count(notices: &[Value], kind: &str) -> usize {
    notices.iter().filter(|notice| notice["event"]["kind"] == kind).count()
}
