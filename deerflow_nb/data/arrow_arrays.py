"""Arrow arrays, as bytes that do not depend on chunks, slices or what lies under a null.

Arrow's own file format keeps all three, so equal arrays would not give equal fingerprints.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from deerflow_nb.data.arrow_types import split_type
from deerflow_nb.data.tree import FROM_THE_NOTEBOOK, Array, Node, Raw, UnsupportedError, builds, require

_WIDE_TEXT = {
    **dict.fromkeys(("string", "large_string", "string_view"), pa.large_string()),
    **dict.fromkeys(("binary", "large_binary", "binary_view"), pa.large_binary()),
}
_MAX_NULL_BYTES = 1 << 30


def split_arrow(array: Any) -> Node:
    """Take apart an Array or a ChunkedArray."""
    kind = array.type
    described = split_type(kind)
    if isinstance(array, pa.Array):
        array = pa.chunked_array([array])
    if str(kind) in _WIDE_TEXT:
        return _split_text(array, described)
    if pa.types.is_null(kind):
        return Node("arrow.nulls", np.zeros(len(array), bool))
    try:
        if pa.types.is_dictionary(kind):
            whole = _joined(array.unify_dictionaries())
            return Node("arrow.coded", described, split_arrow(whole.indices), split_arrow(whole.dictionary))
        if array.null_count:
            valid = array.is_valid()
            return Node("arrow.gaps", valid.to_numpy(), split_arrow(array.filter(valid)))
        return _split_dense(array, described)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowCapacityError) as error:
        raise UnsupportedError(f"an Arrow array of {kind} ({error})") from error


def _joined(array: Any) -> Any:
    return pa.concat_arrays(array.chunks) if array.num_chunks else pa.array([], array.type)


def _split_dense(array: Any, described: Node) -> Node:
    kind = array.type
    if pa.types.is_boolean(kind):
        return Node("arrow.bools", _joined(array).to_numpy(zero_copy_only=False))
    if not kind.num_fields:
        width = kind.bit_width // 8
        pieces = (c.buffers()[1].slice(c.offset * width, len(c) * width) for c in array.chunks if len(c))
        return Node("arrow.fixed", described, Raw(*pieces))
    whole = _joined(array)
    if pa.types.is_struct(kind):
        return Node("arrow.structs", described, *map(split_arrow, whole.flatten()))
    if pa.types.is_fixed_size_list(kind):
        return Node("arrow.fixed_lists", described, split_arrow(whole.flatten()))
    offsets = whole.offsets.to_numpy() if len(whole) else np.zeros(1, np.int64)
    items = whole.values[int(offsets[0]) : int(offsets[-1])]
    return Node("arrow.lists", described, (offsets - offsets[0]).astype(np.int64), split_arrow(items))


def _split_text(array: Any, described: Node) -> Node:
    """Text is most of what Arrow holds in practice, so it is not copied even when it has nulls."""
    wide = _WIDE_TEXT[str(array.type)]
    ends, letters, total = [np.zeros(1, np.int64)], [], 0
    for chunk in filter(len, (array if array.type == wide else array.cast(wide)).chunks):
        offsets = _offsets(chunk)
        if chunk.null_count:
            nulls = np.flatnonzero(chunk.is_null().to_numpy(zero_copy_only=False))
            if (offsets[nulls] != offsets[nulls + 1]).any():
                chunk = chunk.fill_null("")
                offsets = _offsets(chunk)
        first, last = int(offsets[0]), int(offsets[-1])
        ends.append(offsets[1:] if first == total else offsets[1:] + (total - first))
        if last > first:
            letters.append(chunk.buffers()[2][first:last])
        total += last - first
    if total >= 1 << 31 and array.type != wide:
        raise UnsupportedError(f"more than 2 GB of Arrow {array.type} (use {wide})")
    valid = Raw(np.packbits(array.is_valid().to_numpy(), bitorder="little")) if array.null_count else None
    return Node("arrow.text", described, valid, Raw(*ends), Raw(*letters))


def _offsets(chunk: Any) -> Array:
    return np.frombuffer(chunk.buffers()[1], np.int64, len(chunk) + 1, chunk.offset * 8)


def _assemble(
    kind: Any, length: int, buffers: list[Array | None], children: tuple[Any, ...] = (), sound: bool = False
) -> Any:
    # Arrow aborts the process on children of the wrong type, so they are checked first.
    expected = [kind.field(number).type for number in range(kind.num_fields)]
    require([child.type for child in children] == expected, "an Arrow array has the wrong children")
    require(all(b is None or b.dtype == np.uint8 for b in buffers), "an Arrow buffer is not bytes")
    wrapped = [None if buffer is None else pa.py_buffer(buffer) for buffer in buffers]
    array = pa.Array.from_buffers(kind, length, wrapped, children=list(children) or None)
    array.validate(full=not sound)
    return array


def _is_ordered_ascii(offsets: Array, letters: Array) -> bool:
    """Then Arrow's quick check of the two ends is enough, and its walk through every string is not needed."""
    starts = offsets[: offsets.size // 8 * 8].view(np.int64)
    return bool(letters.max(initial=0) < 128 and starts[0] >= 0 and (starts[1:] >= starts[:-1]).all())


@builds("arrow.text")
def _build_text(kind: pa.DataType, valid: Array | None, offsets: Array, letters: Array) -> object:
    length = offsets.size // 8 - 1
    require(length >= 0 and (valid is None or valid.size * 8 >= length), "Arrow text has the wrong size")
    sound = FROM_THE_NOTEBOOK.get() or _is_ordered_ascii(offsets, letters)
    array = _assemble(_WIDE_TEXT[str(kind)], length, [valid, offsets, letters], sound=sound)
    return array if array.type == kind else array.cast(kind)


@builds("arrow.fixed")
def _build_fixed(kind: pa.DataType, data: Array) -> object:
    require(not pa.types.is_dictionary(kind), "an Arrow array has the wrong type")
    length, rest = divmod(data.size, kind.bit_width // 8)
    require(not rest, "an Arrow array has the wrong size")
    return _assemble(kind, length, [None, data])


def _flags(flags: Array) -> Array:
    require(flags.ndim == 1 and flags.dtype == bool, "an Arrow mask is malformed")
    checked: Array = flags.view(np.uint8) != 0
    return checked


@builds("arrow.bools")
def _build_bools(flags: Array) -> object:
    return pa.array(_flags(flags), pa.bool_())


@builds("arrow.nulls")
def _build_nulls(valid: Array) -> object:
    return pa.nulls(len(_flags(valid)))


@builds("arrow.gaps")
def _build_gaps(valid: Array, present: pa.Array) -> object:
    valid = _flags(valid)
    require(np.count_nonzero(valid) == len(present), "an Arrow mask does not fit its array")
    stored = valid.size + present.get_total_buffer_size()
    require(_slot_size(present.type) * len(valid) <= _MAX_NULL_BYTES + 64 * stored, "it claims too much room")
    return present.take(pa.array(np.cumsum(valid) - 1, mask=~valid))


def _slot_size(kind: Any) -> int:
    """About how many bytes one null of this type takes in memory."""
    if pa.types.is_fixed_size_list(kind):
        return int(kind.list_size) * _slot_size(kind.value_type)
    if pa.types.is_struct(kind):
        return sum(_slot_size(field.type) for field in kind)
    return int(kind.byte_width) if pa.types.is_fixed_size_binary(kind) else 8


@builds("arrow.coded")
def _build_coded(kind: pa.DictionaryType, codes: pa.Array, dictionary: pa.Array) -> object:
    require((codes.type, dictionary.type) == (kind.index_type, kind.value_type), "a dictionary is wrong")
    return pa.DictionaryArray.from_arrays(codes, dictionary, ordered=kind.ordered, safe=True)


@builds("arrow.structs")
def _build_structs(kind: pa.StructType, *fields: pa.Array) -> object:
    require(len({len(field) for field in fields}) == 1, "a struct's fields differ in length")
    return _assemble(kind, len(fields[0]), [None], fields)


@builds("arrow.fixed_lists")
def _build_fixed_lists(kind: pa.FixedSizeListType, items: pa.Array) -> object:
    return _assemble(kind, len(items) // kind.list_size, [None], (items,))


@builds("arrow.lists")
def _build_lists(
    kind: pa.ListType | pa.LargeListType | pa.MapType, offsets: Array, items: pa.Array
) -> object:
    require(offsets.ndim == 1 and offsets.dtype == np.int64 and offsets.size, "list offsets are malformed")
    if pa.types.is_map(kind):
        require(not items.null_count and not items.field(0).null_count, "a map has null keys")
    narrowed = offsets.astype(np.int64 if pa.types.is_large_list(kind) else np.int32)
    return _assemble(kind, len(offsets) - 1, [None, narrowed.view(np.uint8)], (items,))
