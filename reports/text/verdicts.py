"""What each verdict says: of a method, and of a file."""

from dataclasses import dataclass

from reports.findings import Verdict


@dataclass(frozen=True)
class Wording:
    """`outcome` and `step` take the names of methods."""

    outcome: str
    step: str
    definition: str
    file_headline: str
    file_step: str


VERDICTS: dict[Verdict, Wording] = {
    "proven": Wording(
        outcome="{} met the tolerance, as a proof shows.",
        step="Prefer {}, and keep a record of how the model in use was made.",
        definition="A proof puts ε within the tolerance, and the test did not fail the method.",
        file_headline="A proof covers this model file, if its receipt is genuine.",
        file_step="Check that the file in use has this SHA-256, and keep its receipt in private.",
    ),
    "passed": Wording(
        outcome="{} passed: no difference from the reference was detected. That is not a proof.",
        step="Rely on {} only if test evidence without a proof is enough for the risk at stake.",
        definition="On the whole budget, these attacks detected no difference, their advantage "
        "was within what the tolerance allows, and they did catch the control. It does not bound "
        "ε.",
        file_headline="This model file passed these tests. That is not a proof that it has "
        "forgotten.",
        file_step="Check that the file in use has this SHA-256. Rely on it only if test evidence "
        "without a proof is enough for the risk at stake.",
    ),
    "failed": Wording(
        outcome="{} failed the test.",
        step="For this request, do not rely on {}.",
        definition="The lower bound exceeds the tolerance or the method’s own claim, or the "
        "method still stores forgotten rows, or predicts worse than the limit allows.",
        file_headline="This model file failed the test.",
        file_step="For this request, do not rely on this file. Retrain without these rows, or use"
        " another method, and test the new file.",
    ),
    "inconclusive": Wording(
        outcome="{} could not be judged: the test is inconclusive.",
        step="Before relying on {}, follow the remedy given with the verdict.",
        definition="None of the above. The evidence neither supports nor fails the method.",
        file_headline="This model file could not be judged: the test is inconclusive.",
        file_step="Do not rely on this file yet. Follow the remedy under “Why”.",
    ),
}
