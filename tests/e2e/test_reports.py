"""top, tree, info and sql, their filters and their formats."""
import json
import os
import pty
import sqlite3
import subprocess

from perfdata import Recording
from scenario import SELF, Scenario
from support import PROGRAM, write_tar


def shape(nodes):
    return {node["function"]: (node["samples"], shape(node["children"])) for node in nodes}


class Figures(Scenario):
    def test_self_and_total_with_recursion_counted_once(self):
        self.assertEqual(self.top("function", self.bundle, *self.symbols), SELF)
        self.assertEqual(
            self.top("function", self.bundle, *self.symbols, "--weight", "samples", value="total"),
            {"main": 100, "parse": 60, "walk": 60, "draw": 40},
        )
        self.assertEqual(
            self.top("thread,line", self.bundle, *self.symbols, value="self"),
            {("app", 3): 50e6, ("app", 4): 10e6, ("render", 5): 30e6, ("render", 3): 10e6},
        )

    def test_limit_and_sort(self):
        for options, expected in ([], ["parse", "draw"]), (["--sort", "total"], ["main", "parse"]):
            rows = self.json("top", self.bundle, *self.symbols, "--limit", 2, *options)["rows"]
            self.assertEqual([row["function"] for row in rows], expected)

    def test_filters(self):
        for options, expected in [
            (["--thread", "render"], {"draw": 30, "parse": 10}),
            (["--thread", "11"], {"draw": 30, "parse": 10}),
            (["--thread", "a*", "--cpu", "1-3"], {"walk": 10}),
            (["--pid", "app"], SELF),
            (["--time", "45ms-0.065"], {"parse": 5, "walk": 10, "draw": 5}),
            (["--time", "0.09-"], {"parse": 10}),
        ]:
            self.assertEqual(self.top("function", self.bundle, *self.symbols, *options), expected, options)
        for option, value in ("--thread", "nobody"), ("--pid", "99"), ("--cpu", "x"), ("--time", "3-1"), ("--run", "2"):
            self.assertIn(f"{option} {value}", self.refusal("top", self.bundle, option, value))

    def test_trees(self):
        def tree(*options):
            return self.json("tree", self.bundle, *self.symbols, *options)

        self.assertEqual(
            shape(tree()["tree"]),
            {"main": (100, {"walk": (60, {"walk": (50, {"parse": (50, {})})}), "draw": (40, {"parse": (10, {})})})},
        )
        self.assertEqual(
            shape(tree("--bottom-up", "--min", 20, "--depth", 2)["tree"]),
            {"parse": (60, {"walk": (50, {})}), "draw": (30, {"main": (30, {})})},
        )
        around = tree("--function", "walk")
        self.assertEqual(shape(around["callers"]), {"walk": (60, {"main": (60, {})})})
        self.assertEqual(shape(around["callees"]), {"walk": (60, {"walk": (50, {"parse": (50, {})})})})
        self.assertIn("did you mean parse", self.refusal("tree", self.bundle, *self.symbols, "--function", "pars"))

    def test_results_do_not_depend_on_jobs(self):
        outputs = {
            self.fieldprof(
                "tree",
                self.bundle,
                *self.symbols,
                "--jobs",
                jobs,
                env=self.env | {"XDG_CACHE_HOME": str(self.dir / jobs)},
            ).stdout
            for jobs in "128"
        }
        self.assertEqual(len(outputs), 1)

    def test_sql_views(self):
        def rows(query):
            return [tuple(row.values()) for row in self.json("sql", self.bundle, query, *self.symbols)["rows"]]

        self.assertEqual(rows("SELECT function, samples FROM functions"), list(SELF.items()))
        self.assertEqual(
            rows("SELECT thread, count(*), min(seconds) FROM samples GROUP BY 1"),
            [("app", 60, 0), ("render", 40, 0.06)],
        )
        self.assertEqual(
            rows(
                "SELECT sum(samples) FROM costs WHERE stack IN (SELECT stack FROM stack_frames WHERE function = 'draw')"
            ),
            [(40,)],
        )
        counts = {"runs": 1, "samples": 100, "totals": 4, "costs": 4, "functions": len(SELF), "modules": 1,
                  "stack_frames": 4 + 2 + 2 + 3, "losses": 0, "arcs": 0, "findings": 0, "snapshots": 0, "markers": 0}
        self.assertEqual({view: rows(f"SELECT count(*) FROM {view}")[0][0] for view in counts}, counts)

    def test_sql_cannot_write_or_attach(self):
        self.fieldprof("import", self.bundle, "-o", "index.db")
        before = (self.dir / "index.db").read_bytes()
        for query in (
            "DELETE FROM stack",
            "ATTACH 'other.db' AS other",
            "VACUUM INTO 'copy.db'",
            "CREATE TEMP TABLE t (a)",
            "SELECT 1; DROP TABLE stack",
            "PRAGMA user_version = 9",
            "SELECT load_extension('x')",
        ):
            self.refusal("sql", "index.db", query)
        self.assertEqual((self.dir / "index.db").read_bytes(), before)
        self.assertEqual([path.name for path in self.dir.glob("*.db")], ["index.db"])

    def test_an_index_reads_with_plain_sqlite(self):
        self.fieldprof("import", self.bundle, *self.symbols, "-o", "index.db")
        index = sqlite3.connect(self.dir / "index.db")
        self.addCleanup(index.close)
        self.assertEqual(dict(index.execute("SELECT function, samples FROM functions")), SELF)


