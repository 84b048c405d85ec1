"""BatchNorm on a batch of one row, which has no variance to normalise by.

A request or a client may have a single row, and any loader may end in one.
"""

from contextlib import ExitStack
from typing import Any

from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

_PAUSED = "_paused_for_one_row"


def allow_single_rows(model: object) -> ExitStack:
    """Until the result is closed, such a batch is normalised by the running statistics."""
    hooks = ExitStack()
    for layer in model.modules() if isinstance(model, nn.Module) else ():
        if isinstance(layer, _BatchNorm):
            hooks.callback(layer.register_forward_pre_hook(_pause).remove)
            hooks.callback(layer.register_forward_hook(_resume, always_call=True).remove)
    return hooks


def _pause(layer: nn.Module, given: tuple[Tensor, ...]) -> None:
    if layer.training and given and given[0].numel() == given[0].shape[1]:
        vars(layer)[_PAUSED] = True
        layer.eval()


def _resume(layer: nn.Module, *_: Any) -> None:
    if vars(layer).pop(_PAUSED, False):
        layer.train()
