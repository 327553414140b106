"""Importing what only an optional extra installs."""

from importlib import import_module
from importlib.metadata import requires
from typing import Any

from visgauge.errors import InputError


def optional(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        listed = (line.partition(";") for line in requires("visgauge") or ())
        wanted = " ".join(
            f'"{name.strip()}"' for name, _, marker in listed if extra in marker.replace('"', "'").split("'")
        )
        raise InputError(
            f"This needs the extra visgauge[{extra}] ({error}). Install it with: pip install {wanted}"
        ) from None
