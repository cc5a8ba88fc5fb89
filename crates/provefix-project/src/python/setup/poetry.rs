//! The dependency tables of Poetry and Pipenv, as standard requirements.

use toml::Value;

use super::manifest::string_list;

pub fn requirements(table: Option<&Value>) -> Vec<String> {
    let entries = table.and_then(Value::as_table).into_iter().flatten();
    entries.filter(|(name, _)| *name != "python").filter_map(|(name, entry)| requirement(name, entry)).collect()
}

fn requirement(name: &str, entry: &Value) -> Option<String> {
    let text = |key| entry.get(key).and_then(Value::as_str);
    if entry.get("optional").and_then(Value::as_bool) == Some(true) {
        return None;
    }
    if let Some(path) = text("path") {
        return Some(format!("./{path}"));
    }
    let version = match (text("git"), text("url")) {
        (Some(repository), _) => {
            let revision = ["rev", "tag", "branch", "ref"].into_iter().find_map(text);
            format!(" @ git+{repository}{}", revision.map(|revision| format!("@{revision}")).unwrap_or_default())
        }
        (None, Some(url)) => format!(" @ {url}"),
        (None, None) => specifier(entry.as_str().or(text("version")).unwrap_or("*")),
    };
    let python = specifier(text("python").unwrap_or("*"));
    let python = python.split(',').filter_map(|clause| {
        let (operator, version) = clause.split_at(clause.find(|letter: char| letter.is_ascii_digit())?);
        Some(format!("python_version {operator} '{version}'"))
    });
    let markers: Vec<_> = python.chain(text("markers").map(|markers| format!("({markers})"))).collect();
    let extras = entry.get("extras").map(string_list).unwrap_or_default().join(",");
    Some(format!("{name}[{extras}]{version} ; {}", markers.join(" and ")))
}

/// Of alternatives, which the standard cannot express, the last is taken.
pub fn specifier(range: &str) -> String {
    let mut clauses = Vec::new();
    let mut operator = String::new();
    for word in range.rsplit('|').next().unwrap_or_default().split([',', ' ']) {
        let (sign, version) = word.split_at(word.find(|letter: char| letter.is_ascii_digit()).unwrap_or(word.len()));
        operator.push_str(sign.trim_matches('*'));
        if !version.is_empty() {
            clauses.push(clause(&std::mem::take(&mut operator), version));
        }
    }
    clauses.join(",")
}

fn clause(operator: &str, version: &str) -> String {
    let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    let last = numbers.len().saturating_sub(1);
    let raised = match operator {
        "^" => numbers.iter().position(|number| *number != 0).unwrap_or(last),
        "~" => last.min(1),
        "" | "=" => return format!("=={version}"),
        _ => return format!("{operator}{version}"),
    };
    let Some(number) = numbers.get(raised) else { return format!(">={version}") };
    let kept: String = numbers[..raised].iter().map(|number| format!("{number}.")).collect();
    format!(">={version},<{kept}{}", u64::from(*number) + 1)
}
