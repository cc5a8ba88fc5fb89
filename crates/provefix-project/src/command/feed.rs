//! Many inputs through the reproducer command: one by one, through a tap, or from libFuzzer.

use provefix_evidence::{Edits, File};
use provefix_sandbox::{End, Outcome, Trial};

use super::CommandProject;
use super::steps::{Label, labelled, with_options};
use crate::paths::pattern;
use crate::{Call, CallResult, Fuzzed, Fuzzing, Harness, Raised, Response, Sample, Screening};

const INPUTS: &str = "tmp/feed/inputs";
const REPORT: &str = "tmp/feed/report";
const FOUND: &str = "tmp/feed/found";
const ALL: &str = "all";
const QUICKLY: &str = "symbolize=0";
const CPU_SECONDS_AN_INPUT: f64 = 1.0;
const FRAMES_OF_A_FAULT: usize = 4;

pattern!(OFFSET, r"\+0x[0-9a-f]+\)");
pattern!(RUNS, r"(?m)^(?:#|stat::number_of_executed_units: )([0-9]+)");

impl Harness for CommandProject {
    fn tap(&self) -> Edits {
        self.ecosystem.tap(&self.tree, &self.root)
    }

    fn screen(&self, trial: &mut Trial, inputs: &[&[u8]], screening: Screening) {
        let mut feed = |name: &str, data: &[u8], limit, options: &str| {
            let path = format!("tmp/feed/{name}");
            let environment =
                [("INPUTS", INPUTS), ("REPORT", REPORT)].map(|(key, path)| (key, format!("{}/{path}", self.root)));
            for command in &self.recipe.reproducer {
                let command = command.expand(&self.root, &format!("{}/{path}", self.root));
                let mut step = with_options(self.test_step(Label::Screen(name), command, limit), options);
                let environment = environment.iter().cloned().chain([("FAULTS", screening.most_faults.to_string())]);
                step.environment.extend(
                    environment.filter(|_| screening.tapped).map(|(key, value)| (format!("PROVEFIX_{key}"), value)),
                );
                trial.steps.push(step);
            }
            trial.files.insert(path, Some(File::new(data)));
        };
        if screening.tapped {
            feed(ALL, b"0", None, &format!("{QUICKLY}:detect_leaks=0"));
            let packed = inputs.iter().map(|input| [&(input.len() as u32).to_ne_bytes(), *input].concat());
            trial.files.insert(INPUTS.to_owned(), Some(File::new(packed.collect::<Vec<_>>().concat())));
            trial.collect.push(REPORT.to_owned());
        } else {
            for (index, input) in inputs.iter().enumerate() {
                feed(&index.to_string(), input, Some(CPU_SECONDS_AN_INPUT), QUICKLY);
            }
        }
    }

    fn responses(&self, outcome: &Outcome) -> Vec<Response> {
        if let Some(report) = outcome.files.get(REPORT) {
            return String::from_utf8_lossy(report)
                .split("\n@input\n")
                .skip(1)
                .map(|own| self.tapped_response(own))
                .collect();
        }
        let mut responses: Vec<Response> = Vec::new();
        for (label, output, step) in labelled(outcome) {
            let Label::Screen(name) = label else { continue };
            let Ok(index) = name.parse::<usize>() else { continue };
            responses.resize_with(index + 1, Response::default);
            let fault =
                self.input_failure(output, step.end).map(|failure| failure.error.name().to_owned() + &place(output));
            let result = match step.end {
                // What a fuzzer prints of itself differs in each run.
                End::Exited(0) if self.builds.is_fuzzer => returned(""),
                End::Exited(0) => returned(&output.replace(&format!("feed/{name}"), "feed/input")),
                end => raised(&crate::results::describe(end)),
            };
            let response = &mut responses[index];
            response.observed.calls.push(Call { function: "the reproducer command".to_owned(), result });
            response.fault = response.fault.take().or(fault);
        }
        responses
    }

    fn is_fuzzer(&self) -> bool {
        self.builds.is_fuzzer
    }

