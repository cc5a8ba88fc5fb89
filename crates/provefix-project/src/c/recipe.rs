//! How to build a project with sanitizers, run its tests and feed it an input, where no command says so.

use provefix_evidence::File;
use provefix_sandbox::Tree;

use super::sources::{harnesses, include_flags, text};
use crate::command::Recipe;
use crate::paths::{name, pattern};
use crate::{Command, Config, Error};

const VERSIONS: &str = "for tool in cc clang; do $tool --version 2>/dev/null | head -n 1; done";
/// A program with debugging information or a sanitizer names its sources. Imported files are dated 2000.
const BUILT_SOURCES: &str = r"find .. -type f -perm -u+x -newermt 2000-01-03 -size +8k ! -path '*/CMakeFiles/*' |
    sort | head -n 100 | LC_ALL=C xargs -r -d '\n' grep -ahoE '[A-Za-z0-9_.+-]+\.(c|cc|cpp|cxx|h|hh|hpp|inc|inl)\b' | sort -u";
const GUEST: [(&str, &str); 3] = [
    ("c/tap.h", include_str!("guest/tap.h")),
    ("c/serve.h", include_str!("guest/serve.h")),
    ("c/find-target", include_str!("guest/find-target.sh")),
];
const OSS_FUZZ_SCRIPTS: [&str; 5] =
    ["build.sh", "fuzz/build.sh", ".clusterfuzzlite/build.sh", "oss-fuzz/build.sh", "fuzzing/build.sh"];
const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pattern!(TEST_TARGET, r"(?m)^(check|tests?)[ \t]*:([^=]|$)");

pub fn recipe(tree: &Tree, config: &Config, root: &str) -> Result<Recipe, Error> {
    let gates = &config.gates;
    let mut recipe = Recipe {
        versions: VERSIONS.to_owned(),
        built_sources: BUILT_SOURCES.to_owned(),
        files: GUEST.iter().map(|(path, text)| ((*path).to_owned(), Some(script(text)))).collect(),
        build: gates.build.clone(),
        reproducer: gates.reproducer.clone(),
        ..Recipe::default()
    };
    if recipe.build.is_empty() {
        let system = match oss_fuzz_script(tree, config) {
            Some(script) => oss_fuzz(&mut recipe, &script, config, root),
            None => detect(&mut recipe, tree, config, root)?,
        };
        recipe.notes.push(format!("Built by {system}, with clang and `-fsanitize={}`.", sanitizers(config)));
    }
    if recipe.reproducer.is_empty() && config.c.needs_target {
        find_target(&mut recipe, tree, config, root)?;
    }
    if !gates.tests.is_empty() {
        (recipe.tests, recipe.junit) = (gates.tests.clone(), None);
    }
    recipe.junit = gates.junit.as_ref().map(|path| format!("project/{path}")).or(recipe.junit);
    // With a report, CTest's tests count one by one.
    if let ([only], None) = (&mut recipe.tests[..], &recipe.junit)
        && only.words()[0] == "ctest"
    {
        *only = Command::new(
            only.words().iter().cloned().chain(["--output-junit".into(), format!("{root}/tmp/junit.xml")]),
        );
        recipe.junit = Some("tmp/junit.xml".to_owned());
    }
    Ok(recipe)
}

fn script(text: &str) -> File {
    File { bytes: text.into(), executable: true }
}

fn sanitizers(config: &Config) -> String {
    if config.c.sanitizers.is_empty() { "address,undefined".to_owned() } else { config.c.sanitizers.join(",") }
}

fn flags(config: &Config) -> String {
    // Threads race for the fuzzer's counters.
    let coverage =
        if config.c.sanitizers.iter().any(|name| name == "thread") { "" } else { " -fsanitize=fuzzer-no-link" };
    format!("-g -fno-omit-frame-pointer -fsanitize={}{coverage}", sanitizers(config))
}

fn shell(script: &str) -> Command {
    Command::new(["sh", "-ec", script])
}

