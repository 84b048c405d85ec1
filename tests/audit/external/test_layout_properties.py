"""Outputs read the same in every layout and order; any other file gives an InputError."""

from contextlib import suppress

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from audit import InputError
from audit.external.joining import joined
from audit.external.kinds import settled_kind
from audit.external.outputs import worlds
from audit.external.readers.load import read_labels, read_outputs
from audit.external.submission import ID
from tests.audit.data.saving import QUICK, dialects, ids, odd_arrays, odd_tables

CLASSES = "ant", "cat"
SHAPES = (2,), (3,), (2, 3), (2, 0), (2, 3, 1), (2, 3, 2), (2, 3, 2, 1)
KINDS = st.sampled_from([None, "logits", "probabilities", "losses", "labels", "scores"])


def layouts(values, names):
    """Each with what it holds: all of `values`, or the first class's."""
    pairs = [(model, place) for model in range(len(values)) for place in range(len(names))]
    by_value = [
        [model, names[place], name, value]
        for model, place in pairs
        for name, value in zip(CLASSES, values[model, place], strict=True)
    ]
    by_class = [[model, names[place], *values[model, place]] for model, place in pairs]
    first = values[..., 0]
    by_model = [[name, *column] for name, column in zip(names, first.T, strict=True)]
    return [
        (["model", "id", "class", "logit"], by_value, values),
        (["model", "id", *CLASSES], by_class, values),
        (["seed", "id", *(f"logit_{name}" for name in CLASSES)], by_class, values),
        (["model", "id", "logit"], [row[:3] for row in by_class], first),
        (["model", *names], [[model, *row] for model, row in enumerate(first)], first),
        (["id", *map(str, range(len(values)))], by_model, first),
    ]


@QUICK
@given(
    arrays(float, (3, 3, 2), elements=st.floats(-1e6, 1e6), unique=True),
    st.lists(ids, min_size=3, max_size=3, unique=True).map(sorted),
    dialects,
    st.randoms(use_true_random=False),
)
def test_every_layout_reads_as_it_was_written(tmp_path, values, names, dialect, random):
    header, rows, expected = random.choice(layouts(values, names))
    order = random.sample(range(len(header)), len(header))
    lines = [[row[place] for place in order] for row in (header, *random.sample(rows, len(rows)))]
    (sent,) = joined([read_outputs(dialect.write(tmp_path / "a.csv", lines), "logits", ID)], {})
    assert list(sent.records["id"]) == names
    np.testing.assert_array_equal(sent.values, expected)


def is_usable(path, kind):
    files = joined([read_outputs(path, kind, ID)] * 2, {})
    return np.isfinite(worlds(files, settled_kind(files))[0].outputs.arrays["forget"]).all()


@QUICK
@given(odd_tables("id", "loss", "model", "label", "class") | odd_tables("model", "a", "b"), KINDS)
def test_any_text_gives_outputs_or_an_input_error(tmp_path, text, kind):
    (path := tmp_path / "a.csv").write_bytes(text.encode())
    with suppress(InputError):
        assert is_usable(path, kind)
    with suppress(InputError):
        assert read_labels(path, ID)["id"].is_unique


@QUICK
@given(
    st.dictionaries(st.sampled_from(["out", "ids", "labels", "classes"]), odd_arrays(*SHAPES)),
    KINDS,
)
def test_any_arrays_give_outputs_or_an_input_error(tmp_path, changes, kind):
    np.savez(tmp_path / "a.npz", **{"out": np.arange(12).reshape(2, 3, 2) - 0.5} | changes)
    with suppress(InputError):
        assert is_usable(tmp_path / "a.npz", kind)
