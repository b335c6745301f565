"""Reads what a model's TFLITE_METADATA says about its inputs and its classes.

The entry is a flatbuffer of its own, for which LiteRT has no classes. Only a few fields are needed,
so they are read by their slot numbers.
"""

import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from flatbuffers import number_types
from flatbuffers.table import Table

from tac_opt.runtimes.model import Entry, Model
from tac_opt.samples.interface import Interface
from tac_opt.support.errors import TacError, one_line, quoted
from tac_opt.support.inputs import require_deflate

# The models of an --emit-devices folder keep the source's entry under the second name.
_OWN_ENTRY, _SOURCE_ENTRY = b"TFLITE_METADATA", b"tac_source_metadata"
MAX_LABEL_BYTES = 16 << 20
# Tables may be shared, so a small entry could list very many. These are the limits for a model's
# subgraphs and their tensors, and for one tensor's files and processing steps.
_MAX_TENSORS, _MAX_PER_TENSOR = 4096, 64

# These are the slots of the fields that are read, a line for each table.
_MODEL_SUBGRAPHS = 3
_SUBGRAPH_INPUTS, _SUBGRAPH_OUTPUTS = 2, 3
_TENSOR_CONTENT, _TENSOR_PROCESS_UNITS, _TENSOR_FILES = 3, 4, 6
_IMAGE_DEFAULT_SIZE = 1
_SIZE_WIDTH, _SIZE_HEIGHT = 0, 1
_AUDIO_SAMPLE_RATE, _AUDIO_CHANNELS = 0, 1
_NORMALIZATION_MEAN, _NORMALIZATION_STD = 0, 1
_FILE_NAME, _FILE_TYPE = 0, 2
# These are the codes of union members and of an enum value.
_IMAGE_CONTENT, _AUDIO_CONTENT = 2, 4
_NORMALIZATION_UNIT = 1
_AXIS_LABELS_FILE = 2


class _LongListError(ValueError):
    pass


@dataclass(frozen=True)
class InputMetadata:
    """What is known about one input. Whatever the metadata leaves out is empty or zero."""

    is_image: bool = False
    is_audio: bool = False
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()
    #: The height and width to use where the input's are dynamic.
    default_size: tuple[int, int] = (0, 0)
    sample_rate: int = 0
    channels: int = 0


def input_metadata(model: Interface, entry: Entry, position: int) -> InputMetadata:
    with _damage_errors(model):
        inputs = _tensors(model, entry, _SUBGRAPH_INPUTS)
        if len(inputs) != len(entry.graph.inputs):
            return InputMetadata()
        content = _table(inputs[position], _TENSOR_CONTENT)
        image, audio = _member(content, _IMAGE_CONTENT), _member(content, _AUDIO_CONTENT)
        units = _tables(inputs[position], _TENSOR_PROCESS_UNITS, _MAX_PER_TENSOR)
        normalization = next(filter(None, (_member(u, _NORMALIZATION_UNIT) for u in units)), None)
        size = _table(image, _IMAGE_DEFAULT_SIZE)
        return InputMetadata(
            image is not None,
            audio is not None,
            _floats(normalization, _NORMALIZATION_MEAN),
            _floats(normalization, _NORMALIZATION_STD),
            (_number(size, _SIZE_HEIGHT), _number(size, _SIZE_WIDTH)),
            _number(audio, _AUDIO_SAMPLE_RATE),
            _number(audio, _AUDIO_CHANNELS),
        )


