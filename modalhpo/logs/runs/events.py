"""TensorBoard's event files: their scalars, and the parameters of the HParams plug-in."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError
from modalhpo.logs.contents import read_bytes, unreadable
from modalhpo.logs.records import Curve

INSTALL = "install modalhpo's extra `tensorboard`, or run `pip install tensorboard`"
_HEADER = struct.Struct("<QI")
_CHECKSUM = struct.Struct("<I")


@dataclass
class Events:
    scalars: dict[str, Curve] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    started: float | None = None
    is_cut_short: bool = False


def can_be_read() -> bool:
    return find_spec("tensorboard") is not None


def read(path: str) -> Events:
    if not can_be_read():
        message = f"{path} is a TensorBoard file, and TensorBoard is not installed"
        raise InputError("missing-package", message, hint=INSTALL)
    from google.protobuf.message import DecodeError
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import masked_crc32c

    events = Events()
    try:
        for record, checksum in _records(read_bytes(path), events):
            event = Event.FromString(record)
            events.started = events.started or event.wall_time
            used = [_add(value, events) for value in event.summary.value]
            if any(used) and masked_crc32c(record) != checksum:
                raise ValueError
    except InputError:
        raise
    except (DecodeError, ValueError, TypeError):
        raise unreadable(path, "it is damaged, or is no TensorBoard file") from None
    # Lightning opens with this, so that the parameters are shown even if it is never logged.
    if events.scalars.get("hp_metric", [0])[0] == -1:
        del events.scalars["hp_metric"][0]
    return events


def _records(data: bytes, events: Events) -> Iterator[tuple[bytes, int]]:
    """TensorBoard's own loader stops silently at damage, and checks every image in Python."""
    from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import masked_crc32c

    at = 0
    while at + _HEADER.size <= len(data):
        check_time()
        size, checksum = _HEADER.unpack_from(data, at)
        end = at + _HEADER.size + size
        if end + _CHECKSUM.size > len(data):
            if masked_crc32c(data[at : at + 8]) != checksum:
                raise ValueError
            break
        yield data[at + _HEADER.size : end], _CHECKSUM.unpack_from(data, end)[0]
        at = end + _CHECKSUM.size
    events.is_cut_short = at < len(data)


def _add(value: Any, events: Events) -> bool:
    """Whether the value is of use."""
    kind, plugin = value.WhichOneof("value"), value.metadata.plugin_data
    if plugin.plugin_name == "hparams":
        from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

        settings = HParamsPluginData.FromString(plugin.content).session_start_info.hparams
        for name in sorted(settings):
            if (held := settings[name].WhichOneof("kind")) and held != "null_value":
                cell = getattr(settings[name], held)
                events.settings[name] = cell if isinstance(cell, float | bool) else str(cell)
        return True
    if kind == "simple_value":
        number = value.simple_value
    elif kind == "tensor" and (plugin.plugin_name == "scalars" or value.tag in events.scalars):
        from tensorboard.util.tensor_util import make_ndarray

        number = float(make_ndarray(value.tensor).item())
    else:
        return False
    events.scalars.setdefault(value.tag, Curve()).append(number)
    return True
