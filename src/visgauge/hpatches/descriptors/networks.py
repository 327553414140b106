"""PyTorch modules as descriptors, and kornia's learned ones. Neither library is imported until it is needed."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from visgauge._runtime.extras import optional
from visgauge._runtime.networks import evaluating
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
    torch, features = optional("torch", "learned"), optional("kornia.feature", "learned")
    network = getattr(features, LEARNED[name])
    if weights is None:
        try:
            module = network() if name == "mkd" else network(pretrained=True)
        except (OSError, RuntimeError) as error:
            raise InputError(f"its weights could not be downloaded; pass a file as --weights. ({error})") from None
    else:
        with blaming(weights):
            stored = _read_weights(weights)
            try:
                module = _whitened_kernels(network, stored) if name == "mkd" else _filled(network, stored)
            except (AttributeError, IndexError, KeyError, RuntimeError, TypeError) as error:
                raise InputError(f"does not hold weights for {name}: {' '.join(repr(error).split())[:300]}") from None
    return module.to("cuda" if torch.cuda.is_available() else "cpu")


def _read_weights(path: Path) -> Any:
    try:
        if path.suffix.lower() == ".safetensors":
            return import_module("kornia.core.safetensors").load_safetensors(path)
        return import_module("torch").load(path, map_location="cpu", weights_only=True)
    except OSError:
        raise
    except Exception:  # what a damaged checkpoint raises depends on where it is damaged
        raise InputError("is damaged, or holds more than plain tensors; save only the state_dict") from None


def _filled(network: Any, stored: Any) -> Any:
    module = network(pretrained=False)
    # DataParallel puts "module." before each name.
    module.load_state_dict(
        {key.removeprefix("module."): each for key, each in stored.get("state_dict", stored).items()}
    )
    return module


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
