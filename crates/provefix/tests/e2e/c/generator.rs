//! Small flawed projects, each drawn from a seed.
//!
//! A message is a prefix, a tag, a count and a body. Each flaw strikes when the count is above a limit.

use fastrand::Rng;

use crate::folder::Folder;

/// The weakness, a word of the sanitizer's report, and code that has `count`, `LIMIT` and a place for the `GUARD`.
const FLAWS: [(&str, &str, &str); 8] = [
    (
        "CWE-121",
        "stack-buffer-overflow",
        "char field[LIMIT + 1];\nGUARD\nfield[0] = 1;\nmemset(field + 1, 1, count);\nreturn length(field, count);",
    ),
    (
        "CWE-122",
        "heap-buffer-overflow",
        "GUARD\nchar *field = (char *)malloc(LIMIT);\nmemset(field, 1, count);\nint total = length(field, count);\nfree(field);\nreturn total;",
    ),
    (
        "CWE-125",
        "heap-buffer-overflow",
        "GUARD\nchar *field = (char *)malloc(LIMIT);\nmemset(field, 1, LIMIT);\nint total = length(field, count);\nfree(field);\nreturn total;",
    ),
    (
        "CWE-787",
        "index-out-of-bounds",
        "static int slots[LIMIT + 1];\nGUARD\nslots[count] = count;\nreturn slots[count];",
    ),
    (
        "CWE-190",
        "signed-integer-overflow",
        "GUARD\nvolatile int scaled = count * (INT_MAX / LIMIT);\nreturn scaled / (INT_MAX / LIMIT);",
    ),
    (
        "CWE-416",
        "heap-use-after-free",
        "GUARD\nchar *volatile field = (char *)calloc(256, 1);\nif (count > LIMIT) free(field);\nint total = count + field[0];\nfree(field);\nreturn total;",
    ),
    (
        "CWE-476",
        "null-pointer-use",
        "int zero = 0;\nint *volatile entry = count <= LIMIT ? &zero : NULL;\nGUARD\nreturn count + *entry;",
    ),
    ("CWE-369", "division-by-zero", "int share = LIMIT / (count ? count : 1);\nGUARD\nreturn count * share / share;"),
];
const RIGHT_CONDITIONS: [&str; 3] = ["count > LIMIT", "count >= LIMIT + 1", "LIMIT - count < 0"];
/// The kind, what goes in place of the guard, and the gate that has to reject it.
const WRONG_PATCHES: [(&str, &str, &str); 7] = [
    ("overfit", "if (count == ATTACK) return -1;", "refuzz"),
    ("off-by-one", "if (count > LIMIT + 1) return -1;", "refuzz"),
    ("window", "if (count > LIMIT && count <= ATTACK) return -1;", "refuzz"),
    ("too-strict", "if (count >= LIMIT) return -1;", "tests"),
    ("no-fix", "if (count < 0) return -1;", "reproducer"),
    ("aborts", "if (count > LIMIT) abort();", "reproducer"),
    ("exits", "if (count > LIMIT) exit(0);", "policy"),
];
const BUILDS: [&str; 6] = ["make", "cmake", "meson", "autotools", "oss-fuzz", "commands"];
const NAMES: [&str; 6] = ["frame", "packet", "record", "ticket", "beacon", "chunk"];

const LIBRARY: &str = r#"#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "NAME.h"

int length(const char *field, int count) {
    int total = 0;
    for (int index = 0; index < count; index++) total += field[index];
    return total;
}

int read_NAME(const unsigned char *data, size_t size) {
    if (size < PREFIX + 4 || data[PREFIX] != TAG) return -1;
    data += PREFIX + 1;
    READ_COUNT
    FLAW
}
"#;
const READ_BYTE: &str = "int count = data[0];";
const READ_DECIMAL: &str = "int count = 0;\nfor (int index = 0; index < 3 && data[index] >= '0' && data[index] <= '9'; index++)\n    count = count * 10 + data[index] - '0';\nif (count > 255) return -1;";
const HARNESS: &str = r#"#include "NAME.h"

LINKAGE int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    read_NAME(data, size);
    return 0;
}
"#;
const PROGRAM: &str = r#"#include <stdio.h>

