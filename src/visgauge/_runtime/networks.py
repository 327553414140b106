"""Running users' PyTorch modules, and loading their weights. PyTorch is not imported until it is needed."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

from visgauge._runtime.extras import optional
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, counted, some_of

# Where training scripts put the weights in a checkpoint, beside the optimiser's state.
_STATE_KEYS = ("state_dict", "model_state_dict", "model", "net")
# What DataParallel and torch.compile put before each name.
_WRAPPERS = ("module.", "_orig_mod.")


def is_module(function: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(function, torch.nn.Module)


@contextmanager
def moving_to(device: str) -> Iterator[None]:
    try:
        yield
    except (AssertionError, RuntimeError) as error:  # PyTorch asserts that it was built for the device
        raise InputError(f"cannot run on device {device!r}: {error}") from None


def evaluating(module: Any, device: str | None, input_type: Any = None) -> Callable[[Array], Any]:
    """Call a module on an array, in evaluation mode and without gradients.

    The array is moved to the module's device, and to its float type unless an `input_type` is given.
    """
    torch = import_module("torch")
    if device is not None:
        with moving_to(device):
            torch.empty(0, device=device)
            module.to(device)

    def run(batch: Array) -> Any:
        held = (each for each in chain(module.parameters(), module.buffers()) if each.is_floating_point())
        like = next(held, torch.empty(0, device=device or "cpu"))
        # In training mode, dropout and batch statistics would spoil the output, and the batch would alter the module.
        # A frozen TorchScript module has no mode.
        training = [part for part in module.modules() if getattr(part, "training", False)]
        for part in training:
            part.training = False
        try:
            with torch.no_grad():
                return module(torch.from_numpy(batch).to(like.device, input_type or like.dtype))
        finally:
            for part in training:
                part.training = True

    return run


def read_state(path: Path) -> Any:
    """What a checkpoint holds, if that is only tensors and plain values. No code in it is ever run."""
    torch = optional("torch", "learned")
    try:
        if path.suffix.lower() == ".safetensors":
            return optional("kornia.core.safetensors", "learned").load_safetensors(path)
        return torch.load(path, map_location="cpu", weights_only=True)
    except (InputError, OSError):
        raise
    except Exception:  # what a damaged checkpoint raises depends on where it is damaged
        raise InputError("is damaged, or holds more than plain tensors; save only the state_dict") from None


def load_state(module: Any, stored: Any) -> None:
    """Fill a module from what `read_state` gave. Every weight must be there, and none be left over."""
    if not isinstance(stored, Mapping):
        raise InputError(f"holds a {type(stored).__name__}, and not a state_dict")
    inner = [key for key in _STATE_KEYS if isinstance(stored.get(key), Mapping)]
    if len(inner) > 1:
        raise InputError(f"holds several sets of weights ({some_of(inner)}); save only the one that you want")
    wanted = {_unwrapped(name): name for name in module.state_dict()}
    state = {
        wanted.get(_unwrapped(name), name): tensor for name, tensor in (stored[inner[0]] if inner else stored).items()
    }
    with blaming("does not fit the network"):
        try:
            missing, spare = module.load_state_dict(state, strict=False)
        except RuntimeError as error:
            raise InputError(" ".join(str(error).splitlines()[1].split())) from None
        faults = [
            f"{counted(len(names), 'name')} {fault} ({some_of(names, 3)})"
            for names, fault in ((missing, "missing"), (spare, "left over"))
            if names
        ]
        if faults:
            raise InputError("; ".join(faults))


def _unwrapped(name: object) -> str:
    bare = str(name)
    while bare.startswith(_WRAPPERS):
        bare = bare.partition(".")[2]
    return bare


def weights_digest(module: Any) -> str:
    torch = import_module("torch")
    digest = sha256()
    for tensor in chain(module.parameters(), module.buffers()):
        digest.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()
