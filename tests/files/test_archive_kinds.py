"""Archives whose members Python would inflate without a bound are not opened on the host."""

import zipfile

import pytest

from deerflow_nb import read_table
from deerflow_nb.errors import UsageError
from deerflow_nb.report.comparing import same_file


def packed(path, kind, text):
    with zipfile.ZipFile(path, "w", kind) as archive:
        archive.writestr("table.csv", text)
    return path


@pytest.mark.parametrize("kind", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_only_plain_archives_are_read_or_compared(tmp_path, kind):
    odd = packed(tmp_path / "odd.zip", kind, "a,b\n1,2\n")
    plain = packed(tmp_path / "plain.zip", zipfile.ZIP_DEFLATED, "a,b\n1,2\n")
    with pytest.raises(UsageError, match="not a plain ZIP"):
        read_table(odd)
    assert same_file("a.zip", odd, plain) is None
    assert same_file("a.zip", packed(tmp_path / "stored.zip", zipfile.ZIP_STORED, "a,b\n1,2\n"), plain)
