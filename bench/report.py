"""Run every benchmark suite, and write docs/performance.md and its plot."""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

import matplotlib.pyplot as plt

import assocmem as am

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "build" / "benchmarks"
FIRST_SUITES = ["transform", "memory", "sparse", "relatives", "learning", "graph"]
PEERS = [
    "numpy",
    "scipy",
    "fht-cpu",
    "faiss-cpu",
    "scikit-learn",
    "torch-hd",
    "rbloom",
    "networkit",
    "networkx",
    "igraph",
]

INTRODUCTION = """\
# Performance

One run of these commands wrote this page:

```sh
pip install ".[bench]"
python bench/report.py --data FOLDER
```

`FOLDER` holds the [real data sets](architecture.md#data-for-benchmarks); without it their tables
are left out.

- **Machine:** {cpu}, {cores} cores, SIMD target `{target}`, {system}, Python {python}.
- **Peers:** {peers}.
- **Method:** our call and the peer's are timed in turns, through Python, on the same input and
  number of threads (one, unless a column says otherwise), and the best turn of each counts.
  **Speed** is the peer's time over ours, so under 1× is a loss, shown in bold. **Over limit** is
  our time over the least that the job needs. The cores are shared, and ratios move by a tenth or
  more between runs.

![The speed of every timed case over its peer's](images/performance.png)
"""


def suites():
    names = sorted(path.stem.removeprefix("bench_") for path in ROOT.glob("bench/bench_*.py"))
    return [*FIRST_SUITES, *(name for name in names if name not in FIRST_SUITES)]


def run(suite, data):
    """Run a suite in a process of its own, away from the thread pools of other suites' peers."""
    command = [sys.executable, "-m", "pytest", "-q", ROOT / "bench" / f"bench_{suite}.py"]
    options = [f"--benchmark-json={RESULTS / suite}.json", *([f"--data={data}"] if data else [])]
    subprocess.run([*command, *options], check=True)


def read_sections():
    """Return {section's docstring: {table's docstring: rows}}, and the name of the CPU."""
    sections = defaultdict(lambda: defaultdict(list))
    for suite in suites():
        results = json.loads((RESULTS / f"{suite}.json").read_text())
        for case in results["benchmarks"]:
            info = case["extra_info"]
            sections[info["section"]][info["table"]].append(info["columns"])
    return sections, results["machine_info"]["cpu"]["brand_raw"]


def number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def ratio(value):
    return f"{value:,.0f}×" if value >= 10 else f"{value:.1f}×" if value >= 2 else f"{value:.2f}×"


def cell(name, value):
    if value is None:
        return "none"
    if isinstance(value, (str, bool)):
        return str(value)
    if name.endswith("_seconds"):
        units = [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
        scale, unit = next((pair for pair in units if value >= pair[0]), units[-1])
        return f"{number(value / scale)} {unit}"
    if name.endswith("_ratio"):
        lost = name == "speed_ratio" and round(value, 2) < 1
        return f"**{ratio(value)}**" if lost else ratio(value)
    return number(value) if isinstance(value, (int, float)) else str(value)


def speeds(rows):
    return [row["speed_ratio"] for row in rows if "speed_ratio" in row]


def summary(rows):
    """The geometric mean and the worst case, for each number of threads."""
    parts = []
    for threads in dict.fromkeys(row.get("threads") for row in rows):
        values = speeds(row for row in rows if row.get("threads") == threads)
        if len(values) > 2:
            where = f" on {threads} thread{'s' * (threads > 1)}" if threads else ""
            mean, worst = ratio(statistics.geometric_mean(values)), ratio(min(values))
            parts.append(f"Geometric mean{where}: {mean}, worst {worst}.")
    return " ".join(parts)


def table(rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    heads = [
        name.removesuffix("_seconds").removesuffix("_ratio").replace("_", " ") for name in names
    ]
    lines = [
        heads,
        ["---"] * len(names),
        *([cell(name, row.get(name, "")) for name in names] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_page(sections, cpu):
    blocks = [
        INTRODUCTION.format(
            cpu=cpu,
            cores=len(os.sched_getaffinity(0)),
            target=am.simd_target(),
            system=platform.system(),
            python=platform.python_version(),
            peers=", ".join(f"{name} {version(name)}" for name in PEERS),
        ).strip()
    ]
    for section, tables in sections.items():
        blocks.append(f"## {section}")
        for heading, rows in tables.items():
            blocks += [f"### {heading}", table(rows), summary(rows)]
    (ROOT / "docs" / "performance.md").write_text("\n\n".join(filter(None, blocks)) + "\n", "utf-8")


def write_plot(sections):
    lines = [
        (
            f"{section.splitlines()[0]}: {heading.splitlines()[0]}".replace("`", ""),
            speeds(rows),
            f"C{color}",
        )
        for color, (section, tables) in enumerate(sections.items())
        for heading, rows in tables.items()
        if speeds(rows)
    ]
    figure, ax = plt.subplots(figsize=(10, 0.8 + 0.2 * len(lines)), layout="constrained")
    for place, (_, values, color) in enumerate(lines):
        ax.scatter(values, [place] * len(values), s=18, color=color, alpha=0.7, linewidths=0)
    ax.axvline(1, color="black", linewidth=1)
    ax.set_yticks(range(len(lines)), [label for label, _, _ in lines], fontsize=8)
    ax.set(xscale="log", xlabel="peer's time / assocmem's time", ylim=(len(lines), -1))
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.grid(alpha=0.25)
    figure.savefig(ROOT / "docs" / "images" / "performance.png", dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="folder with the real data sets")
    parser.add_argument(
        "--no-run", action="store_true", help="lay out the last run's results again"
    )
    arguments = parser.parse_args()
    RESULTS.mkdir(parents=True, exist_ok=True)
    if not arguments.no_run:
        for suite in suites():
            run(suite, arguments.data)
    sections, cpu = read_sections()
    write_page(sections, cpu)
    write_plot(sections)


if __name__ == "__main__":
    main()
