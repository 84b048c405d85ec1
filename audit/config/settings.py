"""The audit file: its sections and their defaults. docs/audit-file.md describes each key."""

from collections.abc import Callable
from pathlib import Path
from re import Pattern
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from audit.common import limits
from reports.findings import ThreatModel
from unlearners.learners.base import Recipe, with_optimisers_defaults
from unlearners.learners.pretrained.learner import Lora, Trainable
from unlearners.networks import NETWORKS
from unlearners.settings import Settings
from unlearners.tasks import TASKS


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, Path) else value


Name = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]

_Input = Name | Annotated[list[Name], Field(min_length=1)]
Inputs = Annotated[list[_Input] | dict[str, _Input], BeforeValidator(_as_list), Field(min_length=1)]

Code = Annotated[str | Callable[..., Any], Field(union_mode="left_to_right")]
"""A name or `file.py:function`; from Python also the function itself."""
Ids = Annotated[list[Name] | Path, Field(union_mode="left_to_right")]


def _text_codec(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError('name an encoding, such as "utf-8", "cp1252" or "utf-16"') from None
    return name


Encoding = Annotated[str, AfterValidator(_text_codec)]


class DataSettings(Settings):
    source: Any
    """A path or a name; from Python also a DataFrame or a torch Dataset."""
    task: str = "classification"
    label: Name | None = None
    text: Name | None = None
    id: Name | None = None
    id_pattern: Pattern[str] | None = None
    similar_ids: Literal["same_person", "different_people"] | None = None
    client: Name | None = None
    inputs: Inputs | None = None
    """The columns or arrays that a network takes, by place or by name."""
    group: Name | None = None
    test: Path | None = None
    split: Name | None = None
    test_share: float = Field(0.25, gt=0, lt=1)
    ignore: Names = Field(default_factory=list)
    categorical: Names = Field(default_factory=list)
    columns: Names | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Encoding | None = None
    sheet: Name | None = None
    folder: Path | None = None
    image_size: PositiveInt | None = None
    deleted: Ids | None = None
    accept_deleted_not_found: bool = False

    @field_validator("task")
    @classmethod
    def _is_known(cls, task: str) -> str:
        if task not in TASKS:
            raise ValueError(f"choose from {', '.join(TASKS)}")
        return task

    @model_validator(mode="after")
    def _one_split(self) -> Self:
        if self.inputs and self.categorical:
            raise ValueError("inputs passes its columns as they are; remove categorical")
        if self.test and self.split:
            raise ValueError("test and split both say which rows are held out; keep one")
        return self


class ForgetSettings(Settings):
    ids: Ids | None = None
    rows: Annotated[list[NonNegativeInt], BeforeValidator(_as_list)] | None = None
    classes: Names | None = None
    clients: Names | None = None
    random: PositiveInt | None = None
    ledger: Path | None = None
    accept_not_found: bool = False
    already_erased: bool = False
    encoding: Encoding | None = None

    @model_validator(mode="after")
    def _one_request(self) -> Self:
        kinds = "ids", "rows", "classes", "clients", "random", "ledger"
        given = [key for key in kinds if getattr(self, key) is not None]
        if len(given) != 1:
            found = " and ".join(given) or "none"
            raise ValueError(f"give one of {', '.join(kinds[:-1])} or ledger; found {found}")
        if getattr(self, given[0]) == []:
            raise ValueError(f"{given[0]} is empty, so there is nothing to forget")
        if self.already_erased and self.ledger:
            raise ValueError(
                "a ledger needs no already_erased, since it knows its ids; remove that"
            )
        if self.already_erased and self.ids is None:
            raise ValueError("already_erased says that the rows of ids have gone; give ids")
        return self


class LearnerSettings(Recipe):
    network: Code = "mlp"
    train: Code | None = None
    estimator: Any = None
    """`file.py:function` or a class of scikit-learn; from Python also the estimator itself."""
    fit: Code | None = None
    """`file.py:function`, which takes the table and returns a fitted model."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    scale: bool | None = None
    probabilities: bool | None = None
    output: int | str | None = None
    """Where the predictions are, among several outputs."""
    starts_from: Annotated[list[Path], BeforeValidator(_as_list)] = Field(default_factory=list)
    """Files of weights that the code loads, declared never to have seen the requested people."""
    fixed: Names = Field(default_factory=list)
    """Parameters that the code sets alike in every build, declared not to come from any data."""
    self_contained: bool = False
    """Declares that the code has no way to the requested people but the rows that it is given."""

    pretrained: Annotated[str, BeforeValidator(_as_text), Field(min_length=1)] | None = None
    """A name on Hugging Face, a model of timm, or a folder."""
    trainable: Trainable | None = None
    revision: str | None = None
    truncate: PositiveInt | None = None
    """Read only so many tokens of each text."""
    lora: Lora | None = None

    @model_validator(mode="before")
    @classmethod
    def _optimisers_defaults(cls, given: Any) -> Any:
        """A pretrained network has its own."""
        is_pretrained = isinstance(given, dict) and given.get("pretrained")
        return given if is_pretrained else with_optimisers_defaults(given)

    @property
    def reads_table(self) -> bool:
        return self.pretrained is None and (self.estimator is not None or self.fit is not None)

    @field_validator("network")
    @classmethod
    def _is_known(cls, network: object) -> object:
        if isinstance(network, str) and ":" not in network and network not in NETWORKS:
            raise ValueError(
                f'choose from {", ".join(NETWORKS)}, or name your own as "file.py:build"'
            )
        return network


class CoinSettings(Settings):
    runs: int = Field(12, ge=1, le=limits.RUNS)
    shadows: int = Field(52, ge=0, le=limits.RUNS)
    decoys: int | None = Field(None, ge=2)


class AuditSettings(Settings):
    methods: Annotated[list[Code], BeforeValidator(_as_list), Field(min_length=1)] | None = None
    runs: int = Field(64, ge=2, le=limits.RUNS)
    tune: int = Field(0, ge=0, le=limits.TRIALS, strict=True)
    stop_early: bool | None = None
    epsilon: limits.Epsilon = 1.0
    delta: limits.Delta = 1e-5
    confidence: limits.Confidence = 0.95
    max_accuracy_loss: float = Field(0.03, ge=0, le=1)
    max_error_increase: float = Field(0.1, ge=0)
    threat_model: ThreatModel = "outputs"
    seed: NonNegativeInt = 0
    device: Literal["auto", "cpu", "cuda"] = "auto"
    coins: CoinSettings | None = None
    depends: list[Path] = Field(default_factory=list)
    cache_key: str | None = None


class AuditFile(Settings):
    """Everything but the data and the request has a default."""

    data: DataSettings
    forget: ForgetSettings
    learner: LearnerSettings = LearnerSettings()
    audit: AuditSettings = AuditSettings()
    methods: dict[str, dict[str, Any]] = Field(default_factory=dict)
    search: dict[str, dict[str, Any]] = Field(default_factory=dict)
