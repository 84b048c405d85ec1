"""The whole job on the handwritten digits that come with scikit-learn."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from audit.api.certify import certify
from audit.api.deploy import unlearn
from audit.api.run import run
from audit.common.files import Location
from reports.findings import Findings


def demo(out: Location, *, workers: int | None = None, progress: bool = False) -> Findings:
    """A federated network forgets one class, by four methods; those findings are returned.

    The subfolder `records` gets an audit of a request for single rows, and `certificate` the
    judgement of one model that was retrained for it.

    Args:
        out, workers, progress: As for `run`.

    Raises:
        InputError: If `out` cannot be written to.
    """
    by_class, by_record = (str(files(__name__) / f"{name}.toml") for name in ("class", "records"))
    findings = run(by_class, out, workers=workers, progress=progress)
    run(by_record, Path(out, "records"), workers=workers, progress=progress)
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.safetensors")
        unlearn(by_record, "retrain", None, model)
        certify(
            by_record,
            "retrain",
            model,
            Path(out, "certificate"),
            workers=workers,
            progress=progress,
        )
    return findings
