"""A copy of the user's code, and of the files that it reads, for a node that has neither."""

import os
import sys
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from audit.common.files import read_bytes
from audit.user_code.imports import loaded_modules, whole
from audit.user_code.loading import CodeFinder, UserCode
from audit.user_code.snapshots import changed


@dataclass(frozen=True)
class CodeBundle:
    """Keeps the files' places relative to one another, to the working folder and to `sys.path`."""

    files: dict[Path, bytes]
    working_folder: Path
    import_folders: list[Path]
    named: list[UserCode]

    @classmethod
    def of(cls, find: CodeFinder) -> "CodeBundle":
        named = [code for code in find.found if code.path]
        hashed = [
            pair
            for code in find.found
            for pair in (code.snapshot.modules | code.snapshot.read).items()
        ]
        hashed += find.starts_from.items()
        paths = {path for path, _ in hashed}
        if len(named) < len(find.found):  # An object is pickled with the names of its modules.
            paths |= set(filter(Path.is_file, loaded_modules().values()))
        contents = {path: read_bytes(path) for path in paths}
        for path, expected in hashed:
            if sha256(contents[path]).hexdigest() != expected:
                raise changed(path)
        return cls(
            {whole(path): content for path, content in contents.items()},
            Path.cwd(),
            [whole(folder) for folder in sys.path],
            named,
        )

    def unpack(self, root: Path) -> None:
        """Set this process up so that the code runs from its copy under `root`."""

        def moved(path: Path) -> Path:
            return root / path.relative_to(path.anchor)

        for path, content in self.files.items():
            moved(path).parent.mkdir(parents=True, exist_ok=True)
            moved(path).write_bytes(content)
        moved(self.working_folder).mkdir(parents=True, exist_ok=True)
        os.chdir(moved(self.working_folder))
        sys.path += [str(moved(folder)) for folder in self.import_folders if moved(folder).is_dir()]
        for code in self.named:
            code.load(code.path and moved(code.path))
