"""Names from the board stay text, in every command and format.

Each command runs on two inputs that differ only in their names. Read as its format prescribes, the output for hostile
names must have the structure of that for a harmless one, and must hold the name.
"""
import csv
import gzip
import io
import json
import re
import shutil
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

from export_readers import fields
from perfdata import Recording
from scenario import COSTS, Scenario
from support import TOP, bundle_members, write_tar
from test_massif import PROFILE
from test_report import inflated
from valgrind_files import MALLOC, document, error, frame, leak

HARMLESS = "name"
# Escapes, C1 controls, direction overrides, line separators, invalid UTF-8, and what XML forbids.
UNPRINTABLE = "\x1b]0;title\x07\x1b[2J\x9b2J\x7f\x08\t\r\u202e\u200f\u2066\u2028\udcff\udced\udca0\udc80\uffff"
MARKUP = "\"',;|<b>&amp;]]></script>[a](http://b.example) www.c.example *d* _e_ `f` {0} \\"
LINES = "\n}\n{\n# g\nfn=(1) h\ni;j 99\n"
HOSTILE = ["=1+1" + UNPRINTABLE + MARKUP + LINES, "- -2+3", "1. @SUM(A1)", "    + k"]

FORBIDDEN = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def valid(name):
    return re.sub("[\udc80-\udcff]", "\ufffd", name)


def spelt(name):
    def spell(found):
        code = ord(found[0])
        return f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"

    return re.sub(FORBIDDEN.pattern + "|\n", spell, valid(name))


def safe_text(raw):
    text = raw.decode()
    assert not FORBIDDEN.search(text), f"a control character in {text!r}"
    return text


def taken_apart(value, texts):
    """A JSON value with its texts moved to `texts`, and the names of tags with them."""
    if isinstance(value, dict):
        texts += value
        return [taken_apart(member, texts) for member in value.values()]
    if isinstance(value, list):
        return sorted((taken_apart(member, texts) for member in value), key=repr)  # Names decide ties in order.
    return texts.append(value) if isinstance(value, str) else value is None


# A reader gives the output's structure, and its texts.

def read_lines(raw):
    lines = safe_text(raw).split("\n")
    return len(lines), lines


def read_by_pattern(pattern):
    def read(raw):
        lines = read_lines(raw)[1]
        return sorted(re.findall(pattern, line) for line in lines), lines

    return read


def read_csv(raw):
    rows = list(csv.reader(io.StringIO(safe_text(raw)), strict=True))
    formula = re.compile(r"(?!-[\d.e-]+$) *[=+@-]")
    return [[bool(formula.match(cell)) for cell in row] for row in rows], sum(rows, [])


