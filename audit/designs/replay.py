"""Replay: the user's training once more without the requested people, compared with a file.

The first line of the table in docs/replay.md that applies decides.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from loky import cpu_count
from torch import nn

from audit.common.errors import InputError
from audit.data.categorical import Indices
from audit.model_files.contents import examine_contents
from audit.model_files.formats import load_model
from audit.model_files.receipts import Receipt
from audit.planning.plan import Plan
from audit.replay.content import Content
from audit.replay.model_content import content_of
from audit.replay.rows import Given, fewer, given_rows, original_rows, rule_for
from audit.replay.suspects import by_suspicion
from audit.replay.trainer import Blocked, Trainer, threads_here
from audit.storage.person_results import PersonResult
from audit.verdicts.replay import MARGIN, NEAR, obstacles
from reports.findings import Call, LikelyCause, PutBack, Replay
from unlearners.contents.own_columns import count_own_columns
from unlearners.contents.stored_rows import rows_in_model

MOST_SUSPECTS = 24
MOST_NEAR = 256
"""People who are put back one at a time: in a search, and to clear them of a near file."""
_MOST_REQUESTS = 8
_FEW_ROWS = 2_000


@dataclass(frozen=True)
class Replayed:
    replay: Replay
    results: list[PersonResult]
    """Of each of `plan.requested`."""


def calls_for(plan: Plan, receipt: Receipt | None, model_sha256: str) -> list[Call]:
    """How the file may have been made, the likeliest first."""
    # A table's learner is left to its own seeds; a network's first weights need one.
    seed = None if plan.settings.learner.reads_table else plan.setup.seed
    chosen = {"seed": seed, "rows": rule_for(plan, False), "device": plan.setup.device}
    others = sorted({1, cpu_count(), cpu_count(only_physical_cores=True)} - {threads_here()})
    by_script = [Call.model_validate(chosen | {"threads": each}) for each in (None, *others)]
    if receipt is None or receipt.call is None:
        return by_script
    device = receipt.call.device if plan.setup.device == "cuda" else "cpu"
    recorded = receipt.call.model_copy(update={"rows": rule_for(plan, True), "device": device})
    is_its_own = receipt.model_sha256 == model_sha256 and not receipt.was_edited
    return [recorded] if is_its_own else [*by_script, recorded]


def may_replay(plan: Plan, receipt: Receipt | None) -> bool:
    """No other script trains a pretrained network to our very bits, and each try is costly."""
    return not (plan.settings.learner.pretrained and receipt is None and plan.has_rows)


def leaves_to_tests(plan: Plan, found: Replay, receipt: Receipt | None) -> bool:
    """An edited receipt, which anyone can write, spares no file the tests."""
    if found.outcome != "differs" or not plan.has_rows:
        return False
    return bool(receipt and receipt.was_edited) or not has_other_split(plan, found.call)


def has_other_split(plan: Plan, call: Call) -> bool:
    """Than the models of the tests, among which an honest file would then stand out."""
    split = plan.setup.split
    return call.rows == "own_split" and not np.array_equal(
        given_rows(plan, call.rows).train, split.train[~split.forgotten]
    )


def replay(
    plan: Plan, path: Path, content: bytes, calls: list[Call], receipt: Receipt | None = None
) -> Replayed:
    """Raises `InputError` for a file that is damaged or does not fit, and for code that fails."""
    trainer = Trainer(plan, path)
    case = _Case(plan, path, content, content_of(content, path, plan.setup), trainer, calls[0])
    try:
        case.decide(calls, receipt)
    except Blocked as blocked:
        case.found |= {"outcome": "blocked", "blocked_at": blocked.place}
    return case.concluded()


@dataclass
class _Case:
    plan: Plan
    path: Path
    file: bytes
    content: Content
    trainer: Trainer
    call: Call
    found: dict[str, Any] = field(default_factory=dict)
    """Fields of `Replay`."""
    remembered: set[int] = field(default_factory=set)
    cleared: set[int] = field(default_factory=set)
    """Places in `plan.requested`. They count only if the premises hold."""
    _replays: dict[Call, tuple[bytes, Content]] = field(default_factory=dict)
    _model: nn.Module | None = None
    _rows_to_try: int = MOST_NEAR

    def decide(self, calls: list[Call], receipt: Receipt | None) -> None:
        for self.call in calls:
            if not self.content.differences(self._retrained()):
                self.found["outcome"], self.cleared = "equal", set(range(len(self.plan.requested)))
                return self._check_learning()
            self._loaded()  # A file that does not fit is refused before any search.
            if any(self._put_back(*group) for group in self._groups()):
                return self._check_learning()
        self.call = min(calls, key=self._distance)
        is_near, is_repeatable = self._distance(self.call) <= NEAR, self._is_repeatable()
        self.found |= {
            "outcome": "near" if is_near and len(self._with_rows()) <= MOST_NEAR else "differs",
            "first_difference": next(iter(self._retrained().differences(self.content))),
            "likely_cause": self._likely_cause(is_near, is_repeatable, receipt),
        }
        if self.found["outcome"] == "near" or is_repeatable:
            self._one_by_one()
        return self._check_learning() if self.found["outcome"] != "differs" else None

    def concluded(self) -> Replayed:
        plan, outcome = self.plan, self.found["outcome"]
        if outcome == "put_back":
            self.found |= {"first_difference": None, "likely_cause": None}
        self.found["unjudged"] = self.content.unjudged
        # Otherwise the file is made from retained rows and the code's text alone, or has failed.
        is_whole = outcome in ("equal", "put_back") and not self.content.unjudged
        has_premises = self.trainer.confinement in ("built_in", "confined")
        is_plain = is_whole and has_premises and not plan.starting_weights.files
        if plan.has_rows and outcome != "differs":
            self._search(is_plain and not self.trainer.reach.files)
        found = Replay(
            **self.found,
            call=self.call,
            train_rows=len(self._rows().train),
            trainings=self.trainer.trainings,
            confinement=self.trainer.confinement,
            declared_files=self.trainer.reach.files,
            fields=len(self.content.fields),
            earlier_people=sum(person.is_earlier for person in plan.requested),
            unknown_ids=sum(not person.is_known for person in plan.requested),
        )
        return Replayed(found, list(self._results(found)))

    def _search(self, is_plain: bool) -> None:
        """Code can still spell out a row, and a table can have a column for one person."""
        setup = self.plan.setup
        if self.plan.settings.learner.reads_table:
            self.found["own_columns"] = count_own_columns(self._loaded(), setup.erasure)
        if not is_plain:
            held = examine_contents(self.file, self.path, self._loaded(), setup)
            self.found["stored_rows"] = held.stored_rows
            self.found["fitted_on_request"] = held.fitted_on_request
        elif self.trainer.reach.runs_users_code:
            self.found["stored_rows"] = int(rows_in_model(self._loaded(), setup.erasure).sum())

    def _results(self, found: Replay) -> Iterator[PersonResult]:
        doubts = any(obstacles(found, self.plan.starting_weights.undeclared))
        holds = not (doubts or found.stored_rows or found.fitted_on_request)
        for place in range(len(self.plan.requested)):
            if place in self.remembered:
                yield "remembered"
            elif holds and place in self.cleared:
                yield "cleared"
            else:
                yield "untestable" if holds and found.outcome == "near" else "undecided"

    def _rows(self, people: list[int] | None = None) -> Given:
        back = np.concatenate([self._rows_of(each) for each in people]) if people else None
        return given_rows(self.plan, self.call.rows, back)

    def _rows_of(self, place: int) -> Indices:
        return self.plan.requested[place].rows

    def _with_rows(self) -> list[int]:
        return [place for place, person in enumerate(self.plan.requested) if len(person.rows)]

    def _train(self, rows: Given) -> Content:
        return content_of(self.trainer.train(rows, self.call), self.path, self.plan.setup)

    def _retrained(self) -> Content:
        if self.call not in self._replays:
            made = self.trainer.train(self._rows(), self.call)
            self._replays[self.call] = made, content_of(made, self.path, self.plan.setup)
        return self._replays[self.call][1]

    def _loaded(self) -> nn.Module:
        if self._model is None:
            setup = self.plan.setup
            self._model = load_model(self.file, self.path, setup.untrained, setup)
        return self._model

    def _distance(self, call: Call) -> float:
        return max(self.content.differences(self._replays[call][1]).values())

    def _is_repeatable(self) -> bool:
        is_ours = self.trainer.reach.sandbox is None and self.call.device == "cpu"
        return is_ours or not self._train(self._rows()).differences(self._retrained())

    def _groups(self) -> Iterator[tuple[PutBack, list[int], Given]]:
        """The usual mistakes: last week's file, and a backup that was restored."""
        plan, people = self.plan, self._with_rows()
        earlier = [place for place in people if plan.requested[place].is_earlier]
        if current := [place for place in people if not plan.requested[place].is_earlier]:
            yield "everyone", current, original_rows(plan, self.call.rows)
        if earlier:
            yield "earlier", earlier, self._rows(earlier)
        if current and (earlier or self.call.rows == "own_split"):
            yield "everyone", people, self._rows(people)
        requests: dict[int, list[int]] = defaultdict(list)
        for place in people if plan.ledger else ():
            assert plan.ledger
            requests[plan.ledger.asked_at[plan.requested[place].key]].append(place)
        for number in sorted(requests)[-_MOST_REQUESTS:] if len(requests) > 1 else ():
            yield "one_request", requests[number], self._rows(requests[number])

    def _put_back(
        self, who: PutBack, people: list[int], rows: Given, made: Content | None = None
    ) -> bool:
        """Whether the file equals the replay with these people, which is then noted."""
        if self.content.differences(made or self._train(rows)):
            return False
        used = np.zeros(len(self.plan.setup.data.inputs), dtype=bool)
        used[rows.train] = True
        used[rows.validation] = getattr(self.plan.setup.learner, "asks_for_validation", False)
        self.remembered = {place for place in people if used[self._rows_of(place)].any()}
        self.remembered = self.remembered or set(people)  # They changed who else was held out.
        self.cleared = set(range(len(self.plan.requested))) - set(people)
        self.found |= {"outcome": "put_back", "put_back": who}
        return True

    def _one_by_one(self) -> None:
        """A field that is near clears a person only if their return moves that very field."""
        people, is_near = self._with_rows(), self.found["outcome"] == "near"
        setup = self.plan.setup
        if not is_near and setup.split.kind != "records":
            return
        if len(people) > 2 and not is_near:
            made = load_model(self._replays[self.call][0], self.path, setup.untrained, setup)
            rows = {place: self._rows_of(place) for place in people}
            people = by_suspicion(rows, self._loaded(), made, setup)[:MOST_SUSPECTS]
        for tried, place in enumerate(people, 1):
            self.found["people_tried"], rows_back = tried, self._rows([place])
            with_them = self._train(rows_back)
            if self._put_back("one_person", [place], rows_back, with_them):
                return
            if is_near and self._is_far(with_them) and self._is_far_by_each_row(place):
                self.cleared.add(place)

    def _is_far(self, made: Content) -> bool:
        apart, moved = (each.differences(self._retrained()) for each in (self.content, made))
        return all(moved.get(name, 0) >= MARGIN * apart[name] for name in apart)

    def _is_far_by_each_row(self, place: int) -> bool:
        """One row of many that was left in moves a model far less than the whole person."""
        rows = np.intersect1d(self._rows_of(place), self._rows([place]).train)
        if len(rows) < 2:
            return True
        if len(rows) > self._rows_to_try:
            return False
        self._rows_to_try -= len(rows)
        alone = (given_rows(self.plan, self.call.rows, row) for row in rows[:, None])
        return all(self._is_far(self._train(each)) for each in alone)

    def _check_learning(self) -> None:
        """On few rows, to cost little; on nearly all, where the code fails on so few."""
        if not self.trainer.reach.runs_users_code:
            return
        rows, retrained = self._rows(), self._retrained()
        most = len(rows.train) - max(1, len(rows.train) // 10)
        few = min(most, max(_FEW_ROWS, len(rows.train) // 10))
        for count in dict.fromkeys((few, most, last := len(rows.train) - 1)):
            try:
                changed = self._train(fewer(rows, count)).differences(retrained)
            except ValueError as error:
                if count == last:
                    raise InputError(
                        f"{error}\nThe code was given one row fewer, to check that it learns from "
                        "its rows; let it train on any number of them"
                    ) from error
                continue
            # Our own scalers learn from the rows, whatever the user's code does.
            is_scaled = getattr(self.plan.setup.learner, "scale", False)
            own = [name for name in changed if name.startswith("network.") or not is_scaled]
            self.found["learns_from_rows"] = bool(own)
            return

    def _likely_cause(
        self, is_near: bool, is_repeatable: bool, receipt: Receipt | None
    ) -> LikelyCause:
        if self.content.versions != self._retrained().versions:
            return "versions"
        if is_near:
            return "rounding"
        if not is_repeatable:
            return "no_seed"
        if receipt and receipt.call and not receipt.is_of(receipt.model_sha256, self.plan.setup):
            return "other_table"
        return "other_training"
