//! Runs real sandboxes. Every target is a file, process or loopback listener that the test made itself.
#![expect(clippy::unwrap_used, reason = "clippy does not recognise tests without the usual harness")]

/// Defines the functions, and `tests()` to list them.
macro_rules! tests {
    ($(fn $name:ident() $body:block)*) => {
        $(fn $name() $body)*

        pub fn tests() -> Vec<(&'static str, fn())> {
            vec![$((concat!(module_path!(), "::", stringify!($name)), $name)),*]
        }
    };
}

mod caller;
mod checkpoints;
mod fixture;
mod isolation;
mod limits;
mod local;
mod trees;
mod trials;
mod warm;

fn main() -> std::process::ExitCode {
    provefix_sandbox::guest_main();
    if let Some(code) = caller::main() {
        return code;
    }
    let groups =
        [checkpoints::tests, isolation::tests, limits::tests, local::tests, trees::tests, trials::tests, warm::tests];
    let tests = groups.into_iter().flat_map(|group| group()).map(|(name, test)| {
        libtest_mimic::Trial::test(name.trim_start_matches("sandbox::"), move || {
            test();
            Ok(())
        })
    });
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests.collect()).exit_code()
}
