"""Every attribute in a skops file, read from its schema. No object is built."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np

from audit.model_files.archives import unread
from audit.replay.content import Content, Field, by_name, flattened
from audit.user_code.snapshots import PRIVATE

_OF_THE_RUN = {"n_threads", "_n_threads", "_stop_words_id", "refit_time_"}
"""Numbers that differ between equal trainings: threads, an address in memory, seconds."""
_SECONDS = re.compile("(mean|std)_(fit|score)_time")
_PRIVATE = re.compile(f"{PRIVATE}[0-9a-f]{{16}}")
_VERSION = re.compile(r"\d{1,4}(\.\d{1,3}){0,3}(\.?(a|b|rc|dev|post)\d{0,3})?")

Node = dict[str, Any]


def skops_content(content: bytes, own_modules: set[str]) -> Content:
    """The user's `own_modules` have other names in a script than here, so all count as one."""
    with ZipFile(BytesIO(content)) as archive:
        reader, schema = _Reader(archive, own_modules), json.loads(archive.read("schema.json"))
        fields = by_name(reader.fields("model", schema))
    left = len(list(unread(content, reader.members.__contains__)))
    return Content(fields, left + reader.unjudged, reader.versions)


@dataclass
class _Reader:
    archive: ZipFile
    own_modules: set[str]
    members: set[str] = field(default_factory=lambda: {"schema.json"})
    versions: dict[str, str] = field(default_factory=dict)
    unjudged: int = 0
    _nodes: dict[int, Node] = field(default_factory=dict)

    def fields(self, name: str, node: Any, has_attributes: bool = False) -> Iterator[Field]:
        if isinstance(node, list):
            yield f"{name}.length", len(node)
            for place, inner in enumerate(node):
                yield from self.fields(f"{name}[{place}]", inner)
        elif isinstance(node, dict) and isinstance(node.get("__loader__"), str):
            yield from self._of_node(name, dict(node), has_attributes)
        elif isinstance(node, dict):
            for key, inner in node.items():
                yield from self.fields(f"{name}.{key}", inner)
        else:
            yield name, node

    def _of_node(self, name: str, node: Node, has_attributes: bool) -> Iterator[Field]:
        # skops loads one object for all nodes with the same id, whatever they say.
        number, own = node.pop("__id__", None), dict(node)
        if number is not None and (first := self._nodes.setdefault(number, own)) is not own:
            self.unjudged += self._comparable(first) != self._comparable(own)
        if _VERSION.fullmatch(str(node.get("_skops_version"))):
            del node["_skops_version"]
        kind = [node.pop(key, None) for key in ("__loader__", "__module__", "__class__")]
        if kind[1] in {"__main__", *self.own_modules} or _PRIVATE.fullmatch(str(kind[1])):
            kind[1] = "__main__"
        loader, inner = kind[0], node.pop("content", None)
        yield f"{name}.{'attributes' if has_attributes else 'type'}", repr(kind)
        if "file" in node:
            yield from flattened(name, self._member(node.pop("file")))
        if loader == "JsonNode":
            yield from flattened(name, json.loads(inner))
        elif loader == "DictNode":
            yield from self._of_dict(name, inner, has_attributes)
            if has_attributes:
                del node["key_types"]
        elif loader == "SetNode":  # Its order follows the process's hash seed.
            yield name, repr(sorted(repr(list(self.fields("", each))) for each in inner))
        elif inner is not None:
            is_object = loader in ("ObjectNode", "TreeNode")
            yield from self.fields(name, inner, has_attributes=is_object)
        for key, other in node.items():
            yield from self.fields(f"{name}.({key})", other)

    def _of_dict(self, name: str, entries: Node, has_attributes: bool) -> Iterator[Field]:
        if not has_attributes:
            yield f"{name}.keys", repr(list(entries))
        for place, (key, node) in enumerate(entries.items()):
            own = f"{name}.{key}" if has_attributes else f"{name}[{place}]"
            fields = list(self.fields(own, node))
            plain = json.loads(node["content"]) if node.get("is_json") else ...
            if key == "_sklearn_version" and _VERSION.fullmatch(str(plain)):
                self.versions["scikit-learn"] = str(plain)
            elif name.endswith(".cv_results_") and _SECONDS.fullmatch(key):
                yield own, repr([np.shape(value) for _, value in fields])
            elif not (has_attributes and key in _OF_THE_RUN and isinstance(plain, int | float)):
                yield from fields

    def _member(self, name: str) -> Any:
        self.members.add(name)
        stream = BytesIO(self.archive.read(name))
        if name.endswith(".npz"):
            return dict(np.load(stream))
        if not name.endswith(".npy"):
            return stream.getvalue()
        array = np.load(stream)
        self.unjudged += bool(stream.read(1))
        return array

    def _comparable(self, node: Any) -> Any:
        """One object may be written twice, with new names for its files and new ids inside."""
        if isinstance(node, list):
            return list(map(self._comparable, node))
        if not isinstance(node, dict):
            return node
        own = {key: self._comparable(inner) for key, inner in node.items() if key != "__id__"}
        if isinstance(name := node.get("file"), str):
            own["file"] = self.archive.read(name)
        return own
