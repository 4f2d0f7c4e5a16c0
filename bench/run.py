"""Measures kfpod beside its references, in one run, and prints Markdown tables. Run it with `make bench`."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import failed_run
import growth
import past_limits
import pipelines

HERE = Path(__file__).resolve().parent
CONFIG, VALUES = HERE / "every-setting.yaml", HERE / "values.yaml"

Command = Sequence[str | Path]
NEWEST = "--backend=2.18.0"


@dataclass
class Row:
    work: str
    own: str
    beside: str
    result: str
    target: str
    is_met: bool


@dataclass
class Bench:
    kfpod: Path
    kubectl: Path
    gnu_time: Path
    scratch: Path

    def file(self, name: str, content: str | bytes) -> Path:
        path = self.scratch / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, command: Command, refusal: str = "") -> None:
        """Runs a command that has to succeed or, with `refusal`, to fail with those words."""
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        if refusal:
            is_expected = done.returncode in (1, 2) and refusal.encode() in done.stderr
        else:
            # A check that has findings exits with 1, and says nothing on standard error.
            is_expected = done.returncode == 0 or (done.returncode == 1 and not done.stderr)
        if not is_expected:
            sys.exit(f"{command} exited with {done.returncode}: {done.stderr.decode()}")

    def millis(self, commands: Sequence[Command], rounds: int, refusal: str = "") -> list[float]:
        """Each command's median wall time. They take turns, after one round that warms the caches."""
        samples: list[list[float]] = [[] for _ in commands]
        for _ in range(rounds + 1):
            for command, times in zip(commands, samples, strict=True):
                started = time.perf_counter()
                self.run(command, refusal)
                times.append((time.perf_counter() - started) * 1000)
        return [statistics.median(times[1:]) for times in samples]

    def megabytes(self, command: Command, refusal: str = "") -> float:
        """Peak resident memory, by GNU time: a direct child would inherit the peak of Python."""
        report = self.scratch / "peak"
        self.run([self.gnu_time, "--quiet", "--format=%M", f"--output={report}", *command], refusal)
        return int(report.read_text()) * 1024 / 1e6


def driver() -> Row:
    command: Command = ["cargo", "bench", "--locked", "--quiet", "--bench", "apply", "--", CONFIG, VALUES]
    measured = json.loads(subprocess.check_output(command))
    own, floor = measured["driver_micros"], measured["floor_micros"]
    ratio = own / floor
    work = "Decode, apply and write a config with every setting"
    beside = f"the floor, {floor:.1f} µs; with a copy of the pod, {measured['copy_micros']:.1f} µs"
    return Row(work, f"{own:.1f} µs", beside, f"{ratio:.2f}×", "at most 2.0×", ratio <= 2.0)


def policy() -> Row:
    measured = json.loads(
        subprocess.check_output(["cargo", "bench", "--locked", "--quiet", "--bench", "policy"])
    )
    own, without = measured["with_micros"], measured["without_micros"]
    work, beside = "A review under a policy of 200 rules", f"under none, {without:.0f} µs"
    result = f"{own / without:.1f}×, or {own - without:.0f} µs more"
    return Row(work, f"{own:.0f} µs", beside, result, "under 1 ms more", own - without < 1000)


def apply_process(bench: Bench) -> Row:
    pod = HERE.parent / "examples/apply/pod.yaml"
    config = bench.file(
        "config.binpb", subprocess.check_output([bench.kfpod, "convert", CONFIG, "--to", "binpb"])
    )
    apply: Command = [
        bench.kfpod,
        "apply",
        config,
        pod,
        "--params",
        VALUES,
        "--task-output",
        "make-claim.name=data",
    ]
    patch = json.loads(subprocess.check_output([*apply, "-o", "patch"], stderr=subprocess.DEVNULL))
    kubectl: Command = [
        bench.kubectl,
        "patch",
        "--local",
        "-f",
        pod,
        "-o",
        "yaml",
        "-p",
        json.dumps({"spec": patch}),
    ]
    own, other, start = bench.millis([apply, kubectl, [bench.kfpod, "--version"]], rounds=101)
    beside, speedup = f"`kubectl patch --local`, {other:.0f} ms", other / own
    return Row(
        "`kfpod apply`, whole process",
        f"{own:.1f} ms; `--version`, {start:.1f} ms",
        beside,
        f"{speedup:.1f}× faster",
        "25×",
        speedup >= 25,
    )


