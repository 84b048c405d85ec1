"""Images for a model that resizes and scales them itself."""

from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from audit.common.errors import InputError
from audit.common.files import read_bytes
from audit.config.settings import DataSettings
from audit.data.dataset import Dataset
from audit.data.examples import Examples, digests_of, row_numbers
from audit.data.readers.arrays import from_arrays, joined
from audit.data.readers.image_folders import list_folder, open_image


def read_image_folders(train: Path, test: Path | None, settings: DataSettings) -> Dataset:
    """Each file is checked and hashed now, and read again whenever a model needs it."""
    parts, paths = [], list[Path]()
    for folder in filter(None, (train, test)):
        found = list_folder(folder)
        paths += [folder.absolute() / name for name in found["path"]]
        parts.append({**found, "x": row_numbers(len(found["path"]))})
    data = from_arrays(train.name, joined(*parts) if test else parts[0], settings)
    digests = digests_of(map(_checked, paths))
    examples = Examples(digests, [*paths], image=_Files(paths, digests))
    return replace(data, inputs=row_numbers(len(paths)), examples=examples)


def with_images_apart(data: Dataset) -> Dataset:
    """Of data that was read as arrays."""
    shape, count = data.inputs.shape, len(data.inputs)
    if len(shape) != 4 or shape[1] not in (1, 3):
        raise InputError(
            f"learner.pretrained needs texts, or images of 1 or 3 channels, and {data.name} has "
            f"inputs of shape {shape[1:]}; for a table, name the column in data.text"
        )
    digests = digests_of(_pixels(data, row).tobytes() for row in range(count))
    examples = Examples(digests, [*range(count)], image=partial(_from_pixels, data))
    return replace(data, inputs=row_numbers(count), examples=examples)


def _checked(path: Path) -> bytes:
    content = read_bytes(path)
    open_image(path, BytesIO(content))
    return content


@dataclass(frozen=True)
class _Files:
    paths: list[Path]
    digests: np.typing.NDArray[np.uint64]

    def __call__(self, row: int) -> Any:
        content = read_bytes(path := self.paths[row])
        if (digests_of([content]) != self.digests[row]).any():
            raise InputError(f"{path} has changed since the audit began; run the command again")
        return open_image(path, BytesIO(content))


def _pixels(data: Dataset, row: int) -> np.typing.NDArray[np.uint8]:
    image = np.asarray(data.inputs[row : row + 1])[0]
    if image.dtype != np.uint8 and not 0 <= image.min() <= image.max() <= 1:
        raise InputError(
            f"{data.name}, row {row}: pixels run from {image.min():g} to {image.max():g}. A "
            "pretrained model scales them itself, so give them as uint8, or from 0 to 1"
        )
    return np.asarray(image if image.dtype == np.uint8 else (image * 255).round(), np.uint8)


def _from_pixels(data: Dataset, row: int) -> Any:
    from PIL import Image

    pixels = _pixels(data, row)
    return Image.fromarray(pixels.repeat(3 // len(pixels), axis=0).transpose(1, 2, 0))
