import struct

import numpy as np
import pytest

from audit import InputError
from audit.config.settings import DataSettings
from audit.data.load import read_source

IMAGES = np.random.default_rng(0).integers(256, size=(12, 3, 8, 6), dtype=np.uint8)
LABELS = np.arange(12) % 3


def read(folder, **arrays):
    np.savez(folder / "data.npz", **arrays)
    return read_source(DataSettings(source="data.npz"), folder)


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": IMAGES, "y": LABELS},
        {"X": IMAGES.transpose(0, 2, 3, 1), "y": LABELS[:, None].astype(float)},
        {"images": IMAGES.astype(float), "labels": np.array([b"a", b"b", b"c"])[LABELS]},
        {"x_train": IMAGES[:9], "y_train": LABELS[:9], "x_test": IMAGES[9:], "y_test": LABELS[9:]},
    ],
)
def test_the_usual_layouts_give_the_same_data(tmp_path, arrays):
    data = read(tmp_path, **arrays)
    assert (data.inputs == IMAGES).all()
    assert (data.labels.codes == LABELS).all()


def test_a_class_is_found_by_its_name_or_its_number(tmp_path):
    labels = read(tmp_path, x=IMAGES, y=LABELS + 1, classes=["ant", "owl", "cat", "bee"]).labels
    assert labels.find(["Cat", "3", "2"], "classes") == [1, 2]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"pictures": IMAGES, "y": LABELS}, "no array 'x'.*it has 'pictures', 'y'"),
        ({"x": IMAGES, "y": LABELS[:5]}, r"shape \(5,\); give one value for each of the 12"),
        ({"x": IMAGES, "y": np.eye(3)[LABELS]}, r"shape \(12, 3\)"),
        ({"x": IMAGES * np.nan, "y": LABELS}, "not finite in row 0, 1"),
        ({"x": IMAGES, "y": np.where(LABELS, LABELS, np.nan)}, "NaN in row 0, 3"),
        ({"x": IMAGES[..., :3], "y": LABELS}, "unclear which axis"),
        ({"x": IMAGES, "y": LABELS.astype(object)}, "plain numbers or text"),
    ],
)
def test_a_fault_is_named(tmp_path, arrays, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, **arrays)


def test_a_cut_file_is_refused(tmp_path):
    read(tmp_path, x=IMAGES, y=LABELS)
    (tmp_path / "data.npz").write_bytes((tmp_path / "data.npz").read_bytes()[:500])
    with pytest.raises(InputError, match="is damaged"):
        read_source(DataSettings(source="data.npz"), tmp_path)


def test_a_published_set_is_read_from_torchvisions_folder(tmp_path):
    raw = tmp_path / "FashionMNIST" / "raw"
    raw.mkdir(parents=True)
    for part in ("train", "t10k"):
        for name, array in ("images-idx3", IMAGES[:, 0]), ("labels-idx1", LABELS.astype(np.uint8)):
            header = struct.pack(f">{array.ndim + 1}i", 0x800 + array.ndim, *array.shape)
            (raw / f"{part}-{name}-ubyte").write_bytes(header + array.tobytes())
    data = read_source(DataSettings(source="Fashion-MNIST", folder="."), tmp_path)
    assert (data.inputs[data.held_out] == IMAGES[:, :1]).all()
    assert data.labels.names == ["T-shirt/top", "Trouser", "Pullover"]
