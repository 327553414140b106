"""PyTorch modules as descriptors, and kornia's learned ones. Neither library is imported until it is needed."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from visgauge._runtime.extras import optional
from visgauge._runtime.networks import evaluating, load_state, read_state
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.hpatches.data.layouts import PATCH_SIDE
from visgauge.hpatches.data.patches import network_input, resized

# Each one's class in `kornia.feature`. The default weights of all five were trained on the Liberty patches.
LEARNED = {"hardnet": "HardNet", "sosnet": "SOSNet", "tfeat": "TFeat", "hynet": "HyNet", "mkd": "MKDDescriptor"}


def on_patches(module: Any, device: str | None) -> Callable[[Array], Any]:
    """Feed a module floats in 0..1 of shape (n, 1, side, side), where the side is its `patch_size` or else 65."""
    side = getattr(module, "patch_size", PATCH_SIDE)
    if not isinstance(side, int):
        raise InputError(f"has the patch_size {side!r}, which must be one whole number")
    run = evaluating(module, device)
    return lambda patches: run(network_input(resized(patches, side)))


def learned(name: str, weights: Path | None) -> Any:
    """One of kornia's networks, on the GPU if there is one, with kornia's own weights or those in a file."""
    torch = optional("torch", "learned")
    features = optional("kornia.feature", "learned")
    network = getattr(features, LEARNED[name])
    if weights is None:
        try:
            module = network() if name == "mkd" else network(pretrained=True)
        except (OSError, RuntimeError) as error:
            raise InputError(f"its weights could not be downloaded; pass a file as --weights. ({error})") from None
    else:
        with blaming(weights):
            module = _with_weights(name, network, read_state(weights))
    return module.to("cuda" if torch.cuda.is_available() else "cpu")


def _with_weights(name: str, network: Any, stored: Any) -> Any:
    with blaming(f"does not hold weights for {name}"):
        if name != "mkd":
            module = network(pretrained=False)
            load_state(module, stored)
            return module
        try:
            return _whitened_kernels(network, stored)
        except (AttributeError, IndexError, KeyError, RuntimeError, TypeError) as error:
            raise InputError(" ".join(repr(error).split())[:300]) from None


def _whitened_kernels(network: Any, stored: Any) -> Any:
    """MKD learns only its whitening. kornia's files hold it nested, or under dotted names."""
    statistics = {
        key: stored["liberty"]["pca"][key] if "liberty" in stored else stored[f"liberty.pca.{key}"]
        for key in ("mean", "eigvecs", "eigvals")
    }
    kernels = network(whitening=None)
    whitening = import_module("kornia.feature.mkd").Whitening("pcawt", {"pca": statistics}, in_dims=kernels.odims)
    module = import_module("torch").nn.Sequential(kernels, whitening)
    module.patch_size = kernels.patch_size
    return module
