"""The plan: everything that decides an audit's result, checked and hashed before the first run."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from audit.bounds.betting import runs_needed
from audit.common import limits
from audit.common.errors import Faults, InputError
from audit.common.hashing import PACKAGES, digest, digest_source
from audit.config.settings import AuditFile, AuditSettings
from audit.data.dataset import Dataset
from audit.data.fitting import fitted
from audit.data.load import read_source
from audit.data.requested import RequestedPerson
from audit.data.split import RequestNotes, Split, split_rows
from audit.jobs.context import Setup
from audit.jobs.environment import Machine
from audit.jobs.lineage import Step
from audit.jobs.method_spec import MethodSpec
from audit.planning.guarantees import PlannedMethod
from audit.planning.learners import make_learner
from audit.planning.ledger_state import LedgerState, Work
from audit.planning.methods import method_specs, serving
from audit.planning.model_checks import check_models
from audit.planning.searches import Search, searches
from audit.planning.source_files import with_files
from audit.planning.starting_weights.search import inspect_learner
from audit.storage.keyed_hash import keyed
from audit.user_code.loading import CodeFinder
from reports.findings import Criteria, Metric, RequestFacts, StartingWeights, TaskSummary

_GROWTH = 1.5

Survey = Callable[[str], Machine]
"""Gives the machine that will train, for a setting of `audit.device`."""


@dataclass(frozen=True)
class Plan:
    setup: Setup
    notes: RequestNotes
    methods: list[PlannedMethod]
    """The control comes first."""
    criteria: Criteria
    code: CodeFinder
    starting_weights: StartingWeights
    reloads_a_file: bool
    settings: AuditFile
    ledger: LedgerState | None = None
    steps: tuple[Step, ...] = ()
    """Of a model that is unlearned several times in a row. The last is by the plan's method."""
    searches: list[Search] = field(default_factory=list)
    """Of the methods that are still to be tuned."""

    @property
    def requests(self) -> list[RequestFacts]:
        """The open ones of the ledger."""
        return self.ledger.open_requests if self.ledger else []

    @property
    def ledger_head(self) -> str | None:
        return self.ledger.book.chain.head if self.ledger else None

    @property
    def requested(self) -> list[RequestedPerson]:
        return self.notes.people

    @property
    def has_rows(self) -> bool:
        """Whether any training row is to be forgotten. None is once the rows are erased."""
        return bool(self.setup.split.forgotten.any())

    def require_rows(self, what: str) -> None:
        if not self.has_rows:
            raise InputError(_no_rows(what))

    @property
    def specs(self) -> list[MethodSpec]:
        return [each.spec for each in self.methods]

    @cached_property
    def task(self) -> TaskSummary:
        task = self.setup.task
        return TaskSummary(
            name=task.name,
            metrics=[Metric(**vars(each)) for each in task.metrics],
            gate=task.gate,
            gate_is_relative=task.gate_is_relative,
            by_record=Metric(**vars(task.by_record)),
            score=task.score,
        )

    @cached_property
    def sha256(self) -> str:
        methods = [(each.name, each.sha256, each.method.reference) for each in self.specs]
        code = digest_source(*PACKAGES)
        if self.ledger:
            steps = [(each.spec.sha256, each.rows) for each in self.steps]
            code = digest(code, steps, self.ledger_head)
        return keyed(digest(self.setup.sha256, methods, self.criteria.model_dump(), code))

    @property
    def analyses(self) -> list[int]:
        """The numbers of runs at which the methods are tested. The last is the budget."""
        criteria, block, analyses = self.criteria, self.setup.block, []
        runs = runs_needed(criteria.epsilon, criteria.delta, criteria.confidence)
        while criteria.stop_early and (runs := -(-runs // block) * block) < criteria.runs:
            analyses.append(runs)
            runs = int(runs * _GROWTH) + 1
        return [*analyses, criteria.runs]


def make_plan(
    settings: AuditFile, base: Path, survey: Survey = Machine.here, work: Work | None = None
) -> Plan:
    """Raises one `InputError` with every fault that can be found without training."""
    faults = Faults(_budget_faults(settings.audit))
    find = CodeFinder(base, settings.audit.depends, settings.audit.cache_key)
    work = work or Work()
    setup, methods, planned = None, [], []
    with faults.gathered():
        methods = method_specs(settings, find)
    with faults.gathered():
        setup, notes, ledger = _setup(settings, find, survey, work, methods)
    if setup is None:
        raise InputError(*faults)
    methods = serving(methods, settings, setup)
    chosen = settings.audit.model_dump(include=set(Criteria.model_fields), exclude_none=True)
    if not setup.task.gate_is_relative:
        chosen.pop("max_error_increase", None)
    criteria = Criteria.model_validate({"stop_early": len(methods) == 2} | chosen)
    for spec in methods:
        with faults.gathered():
            planned.append(PlannedMethod.of(spec, setup, criteria))
    with faults.gathered():
        open_searches = (
            searches(settings, methods, setup, work.action != "audit") if methods else []
        )
    with faults.gathered():
        found = inspect_learner(settings.learner, setup, base, ledger, work.model)
    faults.raise_any()
    if found.weights.undeclared:
        setup = replace(setup, undeclared_weights=tuple(found.weights.undeclared))
    plan = Plan(
        setup, notes, planned, criteria, find, found.weights, found.reloads_a_file, settings
    )
    plan = replace(plan, searches=open_searches)
    return _under_ledger(plan, ledger, settings, base) if ledger else plan


def _under_ledger(plan: Plan, ledger: LedgerState, settings: AuditFile, base: Path) -> Plan:
    ledger.check_starting_weights(settings.learner, base)
    *others, last = plan.methods
    return replace(
        plan,
        methods=[*others, replace(last, claim=ledger.summed(last.claim, last.spec))],
        criteria=ledger.criteria(plan.criteria, settings.audit),
        ledger=ledger,
        steps=ledger.steps(last.spec, plan.setup.split, len(plan.setup.data.inputs)),
    )


def _no_rows(what: str) -> str:
    return (
        f"{what} needs the rows that are to be forgotten, and no training row of the requested "
        "people is left in the table. Use a copy that still has them, or train without them and "
        "run certify with the method retrain, which needs none"
    )


def _budget_faults(audit: AuditSettings) -> list[str]:
    needed = runs_needed(audit.epsilon, audit.delta, audit.confidence)
    if audit.runs >= needed:
        return []
    remedy = f"use at least {needed:,}" if needed <= limits.RUNS else "choose a smaller tolerance"
    return [
        f"audit.runs = {audit.runs} cannot show an ε above the tolerance of {audit.epsilon:g}, "
        f"even for a model that forgot nothing; {remedy}"
    ]


def _setup(
    settings: AuditFile, find: CodeFinder, survey: Survey, work: Work, methods: list[MethodSpec]
) -> tuple[Setup, RequestNotes, LedgerState | None]:
    audit, faults = settings.audit, Faults()
    stated = settings.learner
    form = stated.reads_table, stated.fit is not None, stated.pretrained is not None
    read = partial(read_source, settings.data, find.base, *form)
    data = with_files(read, settings.data, find.base) if work.action == "certify" else read()
    split = None
    with faults.gathered():
        split, notes, ledger = _split(data, settings, find.base, work, methods)
        data, split = fitted(data, split)
    with faults.gathered():
        if learner := make_learner(settings.learner, data, find, split, work.action != "audit"):
            errors = learner.validation_errors(data.shape)
            faults += [f"learner: {fault}" for fault in errors]
    faults.raise_any()
    assert split
    assert learner
    if learner.federated and data.clients:
        federated = learner.federated.model_copy(update={"clients": len(set(split.clients))})
        learner = learner.model_copy(update={"federated": federated})
    if "batch_size" not in stated.model_fields_set:
        learner = learner.sized_for(split.clients[~split.forgotten])
    machine = survey(audit.device if "gradients" in learner.capabilities else "cpu")
    decoys = audit.coins.decoys if audit.coins else None
    setup = Setup(data, split, learner, audit.seed, machine, decoys, tuple(find.found))
    check_models(setup, audit)
    if audit.coins and split.forgotten.any():
        _check_pool(setup)
    return setup, notes, ledger


def _split(
    data: Dataset, settings: AuditFile, base: Path, work: Work, methods: list[MethodSpec]
) -> tuple[Split, RequestNotes, LedgerState | None]:
    if not settings.forget.ledger:
        return *split_rows(data, settings, base), None
    ledger = LedgerState.of(data, settings, base, work, methods[-1] if methods else None)
    split, notes = split_rows(data, settings, base, ledger.asked(len(data.inputs)))
    deleted = [each for each in notes.people if each.key not in ledger.asked_at]
    return split, replace(notes, people=[*ledger.people, *deleted]), ledger


def _check_pool(setup: Setup) -> None:
    if setup.decoys and setup.decoys > (most := len(setup.request.retain) // 2):
        raise InputError(
            f"audit.coins.decoys = {setup.decoys} is over half of the retained rows; use at most "
            f"{most}"
        )
    if setup.pool.size < 2:
        raise InputError(
            "audit.coins needs a request for two or more to draw from; set audit.coins.decoys"
        )
