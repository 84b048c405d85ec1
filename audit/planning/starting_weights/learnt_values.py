"""The trees and weights of a fitted model that no fit on other rows would repeat by chance."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from audit.planning.starting_weights.fitted_parts import is_users_code
from unlearners.contents.parts import is_estimator, parts, saved_in, walk

_WEIGHTS = {
    *("coef_", "coefs_", "dual_coef_", "support_vectors_", "_fit_X", "feature_log_prob_"),
    *("mean_", "means_", "theta_", "components_", "cluster_centers_"),
}
"""Of a library's estimator. Its other arrays may be copies of settings, such as a grid."""
_FEWEST_VALUES = 4
_LARGE_TREE = 15


class Learnt(NamedTuple):
    name: str
    arrays: list[bytes]
    """As a pickle holds them. A booster's tree has none."""


def learnt_values(model: Any, rows: int) -> dict[bytes, Learnt]:
    """By a hash of their content, and named after the outermost estimator's attribute or step."""
    found: dict[bytes, Learnt] = {}
    for path, part in walk(model, type(model).__name__, saved_in):
        keys = path.split(".")
        name = ".".join(keys[: 3 if keys[1:2] == ["steps"] else 2])
        for tree in _boosted_trees(part):
            found.setdefault(sha256(tree).digest(), Learnt(name, []))
        if isinstance(part, np.ndarray) and _is_telling_tree(part, rows):
            fields = b"".join(part[field].tobytes() for field in part.dtype.names or ())
            found.setdefault(sha256(fields).digest(), Learnt(name, [part.tobytes()]))
        for key, array in _weights(part):
            content = array.tobytes("A")
            own = f"{name}.{key}" if part is model else name
            found.setdefault(sha256(content).digest(), Learnt(own, [content]))
    return found


def _boosted_trees(part: Any) -> list[bytes]:
    """Those that split, with their gains and counts."""
    library, kinds = type(part).__module__, {kind.__name__ for kind in type(part).__mro__}
    if "Booster" in kinds and library.startswith("xgboost"):
        return [tree.encode() for tree in part.get_dump(with_stats=True) if "yes=" in tree]
    if "Booster" in kinds and library.startswith("lightgbm"):
        trees = (each["tree_structure"] for each in part.dump_model(-1)["tree_info"])
        return [repr(tree).encode() for tree in trees if "split_gain" in tree]
    if "CatBoost" in kinds and part.is_fitted():
        leaves, counts = part.get_leaf_values(), part.get_tree_leaf_counts()
        ends = np.cumsum(counts, dtype=int) * (len(leaves) // int(counts.sum()))
        return [each.tobytes() for each in np.split(leaves, ends[:-1]) if _is_detailed(each)]
    return []


def _is_telling_tree(nodes: NDArray[Any], rows: int) -> bool:
    """Small trees are often equal by chance, unless they count more rows than the fit got."""
    counts = {"n_node_samples", "count"}.intersection(nodes.dtype.names or ())
    if not counts or len(nodes) < 3:
        return False
    return bool(len(nodes) >= _LARGE_TREE or nodes[counts.pop()][0] > rows)


def _weights(owner: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    is_own = is_users_code(type(owner))
    is_drawn = type(owner).__module__ == "sklearn.random_projection"
    if is_own or (is_estimator(owner) and not is_drawn):
        for key, value in getattr(owner, "__dict__", {}).items():
            if key in _WEIGHTS or (is_own and key.endswith("_") and key != "cv_results_"):
                for part in parts([value], nested=False):
                    array = (
                        part.detach().cpu().float().numpy() if isinstance(part, Tensor) else part
                    )
                    if isinstance(array, np.ndarray) and _is_detailed(array):
                        yield key, array


def _is_detailed(array: NDArray[Any]) -> bool:
    """Neither typed by hand, nor a grid with even steps or ratios."""
    if array.dtype.kind != "f":
        return False
    values = np.unique(array.ravel()[:: array.size // 4096 | 1])
    values = values[np.isfinite(values)].astype(float)
    long = sum(np.float32(f"{value:.3g}") != np.float32(value) for value in values[:256])
    if long < _FEWEST_VALUES:
        return False
    scales = [values, np.log(values)] if values[0] > 0 else [values]
    return not any(np.allclose(np.diff(each), each[1] - each[0], 1e-3, 0) for each in scales)
