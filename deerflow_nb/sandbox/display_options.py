"""How tables print, in the sandbox and in reports. The model reads the text, so columns must not hide."""

PANDAS_OPTIONS: dict[str, int] = {
    "display.max_columns": 100,
    "display.width": 1000,
    "display.max_colwidth": 100,
}

POLARS_OPTIONS: dict[str, int] = {"tbl_cols": 100, "tbl_width_chars": 1000, "fmt_str_lengths": 100}
