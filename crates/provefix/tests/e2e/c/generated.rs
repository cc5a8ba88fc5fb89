//! Generated projects, each with a right and a wrong patch. `scripts/c-projects` runs many more.

use super::generator::Generated;
use crate::case::Case;

const SEEDS_BY_DEFAULT: &str = "0..3";

#[test]
#[allow(clippy::print_stdout)]
fn each_right_patch_is_verified_and_each_wrong_one_rejected() {
    let seeds = std::env::var("PROVEFIX_SEEDS").unwrap_or_else(|_| SEEDS_BY_DEFAULT.to_owned());
    let bounds = seeds.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    let seeds = bounds.filter(|seeds: &std::ops::Range<usize>| !seeds.is_empty()).expect("give seeds as in 0..50");
    let mut misses = Vec::new();
    for seed in seeds.clone() {
        let generated = Generated::new(seed);
        let (kind, guard, gate) = generated.wrong;
        let case = Case::empty(generated.cwe).base(|project| generated.write(project, "")).input(generated.attack());
        let case = case.patch(|project| generated.write(project, &generated.right_guard));
        let right = case.verify();
        let wrong = case.patch(|project| generated.write(project, guard)).verify();
        let (for_right, for_wrong) = (&right.json["verdict"], &wrong.json["verdict"]);
        println!("{seed}: {}; right {for_right}; {kind} {for_wrong}", generated.describe());
        if for_right != "verified" || !right.gate("reproducer").to_string().contains(generated.report) {
            misses.push(format!("seed {seed}, the right patch: {right}"));
        }
        if for_wrong != "rejected" || wrong.gate(gate)["status"] != "failed" {
            misses.push(format!("seed {seed}, the wrong patch: {wrong}"));
        }
    }
    println!("{} of {} patches are judged as labelled", seeds.len() * 2 - misses.len(), seeds.len() * 2);
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
