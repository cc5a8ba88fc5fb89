"""Reports on log files before they are archived."""

import subprocess


def count_lines(name: str) -> int:
    done = subprocess.run(f"wc -l -- '{name}'", shell=True, capture_output=True, text=True)
    return int(done.stdout.split()[0]) if done.stdout else 0


def summary(names: list[str]) -> str:
    return f"{sum(count_lines(name) for name in names)} lines in {len(names)} files"
