"""Auditing and comparing methods."""

from pathlib import Path

from audit.common.files import Location, prepare
from audit.engine.loop import carry_out
from audit.engine.session import Source, log_attempt, open_cluster, open_plan, open_runner
from audit.publishing import output_folder
from reports.findings import Findings


def run(
    settings: Source,
    out: Location,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> Findings:
    """Audit the methods and write the report, the findings and the evidence into `out`.

    `workers` is the number of processes, one for each core by default; it does not change the
    findings. `cluster` is the address of a Ray cluster that makes the models in their place.
    Raises `InputError`, before any training, for faults in the input.
    """
    with open_cluster(cluster) as nodes:
        plan = open_plan(settings, cluster=nodes)
        prepare(Path(out))
        with open_runner(plan, workers, progress, nodes) as runner:
            attempt = log_attempt(plan)
            findings, evidence = carry_out(plan, runner)
    findings = attempt.finish(findings)
    output_folder.write(Path(out), findings, evidence)
    return findings