def check_process(bench: Bench, pipeline: Path) -> Row:
    check: Command = [bench.kfpod, "check", pipeline, NEWEST]
    load = "import sys, kfp; kfp.components.load_component_from_file(sys.argv[1])"
    own, other = bench.millis([check, [sys.executable, "-c", load, pipeline]], rounds=15)
    speedup, peak = other / own, bench.megabytes(check)
    return Row(
        f"`kfpod check` on {pipeline.name}, {pipeline.stat().st_size / 1000:.0f} KB",
        f"{own:.0f} ms, {peak:.0f} MB",
        f"the SDK loading it, {other:.0f} ms",
        f"{speedup:.0f}× faster",
        "60×, under 40 MB",
        speedup >= 60 and peak < 40,
    )


def check_python(bench: Bench) -> Row:
    flow = bench.file("flow.py", pipelines.python_source(200))
    os.environ["KFPOD_PYTHON"] = sys.executable
    own, other = bench.millis([[bench.kfpod, "check", flow], [sys.executable, flow]], rounds=9)
    work, beside = "`kfpod check flow.py` on 200 tasks", f"the SDK compiling it, {other:.0f} ms"
    return Row(work, f"{own:.0f} ms", beside, f"{own / other:.2f}×", "at most 1.3×", own / other <= 1.3)


def scaling(bench: Bench, case: growth.Case) -> Row:
    def command(size: int) -> Command:
        files = [bench.file(f"{size}-{index}", text) for index, text in enumerate(case.files(size))]
        settings: Command = []
        if case.settings:
            settings = ["--config", bench.file(f"{size}.toml", case.settings(size))]
        return [bench.kfpod, case.command, *files, *case.flags, *settings]

    work = f"`kfpod {' '.join([case.command, *case.flags])}` on {case.what}"
    tenth = case.size // 10
    commands = (command(case.size), command(tenth))
    return cost(bench, work, commands, f"{tenth:,}", at_most=12, refusal=case.refusal)


def site_folder(bench: Bench, count: int) -> Path:
    folder = bench.scratch / f"site-{count}"
    folder.mkdir(exist_ok=True)
    for index in range(count):
        (folder / f"{index}.yaml").write_text(pipelines.wide(5 + index % 10))
    return folder


def whole_site(bench: Bench, command: str, *flags: str) -> Row:
    commands: list[Command] = [
        [bench.kfpod, command, site_folder(bench, count), *flags] for count in (1_000, 100)
    ]
    work = f"`kfpod {' '.join([command, *flags])}` on a folder of 1,000 pipelines"
    return cost(bench, work, commands, "100", at_most=12)


def two_threads(bench: Bench) -> Row:
    check: Command = [bench.kfpod, "check", site_folder(bench, 1_000)]
    own, other = bench.millis([["env", f"RAYON_NUM_THREADS={count}", *check] for count in (2, 1)], rounds=5)
    work, speedup = "`kfpod check` on a folder of 1,000 pipelines, on two cores", other / own
    return Row(
        work, f"{own:.0f} ms", f"one: {other:.0f} ms", f"{speedup:.1f}× faster", "1.7×", speedup >= 1.7
    )


def set_beside_check(bench: Bench) -> Row:
    pipeline = bench.file("wide.yaml", pipelines.wide(10_000))
    config = bench.file("pull-secret.json", json.dumps(growth.PULL_SECRET))
    commands: list[Command] = [
        [bench.kfpod, "set", pipeline, config],
        [bench.kfpod, "check", pipeline, NEWEST],
    ]
    return cost(bench, "`kfpod set` on 10,000 tasks", commands, "`kfpod check`", at_most=2.5)


def every_release(bench: Bench, pipeline: Path) -> Row:
    commands: list[Command] = [[bench.kfpod, "check", pipeline], [bench.kfpod, "check", pipeline, NEWEST]]
    return cost(bench, f"`kfpod check` on {pipeline.name}, for every release", commands, "one", at_most=1.5)


def component_rules(bench: Bench) -> Row:
    flags = {"code.yaml": "--function_to_execute", "hidden.yaml": "--function_not_to_run"}
    files = [bench.file(name, pipelines.with_code(flag)) for name, flag in flags.items()]
    commands: list[Command] = [[bench.kfpod, "check", file] for file in files]
    return cost(bench, "`kfpod check` on 48 distinct Python components", commands, "unread", at_most=1.1)


def fix_beside_check(bench: Bench) -> Row:
    """KFP 2.14.4 needs a repair in every task, and takes no DAG that is much larger."""
    pipeline = bench.file("repairable.yaml", pipelines.repairable(500))
    commands: list[Command] = [[bench.kfpod, name, pipeline, "--backend=2.14.4"] for name in ("fix", "check")]
    return cost(bench, "`kfpod fix` on 500 tasks", commands, "`kfpod check`", at_most=3)


