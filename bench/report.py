"""Run every benchmark suite, and write docs/performance.md, its plot and a page for each suite."""

import argparse
import json
import os
import platform
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np

import assocmem as am

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "build" / "benchmarks"
FIRST_SUITES = ["text", "vectors", "static_map", "bloom_filter", "transform", "memory"]
PEERS = [
    *["numpy", "scipy", "scikit-learn", "torch", "faiss-cpu", "turbovec", "bm25s", "fastconstmap"],
    *["abloom", "fht-cpu", "river", "networkit", "networkx", "igraph"],
]

INTRODUCTION = """\
# Performance

![The speed of every timed case over its peer's](images/performance.png)

## Method

These commands wrote this page and the full tables that it links to. `FOLDER` holds the
[real data sets](developing.md#data-for-benchmarks); without it their tables are left out.

```sh
pip install ".[bench]"
python bench/report.py --data FOLDER
python bench/report.py --data FOLDER --large --only text vectors static_map bloom_filter
```

- **Machine:** {cpu}, {cores} cores, SIMD target `{target}`, {system}, Python {python}.
- **Peers:** {peers}.
- **Timing:** our call and the peer's are timed in turns, through Python, on the same input and
  number of threads (one, unless a column says otherwise), and the best turn of each counts.
  **Speed** is the peer's time over ours, so under 1× is a loss, shown in bold. **Over limit** is
  our time over the least that the job needs. The cores are shared, and ratios move by a tenth or
  more between runs.

## Results

Speed is the geometric mean of a call's cases on one thread. The worst case and the losses count
every number of threads.
"""


def suites():
    names = sorted(path.stem.removeprefix("bench_") for path in ROOT.glob("bench/bench_*.py"))
    return sorted(names, key=lambda name: [*FIRST_SUITES, name].index(name))


def run(suite, options):
    """Run a suite in a process of its own, away from the thread pools of other suites' peers."""
    command = [sys.executable, "-m", "pytest", "-q", ROOT / "bench" / f"bench_{suite}.py"]
    subprocess.run([*command, f"--benchmark-json={RESULTS / suite}.json", *options], check=True)


class Page(NamedTuple):
    """The results of one suite."""

    path: str
    docstring: str
    tables: dict  # from a table's docstring and peer to its rows


def read_pages():
    """Return the pages, and the name of the CPU."""
    pages = []
    for suite in suites():
        results, tables = json.loads((RESULTS / f"{suite}.json").read_text()), defaultdict(list)
        for case in results["benchmarks"]:
            info = case["extra_info"]
            tables[info["table"], info["peer"]].append(info["columns"])
        pages.append(Page(f"performance/{suite.replace('_', '-')}.md", info["section"], tables))
    return pages, results["machine_info"]["cpu"]["brand_raw"]


def title(docstring):
    return docstring.splitlines()[0]


def anchor(docstring):
    return "-".join(re.sub(r"[^\w\s-]", "", title(docstring).lower()).split())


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


def write(path, blocks):
    (ROOT / "docs" / path).write_text("\n\n".join(blocks) + "\n", "utf-8")


def write_tables(page):
    blocks = [f"# {page.docstring}", "[Performance](../performance.md) gives the method."]
    for (heading, _), rows in page.tables.items():
        blocks += [f"## {heading}", table(rows)]
    write(page.path, blocks)


def summary(page):
    """Yield a row for the subject, and one for each table that has a peer."""
    yield {"call": f"**[{title(page.docstring)}]({page.path})**"}
    for (heading, peer), rows in page.tables.items():
        if peer and (values := speeds(rows)):
            alone = speeds(row for row in rows if row.get("threads", 1) == 1) or values
            lost = sum(round(value, 2) < 1 for value in values)
            yield {
                "call": f"[{title(heading)}]({page.path}#{anchor(heading)})",
                "peer": peer,
                "speed_ratio": statistics.geometric_mean(alone),
                "worst": cell("speed_ratio", min(values)),
                "losses": f"{lost} of {len(values)}" if lost else "",
            }


def write_summary(pages, cpu):
    introduction = INTRODUCTION.format(
        cpu=cpu,
        cores=len(os.sched_getaffinity(0)),
        target=am.simd_target(),
        system=platform.system(),
        python=platform.python_version(),
        peers=", ".join(f"{name} {version(name)}" for name in PEERS),
    )
    rows = [row for page in pages for row in summary(page)]
    write("performance.md", [introduction.strip(), table(rows)])


def write_plot(pages):
    """Draw a line for each subject, with a dot for each of its cases."""
    lines = [
        (title(page.docstring).replace("`", ""), values)
        for page in pages
        if (values := [x for (_, peer), rows in page.tables.items() if peer for x in speeds(rows)])
    ]
    figure, ax = plt.subplots(figsize=(9, 0.8 + 0.32 * len(lines)), layout="constrained")
    for place, (_, values) in enumerate(lines):
        heights = place + np.resize(np.linspace(-0.2, 0.2, 5), len(values))
        colors = ["C0" if round(value, 2) >= 1 else "C3" for value in values]
        ax.scatter(values, heights, s=16, c=colors, alpha=0.7, linewidths=0)
    ax.axvline(1, color="black", linewidth=1)
    ax.set_yticks(range(len(lines)), [label for label, _ in lines])
    ax.set(xscale="log", xlabel="peer's time / assocmem's time", ylim=(len(lines), -1))
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.grid(alpha=0.25)
    figure.savefig(ROOT / "docs" / "images" / "performance.png", dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="folder with the real data sets")
    parser.add_argument("--large", action="store_true", help="also run the cases that take minutes")
    parser.add_argument(
        "--only", nargs="*", metavar="SUITE", help="run just these, and keep the others' results"
    )
    arguments = parser.parse_args()
    options = [f"--data={arguments.data}"] * bool(arguments.data) + ["--large"] * arguments.large
    RESULTS.mkdir(parents=True, exist_ok=True)
    for suite in suites() if arguments.only is None else arguments.only:
        run(suite, options)
    pages, cpu = read_pages()
    (ROOT / "docs" / "performance").mkdir(exist_ok=True)
    for page in pages:
        write_tables(page)
    write_summary(pages, cpu)
    write_plot(pages)


if __name__ == "__main__":
    main()