    fn fuzz(&self, trial: &mut Trial, fuzzing: &Fuzzing<'_>) {
        let Some(command) = self.recipe.reproducer.last() else { return };
        let (root, longest) = (&self.root, fuzzing.seeds.iter().map(|seed| seed.len()).max().unwrap_or_default());
        let seeds = fuzzing
            .seeds
            .iter()
            .enumerate()
            .map(|(index, seed)| (format!("tmp/feed/seeds/{index}"), Some(File::new(*seed))));
        let entry =
            |word: &String| format!("\"{}\"\n", String::from_iter(word.bytes().map(|byte| format!("\\x{byte:02x}"))));
        trial.files.extend(seeds);
        trial.files.insert(
            "tmp/feed/words".to_owned(),
            Some(File::new(String::from_iter(fuzzing.words.iter().map(entry)) + "\"0\"\n")),
        );
        let mut words = command.expand(root, &format!("{root}/tmp/feed/seeds"));
        words.extend([
            format!("-seed={}", fuzzing.seed.max(1)),
            format!("-runs={}", fuzzing.runs),
            format!("-max_len={}", (longest * 2).max(1024)),
            format!("-timeout={}", (fuzzing.cpu_seconds / 2).max(1)),
            format!("-dict={root}/tmp/feed/words"),
            format!("-exact_artifact_path={root}/{FOUND}"),
        ]);
        words.extend(
            ["-use_value_profile=1", "-print_final_stats=1", "-reload=0", "-close_fd_mask=3"].map(String::from),
        );
        trial.steps.push(with_options(self.test_step(Label::Fuzz, words, Some(fuzzing.cpu_seconds as f64)), QUICKLY));
        trial.collect.push(FOUND.to_owned());
    }

    fn fuzzed(&self, outcome: &Outcome) -> Fuzzed {
        let output = labelled(outcome).find(|(label, ..)| *label == Label::Fuzz).map_or("", |(_, output, _)| output);
        let runs = RUNS.captures_iter(output).filter_map(|count| count[1].parse().ok()).max();
        Fuzzed { runs: runs.unwrap_or_default(), found: outcome.files.get(FOUND).cloned() }
    }

    fn samples(&self) -> Vec<Sample> {
        self.ecosystem.samples(&self.tree, &self.builds.sources)
    }
}

impl CommandProject {
    /// Reads the lines that the tap wrote for one input, among those of the harness and the sanitizer.
    fn tapped_response(&self, text: &str) -> Response {
        let mut response = Response::default();
        let (mut ending, mut printed) = ("died", String::new());
        for line in text.lines() {
            match line.strip_prefix('@').map(|line| line.splitn(3, ' ').collect::<Vec<_>>()).as_deref() {
                Some([kind @ ("returns" | "refuses"), function, value]) => {
                    let result = if *kind == "returns" { returned(value) } else { raised(value) };
                    response.observed.calls.push(Call { function: (*function).to_owned(), result });
                }
                Some([word @ ("done" | "hung" | "quit")]) if ending != "done" => ending = word,
                Some(["quit"]) => {}
                _ => printed.extend([line, "\n"]),
            }
        }
        let failure = (!printed.trim().is_empty()).then(|| self.input_failure(&printed, End::Exited(0))).flatten();
        response.quits = ending == "quit" && failure.is_none();
        let name = failure.as_ref().map(|failure| failure.error.name()).or((ending != "done").then_some(ending));
        Response { fault: name.map(|name| name.to_owned() + &place(&printed)), ..response }
    }
}

fn place(report: &str) -> String {
    OFFSET.find_iter(report).take(FRAMES_OF_A_FAULT).map(|offset| offset.as_str()).collect()
}

fn returned(value: &str) -> CallResult {
    CallResult::Returned([(String::new(), value.to_owned())].into())
}

fn raised(value: &str) -> CallResult {
    CallResult::Raised(Raised { types: vec!["an error".to_owned()], message: value.to_owned(), ..Raised::default() })
}
