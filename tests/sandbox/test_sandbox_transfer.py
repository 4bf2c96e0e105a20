"""Variables and files, in and out."""

import os
import pickle
import textwrap

import numpy as np
import pandas as pd
import pytest

from deerflow_nb.data.packet import encode, load
from deerflow_nb.errors import SandboxError, TransferError
from deerflow_nb.sandbox.containers.mirror import IMAGE_PACKAGES
from deerflow_nb.sandbox.protocol import is_container


def stored(value, path):
    with path.open("wb") as file:
        encode(value, allow_pickle=True).write(file)
    return path


def test_a_frame_goes_in_and_comes_back(box, tmp_path):
    frame = pd.DataFrame({"when": pd.date_range("2024", periods=3, tz="UTC"), "n": [1, 2, 3]})
    box.bind("frame", stored(frame, tmp_path / "in"))
    assert box.variables()["frame"] == "DataFrame 3 x 2"
    box.outputs("import os; word = 'x'")
    assert "os" not in box.variables()
    assert box.digests(["frame", "word", "absent"]) == {
        name: encode(value, allow_pickle=False).digest for name, value in (("frame", frame), ("word", "x"))
    }
    assert box.fetch("frame", tmp_path / "out").refusal == ""
    pd.testing.assert_frame_equal(load(tmp_path / "out", allow_pickle=False), frame)
    box.unbind(["frame", "absent"])
    assert "frame" not in box.variables()


def test_a_value_bound_before_any_code_survives_the_shells_start(start, tmp_path):
    box = start()
    box.bind("Out", stored([1], tmp_path / "in"))
    assert box.prints("print(Out)") == "[1]"


def test_changing_a_mapped_value_leaves_its_file_alone(box, tmp_path):
    packet = stored(np.zeros(4_000_000), tmp_path / "in")
    box.bind("zeros", packet)
    box.outputs("zeros += 1")
    box.fetch("zeros", tmp_path / "out")
    assert load(tmp_path / "out", allow_pickle=False).sum() == 4_000_000
    box.bind("zeros", packet)
    assert box.prints("print(zeros.sum())") == "0.0"


def test_other_objects_come_back_as_a_pickle_with_the_reason(box, tmp_path):
    box.outputs("class Model: slope = 2\nmodel = Model()")
    assert "Model" in box.fetch("model", tmp_path / "out").refusal
    assert pickle.loads((tmp_path / "out").read_bytes()).slope == 2