def read_markdown(raw):
    markup = re.compile(r"^ *(?:[-+]|\d+[.)]) |[`*\[\]<>|&~#$@]|(?<![\w\\])_|://|www\.")
    structure, texts = [], []
    for line in safe_text(raw).split("\n"):
        is_code = line.startswith("    ")
        prose = re.sub(r"\\[^\w\s]|\\_|(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "x", line)  # without escapes and code spans
        structure.append("code" if is_code else markup.findall(prose))
        texts.append(line if is_code else re.sub(r"\\([^\w\s]|_)", r"\1", line))
    return structure, texts


def read_json(raw):
    texts = []
    return taken_apart(json.loads(safe_text(raw)), texts), texts


def read_xml(raw):
    elements = list(ElementTree.fromstring(safe_text(raw)).iter())
    texts = [text for element in elements for text in [element.text or "", *element.attrib.values()]]
    return [(element.tag, list(element.attrib)) for element in elements], texts


def read_html(raw):
    page = safe_text(raw.replace(b"\t", b" "))
    structure, texts = read_json(inflated(page, "json"))
    safe_text("".join(texts).encode())
    return (re.sub('(id="(json|numbers)">)[^<]*', "", page), structure), texts


def read_pprof(raw):
    profile = fields(gzip.decompress(raw))
    return [len(profile[field]) for field in range(1, 6)], [safe_text(text) for text in profile[6]]


def in_xml(name):
    return spelt(name).replace("\uffff", "\ufffd")


# format: its reader, and how a name must come out of that
FORMATS = {
    "text": (read_lines, spelt),
    "markdown": (read_markdown, lambda name: spelt(name).strip()),
    "csv": (read_csv, spelt),
    "json": (read_json, valid),
    "gcc": (read_lines, spelt),
    "junit": (read_xml, in_xml),
    "sarif": (read_json, valid),
    "suppressions": (read_by_pattern(r"^[{}#]|^   (?=\w+:)"), spelt),
    "folded": (read_by_pattern(r";| \d+$"), lambda name: spelt(name).replace(";", ":")),
    "callgrind": (read_by_pattern(r"^\w+[=:]|^\d+ \d+$"), spelt),
    "pprof": (read_pprof, spelt),
    "speedscope": (read_json, valid),
    "trace": (read_json, valid),
    "svg": (read_xml, in_xml),
    "html": (read_html, spelt),
}
# Each runs in all the formats that its help lists.
COMMANDS = [
    ["summary", "new.db"],
    ["info", "new.db"],
    ["symbols", "new.db", "--verbose"],
    ["top", "new.db", "--by", "event,board,release,process,thread,module,function,line"],
    ["top", "board.tar", "--by", "thread,module,function"],
    ["tree", "new.db"],
    ["annotate", "new.db"],
    ["findings", "new.db"],
    ["heap", "new.db"],
    ["diff", "old.db", "new.db"],
    ["report", "new.db"],
    ["export", "new.db"],
    ["export", "board.tar"],
    ["sql", "new.db", "SELECT * FROM costs JOIN runs USING (run)"],
    ["verify", "board.tar"],
]
# These print names from a board only in messages, if at all.
OTHER_COMMANDS = {"import", "store", "importers", "collector", "remote", "inputs", "mcp"}
# These read the samples' crashes and trace.
SAMPLE_COMMANDS = {"crashes", "threads", "stalls"}
# The index's texts that come from the board, and the rows whose text has no meaning to fieldprof.
NAMES = {
    "thread": ("process name", "1"),
    "function": ("symbol demangled", "symbol NOT IN ('main', 'malloc') AND symbol NOT LIKE '[%'"),
    "source_file": ("path", "1"),
    "module": ("path file reason", "1"),
    "candidate": ("file why", "1"),
    "event": ("name", "name = 'cpu-clock'"),
    "fact": ("value", "key NOT IN ('tool', 'heap_kind', 'time_unit', 'leak_check', 'exit_status')"),
    "run": ("source", "1"),
    "loss": ("what", "1"),
    "finding": ("what", "1"),
    "finding_stack": ("title", "1"),
    "marker": ("kind name", "1"),
}


class Names(Scenario):
    def write_indexes(self):
        """Two releases, each with a perf, a Memcheck and a Massif run."""
        stack = frame("fill", 4), frame("main", 9)
        freed = f"<auxwhat>freed here</auxwhat><stack>{frame('drop', 7)}</stack></error>"
        records = [error(1, "InvalidWrite", "Invalid write of size 4", *stack).replace("</error>", freed),
                   error(2, "Novel", "Something new", *stack), leak("DefinitelyLost", 64, MALLOC, *stack)]
        for name, costs, found in ("old", COSTS, records[:1]), ("new", [*COSTS, ("app", 0, ("draw",), 300)], records):
            members = dict(list(self.members(self.recording(costs).file()).items())[2:])
            members |= {"runs/2/memcheck.xml": document(*found), "runs/3/massif.out.5": PROFILE}
            facts = {"note": "n", "os": "o", "warning": "w", "tag.site": "s"}
            bundle = write_tar(self.dir / f"{name}.tar", bundle_members(members, **facts))
            self.fieldprof("import", bundle, *self.symbols, "-o", f"{name}.plain")

    def name_everything(self, name):
        """An index takes any bytes in every text, which no one tool's output does."""
        prefix = name.encode(errors="surrogateescape")
        for side in "old", "new":
            shutil.copy(self.dir / f"{side}.plain", self.dir / f"{side}.db")
            with closing(sqlite3.connect(self.dir / f"{side}.db")) as index, index:
                index.execute("PRAGMA synchronous = OFF")
                index.execute("DELETE FROM index_checksum")
                index.execute("INSERT INTO marker SELECT 1, 1, 'task', 'plan', first_time, 5 FROM run WHERE id = 1")
                for table, (columns, rows) in NAMES.items():
                    for column in columns.split():
                        index.execute(f"UPDATE {table} SET {column} = ? || {column} WHERE {rows}", [prefix])
                index.execute("UPDATE fact SET key = 'tag.' || ? WHERE key = 'tag.site'", [prefix])
                index.execute("UPDATE finding SET kind = ? WHERE kind = 'Novel'", [prefix])

    def write_bundle(self, name):
        """The way that names really come: in a recording, a JIT's map, the manifest and a member's name."""
        line = name.replace("\n", "").encode(errors="surrogateescape")
        recording = Recording()
        recording.name(1, name)
        recording.map(1, "//anon", 0x1000, 0x1000)
        recording.map(1, f"/opt/{name}", 0x2000, 0x1000)
        recording.sample(1, [0x1000, 0x2001])
        members = {"manifest": b"fieldprof_bundle=1\nboard=%s\nnote=%s\ntag.site=%s\n" % (line, line, line),
                   "root/tmp/perf-1.map": b"1000 10 f%s\n" % line, "runs/1/perf.data": recording.file()}
        write_tar(self.dir / "board.tar", bundle_members(members) | {f"stray{name}": b""})

    def run_safely(self, *args, **options):
        done = self.fieldprof(*args, **options)
        self.assertRegex(safe_text(done.raw_stderr), r"\A(fieldprof: .*\n)*\Z", args)
        return done

    def listed(self, heading, *args):
        return re.findall(r"^  (\S+)", self.fieldprof(*args, "--help").stdout.split(heading)[1].split("\n\n")[0], re.M)

    def test_every_command_and_format(self):
        self.assertEqual(set(self.listed("Commands:")),
                         {command[0] for command in COMMANDS} | SAMPLE_COMMANDS | OTHER_COMMANDS)
        cases = [(command, form) for command in COMMANDS for form in self.listed("Formats:", command[0])]
        self.write_indexes()
        structures = {}
        for name in HARMLESS, *HOSTILE:
            self.name_everything(name)
            self.write_bundle(name)
            for number, (command, form) in enumerate(cases):
                # The shorter names differ in how they start, which only these formats mind.
                if name in HOSTILE[1:] and form not in ("csv", "markdown"):
                    continue
                with self.subTest(name=name[:12], command=command, format=form):
                    read, written = FORMATS[form]
                    options = [] if command[0] in ("sql", "verify") else ["--full-names"]
                    done = self.run_safely(*command, "--format", form, *options, status=int(command[0] == "verify"))
                    structure, texts = read(done.raw)
                    self.assertEqual(structure, structures.setdefault(number, structure))
                    # A member's name is a path, which is tidied.
                    wanted = written(name.replace("//", "/") if command[0] == "verify" else name)
                    self.assertTrue(any(wanted in text for text in texts), texts)

    def test_crashes_and_traces(self):
        samples, structures = TOP / "samples", {}
        bundles = samples / "crashes.tar.gz", samples / "late.tar.gz"
        self.fieldprof("import", *bundles, "--symbols", samples, "-o", "a.db")
        for name in HARMLESS, HOSTILE[0]:
            with sqlite3.connect(self.dir / "a.db") as index:
                index.execute("DELETE FROM index_checksum")
                for table, column in ("thread", "name"), ("thread", "process"), ("label", "name"), ("crash", "message"):
                    index.execute(f"UPDATE {table} SET {column} = CAST(? AS TEXT) WHERE {column} NOTNULL",
                                  [name.encode(errors="surrogateescape")])
            for command in *sorted(SAMPLE_COMMANDS), "summary":
                for form in self.listed("Formats:", command):
                    with self.subTest(name=name[:12], command=command, format=form):
                        structure, _ = FORMATS[form][0](self.run_safely(command, "a.db", "--format", form).raw)
                        self.assertEqual(structure, structures.setdefault((command, form), structure))

    def test_names_that_are_shortened_to_fit(self):
        self.write_indexes()
        self.name_everything(HOSTILE[0])
        for command in COMMANDS:
            if "new.db" in command:
                form = ["--format", {"report": "markdown", "export": "svg"}.get(command[0], "text")]
                done = self.run_safely(*command, *form, env=self.env | {"COLUMNS": "50"})
                self.assertIn("=1+1", safe_text(done.raw), command)

    def test_messages(self):
        name = HOSTILE[0]
        self.write_indexes()
        self.name_everything(name)
        self.write_bundle(name)
        self.write(name.replace("/", ""), "no profile\n")
        for status, *command in [
            (0, "top", "board.tar", "--format", "csv"),
            (1, "findings", "new.db", "--fail-on", "any"),
            (1, "diff", "old.db", "new.db", "--fail-on", "slower"),
            (2, "top", "new.db", "--event", "none"),
            (2, "tree", "new.db", "--function", "pars"),
            (2, "import", name.replace("/", ""), "-o", "other.db"),
        ]:
            self.assertIn(spelt(LINES[-9:]), self.run_safely(*command, status=status).stderr, command)

    def test_lists_of_builds(self):
        self.write_bundle(HOSTILE[0])
        wanted = self.run_safely("symbols", "board.tar", "--missing").raw
        self.assertEqual(safe_text(wanted), f"# no build ID: /opt/{spelt(HOSTILE[0])}\n")
