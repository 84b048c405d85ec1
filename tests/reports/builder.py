"""Made-up findings that hang together, for tests of the reports."""

import math
from datetime import UTC, datetime
from hashlib import sha256

import numpy as np
from scipy.stats import norm

from reports import findings as schema
from reports.findings.migration import migrated_findings

FIGURES = {
    **{"tolerance": 1, "confidence": 0.999, "claim": 0.5, "advantage": 0.3, "more": 64},
    **{"value": 0.12, "low": 0.11, "high": 0.13, "allowed": 0.03, "models": 2, "references": 0},
    **{"p": 1 / 65, "p_originals": 1 / 65, "runs": 64, "epsilon": 0},
}
CAUSES = {
    "failed": "exceeds_tolerance",
    "proven": "proof",
    "passed": "nothing_detected",
    "inconclusive": "too_few_runs",
}

CLASSIFICATION = migrated_findings({"format_version": 1})["task"]


def reason(cause, detail="", **figures):
    return schema.Reason(cause=cause, detail=detail, figures=FIGURES | figures)


def around(value, reach=0.05):
    return schema.Interval(value=value, low=value - reach, high=value + reach)


def accuracy(forget):
    return {
        "forget": forget,
        "retain": 0.994,
        "test": 0.881,
        "retained_classes": 0.978,
        "forgotten_classes": forget,
    }


def bound(lower, runs=64):
    chance = 0.05 ** (1 / (2 * runs))
    curve = [
        schema.CurvePoint(delta=delta, epsilon_lower=lower * (1 - delta) ** 2)
        for delta in (0, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 0.3)
    ]
    ceiling = max(0, math.log(chance / (1 - chance)))
    return schema.BoundCurve(epsilon_lower=lower, epsilon_ceiling=ceiling, curve=curve)


def attack(name, family, lower, runs):
    scores = np.random.default_rng(0).normal([[3 * lower], [-3 * lower]], 1.5, (2, runs))
    scores[:, :4] = 0
    advantage = float(np.mean(scores[0] > 0) - np.mean(scores[1] > 0))
    return schema.AttackFindings(
        name=name,
        family=family,
        description=f"A {family} test of the outputs, fitted on earlier runs.",
        epsilon_lower=lower,
        advantage=advantage,
        advantage_upper=min(1, advantage + 0.15),
        unlearned_scores=scores[0].tolist(),
        reference_scores=scores[1].tolist(),
    )


def diagnostics(shift):
    fpr, edges = np.geomspace(1e-4, 1, 40), np.linspace(-16, 14, 31)
    membership = [
        schema.Membership(
            name=name,
            auc=around(norm.cdf(gap / 2**0.5), 0.001),
            tpr_at_1_percent_fpr=around(norm.cdf(norm.ppf(0.01) + gap), 0.004),
            fpr=[0, *fpr],
            tpr=[0, *norm.cdf(norm.ppf(fpr) + gap)],
        )
        for name, gap in [("likelihood ratio", 4 * shift), ("loss", 2 * shift)]
    ]
    unlearned, retrained, original = (
        np.diff(norm.cdf(edges, 14 * share - 8, 2)).tolist() for share in (shift, 0, 1)
    )
    return schema.Diagnostics(
        membership=membership,
        margins=schema.Histogram(
            edges=edges.tolist(), unlearned=unlearned, retrained=retrained, original=original
        ),
        shifts=[
            schema.Shift(records=records, differing=shift, klom=0.4 + shift, klom_retraining=0.41)
            for records in ("forget", "retain", "test")
        ],
        nearer="original" if shift > 0.5 else "retrained",
        forgetting_quality=0.2 * (1 - shift),
        forgetting_quality_retraining=0.213,
    )


def method(name, verdict="failed", *, causes=(), lower=None, runs=64, shift=None, **changes):
    """`shift` runs from 0, like retraining, to 1, like the original."""
    refuted = verdict == "failed"
    lower = (3.609 if refuted else 0) if lower is None else lower
    shift = (0.4 if refuted else 0) if shift is None else shift
    deciding = bound(lower, runs)
    fields = dict(
        name=name,
        description="Changes the trained model so that it should no longer depend on the rows.",
        settings={"epochs": 5, "learning_rate": 0.01},
        verdict=verdict,
        reasons=[reason(each, epsilon=lower, runs=runs) for each in causes or [CAUSES[verdict]]],
        reference="empty_request",
        **dict(deciding),
        epsilon_proven=0 if verdict == "proven" else None,
        runs=runs,
        stopped_early=False,
        claim=None,
        gated_utility=around(0.96, 0.004),
        diverged_runs=0,
        against_retraining=deciding,
        memory=None,
        epsilon_gaussian=around(9 * lower, 4) if lower else None,
        epsilon_clopper_pearson=lower / 2,
        distance=around(shift),
        memory_distance=around(shift),
        utility=accuracy(0.99 if shift == 1 else 0),
        utility_loss=around(0.12 if "accuracy_loss" in causes else 0.004, 0.006),
        cost=schema.Cost(seconds=0.21, seconds_range=(0.2, 0.22), rounds=5, megabytes=3.4),
        attacks=[
            attack("likelihood ratio", "membership", lower, runs),
            attack("kernel", "distribution", lower * 0.8, runs),
        ],
        diagnostics=diagnostics(shift),
        exposure=schema.Exposure(people=30, exposed=3 if shift else 0, epsilon_lower=shift / 10),
    )
    return schema.MethodFindings(**fields | changes)