def attached_labels(model: Interface) -> str | None:
    """Returns the text that names an output's classes, from the zip archive that ends the file."""
    if not isinstance(model, Model):
        return None
    with _damage_errors(model):
        names = (
            file.String(file.Pos + offset).decode()
            for output in _tensors(model, model.entries[0], _SUBGRAPH_OUTPUTS)
            for file in _tables(output, _TENSOR_FILES, _MAX_PER_TENSOR)
            if _number(file, _FILE_TYPE, number_types.Uint8Flags) == _AXIS_LABELS_FILE
            and (offset := _offset(file, _FILE_NAME))
        )
        name = next(names, None)
    if not name:
        return None
    try:
        if not zipfile.is_zipfile(model.path):
            return None
        with zipfile.ZipFile(model.path) as archive:
            require_deflate(member := archive.getinfo(name))
            if member.file_size > MAX_LABEL_BYTES:
                raise ValueError(f"it is over the limit of {MAX_LABEL_BYTES >> 20} MiB")
            with archive.open(member) as stream:
                return stream.read(MAX_LABEL_BYTES).decode("utf-8-sig", errors="replace")
    # zipfile passes on any exception from its codecs.
    except Exception as error:
        raise TacError(
            f"{model.label}: cannot read its attached {quoted(name)}: {one_line(error)}; put a "
            "labels.txt beside the subfolders of samples"
        ) from error


def _tensors(model: Interface, entry: Entry, slot: int) -> list[Table]:
    """Returns the descriptions of an entry's inputs or outputs, in subgraph order."""
    root = getattr(model, "root", None)
    if root is None:
        return []
    # A schedule does not keep the order of the source's inputs and subgraphs.
    is_simple = len(model.entries) == len(entry.graph.inputs) == 1
    name = _OWN_ENTRY if isinstance(model, Model) else _SOURCE_ENTRY if is_simple else None
    buffers = [root.buffers[item.buffer] for item in root.metadata or [] if item.name == name]
    if not buffers:
        return []
    content = _content(model, buffers[0])
    if content[4:8] != b"M001":
        return []
    subgraphs = _tables(Table(content, struct.unpack_from("<I", content)[0]), _MODEL_SUBGRAPHS)
    index = entry.graph.index
    return _tables(subgraphs[index], slot) if index < len(subgraphs) else []


def _content(model: Interface, buffer: Any) -> bytes:
    if buffer.offset > 1 and isinstance(model, Model):
        # A large model keeps its buffers after the flatbuffer.
        with model.path.open("rb") as stream:
            stream.seek(buffer.offset)
            return stream.read(buffer.size)
    return b"" if buffer.data is None else bytes(buffer.data)


@contextmanager
def _damage_errors(model: Interface) -> Iterator[None]:
    try:
        yield
    except (struct.error, IndexError, TypeError, ValueError) as error:
        fault = error if isinstance(error, _LongListError) else "is damaged"
        raise TacError(
            f"{model.label}: its TFLITE_METADATA {fault}; export the model again, or give the "
            "samples as a .npz"
        ) from error


def _offset(table: Table | None, slot: int) -> int:
    """Returns where a field is within its table, or 0 if either is absent."""
    return int(table.Offset(4 + 2 * slot)) if table else 0


def _number(table: Table | None, slot: int, flags: Any = number_types.Uint32Flags) -> int:
    return int(table.GetSlot(4 + 2 * slot, 0, flags)) if table else 0


def _floats(table: Table | None, slot: int) -> tuple[float, ...]:
    if not (table and (offset := _offset(table, slot))):
        return ()
    return tuple(table.GetVectorAsNumpy(number_types.Float32Flags, offset).tolist())


def _table(table: Table | None, slot: int) -> Table | None:
    if not (table and (offset := _offset(table, slot))):
        return None
    return Table(table.Bytes, table.Indirect(table.Pos + offset))


def _length(table: Table, offset: int, most: int) -> int:
    if (length := int(table.VectorLen(offset))) > most:
        raise _LongListError(f"has a list of {length:,} entries, over the limit of {most:,}")
    return length


def _tables(table: Table, slot: int, most: int = _MAX_TENSORS) -> list[Table]:
    if not (offset := _offset(table, slot)):
        return []
    start, length = table.Vector(offset), _length(table, offset, most)
    return [Table(table.Bytes, table.Indirect(start + 4 * index)) for index in range(length)]


def _member(table: Table | None, code: int) -> Table | None:
    """Returns the value of the union that is a table's first field, if it is of type `code`."""
    return _table(table, 1) if _number(table, 0, number_types.Uint8Flags) == code else None
