use super::agrees_with_table;
use crate::case::Case;
use crate::folder::testdata;

fn guarded_by(condition: &str) -> Case {
    Case::copy_of(&testdata("other/quota"), "CWE-1284").patch(|project| {
        project.replace(
            "lib/Quota.pm",
            "    return $balance",
            &format!("    return undef if {condition};\n    return $balance"),
        );
        project.write("t/negative.t", "use Quota;\nexit(defined Quota::remaining(10, -5) ? 1 : 0);\n");
    })
}

#[test]
fn commands_and_a_junit_report_are_enough() {
    let outcome = guarded_by("$amount < 0").verify();
    agrees_with_table("any other", outcome.says("not_checked", "does not read this language"));
}

#[test]
fn a_fix_that_breaks_a_test_is_rejected() {
    let outcome = guarded_by("$amount < 5").verify();
    outcome.is("rejected").says("gates", "t/spend.t");
}
