"""What users stored with a released format opens in every later release. These files are never made again.

perf.tar.gz holds scenario.py's recording, and leaky.tar.gz a Memcheck run of samples/leaky. The index holds those and
a Massif run, with names for the first only. The store has the debug files of both programs.
"""
import gzip
import sqlite3
from contextlib import closing

from support import TOP, Case, sh

KEPT = TOP / "tests/formats/1"
STACKS = {"app;main;walk;walk;parse": 50, "app;main;walk": 10, "render;main;draw": 30, "render;main;draw;parse": 10}
DEFECTS = {("InvalidWrite", 27), ("InvalidRead", 41), ("UninitCondition", 47), ("InvalidFree", 56),
           ("Leak_IndirectlyLost", 62), ("Leak_DefinitelyLost", 69), ("Leak_DefinitelyLost", 79)}
VIEWS = {
    "runs": "run bundle importer source board arch os time command note release seconds",
    "facts": "run key value",
    "losses": "run bundle kind severity count what fix",
    "modules": "path build_id status verified file reason",
    "frames": "location inline_depth function symbol file line module address inlined",
    "stacks": "stack caller location function file line module",
    "totals": "event_id thread_id cpu stack_id samples weight",
    "costs": "run event pid tid process thread cpu function file line module stack samples weight",
    "samples": "run event seconds pid tid process thread cpu function file line module stack weight",
    "functions": "event function module samples self",
    "stack_frames": "stack depth inline_depth function file line module inlined",
    "arcs": "run event pid tid cpu caller caller_module callee callee_module samples weight",
    "findings": "finding run pid kind what count bytes indirect_bytes blocks function file line module stack",
    "snapshots": "run snapshot time heap extra stacks is_peak is_detailed",
    "markers": "run pid tid thread kind name seconds duration",
}


class Format2(Case):
    """The index holds tests/formats/1's two bundles and the samples' crashes, trace and heap, all with their names."""

    def test_the_index_is_whole_and_takes_later_inputs(self):
        index = self.write("index.db", gzip.decompress((TOP / "tests/formats/2/index.db.gz").read_bytes()))
        self.assertTrue(self.json("verify", index)["whole"])
        self.fieldprof("import", self.write("r.csv", "Function,CPU Time\nf,1\n"), "-o", index)
        self.assertEqual(self.folded(index, "--run", "1"), STACKS)
        findings = self.json("findings", index)["findings"]
        self.assertEqual({(found["kind"], found["line"]) for found in findings}, DEFECTS)
        self.assertEqual(sorted(group["count"] for group in self.json("crashes", index)["groups"]), [1, 1, 2])
        self.assertEqual(self.json("stalls", index)["stalls"][0]["culprit"]["thread"], "mapper")
        self.assertEqual(self.json("heap", index)["tree"]["bytes"], 1304576)

    def test_a_view_that_is_newer_than_the_index_works(self):
        index = self.write("index.db", gzip.decompress((TOP / "tests/formats/2/index.db.gz").read_bytes()))
        query = "SELECT count(*) FROM sample_times"
        self.assertEqual(self.json("sql", index, query)["rows"], [{"count(*)": sum(STACKS.values())}])
        self.assertIn("sample_times", [row["view"] for row in self.json("sql", index)["rows"]])
        self.fieldprof("import", "-o", index)
        with closing(sqlite3.connect(index)) as client:
            self.assertEqual(client.execute(query).fetchone(), (sum(STACKS.values()),))


class Format1(Case):
    def setUp(self):
        super().setUp()
        self.index = self.write("index.db", gzip.decompress((KEPT / "index.db.gz").read_bytes()))

    def unpack_store(self):
        (self.dir / "home/.local/share").mkdir(parents=True)
        sh("tar", "-xf", KEPT / "store.tar.gz", "-C", self.dir / "home/.local/share")

    def defects(self, path):
        return {(found["kind"], found["line"]) for found in self.json("findings", path)["findings"]
                if found["level"] != "note"}

    def test_bundles_are_whole_and_get_their_names_from_the_store(self):
        self.unpack_store()
        for name in "perf.tar.gz", "leaky.tar.gz":
            self.assertTrue(self.json("verify", KEPT / name)["whole"])
        self.assertEqual(self.folded(KEPT / "perf.tar.gz", "--run", "release=1.0"), STACKS)
        self.assertEqual(self.defects(KEPT / "leaky.tar.gz"), DEFECTS)

    def test_the_index_stands_alone(self):
        self.assertEqual(self.folded(self.index), STACKS)
        self.assertEqual(self.top("function", self.index, "--time=-0.0495"), {"parse": 50})
        heap = self.json("heap", self.index)
        self.assertEqual((len(heap["snapshots"]), heap["peak"], heap["tree"]["bytes"]), (81, 42, 1304576))

    def test_the_index_takes_later_symbols_and_inputs(self):
        self.unpack_store()
        self.assertEqual(self.defects(self.index), DEFECTS)
        added = self.write("r.csv", "Function,CPU Time\nf,1\n")
        self.assertIn("1 added, 1 already there",
                      self.fieldprof("import", KEPT / "perf.tar.gz", added, "-o", self.index).stderr)
        self.assertEqual(self.folded(self.index, "--run", "1"), STACKS)
        self.assertEqual(self.top("function", self.index, "--event", "cpu-time", value="self"), {"f": 10**9})

    def execute(self, script, query):
        with closing(sqlite3.connect(self.index)) as db:
            db.executescript(script)
            return db.execute(query).fetchall()

    def test_reading_does_not_change_the_index(self):
        before = self.index.read_bytes()
        for command in "top", "findings", "heap", "sql":
            self.fieldprof(command, self.index)
        self.assertEqual(self.index.read_bytes(), before)

    def test_migration_keeps_every_row_of_every_view(self):
        queries = [f"SELECT {', '.join(columns.split())} FROM {view}" for view, columns in VIEWS.items()]
        before = [sorted(self.execute("", query), key=repr) for query in queries]
        self.fieldprof("import", "-o", self.index)
        self.assertEqual(self.execute("", "PRAGMA user_version"), [(2,)])
        self.assertEqual([sorted(self.execute("", query), key=repr) for query in queries], before)
        self.assertEqual(self.execute("", "SELECT count(*) FROM sample"), [(sum(STACKS.values()),)])
        self.assertEqual(self.execute("", "PRAGMA foreign_key_check"), [])

    def test_migration_keeps_what_the_user_added(self):
        self.execute("CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept');"
                     "CREATE TABLE sample (text); INSERT INTO sample VALUES ('renamed');"
                     "CREATE VIEW mine AS SELECT count(*) FROM samples", "")
        self.assertIn("user_sample", self.fieldprof("import", "-o", self.index).stderr)
        self.assertEqual(self.execute("", "SELECT * FROM notes, user_sample, mine"), [("kept", "renamed", 100)])
        self.assertEqual(self.folded(self.index), STACKS)

    def test_views_keep_their_columns(self):
        for source in self.index, KEPT / "perf.tar.gz":
            for view, columns in VIEWS.items():
                header = self.fieldprof("sql", source, f"SELECT * FROM {view} LIMIT 1", "--format", "csv").stdout
                self.assertEqual(header.split()[0].split(",")[:len(columns.split())], columns.split())
