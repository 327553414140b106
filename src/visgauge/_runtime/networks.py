"""Running users' PyTorch modules. PyTorch is not imported unless they have imported it."""

import sys
from collections.abc import Callable
from hashlib import sha256
from importlib import import_module
from itertools import chain
from typing import Any

from visgauge.arrays import Array
from visgauge.errors import InputError


def is_module(function: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(function, torch.nn.Module)


def evaluating(module: Any, device: str | None) -> Callable[[Array], Any]:
    """Call a module on an array, moved to its device and float type, in evaluation mode and without gradients."""
    torch = import_module("torch")
    if device is not None:
        try:
            module.to(device)
        except (AssertionError, RuntimeError) as error:  # PyTorch asserts that it was built for the device
            raise InputError(f"cannot run on device {device!r}: {error}") from None

    def run(batch: Array) -> Any:
        held = (each for each in chain(module.parameters(), module.buffers()) if each.is_floating_point())
        # In training mode, dropout and batch statistics would spoil the output, and the batch would alter the module.
        modes = [(part, part.training) for part in module.modules()]
        for part, _ in modes:
            part.training = False
        try:
            with torch.no_grad():
                return module(torch.from_numpy(batch).to(next(held, device or "cpu")))
        finally:
            for part, mode in modes:
                part.training = mode

    return run


def weights_digest(module: Any) -> str:
    torch = import_module("torch")
    digest = sha256()
    for tensor in chain(module.parameters(), module.buffers()):
        digest.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()
