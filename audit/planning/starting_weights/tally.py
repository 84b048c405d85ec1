"""What the search has found so far, sorted by whether the audit file declares it."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from audit.planning.starting_weights.declared_files import DeclaredFiles
from audit.planning.starting_weights.file_watch import FileWatch


@dataclass
class Tally:
    declared: DeclaredFiles
    patterns: list[str]
    watch: FileWatch
    names: list[str] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    undeclared: list[str] = field(default_factory=list)

    def account_for(self, name: str, is_in_files: bool) -> None:
        if not is_in_files:
            is_fixed = any(matches(name, pattern) for pattern in self.patterns)
            (self.fixed if is_fixed else self.undeclared).append(name)


def matches(name: str, pattern: str) -> bool:
    """Behind our scaler, a model file has the network's weights under `network.`."""
    return fnmatchcase(name, pattern) or fnmatchcase(f"network.{name}", pattern)
