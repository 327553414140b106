"""Networks in any form behind one call: ONNX files, TorchScript, exported programs and PyTorch modules."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np

from visgauge._runtime.extras import optional
from visgauge._runtime.networks import evaluating, moving_to
from visgauge.arrays import Array
from visgauge.errors import InputError, choose

SUFFIXES = (".onnx", ".pt", ".pth", ".pt2", ".ts", ".jit", ".torchscript", ".ckpt", ".safetensors")
_ONNX_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_COLOURS = 3


@dataclass(frozen=True)
class Graph:
    """A network, and what it declares. A length that it leaves open is None.

    Attributes:
        run: Takes (batch, 3, height, width) and gives the outputs in order, by name.
        takes_levels: Whether its input is 8-bit, in place of floats.
        outputs: The outputs' shapes, where they are known before it runs.
    """

    run: Callable[[Array], dict[str, Array]]
    batch: int | None = None
    height: int | None = None
    width: int | None = None
    takes_levels: bool = False
    outputs: Mapping[str, tuple[int | str, ...]] = field(default_factory=dict)


def read_graph(path: Path, device: str | None) -> Graph:
    """PyTorch's files are told apart by their content, since `.pt` is used for all of them."""
    if path.suffix.lower() == ".onnx":
        return _onnx(path, device or "cpu")
    members = set()
    if is_zipfile(path):
        with ZipFile(path) as archive:
            members = {Path(name).name for name in archive.namelist()}
    if "constants.pkl" in members:
        return _script(path, device or "cpu")
    if members & {"archive_format", "serialized_exported_program.json"}:
        return _exported(path, device or "cpu")
    raise InputError(
        "is neither TorchScript nor an exported program. If it holds only weights, name the function or class that "
        f"builds the network, as in: --models my_module:Network --weights {path}"
    )


def module_graph(module: Any, device: str | None) -> Graph:
    run = evaluating(module, device)
    return Graph(lambda batch: _by_name(run(batch)))


def _script(path: Path, device: str) -> Graph:
    torch = optional("torch", "learned")
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return module_graph(torch.jit.load(path, map_location="cpu"), device)


def _exported(path: Path, device: str) -> Graph:
    torch = optional("torch", "learned")
    with path.open("rb") as file:
        program = torch.export.load(file)
    with moving_to(device):
        program = import_module("torch.export.passes").move_to_device_pass(program, device)
    examples = {node.name: node.meta.get("val") for node in program.graph.nodes}
    inputs: list[Any] = [examples.get(name) for name in program.graph_signature.user_inputs]
    batch, height, width, is_channels_last = _declared([getattr(each, "shape", ()) for each in inputs])
    input_type = inputs[0].dtype
    run = evaluating(program.module(), device, input_type)
    return Graph(
        lambda planes: _by_name(run(_laid_out(planes, is_channels_last))),
        batch,
        height,
        width,
        input_type == torch.uint8,
    )


def _onnx(path: Path, device: str) -> Graph:
    runtime = optional("onnxruntime", "onnx")
    provider, options = _provider(device, runtime.get_available_providers())
    settings = runtime.SessionOptions()
    # Between batches its idle threads would spin against those that read photos and write maps.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    session = runtime.InferenceSession(path, settings, providers=[(provider, options)])
    # ONNX Runtime turns to the processor by itself when a provider cannot start.
    if provider not in session.get_providers():
        raise InputError(f"cannot run on device {device!r}: ONNX Runtime could not start its {provider}")
    batch, height, width, is_channels_last = _declared([each.shape for each in session.get_inputs()])
    [given] = session.get_inputs()
    input_type = choose("type of input", given.type, _ONNX_TYPES)
    outputs = {each.name: tuple(_length(length) or "any" for length in each.shape) for each in session.get_outputs()}

    def run(planes: Array) -> dict[str, Array]:
        fed = _laid_out(planes, is_channels_last).astype(input_type, copy=False)
        return _by_name(dict(zip(outputs, session.run(None, {given.name: fed}), strict=True)))

    return Graph(run, batch, height, width, input_type == np.uint8, outputs)


def _provider(device: str, available: Sequence[str]) -> tuple[str, dict[str, str]]:
    if device == "cpu":
        return "CPUExecutionProvider", {}
    if not (found := re.fullmatch(r"cuda(?::([0-9]+))?", device)):
        raise InputError(f"cannot run on device {device!r}: an ONNX file runs on cpu, cuda or cuda:N")
    if "CUDAExecutionProvider" not in available:
        raise InputError(f"cannot run on device {device!r}: install onnxruntime-gpu in place of onnxruntime")
    return "CUDAExecutionProvider", {"device_id": found[1] or "0"}


def _declared(shapes: Sequence[Sequence[object]]) -> tuple[int | None, int | None, int | None, bool]:
    """The batch size, height and width of the one input, and whether its colours come last."""
    if len(shapes) == 1 and len(shapes[0]) == 4:
        batch, second, third, last = map(_length, shapes[0])
        if last == _COLOURS and second != _COLOURS:
            return batch, second, third, True
        if second in (_COLOURS, None):
            return batch, third, last, False
    found = " and ".join(str(tuple(shape)) for shape in shapes) or "none"
    raise InputError(f"must have one input, of shape (batch, 3, height, width), but has {found}")


def _length(declared: object) -> int | None:
    """A length that is left open is declared as a symbol, as nothing or as -1."""
    return declared if isinstance(declared, int) and declared > 0 else None


def _laid_out(planes: Array, is_channels_last: bool) -> Array:
    return np.ascontiguousarray(planes.transpose(0, 2, 3, 1)) if is_channels_last else planes


def _by_name(returned: Any) -> dict[str, Array]:
    if outputs := dict(_spread(returned, ())):
        return outputs
    raise InputError(f"returned no tensor, but a {type(returned).__name__}")


def _spread(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, Array]]:
    """The tensors within any lists and dictionaries. The first of the second list is named "1.0"."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping | list | tuple):
        for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _spread(inner, (*keys, str(key)))
    elif hasattr(value, "shape"):
        yield ".".join(keys), value