def findings(*methods, control=None, runs=64, **changes):
    cost = schema.Cost(seconds=1.32, seconds_range=(1.3, 1.34), rounds=30, megabytes=20.5)
    plan, data, code, outputs = (sha256(bytes([index])).hexdigest() for index in range(4))
    fields = {
        "criteria": schema.Criteria(
            epsilon=1,
            delta=1e-5,
            confidence=0.95,
            max_accuracy_loss=0.03,
            runs=runs,
            stop_early=False,
            threat_model="outputs",
            seed=7,
        ),
        "task": CLASSIFICATION,
        "data": schema.DataSummary(
            name="digits", sha256=data, classes=10, train_rows=1437, test_rows=360
        ),
        "request": schema.RequestSummary(kind="classes", rows=144, people=None, names=["9"]),
        "learner": schema.LearnerSummary(
            network="cnn", parameters=8650, federated=True, settings={"clients": 10, "rounds": 30}
        ),
        "original": schema.Baseline(utility=accuracy(0.99), cost=cost),
        "retrained": schema.Baseline(utility=accuracy(0), cost=cost),
        "methods": [control or method("none", shift=1, runs=runs), *methods],
        "provenance": schema.Provenance(
            created=datetime(2026, 3, 4, 9, 30, tzinfo=UTC),
            plan_sha256=plan,
            code_sha256=code,
            outputs_sha256=outputs,
            versions={"unlearn-audit": "0.1.0", "torch": "2.11.0"},
            device="cpu",
            precision="float32",
            procedure=2,
        ),
    }
    return schema.Findings(**fields | changes)


def pruning():
    """The further findings of a method that prunes and then trains in rounds."""
    steps = [("pruned", 0.5, 0.7), ("training", 0.1, 0.9), ("training", None, 0.97)]
    return {
        "course": [
            schema.Checkpoint(stage=stage, rounds=n, forgotten_classes=gone, retained_classes=kept)
            for n, (stage, gone, kept) in enumerate(steps, start=1)
        ],
        "speed_up": schema.SpeedUp(
            accuracy=0.97,
            retraining_rounds=16,
            schedule_rounds=30,
            schedule_learning_rate=0.3,
            in_rounds=3.2,
            in_seconds=2.8,
        ),
        "channels": schema.Channels(
            scores=[0.1, 0.9, 0, 0.2], pruned=[False, True, False, False], layer_widths=[2, 2]
        ),
    }


def demo():
    return findings(
        method("retrain", "proven"),
        method("pruning", shift=0.3, memory=bound(2.5), **pruning()),
        method("fisher", shift=0.6, memory=bound(0)),
    )


def crowded():
    """Twenty methods with every verdict, long names and several scripts."""
    names = [
        "my_very_long_module_of_unlearning_experiments.py:selective_synaptic_dampening_v1",
        "my_very_long_module_of_unlearning_experiments.py:selective_retrained_dampening_v1",
        "забывание",
        "λήθη",
        "نسيان",
        "שכחה",
        "忘却",
        "#panic() $x^$ [red]*a*",
        *(f"method_{number}" for number in range(9)),
    ]
    verdicts = ["failed", "failed", "passed", "inconclusive", "failed", "proven"] * 3
    return findings(
        *(
            method(name, verdict, shift=place / 20)
            for place, (name, verdict) in enumerate(zip(names, verdicts, strict=False))
        ),
        method("wrecker", causes=["accuracy_loss"], lower=0, shift=0.01),
        method("hasty", runs=12, lower=1.4, stopped_early=True),
    )


def bare():
    """The control alone on two runs, with every optional part missing."""
    empty = diagnostics(0).model_copy(update={"membership": [], "margins": None, "shifts": []})
    cost = schema.Cost(seconds=0.5, seconds_range=(0.5, 0.5), rounds=None, megabytes=None)
    baseline = schema.Baseline(utility=accuracy(0.9), cost=cost)
    control = method(
        "none",
        "inconclusive",
        runs=2,
        curve=[],
        attacks=[],
        settings={},
        description="",
        distance=None,
        memory_distance=None,
        diagnostics=empty,
        cost=cost,
    )
    return findings(
        control=control,
        original=baseline,
        retrained=baseline,
        runs=2,
        request=schema.RequestSummary(kind="records", rows=1, people=1, names=[]),
        learner=schema.LearnerSummary(network="mlp", parameters=10, federated=False, settings={}),
    )


