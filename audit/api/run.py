"""Auditing and comparing methods."""

from pathlib import Path

from audit.common.files import Location, prepare
from audit.config.audit_file import Source
from audit.designs.design import follow
from audit.engine.comparison import compare
from audit.engine.session import log_attempt, open_cluster, open_plan, open_runner
from audit.execution.scheduler import worker_count
from audit.planning.resources import checked_resources
from audit.publishing import output_folder
from audit.tuning.race import tune
from reports.findings import Findings


def run(
    settings: Source,
    out: Location,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> Findings:
    """Tune the methods if asked, audit them, and write the report and its records into `out`.

    Args:
        settings: The path of an audit file, or its content as a dictionary.
        out: The folder for the results. Those that it holds already move to `earlier`.
        workers: Processes, one for each core by default. It does not change the findings.
        cluster: The address of a Ray cluster that makes the models in their place.
        progress: Whether to show progress bars on standard error.

    Returns:
        The findings, as in `findings.json`. The first of their `methods` is the control.

    Raises:
        InputError: For faults in the input, before any training, or in the user's own code.
        Interrupted: If a worker died or a disk filled up. Finished runs are kept.
    """
    with open_cluster(cluster) as nodes:
        plan = open_plan(settings, cluster=nodes)
        plan.require_rows("an audit of methods")
        checked_resources(plan, worker_count(plan.setup, workers))
        prepare(Path(out))
        with open_runner(plan, workers, progress, nodes) as runner:
            plan = follow(tune(plan, runner.store.cache), runner)
            attempt = log_attempt(plan)
            findings, evidence = follow(compare(plan, runner.store), runner)
    findings = attempt.finish(findings)
    output_folder.write(Path(out), findings, evidence)
    return findings