def needs_beside_render(bench: Bench) -> Row:
    pipeline = bench.file("wide.yaml", pipelines.wide(1_000))
    commands: list[Command] = [[bench.kfpod, command, pipeline] for command in ("needs", "render")]
    return cost(bench, "`kfpod needs` on 1,000 tasks", commands, "`kfpod render`", at_most=2)


def graph_beside_check(bench: Bench, shape: str, text: str) -> Row:
    pipeline = bench.file("drawn.yaml", text)
    commands: list[Command] = [
        [bench.kfpod, "graph", pipeline, "--format=html"],
        [bench.kfpod, "check", pipeline],
    ]
    return cost(bench, f"`kfpod graph --format html` on {shape}", commands, "`kfpod check`", at_most=10)


def diagnose(bench: Bench) -> Row:
    large: Command = [bench.kfpod, "diagnose", bench.file("run-5000.json", failed_run.objects(5_000))]
    small: Command = [bench.kfpod, "diagnose", bench.file("run-500.json", failed_run.objects(500))]
    own, other = bench.millis([large, small], rounds=5)
    peak = bench.megabytes(large)
    return Row(
        "`kfpod diagnose` on a saved run of 5,000 failed pods",
        f"{own:.0f} ms, {peak:.0f} MB",
        f"500: {other:.0f} ms",
        f"{own / other:.1f}× time",
        "at most 12×, under 256 MiB",
        own / other <= 12 and peak * 1e6 < 256 << 20,
    )


def cost(
    bench: Bench, work: str, commands: Sequence[Command], beside: str, at_most: float, refusal: str = ""
) -> Row:
    """The time and the memory of the first command, as multiples of the second's."""
    own, other = bench.millis(commands, rounds=5, refusal=refusal)
    own_peak, other_peak = (bench.megabytes(command, refusal) for command in commands)
    return Row(
        work,
        f"{own:.0f} ms, {own_peak:.0f} MB",
        f"{beside}: {other:.0f} ms, {other_peak:.0f} MB",
        f"{own / other:.1f}× time, {own_peak / other_peak:.1f}× memory",
        f"at most {at_most}×",
        max(own / other, own_peak / other_peak) <= at_most,
    )


def refusals(bench: Bench) -> Iterator[tuple[str, float]]:
    for case in past_limits.cases():
        files = [bench.file(f"past-limit-{index}", content) for index, content in enumerate(case.files)]
        [millis] = bench.millis([[bench.kfpod, case.command, *files]], rounds=5, refusal="the limit of")
        yield case.name, millis


def rows(bench: Bench, further: Sequence[Path]) -> Iterator[Row]:
    checked = [bench.file("generated.yaml", pipelines.realistic()), *further]
    yield driver()
    yield policy()
    yield apply_process(bench)
    yield from (check_process(bench, path) for path in checked)
    yield from (every_release(bench, path) for path in checked)
    yield component_rules(bench)
    yield check_python(bench)
    yield two_threads(bench)
    yield set_beside_check(bench)
    yield fix_beside_check(bench)
    yield needs_beside_render(bench)
    yield graph_beside_check(bench, "a chain of 1,000 tasks", pipelines.chain(1_000))
    yield graph_beside_check(bench, "a diamond of 1,000 tasks", pipelines.diamond(1_000))
    yield diagnose(bench)
    yield whole_site(bench, "check")
    yield whole_site(bench, "diff", "--backend", "2.15.0", "--to-backend", "2.17.0")
    yield from (scaling(bench, case) for case in growth.cases())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for program in ("--kfpod", "--kubectl", "--gnu-time"):
        parser.add_argument(program, type=Path, required=True)
    parser.add_argument("pipelines", nargs="*", type=Path, help="further pipelines to time `check` on")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        # kubectl must not read the user's kubeconfig.
        os.environ["KUBECONFIG"] = str(Path(scratch) / "no-kubeconfig")
        bench = Bench(options.kfpod, options.kubectl, options.gnu_time, Path(scratch))
        print("| Work | kfpod | Beside | Result | Target |\n|---|---|---|---|---|")
        for row in rows(bench, options.pipelines):
            target = row.target if row.is_met else f"{row.target}: **missed**"
            print(f"| {row.work} | {row.own} | {row.beside} | {row.result} | {target} |", flush=True)
        print("\n| Input past a limit | Refused in |\n|---|---|")
        for name, millis in refusals(bench):
            print(f"| {name} | {millis:.0f} ms{'' if millis < 1000 else ': **missed**'} |", flush=True)


if __name__ == "__main__":
    main()