class Formats(Scenario):
    def on_terminal(self, *args, **env):
        ours, theirs = pty.openpty()
        subprocess.run([PROGRAM, *map(str, args)], stdout=theirs, env=self.env | {"TERM": "xterm"} | env, check=True)
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            return terminal.read(4096).decode()

    def test_text_has_real_units_and_opens_with_what_limits_it(self):
        text = self.fieldprof("top", self.bundle, *self.symbols).stdout
        self.assertRegex(text, r"cpu-clock: 100 samples, 100 ms\n\n.*\n60.0% +60.0 ms +60.0% +60 +parse +app\n")
        self.assertRegex(
            self.fieldprof("top", self.bundle).stdout,
            r"\nwarning: 100.0% of the cost has no name, in /opt/app.*; fix: .*--symbols",
        )
        self.assertIn("--symbols", self.fieldprof("top", self.bundle, "--format", "csv").stderr)

    def test_colour_only_on_a_terminal(self):
        self.assertNotIn("\033", self.fieldprof("top", self.bundle).stdout)
        self.assertIn("\033[", self.on_terminal("top", self.bundle))
        self.assertNotIn("\033", self.on_terminal("top", self.bundle, NO_COLOR="1"))

    def with_name(self, name):
        recording = Recording()
        recording.event(fields=0)
        recording.name(1, name[:15])
        recording.map(1, "//anon", 0x1000, 0x1000)
        recording.sample(1, [0x1000])
        self.write("root/tmp/perf-1.map", f"1000 10 {name}\n".encode(errors="surrogateescape"))
        return [self.write("perf.data", recording.file()), "--sysroot", "root", "--by", "function,thread"]

    def test_long_names_are_shortened_and_fit(self):
        name = (
            "std::vector<int> very::long_namespace::"
            + "Deep" * 20
            + "<std::pair<int, int> >::compute(int, char const*) const"
        )
        text = self.fieldprof("top", *self.with_name(name), env=self.env | {"COLUMNS": "80"}).stdout
        self.assertIn("<…>::compute ", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        self.assertIn(name, self.fieldprof("top", *self.with_name(name), "--full-names").stdout)

    def test_the_outputs_extension_picks_the_format(self):
        self.fieldprof("top", self.bundle, *self.symbols, "-o", "top.json")
        self.assertEqual(json.loads((self.dir / "top.json").read_text())["samples"], 100)

    def test_info_and_reports_show_the_note_and_tags(self):
        bundle = write_tar(
            self.dir / "b.tar", self.members(note="stalls at dawn", board="rover-7", **{"tag.site": "lab"})
        )
        run = self.json("info", bundle)["runs"][0]
        self.assertEqual(
            (run["board"], run["note"], run["tags"], run["duration"]), ("rover-7", "stalls at dawn", "site=lab", 99e6)
        )
        for command in "top", "tree", "symbols":
            self.assertRegex(self.fieldprof(command, bundle).stdout, "rover-7.*stalls at dawn.*site=lab")


class Usage(Scenario):
    def test_a_bad_input_gets_one_line_with_its_name_and_the_cause(self):
        (self.dir / "folder").mkdir()
        cases = {
            "absent": "No such file",
            "folder": "empty",
            self.write("nothing", "").name: "empty",
            self.write("notes.txt", "hello\n").name: "not a bundle",
            str(self.elf.path): "--symbols",
            self.write("short.data", b"PERFILE2h").name: "ends inside its header",
            self.write("cut.gz", self.bundle.read_bytes()[:30]).name: "cut short",
        }
        for name, cause in cases.items():
            for command in "top", "info":
                self.assertRegex(self.refusal(command, name), f"{name}: .*{cause}")

    def test_wrong_usage(self):
        for args, hint in [
            (["frob"], "frob"),
            (["top"], "usage"),
            (["top", self.bundle, "--frob"], "--frob"),
            (["top", self.bundle, "--by", "colour"], "function"),
            (["top", self.bundle, "--limit", "-1"], "--limit"),
            (["top", self.bundle, "--limit"], "needs a value"),
            (["top", self.bundle, "-f", "xls"], "csv"),
            (["export", self.bundle], "folded"),
            (["top", self.bundle, "-o", "top.svg"], "writes no svg"),
            (["top", self.bundle, "--symbols", "absent"], "absent"),
            (["top", self.bundle, "--sysroot", "absent"], "absent"),
            (["verify", self.data], "not a bundle"),
            (["top", self.bundle, "-o", self.bundle], "never overwritten"),
            (["import", self.bundle], "-o"),
            (["top", self.bundle, "-o", "/dev/full"], "No space"),
        ]:
            self.assertIn(hint, self.refusal(*args))

    def test_every_command_has_help_with_examples(self):
        overview = self.fieldprof("--help").stdout
        commands = [line.split()[0] for line in overview.split("Commands:\n")[1].split("\n\n")[0].splitlines()]
        self.assertLessEqual({"info", "verify", "symbols", "top", "tree", "import", "sql", "export"}, set(commands))
        for command in commands:
            self.assertRegex(
                self.fieldprof(command, "--help").stdout,
                f"(?s)Usage: fieldprof {command}.*Examples:\n.*fieldprof {command}",
            )

    def test_a_closed_pipe_ends_it_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run([PROGRAM, "top", self.bundle], stdout=writer, stderr=subprocess.PIPE, env=self.env)
        os.close(writer)
        self.assertEqual(done.stderr, b"")
