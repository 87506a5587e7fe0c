"""`obby reproduce`: a command for each study."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from obbycli.options import DeviceOption, JsonOption
from obbycli.report import (
    PAGE,
    DtwOption,
    EpisodesOption,
    counting_runs,
    print_left_out,
    print_location,
    print_table,
)
from obbycli.sweeping import (
    DryRunOption,
    GpuShareOption,
    JobsOption,
    OutOption,
    RayOption,
    SeedsOption,
    StepsOption,
    ThreadsOption,
    print_plan,
    tally,
    train_trials,
)
from obbydsl.files import write_text

if TYPE_CHECKING:
    from obbyrl.report import Table
    from obbyrl.sweep import Result

RESULTS = "results.json"

QuickOption = Annotated[
    bool, typer.Option("--quick", help="Fewer seeds and steps, to see it work in a few minutes.")
]

app = typer.Typer(help="Run a published study again, and report on it.", no_args_is_help=True)


@app.command()
def entropy(
    quick: QuickOption = False,
    out: OutOption = None,
    seeds: SeedsOption = None,
    steps: StepsOption = None,
    episodes: EpisodesOption = 1000,
    dtw: DtwOption = "exact",
    jobs: JobsOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "auto",
    gpu_share: GpuShareOption = 1.0,
    ray: RayOption = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Moment matching against the entropy bonus, from "Towards Exponential Exploration".

    Run it again to go on: finished runs are skipped, and unfinished ones resume.
    """
    from obbyrl.report.seeds import Sampling
    from obbyrl.reproduce.entropy import FULL, QUICK, plan_study, trials_of
    from obbyrl.reproduce.entropy_findings import measure_study
    from obbyrl.reproduce.entropy_report import summary_tables, write_study
    from obbyrl.sweep import Resources

    resources = Resources(jobs, threads, device, gpu_share)
    sampling = Sampling(episodes, dtw, device="auto" if ray else device)
    out = out or Path("runs", "entropy-quick" if quick else "entropy")
    conditions = plan_study(out, replace(QUICK if quick else FULL, **_overrides(seeds, steps)))
    if dry_run:
        return print_plan(trials_of(conditions), resources, ray, as_json)
    results = train_trials(trials_of(conditions), out, resources, ray)
    with counting_runs() as watcher:
        findings = measure_study(conditions, sampling, watcher)
        write_study(findings, out / PAGE)
    print_left_out(findings.study.left_out)
    _conclude(out, results, findings.as_json(), summary_tables(findings), as_json)


@app.command()
def plan2explore(
    quick: QuickOption = False,
    out: OutOption = None,
    seeds: SeedsOption = None,
    steps: StepsOption = None,
    episodes: EpisodesOption = 1000,
    jobs: JobsOption = None,
    device: DeviceOption = "auto",
    gpu_share: GpuShareOption = 1.0,
    ray: RayOption = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Zero-shot and few-shot tasks after Plan2Explore, against Dreamer and random exploration.

    Run it again to go on: finished runs are skipped, and unfinished ones resume.
    """
    from obbyrl.report.seeds import Sampling
    from obbyrl.reproduce.plan2explore import FULL, QUICK, plan_study
    from obbyrl.reproduce.plan2explore_findings import measure_study, study_explorers
    from obbyrl.reproduce.plan2explore_report import summary_tables, write_study
    from obbyrl.sweep import Resources

    resources = Resources(jobs, 1, device, gpu_share)
    sampling = Sampling(episodes, device="auto" if ray else device)
    out = out or Path("runs", "plan2explore-quick" if quick else "plan2explore")
    plan = plan_study(out, replace(QUICK if quick else FULL, **_overrides(seeds, steps)))
    if dry_run:
        trials = [trial for stage in plan.stages() for trial in stage]
        return print_plan(trials, resources, ray, as_json)
    results = [each for stage in plan.stages() for each in train_trials(stage, out, resources, ray)]
    with counting_runs() as watcher:
        findings = measure_study(plan, sampling, watcher)
        write_study(findings, study_explorers(plan, sampling), out / PAGE)
    print_left_out(findings.left_out)
    _conclude(out, results, findings.as_json(), summary_tables(findings), as_json)


def _overrides(seeds: str | None, steps: str | None) -> dict[str, Any]:
    from obbyrl.parsing import parse_value
    from obbyrl.sweep.grid import parse_numbers

    given: dict[str, Any] = {}
    if seeds is not None:
        given["seeds"] = parse_numbers(seeds, "--seeds")
    if steps is not None:
        given["steps"] = parse_value(steps)
    return given


def _conclude(
    out: Path,
    results: Sequence[Result],
    numbers: dict[str, Any],
    tables: Sequence[Table],
    as_json: bool,
) -> None:
    """Save a study's numbers beside its page, and print them or its tables."""
    text = json.dumps({"page": str(out / PAGE), **numbers}, indent=2)
    write_text(out / RESULTS, text + "\n")
    if as_json:
        print(text)
    else:
        for table in tables:
            print_table(table)
        print(tally(results))
        print_location(out / PAGE)
    if any(result.status == "failed" for result in results):
        raise typer.Exit(1)
