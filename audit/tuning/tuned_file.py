"""Reading the settings that an audit chose, for the commands that make or judge one model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from audit.common.errors import InputError
from audit.common.hashing import digest
from audit.config.audit_file import read_toml
from audit.config.settings import AuditFile
from audit.planning.plan import Plan
from audit.storage.keyed_hash import keyed
from reports.file_names import TUNED


def request_sha256(plan: Plan) -> str:
    """Of the data, and of the rows that tuning leaves out."""
    rows = sorted(int(row) for person in plan.requested for row in person.rows)
    return keyed(digest("tuned", plan.setup.data_sha256, rows))


@dataclass(frozen=True)
class TunedFile:
    path: Path
    name: str
    values: dict[str, Any]
    request_sha256: str

    @classmethod
    def read(cls, path: Path, name: str) -> Self:
        match read_toml(path):
            case {"request_sha256": str(request), "methods": dict(methods), **rest} if not rest:
                if not isinstance(methods.get(name), dict):
                    raise InputError(
                        f"{path} has no [methods.{name}]; tune it, or leave out --tuned"
                    )
                return cls(path, name, methods[name], request)
        raise InputError(f"{path} holds no tuned settings; give the {TUNED} that run wrote")

    def laid_over(self, settings: AuditFile) -> AuditFile:
        methods = {self.name: settings.methods.get(self.name, {}) | self.values}
        audit = settings.audit.model_copy(update={"tune": 0})
        return settings.model_copy(update={"methods": methods, "audit": audit, "search": {}})

    def checked(self, plan: Plan) -> Plan:
        """Settings that were tuned on someone's rows cannot serve to forget that person."""
        if self.request_sha256 != request_sha256(plan):
            raise InputError(
                f"{self.path} was tuned for another request or table, or under another hash key, "
                "so its settings may depend on these people; tune again with run"
            )
        *others, own = plan.methods
        return replace(plan, methods=[*others, own.as_tuned() if self.values else own])
