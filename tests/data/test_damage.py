import json
import random
import struct
import sys

import numpy as np
import pytest
from data.awkward import COLUMNS, INDEXES, OTHERS, random_frame, written

from deerflow_nb.data.packet import MAGIC, VERSION, load
from deerflow_nb.errors import TransferError

pytestmark = pytest.mark.filterwarnings("ignore")


def packet(header, body=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    start = struct.pack("<8sIQ", MAGIC, VERSION, len(text)) + text
    return start + bytes(-len(start) % 16 if body else 0) + body


def parts(data):
    end = 20 + struct.unpack_from("<Q", data, 12)[0]
    return json.loads(data[20:end].decode("utf-8", "surrogatepass")), data[end + -end % 16 :]


def load_bytes(data, folder):
    (folder / "damaged").write_bytes(data)
    return load(folder / "damaged", allow_pickle=False)


def slots(node):
    for position, part in enumerate(node):
        yield node, position
        if isinstance(part, list):
            yield from slots(part)


def damaged(data, rng):
    if rng.random() < 0.4:
        changed = bytearray(data)
        changed[rng.randrange(len(data))] = rng.randrange(256)
        return bytes(changed)
    header, body = parts(data)
    places = list(slots(header["value"]))
    (node, position), (other, other_position) = rng.choice(places), rng.choice(places)
    odd = rng.choice([None, -1, 0, 2**40, 1.5, "", "|O", True, ["range", 0, 2**31, 1], ["items", "list"]])
    node[position] = json.loads(json.dumps(rng.choice([odd, other[other_position]])))
    return packet(header, body)


def test_damage_gives_a_transfer_error_or_some_value_and_never_a_crash(tmp_path):
    rng, refused = random.Random(0), 0
    values = [*COLUMNS.values(), *INDEXES, *(value for name, value in OTHERS.items() if name != "wide")]
    for value in values:
        data = written(value, tmp_path).read_bytes()
        for _ in range(25):
            try:
                load_bytes(damaged(data, rng), tmp_path)
            except TransferError:
                refused += 1
    assert refused > len(values) * 25 / 2


def test_a_packet_cut_short_or_extended_is_refused(tmp_path):
    data = written(random_frame(3), tmp_path).read_bytes()
    for changed in (*(data[:length] for length in range(0, len(data), 5)), data + b"\0"):
        with pytest.raises(TransferError, match="damaged"):
            load_bytes(changed, tmp_path)


def text(offsets, letters):
    node = ["arrow.text", ["arrow.type", "large_string"], None, ["raw", 16], ["raw", len(letters)]]
    return packet({"value": node}, np.array(offsets, np.int64).tobytes() + letters)


def test_the_hand_made_packets_are_otherwise_sound(tmp_path):
    assert load_bytes(text([0, 2], b"ok"), tmp_path).to_pylist() == ["ok"]
    assert load_bytes(packet({"value": ["array", "<i8", ["raw", 8], "C", 1]}, bytes(8)), tmp_path) == [0]


HUGE_RANGE = ["index.range", None, ["range", 0, 2**31, 1]]
REFUSED = {
    "objects from bytes": packet({"value": ["array", "|O", ["raw", 8], "C", 1]}, b"\1" * 8),
    "objects in a field": packet({"value": ["array", "i4,O", ["raw", 12], "C", 1]}, b"\1" * 12),
    "shape beyond the buffer": packet({"value": ["array", "<i8", ["raw", 8], "C", 2**40]}, bytes(8)),
    "items of no size": packet({"value": ["array", "|V0", ["raw", 0], "C", 2**40]}),
    "buffer beyond the file": packet({"value": ["bytes", False, ["raw", 2**40]]}),
    "offsets beyond the text": text([0, 99], b"ok"),
    "bad UTF-8": text([0, 2], b"\xff\xfe"),
    "huge categories": packet({"value": ["column.categorical", ["objects"], HUGE_RANGE, False]}),
    "deep nodes": packet(b'{"value":' + b'["items","list",' * 200 + b"0" + b"]" * 200 + b"}"),
    "deep JSON": packet(b"[" * 100_000),
    "a path for a zone": packet({"value": ["zone.named", "dateutil", "../UTC"]}),
    "a pickle that is not there": packet({"value": ["pickled", 0]}),
    "not a packet": b"a,b\n1,2\n",
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name, tmp_path):
    with pytest.raises(TransferError, match="damaged"):
        load_bytes(REFUSED[name], tmp_path)


def test_a_name_in_a_packet_is_never_imported(tmp_path):
    for node in (["colorsys"], ["spelled", "colorsys", ""], ["offset", "colorsys", 1, False, None]):
        with pytest.raises(TransferError):
            load_bytes(packet({"value": node}), tmp_path)
    with pytest.raises(TransferError):
        load_bytes(packet({"value": ["zone.named", "tabnanny", "tabnanny"]}), tmp_path)
    assert "tabnanny" not in sys.modules


def test_a_pickle_runs_only_when_allowed(tmp_path):
    marker = tmp_path / "ran"

    class Touch:
        def __reduce__(self):
            return marker.touch, ()

    path = written(Touch(), tmp_path, allow_pickle=True)
    with pytest.raises(TransferError, match="pickled"):
        load(path, allow_pickle=False)
    assert not marker.exists()
    load(path, allow_pickle=True)
    assert marker.exists()


def test_a_newer_format_says_to_upgrade(tmp_path):
    with pytest.raises(TransferError, match="pip install -U"):
        load_bytes(struct.pack("<8sIQ", MAGIC, VERSION + 1, 0), tmp_path)


def test_a_missing_file(tmp_path):
    with pytest.raises(TransferError, match="cannot be read"):
        load(tmp_path / "absent", allow_pickle=False)
