"""Fitting the attacks again on the private outputs, through an index that the audit leaves."""

from attacks import Outputs
from audit.common.errors import InputError
from audit.publishing.attachments import Attachments
from audit.publishing.checks import Check, compared, differences
from audit.scoring.model_outputs import Group
from audit.scoring.stored_scores import attack_scores
from audit.storage.cache import Cache
from audit.storage.files import cache_folder, place
from audit.storage.keyed_hash import key_path
from audit.storage.output_index import outputs_sha256, read_index
from audit.storage.private_cache import SHA256
from audit.verdicts.procedure import REFIT_TOLERANCE
from reports.findings import Findings


def check_outputs(attachments: Attachments) -> Check:
    findings = attachments.findings
    if findings.kind == "replay":
        raise InputError("a replay fits no attack; leave out --refit, or use --replay")
    if not isinstance(findings, Findings):
        raise InputError("this audit cached no outputs to refit; run it again on the files sent")
    plan = findings.provenance.plan_sha256
    missing = InputError(
        f"the cache in {place('')} lacks this audit's outputs or its key, or holds them damaged; "
        "set UNLEARN_AUDIT_CACHE and UNLEARN_AUDIT_HASH_KEY as they were for the audit, run the "
        "audit again to restore its outputs, or leave out --refit"
    )
    if not (SHA256.fullmatch(plan) and key_path().exists()):
        raise missing
    try:
        found = _refitted(findings, attachments)
    except OSError as error:
        raise missing from error
    text = (
        "The cached outputs have the recorded hash, and attacks refitted on them give the scores "
        "against each method's reference. No other score, distance or model was made again."
    )
    return compared("Scores", found, text)


def _refitted(findings: Findings, attachments: Attachments) -> list[str]:
    jobs, labels = read_index(findings.provenance.plan_sha256)
    cache, methods = Cache(cache_folder()), attachments.evidence.methods
    if not len(jobs) == len(methods) == len(findings.methods):
        return ["the cache holds the outputs of another number of methods"]

    def outputs(index: int, arms: slice) -> list[Outputs]:
        blocks = ([cache[key] for key in keys] for keys in jobs[index][arms])
        return [Group.join(each, findings.methods[index].runs, labels).outputs for each in blocks]

    hashed = (world for index in range(len(jobs)) for world in outputs(index, slice(2)))
    if outputs_sha256(hashed) != findings.provenance.outputs_sha256:
        return ["the cached outputs, or the key, are not those that the findings were made with"]
    found: list[str] = []
    for index, method in enumerate(methods):
        again = attack_scores(*outputs(index, slice(None)))
        path = f"methods[{index}].against_reference"
        found += differences(
            method.against_reference, again, path, "a refit gives", REFIT_TOLERANCE
        )
    return found