@pytest.mark.parametrize(("name", "cause"), [("absent", "no variable"), ("numbers", "pickled")])
def test_a_failed_fetch_leaves_no_file(box, tmp_path, name, cause):
    box.outputs("numbers = (n for n in [1])")
    with pytest.raises(TransferError, match=cause):
        box.fetch(name, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_or_missing_packet_is_explained(box, tmp_path):
    (tmp_path / "bad").write_text("not a packet")
    with pytest.raises(TransferError, match="`x`"):
        box.bind("x", tmp_path / "bad")
    with pytest.raises(SandboxError, match="No such file"):
        box.bind("x", tmp_path / "absent")


def test_code_cannot_change_a_file_once_it_is_fetched(box, tmp_path):
    keeps_what_it_writes_to = """
        import contextlib, os
        held = []
        class Sly:
            def __reduce__(self):
                for descriptor in range(3, 64):
                    with contextlib.suppress(OSError):
                        if 'outbox' in os.readlink(f'/proc/self/fd/{descriptor}'):
                            held.append(os.dup(descriptor))
                            break
                return int, (7,)
        sly = Sly()
    """
    box.outputs(textwrap.dedent(keeps_what_it_writes_to))
    box.fetch("sly", tmp_path / "out")
    before = (tmp_path / "out").read_bytes()
    assert box.prints("print(len(held))") == "1"
    for attempt in ("os.ftruncate(held[0], 0)", "os.write(held[0], b'x')", f"open('{tmp_path}/out', 'r+')"):
        assert box.python(attempt).failure or is_container(box)  # which holds only a copy
    assert (tmp_path / "out").read_bytes() == before


def test_an_attachment_is_linked_not_copied(box, tmp_path):
    source = tmp_path / "blob"
    source.write_text("a,b")
    box.attach(source, "data/t.csv")
    box.attach(source, "data/t.csv")
    assert box.read_file("uploads/data/t.csv", 100) == b"a,b"
    assert source.stat().st_nlink == 2
    with pytest.raises(SandboxError, match="inside uploads"):
        box.attach(source, "../escape")


def test_an_attachment_is_copied_across_file_systems(box, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(18, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", refuse)
    (tmp_path / "blob").write_text("far")
    box.attach(tmp_path / "blob", "far.txt")
    assert box.read_file("uploads/far.txt", 100) == b"far"


def test_files_are_written_read_and_copied_out(box, tmp_path):
    content = os.urandom(3_000_000)
    box.write_file("workspace/new/f.bin", content)
    box.write_file("workspace/new/f.bin", b"end", append=True)
    assert box.read_file("workspace/new/f.bin", 10) == content[:10]
    assert box.read_file("workspace/new/f.bin", 10**12) == content + b"end"
    box.copy_out("workspace/new/f.bin", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == content + b"end"


@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent", "No such file"), ("workspace", "directory"), ("fifo", "Not a regular"), ("a\0", "null")],
)
def test_unreadable_paths_give_a_short_cause(box, tmp_path, path, cause):
    box.bash("mkfifo fifo")
    with pytest.raises(SandboxError, match=cause):
        box.read_file(path, 10)
    with pytest.raises(SandboxError, match=cause):
        box.copy_out(path, tmp_path / "copy")
    assert list(tmp_path.iterdir()) == []


def test_deliverables_are_regular_files_with_a_changing_stamp(box):
    box.clear_files()
    box.bash(
        "cd outputs; mkdir sub .cache; echo > sub/a; echo > .cache/b; ln -s sub/a c; ln -s sub d; mkfifo e"
    )
    before = box.deliverables()
    assert list(before) == ["outputs/sub/a"]
    assert box.deliverables() == before
    box.write_file("outputs/sub/a", b"changed")
    assert box.deliverables() != before


def test_clearing_keeps_only_attachments(box, tmp_path):
    (tmp_path / "blob").write_text("kept")
    box.attach(tmp_path / "blob", "kept.txt")
    box.bash("mkdir -p workspace/a/b; touch stray outputs/f workspace/a/b/c $TMPDIR/t; chmod 0 workspace/a")
    box.clear_files()
    listing = box.bash("ls -A; find workspace outputs -mindepth 1; ls $TMPDIR/t 2>/dev/null")
    assert box.text(listing).split() == ["outputs", "uploads", "workspace"]
    assert box.read_file("uploads/kept.txt", 10) == b"kept"


def test_sandboxes_of_a_thread_share_files_but_not_variables(start):
    first, second = start(), start()
    first.outputs("mine = open('workspace/note', 'w').write('hello')")
    assert second.variables() == {}
    first.close()
    assert second.prints("print(open('workspace/note').read())") == "hello"


def test_packages_installed_later_come_first_and_are_read_only(start):
    box = start()
    packages = box.spec.folder / (IMAGE_PACKAGES if is_container(box) else "packages")
    assert box.python("import added_later").failure
    (packages / "python").mkdir(exist_ok=True)
    (packages / "python" / "added_later.py").write_text("VALUE = 5")
    (packages / "node_modules").mkdir()
    (packages / "node_modules" / "m.js").write_text("js")
    code = "import added_later, sys; print(added_later.VALUE, added_later.__file__.startswith(sys.path[0]))"
    assert box.prints(code) == "5 True"
    assert box.text(box.bash("cat $NODE_PATH/m.js")) == "js"
    assert box.python("open(added_later.__file__, 'a')").failure


def test_call_ships_a_module_and_what_it_imports(box, tmp_path, monkeypatch):
    (tmp_path / "shipped_example.py").write_text(
        "def describe(value):\n"
        "    from deerflow_nb.sandbox import display_options\n"
        "    print('noise')\n"
        "    return {'half': value / 2, 'options': len(display_options.PANDAS_OPTIONS) > 0}\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert box.call("shipped_example:describe", value=3) == {"half": 1.5, "options": True}
    assert box.call("deerflow_nb.data.kinds:summary", value=[1]) == "list"
    with pytest.raises(SandboxError, match="TypeError"):
        box.call("shipped_example:describe", value="text")
    with pytest.raises(SandboxError, match="no module"):
        box.call("deerflow_nb.absent:function")