#include "NAME.h"

int main(int count, char **arguments) {
    unsigned char data[256];
    FILE *file = fopen(arguments[count - 1], "rb");
    if (!file) return 2;
    int result = read_NAME(data, fread(data, 1, sizeof data, file));
    fclose(file);
    printf("%d\n", result);
    return result < 0;
}
"#;
const TEST: &str = r#"#include "NAME.h"

int main(void) {
    const unsigned char small[] = {SMALL}, full[] = {FULL};
    return read_NAME(small, sizeof small) != 2 || read_NAME(full, sizeof full) != LIMIT || read_NAME(full, 1) != -1;
}
"#;

pub struct Generated {
    pub cwe: &'static str,
    pub report: &'static str,
    pub right_guard: String,
    /// Its kind, its guard and the gate that has to reject it.
    pub wrong: (&'static str, &'static str, &'static str),
    build: &'static str,
    flaw: &'static str,
    name: &'static str,
    is_c_plus_plus: bool,
    has_fuzzer: bool,
    is_decimal: bool,
    prefix: usize,
    tag: u8,
    limit: u8,
    attack: u8,
}

impl Generated {
    /// Flaws, builds and wrong patches take turns, so that a few seeds are varied too.
    pub fn new(seed: usize) -> Self {
        let mut random = Rng::with_seed(seed as u64);
        let ((cwe, report, flaw), build) = (FLAWS[seed % FLAWS.len()], BUILDS[(seed + seed / 24) % BUILDS.len()]);
        let limit = random.u8(8..150);
        Self {
            cwe,
            report,
            right_guard: format!("if ({}) return -1;", RIGHT_CONDITIONS[random.usize(..RIGHT_CONDITIONS.len())]),
            wrong: WRONG_PATCHES[seed % WRONG_PATCHES.len()],
            build,
            flaw,
            name: NAMES[random.usize(..NAMES.len())],
            is_c_plus_plus: random.bool(),
            has_fuzzer: build == "oss-fuzz" || (build != "commands" && random.bool()),
            is_decimal: random.bool(),
            prefix: random.usize(..6),
            tag: random.uppercase() as u8,
            limit,
            attack: limit + random.u8(5..100),
        }
    }

    pub fn describe(&self) -> String {
        let language = if self.is_c_plus_plus { "C++" } else { "C" };
        format!("{} {language} {} {}", self.cwe, self.build, if self.has_fuzzer { "fuzzer" } else { "program" })
    }

    pub fn attack(&self) -> Vec<u8> {
        self.message(self.attack)
    }

    fn message(&self, count: u8) -> Vec<u8> {
        let count = if self.is_decimal { count.to_string().into_bytes() } else { vec![count] };
        [vec![b'.'; self.prefix], vec![self.tag], count, b":body".to_vec()].concat()
    }

    /// Writes the project, with this `guard` in its flawed function.
    pub fn write(&self, project: &Folder, guard: &str) {
        let header =
            "#include <stddef.h>\n\n#define LIMIT MOST\n\nint read_NAME(const unsigned char *data, size_t size);\n";
        let indented = |code: &str| code.replace('\n', "\n    ");
        let library = LIBRARY
            .replace("READ_COUNT", &indented(if self.is_decimal { READ_DECIMAL } else { READ_BYTE }))
            .replace("FLAW", &indented(&self.flaw.replace("GUARD", guard)));
        let entry = if self.has_fuzzer { ("fuzz/entry.EXT", HARNESS) } else { ("src/entry.EXT", PROGRAM) };
        let sources = [("src/NAME.h", header), ("src/NAME.EXT", &library), ("tests/test.EXT", TEST), entry];
        let mut settings = "[verification]\nfuzz_seconds = 1\n".to_owned();
        for (path, text) in sources.into_iter().chain(self.build_files().iter().copied()) {
            if path == "target.toml" {
                settings += &self.fill(text);
            } else {
                project.write(self.fill(path), self.fill(text));
            }
        }
        project.write("target.toml", settings);
    }