/// A build may ignore `CFLAGS`, but hardly `CC`. So the flags go into the compiler.
fn detect(recipe: &mut Recipe, tree: &Tree, config: &Config, root: &str) -> Result<&'static str, Error> {
    for (variable, wrapper, compiler) in [("CC", "cc", "clang"), ("CXX", "c++", "clang++")] {
        let text = format!("#!/bin/sh\nexec {compiler} -O1 \"$@\" {} -Qunused-arguments -Wno-error\n", flags(config));
        recipe.files.insert(format!("c/{wrapper}"), Some(script(&text)));
        recipe.environment.insert(variable.to_owned(), format!("{root}/c/{wrapper}"));
    }
    let (folder, make) = (format!("{root}/build"), r#"make -j"$(nproc)" CC="$CC" CXX="$CXX""#);
    let makefile = MAKEFILES.into_iter().find(|path| tree.contains(path));
    if tree.contains("CMakeLists.txt") {
        recipe.configure = vec![Command::new(["cmake", "-S", ".", "-B", &folder, "-DBUILD_SHARED_LIBS=OFF"])];
        recipe.build = vec![shell(&format!(r#"cmake --build '{folder}' -j"$(nproc)""#))];
        recipe.tests = vec![Command::new(["ctest", "--test-dir", &folder, "--output-on-failure"])];
        Ok("CMake")
    } else if tree.contains("meson.build") {
        recipe.configure =
            vec![Command::new(["meson", "setup", &folder, "-Ddefault_library=static", "-Db_lundef=false"])];
        recipe.build = vec![Command::new(["ninja", "-C", &folder])];
        if tree.paths().any(|path| name(path) == "meson.build" && text(tree, path).contains("test(")) {
            recipe.tests = vec![Command::new(["meson", "test", "-C", &folder, "--print-errorlogs"])];
            recipe.junit = Some("build/meson-logs/testlog.junit.xml".to_owned());
        }
        Ok("Meson")
    } else if ["configure", "configure.ac"].iter().any(|path| tree.contains(path)) {
        let is_generated = tree.contains("configure.ac") || tree.contains("configure.in");
        let options = if is_generated { "--disable-shared" } else { "" };
        recipe.configure = vec![shell(&format!("[ -e configure ] || autoreconf -fi; sh ./configure {options}"))];
        recipe.build = vec![shell(r#"make -j"$(nproc)""#)];
        let automake: Vec<&str> = tree.paths().filter(|path| name(path) == "Makefile.am").collect();
        let target = match automake.is_empty() {
            true => test_target(&text(tree, "Makefile.in")),
            false => automake.iter().any(|path| text(tree, path).contains("TESTS")).then(|| "check".to_owned()),
        };
        recipe.tests.extend(target.map(|target| Command::new(["make", &target])));
        Ok("Autotools")
    } else if let Some(makefile) = makefile {
        recipe.build = vec![shell(make)];
        let compilers = ["CC", "CXX"].map(|name| format!("{name}={}", recipe.environment[name]));
        let run = |target: String| Command::new(["make".to_owned(), target].into_iter().chain(compilers));
        recipe.tests.extend(test_target(&text(tree, makefile)).map(run));
        Ok("Make")
    } else {
        Err(Error::NoBuildSystem)
    }
}

fn test_target(makefile: &str) -> Option<String> {
    TEST_TARGET.captures(makefile).map(|found| found[1].to_owned())
}

fn oss_fuzz_script(tree: &Tree, config: &Config) -> Option<String> {
    let usual = || OSS_FUZZ_SCRIPTS.into_iter().find(|path| text(tree, path).contains("LIB_FUZZING_ENGINE"));
    config.c.build_script.clone().or_else(|| usual().filter(|_| config.c.fuzz_target.is_some()).map(String::from))
}

fn oss_fuzz(recipe: &mut Recipe, script: &str, config: &Config, root: &str) -> &'static str {
    let flags = format!("-O1 {} -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION", flags(config));
    let sanitizer = config.c.sanitizers.first().map_or("address", String::as_str);
    let [source, out, work] = ["src", "out", "work"].map(|folder| format!("{root}/{folder}"));
    let variables = [
        ("CC", "clang"),
        ("CXX", "clang++"),
        ("CFLAGS", &flags),
        ("CXXFLAGS", &flags),
        ("LIB_FUZZING_ENGINE", "-fsanitize=fuzzer"),
        ("FUZZING_ENGINE", "libfuzzer"),
        ("FUZZING_LANGUAGE", "c++"),
        ("SANITIZER", sanitizer),
        ("ARCHITECTURE", std::env::consts::ARCH),
        ("SRC", &source),
        ("OUT", &out),
        ("WORK", &work),
    ];
    recipe.environment.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
    // `$SRC` holds the project under its name, and the files that lie beside the script.
    let link = r#"mkdir "$SRC" "$OUT" "$WORK"; ln -s "$PWD" "$SRC/$1"; ln -s "$PWD/$(dirname "$2")"/* "$SRC" || true"#;
    let name = config.c.name.as_deref().unwrap_or("project");
    recipe.configure = vec![Command::new(["sh", "-ec", link, "sh", name, script])];
    recipe.build = vec![Command::new(["bash", "-eu", script])];
    "an OSS-Fuzz script"
}

/// Adds a step that finds the program to feed, or links the harness that the build leaves out.
fn find_target(recipe: &mut Recipe, tree: &Tree, config: &Config, root: &str) -> Result<(), Error> {
    let wanted = config.c.fuzz_target.clone().unwrap_or_default();
    let mut sources: Vec<String> = harnesses(tree).map(|source| source.path().to_owned()).collect();
    if wanted.is_empty() && sources.len() > 1 {
        return Err(Error::SeveralHarnesses(sources.join(", ")));
    }
    sources.retain(|path| wanted.is_empty() || name(path).rsplit_once('.').is_some_and(|(stem, _)| stem == wanted));
    let target = format!("{root}/c/target");
    let words = [format!("{root}/c/find-target"), target.clone(), wanted, sources.first().cloned().unwrap_or_default()];
    recipe.build.push(Command::new(words.into_iter().chain(include_flags(tree))));
    recipe.reproducer = vec![Command::new([&target, "{reproducer}"])];
    Ok(())
}