def certified(verdict="passed", score=0.2, **changes):
    """One file of the method `tuned`, among references at 0 and originals at 5."""
    references, originals = np.random.default_rng(0).normal([[0], [5]], 1, (2, 64))
    why = {
        "passed": reason("nothing_detected", "file"),
        "proven": reason("proof", "file"),
        "failed": reason("exceeds_tolerance", "file", epsilon=1.17),
        "inconclusive": reason("other_recipe"),
    }[verdict]
    fields = {
        "model_name": "model.safetensors",
        "model_sha256": sha256(b"model").hexdigest(),
        "verdict": verdict,
        "reasons": [why],
        "receipt": "matches",
        "ranks": schema.Ranks(
            score=score,
            reference_scores=references.tolist(),
            original_scores=originals.tolist(),
            centre=0,
            among_references=(1 + np.sum(abs(references) >= abs(score))) / 65,
            among_originals=(1 + np.sum(originals <= score)) / 65,
            recipe=0.4,
            epsilon_lower=1.17 if verdict == "failed" else 0,
            epsilon_ceiling=1.17,
        ),
        "match": None,
        "basis": "receipt" if verdict == "proven" else "tests",
        "people": {"requested": 12, "cleared": 3, "remembered": 0, "untestable": 8},
        "outcomes": {"absent": 3, "unclear": 1, "unseen": 8},
        "stored_rows": 0,
        "utility": accuracy(0.1),
        "utility_loss": around(0.004, 0.006),
    }
    return findings(
        method("tuned", "passed"),
        certificate=schema.Certificate(**fields | changes),
        request=UNTIDY_REQUEST,
    )


UNTIDY_REQUEST = schema.RequestSummary(
    kind="records",
    rows=40,
    people=31,
    names=[],
    not_found=2,
    only_held_out=1,
    copies=3,
    deleted_earlier=17,
)


def match(to_retrained):
    return schema.Match(to_retrained=to_retrained, to_original=1 - to_retrained, tolerance=0.02)


NO_BOUNDS = {"curve": [], "attacks": []} | dict.fromkeys(
    [
        "epsilon_lower",
        "epsilon_ceiling",
        "against_retraining",
        "epsilon_gaussian",
        "epsilon_clopper_pearson",
    ]
)


def pinned():
    reasons = [reason("not_independent")]
    return findings(
        method("pinned", "inconclusive", reasons=reasons, **NO_BOUNDS), method("alone", shift=0.3)
    )


def deterministic():
    def matched(name, verdict, cause, distance):
        reasons = [reason(cause, **dict(match(distance)))]
        return method(name, verdict, runs=2, reasons=reasons, match=match(distance), **NO_BOUNDS)

    return findings(
        matched("refit", "passed", "matches_retraining", 0.003),
        matched("half", "inconclusive", "matches_neither", 0.5),
        control=matched("none", "failed", "matches_original", 1),
        request=UNTIDY_REQUEST,
        learner=schema.LearnerSummary(network="my_code.py:build", federated=False, settings={}),
    )


def certified_by_match():
    certificate = certified(ranks=None, match=match(0.004), receipt="absent").certificate
    findings = deterministic()
    return findings.model_copy(update={"certificate": certificate, "methods": findings.methods[:2]})


def regression(certify=False):
    """House prices, whose root mean squared error may rise by 5%."""
    error = {"title": "Root mean squared error", "higher_is_better": False, "is_share": False}
    task = schema.TaskSummary(
        name="regression",
        metrics=[{"name": name, **error} for name in ("forget", "retain", "test")],
        gate="test",
        gate_is_relative=True,
        by_record=error | {"name": "absolute_error", "title": "Mean absolute error"},
        score="Negative absolute error",
    )

    def errors(forget, test=52.4):
        return {"forget": forget, "retain": 31.7, "test": test}

    def tried(name, verdict, forget, test=52.4, **changes):
        measured = {
            "gated_utility": around(test, 0.4),
            "utility_loss": around(test / 52.4 - 1, 0.01),
        }
        return method(name, verdict, utility=errors(forget, test), cost=cost, **measured, **changes)

    base = bare()
    cost = base.original.cost
    points = [{"rows": rows, "utility": around(55 + rows / 10, 1)} for rows in (10, 100)]
    methods = [
        tried("retrain", "proven", 53.0),
        tried(
            "wrecker",
            "failed",
            70.0,
            58.7,
            reasons=[reason("accuracy_loss", "relative", allowed=0.05)],
        ),
        tried("quiet", "failed", 52.0, shift=0.3),
        tried("tuned", "passed", 53.1, capacity={"points": points, "successive": []}),
    ]
    groups = [
        {"kind": "group", "name": f"town {n}", "rows": 20, "original": 40, "retrained": 41}
        | {"methods": [40, 41, 41 + n, 41, 41]}
        for n in range(14)
    ]
    judged = schema.Certificate(**dict(certified().certificate) | {"utility": errors(53.2)})
    return findings(
        *methods,
        control=tried("none", "failed", 31.5, shift=1),
        task=task,
        criteria=base.criteria.model_copy(update={"max_error_increase": 0.05, "runs": 64}),
        data=base.data.model_copy(update={"name": "houses", "classes": None}),
        request=UNTIDY_REQUEST,
        learner=base.learner,
        original=schema.Baseline(utility=errors(31.5), cost=cost),
        retrained=schema.Baseline(utility=errors(53.0), cost=cost),
        breakdown=groups,
        certificate=judged if certify else None,
    )
