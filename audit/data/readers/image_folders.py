"""A folder with a subfolder of images for each class."""

import os
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from audit.common.errors import InputError, listed
from audit.common.files import reading
from audit.data.readers.arrays import Arrays
from audit.data.readers.examples import ExampleSet

_LITTER = (".ds_store", "thumbs.db", "desktop.ini", ".directory", "__macosx")


def from_folder(folder: Path, size: int | None) -> ExampleSet:
    """Every file is an image of the class whose subfolder holds it, in torchvision's order.

    Pixels run from 0 to 1, as after `ToTensor`. `file` is each image's name, without ending, and
    `path` its place in the folder.
    """
    found = list_folder(folder)
    samples = [(folder / name, y) for name, y in zip(found["path"], found["y"], strict=True)]
    return ExampleSet(folder.name, partial(_Images, samples, size), found)


def list_folder(folder: Path) -> Arrays:
    """All that `from_folder` gives but the images."""
    with reading(folder):
        entries = sorted(path for path in folder.iterdir() if not _is_litter(path.name))
        files = {entry.name: _files_under(entry) for entry in entries if entry.is_dir()}
    remedy = "give one subfolder of images for each class"
    if loose := [entry.name for entry in entries if entry.name not in files]:
        raise InputError(f"{folder} has {listed(loose)} outside every class; move it, and {remedy}")
    if (empty := [name for name, paths in files.items() if not paths]) or not files:
        raise InputError(f"{folder} has no images in {listed(empty) or 'it'}; {remedy}")
    samples = [(path, label) for label, paths in enumerate(files.values()) for path in paths]
    return {
        "y": np.array([label for _, label in samples]),
        "classes": np.array(list(files)),
        "file": np.array([path.stem for path, _ in samples]),
        "path": np.array([path.relative_to(folder).as_posix() for path, _ in samples]),
    }


def _is_litter(name: str) -> bool:
    return name.lower() in _LITTER or name.startswith("._")


def _files_under(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

    return [
        Path(parent, name)
        for parent, _, names in sorted(os.walk(folder, onerror=refuse, followlinks=True))
        for name in sorted(names)
        if not any(map(_is_litter, Path(parent, name).relative_to(folder).parts))
    ]


class _Images:
    def __init__(self, samples: list[tuple[Path, int]], size: int | None) -> None:
        from torchvision import transforms

        resize = [transforms.Resize((size, size))] if size else []
        self.samples, self.transform = samples, transforms.Compose([*resize, transforms.ToTensor()])

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, row: int) -> tuple[Any, int]:
        path, label = self.samples[row]
        return self.transform(open_image(path)), label


def open_image(path: Path, content: BytesIO | None = None) -> Any:
    """In RGB, from the file or from its `content`."""
    from PIL import Image

    Image.init()
    # PostScript is a program, which Pillow would have Ghostscript run.
    formats = [name for name in Image.ID if name != "EPS"]
    try:
        with Image.open(content or path, formats=formats) as image:
            return image.convert("RGB")
    except Exception as error:  # A parser meets a damaged file with errors of every type.
        raise InputError(
            f"cannot read {path} as an image: {error}; convert it to PNG or JPEG, or move it "
            "out of the folder if no model learns from it"
        ) from error
