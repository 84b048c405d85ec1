"""What each verdict says: of a method, of a file, and to a person."""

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
    notice_headline: str
    notice_meaning: str


VERDICTS: dict[Verdict, Wording] = {
    "proven": Wording(
        outcome="{} met the tolerance, as a proof shows.",
        step="Prefer {}, and keep a record of how the model in use was made.",
        definition="A proof puts ε within the tolerance, and the test did not fail the method.",
        file_headline="This model file met the tolerance, as a proof shows, if its receipt is "
        "genuine.",
        file_step="Check that the file in use has this SHA-256, and keep its receipt in private.",
        notice_headline="A proof limits what this model can reveal of the data that it was to "
        "forget, provided that it was made as its makers recorded.",
        notice_meaning="The method on record has a mathematical proof, under stated assumptions, "
        "that its models differ from those that never saw the data by no more than a chosen "
        "limit. The record that this method made this model is not signed.",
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
        notice_headline="The model passed these tests. That is not a proof that it has forgotten.",
        notice_meaning="On the data to be forgotten, taken together, these tests did not tell the"
        " model from models that never saw it, and did tell it from models that did. Other tests "
        "might still find a trace.",
    ),
    "failed": Wording(
        outcome="{} failed the test.",
        step="For this request, do not rely on {}.",
        definition="The lower bound exceeds the tolerance or the method’s own claim, or the "
        "method still stores forgotten rows, or loses more accuracy than the limit allows.",
        file_headline="This model file failed the test.",
        file_step="For this request, do not rely on this file. Retrain without these rows, or use"
        " another method, and test the new file.",
        notice_headline="The model failed the test. It has not been shown to have forgotten the "
        "data.",
        notice_meaning="A model fails if it, or its stated method, still stores the data, differs"
        " too much from models that never saw it, or has lost too much accuracy. The full report "
        "gives the reason. Failing does not by itself show that anyone can recognise you.",
    ),
    "inconclusive": Wording(
        outcome="{} could not be judged: the test is inconclusive.",
        step="Before relying on {}, follow the remedy given with the verdict.",
        definition="None of the above. The evidence neither supports nor fails the method.",
        file_headline="This model file could not be judged: the test is inconclusive.",
        file_step="Do not rely on this file yet. Follow the remedy given with the verdict.",
        notice_headline="The test could not tell whether the model has forgotten the data.",
        notice_meaning="The evidence shows neither that the data is forgotten nor that it is "
        "remembered beyond the chosen limit. The full report says what would settle it.",
    ),
}
