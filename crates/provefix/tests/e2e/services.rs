//! A Django application in a monorepo, on real PostgreSQL and Redis servers.

use crate::case::Case;
use crate::examples::{fix_traversal, traversal};
use crate::folder::Folder;

fn shop() -> Case {
    Case::new("shop", "CWE-89", "test_orders.py")
}

fn fix_search(project: &Folder) {
    project.replace("apps/shop/orders/search.py", "execute(f\"", "execute(\"");
    project.replace("apps/shop/orders/search.py", "'{name}'\")", "%s\", [name])");
}

#[test]
fn a_fix_is_verified_and_each_trial_has_the_data_of_the_set_up_to_itself() {
    let case = shop().patch(fix_search);
    let outcome = case.verify();
    outcome.is("verified").has("tests", "passed", "3 tests passed on the base, and 3 on the patch");
    outcome.says("inputs", "PostgreSQL").says("inputs", "redis==").says("notes", "apps/shop");
    assert!(outcome.run_folder().read("tests.patch").contains("apps/shop/orders/test_flaw.py"));
}

#[test]
fn a_patch_that_changes_what_the_set_up_reads_is_set_up_again() {
    let setup = "[setup]\ncommands = [[\"sh\", \"seed.sh\"]]\n";
    let case = traversal().base(|project| {
        project.write("target.toml", setup);
        project.write("seed.sh", "true\n");
    });
    let case = case.patch(|project| {
        fix_traversal(project);
        project.write("seed.sh", "echo the seed is broken; false\n");
    });
    case.verify().is_rejected_by("build", "the seed is broken");
}

#[test]
fn a_service_that_cannot_run_is_an_error_and_no_verdict() {
    let case = traversal().patch(fix_traversal);
    let with = |settings: &str| {
        case.folder.write("own.toml", format!("[[services]]\nname = \"queue\"\n{settings}"));
        case.verify_with(&["--config", "own.toml", "--allow-local"])
    };
    with("").is_error("the service `queue` needs `start`");
    with("start = [\"sh\", \"-c\", \"echo no licence\"]\nready = [\"false\"]\n").is_error("no licence");
    let idle = "start = [\"sleep\", \"60\"]\nready = [\"false\"]\nready_seconds = 0\n";
    with(idle).is_error("the service queue was not ready in time");
    with(&format!("{idle}[executor]\nmode = \"local\"\n")).is_error("would share a database");
}
