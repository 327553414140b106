"""The processes of a PyTorch job. PyTorch is used only if the program has imported it and started several."""

import sys
import time
from contextlib import suppress
from types import ModuleType
from typing import Any, TypeVar

Value = TypeVar("Value")

# A process that has shown no progress for so many seconds is taken to be doing something else.
PATIENCE = 30.0
_SECONDS_BETWEEN_LOOKS = 0.01
_MEETINGS = "visgauge/meetings"
_PROGRESS = "visgauge/progress"


def own_rank() -> int | None:
    """The number of this process, or None if it is the only one."""
    distributed = _distributed()
    return distributed.get_rank() if distributed else None


def from_all(own: Value, group: object = None) -> list[Value]:
    """Every process's value. Each of them must call this, or the others wait for ever."""
    values = [own]
    if distributed := _distributed():
        values *= distributed.get_world_size(group)
        distributed.all_gather_object(values, own, group)
    return values


def show_progress() -> None:
    """Keep the processes that are in `all_arrive` waiting for this one."""
    if distributed := _distributed():
        # The store goes when the process that holds it ends.
        with suppress(RuntimeError):
            _store(distributed).add(_PROGRESS, 1)


def all_arrive() -> bool:
    """Whether every process calls this too. All that meet get True, and none is left waiting for ever."""
    distributed = _distributed()
    if distributed is None:
        return True
    with suppress(RuntimeError):
        return _wait(_store(distributed), distributed.get_world_size())
    return False


def _wait(store: Any, processes: int) -> bool:
    """Each meeting has a number and one outcome. The last to arrive, or the first to lose patience, decides it."""
    meeting = store.add(_MEETINGS, 0)
    outcome = f"{_MEETINGS}/{meeting}/outcome"
    are_all_here = store.add(f"{_MEETINGS}/{meeting}/arrivals", 1) == processes
    progress = store.add(_PROGRESS, 0)
    deadline = time.monotonic() + PATIENCE
    while not are_all_here and not store.check([outcome]) and time.monotonic() < deadline:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        if (latest := store.add(_PROGRESS, 0)) != progress:
            progress = latest
            deadline = time.monotonic() + PATIENCE
    store.compare_set(_MEETINGS, str(meeting), str(meeting + 1))
    decided: bytes = store.compare_set(outcome, "", "met" if are_all_here else "missed")
    return decided == b"met"


def _distributed() -> ModuleType | None:
    module = sys.modules.get("torch.distributed")
    if module and module.is_available() and module.is_initialized() and module.get_world_size() > 1:
        return module
    return None


def _store(distributed: ModuleType) -> Any:
    """The keys and values that a job's processes share. Older releases of PyTorch have no public name for it."""
    return distributed.distributed_c10d._get_default_store()
