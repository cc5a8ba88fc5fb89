//! Go modules.

mod layout;
mod output;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use provefix_sandbox::Tree;
use provefix_syntax::{Source, TokenKind};

use crate::compiled::{Facts, Files, Inventory, Report, Test, Toolchain, Tools, text_of};
use crate::host::{Host, trusted_program};
use crate::paths::{folder, pattern};
use crate::{Config, Error, Result};

pattern!(MODULE, r#"(?m)^module\s+"?([^\s"]+)"#);
pattern!(REQUIRED, r"^\s*(?:require\s+)?([^\s(]+)\s+v(\d\S*)\s*(?://.*)?$");
const REGISTRY_VARIABLES: [&str; 5] = ["GOPROXY", "GOSUMDB", "GONOSUMDB", "GOPRIVATE", "GONOPROXY"];

static FACTS: Facts = Facts {
    ecosystem: "Go",
    extension: ".go",
    lock: "go.mod",
    guest: &[("tool.sh", include_str!("guest/tool.sh"))],
    chosen_mutant: "provefixtap.Mutant()",
    not_checked: &[
        "Files that build tags leave out, other modules in the repository, and data races unless `-race` is among the \
         build's arguments.",
        "What a call does besides returning, inputs in files, and neighbouring functions with the same flaw.",
    ],
};

pub(crate) struct Go;

/// Where the name in a file's package clause ends, and that name.
fn package_clause(path: &str, text: &[u8]) -> Option<(usize, String)> {
    let source = Source::parse(path, text);
    let name = source.tokens().iter().find(|token| token.kind == TokenKind::Name)?;
    Some((name.offset + name.text.len(), name.text.clone()))
}

impl Toolchain for Go {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn tools(&self, host: &Host, tree: &Tree, config: &Config, root: &str) -> Result<Tools> {
        let own = host.variable("GOROOT").map(|own| Path::new(own).join("bin"));
        let folders = own.into_iter().chain(host.path()).chain([PathBuf::from("/usr/local/go/bin")]);
        let homes = folders
            .filter_map(|folder| Some(trusted_program(&folder.join("go"), tree)?.ancestors().nth(2)?.to_owned()));
        let home = homes.into_iter().find(|home| home.join("src/runtime").is_dir()).ok_or(Error::NoToolchain("Go"))?;
        let arguments = config.go.build_args.clone().unwrap_or_default().join(" ");
        let calls_c =
            || tree.paths().any(|path| path.ends_with(".go") && text_of(tree, path).contains("\nimport \"C\""));
        let environment = [
            ("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", home.display())),
            ("GOROOT", home.display().to_string()),
            ("GOCACHE", format!("{root}/cache")),
            ("GOMODCACHE", format!("{root}/packages")),
            ("GOFLAGS", "-modcacherw -buildvcs=false -ldflags=-w".to_owned()),
            ("GOPROXY", "off".to_owned()),
            ("GOTOOLCHAIN", "local".to_owned()),
            ("CGO_ENABLED", u8::from(arguments.contains("-race") || calls_c()).to_string()),
            ("CC", "cc".to_owned()),
            ("PROVEFIX_ARGUMENTS", arguments),
        ];
        let environment = environment.map(|(name, value)| (name.to_owned(), value)).into();
        Ok(Tools { read_only: vec![home], environment, ..Tools::default() })
    }

    /// The variables, or what `go env -w` wrote. An empty `GOPROXY` is the default one.
    fn registry(&self, host: &Host) -> Tools {
        let written =
            std::fs::read_to_string(host.folder("XDG_CONFIG_HOME", ".config").join("go/env")).unwrap_or_default();
        let value = |name: &str| {
            let in_file = || written.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
            host.variable(name).or_else(in_file).unwrap_or_default().to_owned()
        };
        let proxies = value("GOPROXY");
        let read_only =
            proxies.split([',', '|']).filter_map(|own| own.strip_prefix("file://")).map(PathBuf::from).collect();
        Tools {
            read_only,
            environment: REGISTRY_VARIABLES.map(|name| (name.to_owned(), value(name))).into(),
            ..Tools::default()
        }
    }

    fn package_name(&self, tree: &Tree) -> Option<String> {
        Some(MODULE.captures(&text_of(tree, "go.mod"))?[1].to_owned())
    }

    fn locked(&self, lock: &str) -> Vec<(String, String, u32)> {
        let mut block = "";
        let required = |(number, line): (u32, &'_ str)| {
            let own = REQUIRED.captures(line)?;
            Some((own[1].to_owned(), own[2].to_owned(), number))
        };
        let lines = (1..).zip(lock.lines()).filter(|(_, line)| {
            block = if line.starts_with(char::is_alphabetic) { line } else { block };
            block.starts_with("require")
        });
        lines.filter_map(required).collect()
    }

    fn link_tap(&self, files: &mut Files<'_>, paths: &[&String]) {
        let import =
            format!("; import provefixtap \"{}/provefixtap\"", self.package_name(files.tree).unwrap_or_default());
        files.write("provefixtap/tap.go", include_str!("guest/tap.go"));
        for path in paths {
            let text = files.bytes(path).unwrap_or_default();
            if let Some((end, _)) = package_clause(path, &text) {
                files.write(path, [&text[..end], import.as_bytes(), &text[end..]].concat());
            }
        }
    }

    fn plant_canary(&self, files: &mut Files<'_>, test_file: &str, name: &str) {
        if let Some((_, package)) = package_clause(test_file, &files.bytes(test_file).unwrap_or_default()) {
            let canary =
                format!("package {package}\n\nimport \"testing\"\n\nfunc {name}(t *testing.T) {{ t.Fail() }}\n");
            files.write(&format!("{}{}_test.go", folder(test_file), name.to_lowercase()), canary);
        }
    }

    fn targets(&self, test_files: &[String], _: &[Test]) -> Vec<String> {
        BTreeSet::from_iter(test_files.iter().map(|path| format!("./{}", folder(path)))).into_iter().collect()
    }

    fn inventory(&self, output: &str, files: &Files<'_>, root: &str) -> Inventory {
        output::inventory(output, files, root)
    }

    fn arguments(&self, name: &str, fuzz_seconds: Option<u64>) -> Vec<String> {
        let pattern = name.split('/').map(|part| format!("^{}$", regex::escape(part))).collect::<Vec<_>>().join("/");
        let mut arguments = vec!["-test.v".to_owned(), "-test.paniconexit0".to_owned()];
        arguments.extend(match fuzz_seconds {
            None => vec![format!("-test.run={pattern}")],
            Some(seconds) => {
                let search = [format!("-test.fuzz={pattern}"), format!("-test.fuzztime={seconds}s")];
                let others =
                    ["-test.run=^$", "-test.parallel=1", "-test.fuzzminimizetime=1s", "-test.fuzzcachedir=.fuzz"];
                search.into_iter().chain(others.map(String::from)).collect()
            }
        });
        arguments
    }

    fn reports(&self, test: &Test, output: &str, root: &str) -> Vec<Report> {
        output::reports(test, output, root)
    }
}
