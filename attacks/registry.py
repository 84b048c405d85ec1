"""Every attack, by the name that it has in the findings."""

from attacks import views
from attacks.attack import Attack
from attacks.membership import discriminant, learned, likelihood_ratio, rmia, thresholds
from attacks.two_sample import classifier, mmd

ATTACKS: dict[str, Attack] = {
    "loss": thresholds.on(
        "forget", views.losses, "membership", "Thresholds the loss on the forgotten records."
    ),
    "confidence": thresholds.on(
        "forget", views.confidences, "membership", "Thresholds the largest predicted probability."
    ),
    "entropy": thresholds.on(
        "forget", views.entropies, "membership", "Thresholds the entropy of the prediction."
    ),
    "label_only": thresholds.on(
        "forget", views.correctness, "membership", "Sees only whether each answer is right."
    ),
    "likelihood_ratio": likelihood_ratio.all_records(
        "forget",
        "membership",
        "Compares each forgotten record's margin with its distribution in both worlds (U-LiRA).",
    ),
    "most_exposed": likelihood_ratio.most_exposed(
        "forget", "membership", "Watches the few forgotten records that differed most so far."
    ),
    "rmia": rmia.ATTACK,
    "learned": learned.ATTACK,
    "discriminant": discriminant.on(
        "forget", "membership", "Weighs all forgotten records at once and cancels shared noise."
    ),
    "residue": discriminant.guided(
        "forget", "membership", "Looks for what is left of the trace seen before unlearning."
    ),
    "mmd_forget": mmd.on("forget", "the forgotten records"),
    "mmd_retain": mmd.on("retain", "retained records"),
    "mmd_test": mmd.on("test", "held-out records"),
    "classifier_forget": classifier.on(
        "forget", "distribution", "Classifies models by their outputs on the forgotten records."
    ),
    "classifier_retain": classifier.on(
        "retain", "distribution", "Classifies models by their outputs on retained records."
    ),
    "classifier_test": classifier.on(
        "test", "distribution", "Classifies models by their outputs on held-out records."
    ),
    "divergence": Attack(
        "distribution",
        "Counts outputs that are infinite or not a number.",
        ("forget", "retain", "test", "weights", "recovered"),
        views.broken_share,
        thresholds.fit,
        needs_all_arrays=False,
    ),
    "weights_classifier": classifier.on(
        "weights", "weights", "Classifies models by statistics of their weights and activations."
    ),
    "weights_most_exposed": likelihood_ratio.most_exposed(
        "weights", "weights", "Watches the few statistics of the weights that differed most so far."
    ),
    "recovery_loss": thresholds.on(
        "recovered", views.losses, "recovery", "Thresholds the loss after brief fine-tuning."
    ),
    "recovery_residue": discriminant.guided(
        "recovered", "recovery", "Looks for the original's trace after brief fine-tuning."
    ),
    "recovery_classifier": classifier.on(
        "recovered", "recovery", "Classifies models by their outputs after brief fine-tuning."
    ),
}

PRIORS: dict[str, float] = {
    "residue": 16,
    "loss": 8,
    "discriminant": 4,
    "recovery_residue": 4,
    "most_exposed": 3,
    "classifier_forget": 2,
}
"""An attack's weight before any pair is seen, where it is not 1. This affects only power."""