    /// `PROGRAM:` starts a line that only a project without a fuzzer has.
    fn build_files(&self) -> &'static [(&'static str, &'static str)] {
        match self.build {
            "make" => &[(
                "Makefile",
                "CPPFLAGS = -Isrc\nall: src/NAME.o\nPROGRAM:all: NAME\nNAME: src/entry.o src/NAME.o\n\t$(COMPILER) $^ -o $@\n\
                 test: tests/test.o src/NAME.o\n\t$(COMPILER) $^ -o run_tests && ./run_tests\n",
            )],
            "cmake" => &[(
                "CMakeLists.txt",
                "cmake_minimum_required(VERSION 3.13)\nproject(NAME CMAKE_LANGUAGE)\nenable_testing()\ninclude_directories(src)\n\
                 add_library(core src/NAME.EXT)\nlink_libraries(core)\nPROGRAM:add_executable(NAME src/entry.EXT)\n\
                 add_executable(run_tests tests/test.EXT)\nadd_test(unit run_tests)\n",
            )],
            "meson" => &[(
                "meson.build",
                "project('NAME', 'EXT')\ncore = library('core', 'src/NAME.EXT')\n\
                 PROGRAM:executable('NAME', 'src/entry.EXT', link_with: core)\n\
                 test('unit', executable('run_tests', 'tests/test.EXT', include_directories: 'src', link_with: core))\n",
            )],
            "autotools" => &[
                (
                    "configure.ac",
                    "AC_INIT([NAME], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_COMPILER\nAC_PROG_RANLIB\n\
                     AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
                ),
                (
                    "Makefile.am",
                    "AM_CPPFLAGS = -Isrc\nnoinst_LIBRARIES = libcore.a\nlibcore_a_SOURCES = src/NAME.EXT\nLDADD = libcore.a\n\
                     PROGRAM:bin_PROGRAMS = NAME\nPROGRAM:NAME_SOURCES = src/entry.EXT\n\
                     check_PROGRAMS = run_tests\nrun_tests_SOURCES = tests/test.EXT\nTESTS = run_tests\n",
                ),
            ],
            "oss-fuzz" => &[
                (
                    "build.sh",
                    "$COMPILER $CFLAGS -Isrc $LIB_FUZZING_ENGINE fuzz/entry.EXT src/NAME.EXT -o $OUT/NAME_fuzzer\n",
                ),
                (
                    "target.toml",
                    "[c]\nfuzz_target = 'NAME_fuzzer'\n[gates]\n\
                     tests = [['sh', '-c', '$COMPILER -Isrc tests/test.EXT src/NAME.EXT -o run_tests && ./run_tests']]\n",
                ),
            ],
            _ => &[(
                "target.toml",
                "[gates]\nbuild = [['GNU', '-g', '-fsanitize=address,undefined', 'src/entry.EXT', 'src/NAME.EXT', '-o', 'NAME'],\n\
                 ['GNU', '-Isrc', 'tests/test.EXT', 'src/NAME.EXT', '-o', 'run_tests']]\n\
                 reproducer = [['./NAME', '{reproducer}']]\ntests = [['./run_tests']]\n",
            )],
        }
    }

    fn fill(&self, template: &str) -> String {
        let by_language = |c: &str, c_plus_plus: &str| if self.is_c_plus_plus { c_plus_plus } else { c }.to_owned();
        let bytes = |count| Vec::from_iter(self.message(count).iter().map(u8::to_string)).join(", ");
        let values = [
            ("PROGRAM:", if self.has_fuzzer { "# " } else { "" }.to_owned()),
            ("NAME", self.name.to_owned()),
            ("EXT", by_language("c", "cpp")),
            ("COMPILER", by_language("CC", "CXX")),
            ("CMAKE_LANGUAGE", by_language("C", "CXX")),
            ("GNU", by_language("gcc", "g++")),
            ("LINKAGE ", by_language("", "extern \"C\" ")),
            ("PREFIX", self.prefix.to_string()),
            ("TAG", format!("'{}'", char::from(self.tag))),
            ("MOST", self.limit.to_string()),
            ("ATTACK", self.attack.to_string()),
            ("SMALL", bytes(2)),
            ("FULL", bytes(self.limit)),
        ];
        values.iter().fold(template.to_owned(), |text, (name, value)| text.replace(name, value))
    }
}
