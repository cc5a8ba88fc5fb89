//! A package index on loopback, with tiny wheels that are built here, and copies of the tools that set-up installs.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use provefix_evidence::Sha256;
use zip::write::SimpleFileOptions;

const FLAWED: &str = "import os\n\ndef read(folder, name):\n    return open(os.path.join(folder, name)).read()\n";
const FIXED: &str = "import os\n\ndef read(folder, name):
    path = os.path.realpath(os.path.join(folder, name))
    if not path.startswith(os.path.realpath(folder) + os.sep):
        raise PermissionError(name)
    return open(path).read()\n";
const TEST: &str = "import drawer, pytest\n\ndef test_reads(tmp_path):
    (tmp_path / 'note').write_text('text')
    assert drawer.read(str(tmp_path), 'note') == 'text'\n";
const TEST_OF_FIX: &str = "\ndef test_path_traversal(tmp_path):
    'TEST-1-1'
    (tmp_path / 'secret.txt').write_text('secret')
    (tmp_path / 'public').mkdir()
    with pytest.raises(PermissionError):
        drawer.read(str(tmp_path / 'public'), '../secret.txt')\n";
const YANKED: &str = "shelf-1.2-py3-none-any.whl";
const TOOLS: [&str; 5] = ["pytest", "packaging", "setuptools", "wheel", "uv"];

pub struct Index {
    /// Each path of one part below it is an index with the same packages.
    pub origin: String,
    files: BTreeMap<String, (Vec<u8>, Sha256)>,
    requests: Mutex<Vec<String>>,
}

pub static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let wheels = [
        wheel("shelf", "1.0", "", FLAWED),
        wheel("shelf", "1.1", "", FLAWED),
        wheel("shelf", "1.2", "", FIXED),
        wheel("shelf", "1.3", "", FIXED),
        wheel("shelf", "1.4", "Requires-Dist: pytest-rig\n", FIXED),
        wheel("shelf", "2.0", "", &FIXED.replace("open(path)", "open(path, 'rb')")),
        wheel("shelf", "3.0", "Requires-Python: >=4\n", FIXED),
        wheel("cabinet", "1.0", "Requires-Dist: shelf<1.1\n", ""),
        wheel("cabinet", "1.1", "Requires-Dist: shelf<1.2\n", ""),
        wheel("cabinet", "1.2", "Requires-Dist: shelf<2\n", ""),
        wheel("cabinet", "1.3", "Requires-Dist: shelf<2\n", ""),
        wheel("drawer", "1.0", "", FLAWED),
        source("drawer", "1.0", FLAWED, ""),
        source("drawer", "2.0", &format!("def later():\n    pass\n\n{FIXED}"), TEST_OF_FIX),
        wheel("pytest_rig", "1.0", "", ""),
    ];
    let hashed = |(name, bytes): (String, Vec<u8>)| (name, (bytes.clone(), Sha256::of(bytes)));
    let files = wheels.into_iter().chain(tools()).map(hashed).collect();
    // The layers of an earlier run are of no use, since they are named by that run's port.
    let _ = fs::remove_dir_all(scratch("upgrades"));
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || INDEX.answer(stream));
        }
    });
    Index { origin, files, requests: Mutex::default() }
});

impl Index {
    /// Makes this the only index of a run of provefix.
    pub fn serve(&self, command: &mut Command) {
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("PIP_") || name.starts_with("UV_")) {
            command.env_remove(name);
        }
        command.env("PROVEFIX_HOME", scratch("upgrades")).env("PIP_INDEX_URL", format!("{}/private", self.origin));
        command.env("PIP_CONFIG_FILE", "/dev/null").env("UV_NO_CONFIG", "1").env("no_proxy", "127.0.0.1");
    }

    pub fn hash(&self, name: &str, version: &str) -> Sha256 {
        self.files[&wheel_name(name, version)].1
    }

    pub fn was_asked_for(&self, text: &str) -> bool {
        self.requests.lock().unwrap().iter().any(|request| request.contains(text))
    }

    fn answer(&self, mut stream: TcpStream) -> std::io::Result<()> {
        let head: Vec<String> =
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let request = head.first().cloned().unwrap_or_default();
        let name = request.split(' ').nth(1).unwrap_or_default().split('/').nth(2).unwrap_or_default().to_owned();
        self.requests.lock().unwrap().push(request.clone());
        let is_listed = |file: &str| file.to_lowercase().starts_with(&format!("{}-", name.replace('-', "_")));
        let link = |(file, (_, hash)): (&String, &(Vec<u8>, Sha256))| {
            let yanked = if file == YANKED { " data-yanked=\"\"" } else { "" };
            format!("<a href=\"/files/{file}#sha256={hash}\"{yanked}>{file}</a>\n")
        };
        let page: String = self.files.iter().filter(|(file, _)| is_listed(file)).map(link).collect();
        let (kind, body) =
            self.files.get(&name).map_or(("text/html", page.as_bytes()), |file| ("application/zip", &file.0));
        let status = if body.is_empty() { "404 Not Found" } else { "200 OK" };
        let length = body.len();
        write!(
            stream,
            "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
        )?;
        stream.write_all(if request.starts_with("HEAD") { &[] } else { body })
    }
}

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub fn wheel_name(name: &str, version: &str) -> String {
    format!("{name}-{version}-py3-none-any.whl")
}

fn wheel(name: &str, version: &str, headers: &str, code: &str) -> (String, Vec<u8>) {
    let folder = format!("{name}-{version}.dist-info");
    let mut files = vec![
        (format!("{name}.py"), code.to_owned()),
        (format!("{folder}/METADATA"), format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{headers}")),
        (format!("{folder}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".to_owned()),
    ];
    if name.starts_with("pytest") {
        files.push((format!("{folder}/entry_points.txt"), format!("[pytest11]\n{name} = {name}\n")));
    }
    let record = format!("{folder}/RECORD");
    let listing = files.iter().map(|(path, _)| path).chain([&record]).map(|path| format!("{path},,\n")).collect();
    (wheel_name(name, version), zipped(files.into_iter().chain([(record, listing)])))
}

fn source(name: &str, version: &str, code: &str, more_tests: &str) -> (String, Vec<u8>) {
    let files = [
        (format!("src/{name}.py"), code.to_owned()),
        ("pyproject.toml".to_owned(), format!("[project]\nname = '{name}'\nversion = '{version}'\n")),
        ("tests/test_read.py".to_owned(), format!("{TEST}{more_tests}")),
    ];
    (format!("{name}-{version}.zip"), zipped(files.map(|(path, text)| (format!("{name}-{version}/{path}"), text))))
}

fn zipped(files: impl IntoIterator<Item = (String, String)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in files {
        archive.start_file(path, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// From the machine's own index, once.
fn tools() -> Vec<(String, Vec<u8>)> {
    let folder = scratch("tool-wheels");
    if !folder.exists() {
        let draft = tempfile::tempdir_in(scratch("")).unwrap();
        let script = r#"python3 -m venv pip && pip/bin/python -m pip download -q --only-binary :all: -d wheels "$@""#;
        let output = Command::new("sh").args(["-c", script, "sh"]).args(TOOLS).current_dir(&draft).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        fs::rename(draft.path().join("wheels"), &folder).unwrap();
    }
    let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
    files.map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())).collect()
}
