"""Files that people save, are sent or clone."""

import gzip
import json
import zipfile
import zlib
from pathlib import Path

from deerflow_nb import DeerFlowClient, evaluate, read_table
from deerflow_nb.evaluation import baseline
from deerflow_nb.files.documents import extract
from deerflow_nb.replay.sharing import runs_in
from deerflow_nb.report.comparing import same_file
from limits import archive, many, says, sized, sparse, trial, written

MB, GB = 1 << 20, 1 << 30
SKILL = "---\nname: big\ndescription: Large\n---\nDo it."


def settings(path):
    config = DeerFlowClient(folder=path.parent).config
    return config.mcp_problems


def yaml_of(text):
    return lambda: settings(written("deerflow.yaml", text))


def servers(entries):
    return lambda: settings(written("extensions_config.json", json.dumps({"mcpServers": entries})))


def doubling(first, step):
    return "\n".join(
        [f"a0: &a0 {first}", *(f"a{n + 1}: &a{n + 1} " + step.replace("N", str(n)) for n in range(40))]
    )


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


for name in ("deerflow.yaml", ".env", "extensions_config.json"):
    sized(name, 10**6, "over 1 MB", settings)
trial("aliases", "100,000 values", yaml_of(doubling("[1]", "[*aN, *aN]")))
trial("merged aliases", "100,000 values", yaml_of(doubling("{k: 1}", "{<<: [*aN, *aN]}")))
trial("aliases of a long text", "5,000,000 char", yaml_of(f"a: &a {'x' * 500_000}\nb: [{'*a,' * 9000}]"))
trial("deep YAML", "cannot be read as YAML", yaml_of("a: " + "[" * 600 + "]" * 600))
trial("deep JSON", "as JSON", lambda: settings(written("extensions_config.json", "[" * 900_000)))
trial("a long name over many values", "name is too long", servers({"x" * 500_000: {"args": [1] * 50_000}}))
trial("a deep setting", "nested too deeply", servers({"x": nested(200)}))
trial("MCP servers", "over 100 MCP", servers({f"s{n}": {} for n in range(101)}))
trial(
    "a deep MCP entry", "nested too deeply", lambda: DeerFlowClient().add_mcp_server("x", {"env": nested(9)})
)

for name, limit in {"a.csv": 50 * GB, "a.feather": 2 * GB, "a.json": 512 * MB, "a.xlsx": GB}.items():
    sized(name, limit, "over the limit of", read_table)
trial("a gzip bomb", "200 times", lambda: read_table(written("a.csv.gz", gzip.compress(bytes(8 * MB)) * 500)))
trial("a zip bomb", "200 times", lambda: read_table(archive("a.zip", {"a.csv": "a"}, {"a.csv": 9 * GB})))


@says("limit of 512 MB")
def compressed_parquet():
    read_table(archive("a.parquet.zip", {"a.parquet": "PAR1" * 2000}, {"a.parquet": 513 * MB}, 8 * MB))


@says("limit of 1,024 MB")
def an_unpacked_workbook():
    read_table(archive("a.xlsx", {"xl/a.xml": "a"}, {"xl/a.xml": GB + 1}, 8 * MB))


@says("50,000,000 cells")
def a_stray_cell():
    read_table(archive("a.xlsx", {"xl/worksheets/sheet1.xml": '<c r="XFD1048576"><v>1</v></c>'}))


def document(path):
    return extract(str(path))


def word(member, size):
    return lambda: document(archive("a.docx", {member: "a"}, {member: size}, 8 * MB))


sized("a.pdf", 500 * MB, "limit of 500 MB", document)
sized("a.txt", 20 * MB, "limit of 20 MB", document)
trial("HTML", "10 MB of HTML", lambda: document(written("a.html", "x" * 10_000_001)))
trial("characters", "5,000,000 characters", lambda: document(written("a.txt", "x" * 5_000_001)))
trial("pages", "10,000 pages", lambda: document(written("a.txt", "x\f" * 10_001)))
trial("XML in Word", "limit of 200 MB", word("word/document.xml", 201 * MB))
trial("all of a Word file", "limit of 1,000 MB", word("word/a.png", 1001 * MB))
trial("deep blocks", "5000 deep", lambda: document(written("a.html", "<div>" * 1_000_000)))
trial("deep lists", "100 deep", lambda: document(written("a.html", "<ul>" * 101)))


def install(members, declared=None):
    return lambda: DeerFlowClient().install_skill(archive("a.skill", {"SKILL.md": SKILL} | members, declared))


def skill_problems(path):
    return DeerFlowClient().skill_catalogue().problems


sized("a.skill", 10**8, "100 MB", lambda path: DeerFlowClient().install_skill(path))
sized("skills/custom/big/SKILL.md", 256_000, "256 KB", skill_problems)
trial("a skill's files", "4,096 files", install({f"{n}.txt": "" for n in range(4096)}))
trial("an unpacked skill", "100 MB", install({"a.txt": "a"}, {"a.txt": 9 * GB}))
trial("a skill's folders", "not a plain path", install({"a/" * 32 + "a.txt": ""}))
trial("front matter", "20,000 char", install({"SKILL.md": f"---\nname: {'x' * 20_000}\n---\n"}))
trial("a skill's name", "up to 64", install({"SKILL.md": SKILL.replace("big", "x" * 65)}))


def recordings(declared):
    members = {"recordings.json": "{}", "blob": ""}
    return lambda: runs_in(DeerFlowClient().store, archive("a.deerflow", members, declared))


trial("a recording's log", "more than recordings", recordings({"recordings.json": 500_000_001}))
trial("a recording's files", "more than recordings", recordings({"blob": 20_000_000_001}))


def lying(name, member, method):
    """2 GB, declared as two bytes."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(bytes(8 * MB)) + packer.flush(zlib.Z_FULL_FLUSH)
    with zipfile.ZipFile(name, "w") as zipped:
        zipped.writestr(member, block * 256)
        zipped.getinfo(member).file_size, zipped.getinfo(member).compress_type = 2, method
    return Path(name).absolute()


@says("damaged .Bad CRC")
def a_recording_that_is_larger_than_it_says():
    runs_in(DeerFlowClient().store, lying("a.deerflow", "recordings.json", zipfile.ZIP_DEFLATED))


@says("not a plain ZIP")
def a_table_packed_in_a_way_that_has_no_bound():
    read_table(lying("a.zip", "a.csv", zipfile.ZIP_BZIP2))


sized("memory.json", 50 * MB, "50 MB", lambda path: DeerFlowClient().import_memory(path))
sized("cases.jsonl", 2 * 10**8, "200 MB", evaluate)
sized("baseline.json", 2 * 10**8, "200 MB", baseline.load)
trial("lines of cases", "1 to 100,000", lambda: evaluate(written("a.jsonl", "{}\n" * 30_000_000)))
trial("a deep case", "too deeply nested", lambda: evaluate(written("a.jsonl", "[" * 10**6)))
sized(
    "a.ipynb",
    2 * 10**8,
    "200 MB",
    lambda path: DeerFlowClient().create_schedule(notebook=path, cron="@daily"),
)


@says("^None$")
def files_too_large_to_compare():
    return same_file("a.pdf", sparse("a.pdf", 1), sparse("b.pdf", 200_000_001))


@says("1,000 documents")
def a_full_shelf():
    DeerFlowClient().add_documents(many("{}.txt", 1001))


@says("2,000 files")
def attachments():
    many("folder/{}.txt", 2001)
    DeerFlowClient().run("Read them.", files=[Path("folder")])
