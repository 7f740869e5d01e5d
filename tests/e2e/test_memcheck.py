"""Memcheck's output to findings: real runs of a stripped program, and files written by construction."""
import csv
import json
import re
import shutil
import xml.etree.ElementTree as ElementTree

from support import TOP, Case, bundle_members, write_tar
from valgrind_files import (LEAKS, LEAKY, LOAD_MAP, MALLOC, RUNNING, as_users_save, build, document, error, frame,
                            leak, marks, opening, symbols_of, valgrind)

XML = ["--xml=yes", "--xml-file=memcheck.%p.xml", "--log-file=valgrind.log"]
SOURCE = LEAKY.read_text()


def defects(report):
    return sorted((found["kind"], found["line"]) for found in report["findings"] if found["level"] != "note")


def caveats(report):
    return {caveat["kind"]: caveat["what"] for caveat in report["trust"]["caveats"]}


class Sample(Case):
    def test_each_planted_defect_shows_at_its_line(self):
        args = [TOP / "samples/leaky.tar.gz", "--symbols", TOP / "samples/leaky-dbg", "--source", LEAKY.parent]
        report = self.json("findings", *args)
        self.assertEqual(defects(report), marks(SOURCE, "defect"))
        self.assertEqual((report["lost_bytes"], caveats(report)), (5 * 200 + 4 * 16, {}))
        self.assertRegex(self.fieldprof("findings", *args).stdout, r"> +\d+ \| +frame\[length\] = 0x55;")
        sarif = json.loads(self.fieldprof("findings", *args, "--format", "sarif").raw)
        self.assertEqual({result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
                          for result in sarif["runs"][0]["results"]}, {"leaky.c"})

    def test_missing_names_are_reported_and_arrive_late(self):
        self.fieldprof("import", TOP / "samples/leaky.tar.gz", "-o", "kept.db")
        report = self.json("findings", "kept.db")
        self.assertIn("findings have frames with no name, in /usr/bin/leaky", caveats(report)["unnamed"])
        self.assertFalse(any(found["named"] for found in report["findings"]))
        self.assertEqual(defects(self.json("findings", "kept.db", "--symbols", TOP / "samples/leaky-dbg")),
                         marks(SOURCE, "defect"))


class Live(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = build(cls.shared / "one", "leaky", SOURCE)
        cls.symbols = symbols_of(cls.shared / "one")
        cls.xml = valgrind(cls.shared / "xml", *LOAD_MAP, *LEAKS, *XML, cls.program)
        cls.text = valgrind(cls.shared / "text", *LOAD_MAP, *LEAKS, "--time-stamp=yes", "--log-file=log", cls.program)
        cls.rebuilt = build(cls.shared / "two", "leaky", "\n" * 9 + SOURCE, "-O1")

    def test_xml_and_text_agree_with_the_source_and_valgrinds_summary(self):
        log = (self.text / "log").read_text()
        lost = sum(int(n.replace(",", "")) for n in re.findall(r"(?:definitely|indirectly) lost: ([\d,]+)", log))
        for run in self.xml, self.text:
            report = self.json("findings", run, *self.symbols)
            self.assertEqual(defects(report), marks(SOURCE, "defect"))
            self.assertEqual((report["lost_bytes"], report["trust"]["complete"]), (lost, True))
            self.assertEqual({found["count"] for found in report["findings"] if not found["bytes"]}, {1})
            self.assertEqual([(f["function"], f["inlined"]) for f in report["findings"][0]["stacks"][0]["frames"]],
                             [("put_checksum", True), ("send_frame", False), ("main", False)])
            self.assertEqual(self.top("function", run, *self.symbols, value="self"),
                             {"upload": 1000, "take_reading": 48, "start_series": 16})

    def test_logs_read_the_same_however_they_were_saved(self):
        for file in self.text / "log", next(self.xml.glob("*.xml")):
            expected = self.json("findings", file, *self.symbols)["findings"]
            for name, text in as_users_save(file.read_text()):
                with self.subTest(file=file.name, route=name):
                    got = self.json("findings", self.write(f"{name}/{file.name}", text), *self.symbols)["findings"]
                    self.assertEqual([found | {"runs": 0} for found in got],
                                     [found | {"runs": 0} for found in expected])

    def test_without_a_map_the_address_is_inferred_and_marked(self):
        report = self.json("findings", next(self.xml.glob("*.xml")), *self.symbols)
        self.assertEqual(defects(report), marks(SOURCE, "defect"))
        self.assertIn("leaky", caveats(report)["inferred-address"])
        self.assertTrue(report["findings"][0]["stacks"][0]["frames"][0]["inferred"])

    def test_another_build_gives_no_names(self):
        for run, kind in (self.xml, "refused-file"), (next(self.xml.glob("*.xml")), "unnamed"):
            report = self.json("findings", run, *symbols_of(self.shared / "two"))
            self.assertEqual({found["function"] for found in report["findings"]}, {None})
            self.assertIn(kind, caveats(report))

    def test_fingerprints_survive_a_rebuild_and_another_architecture(self):
        def fingerprints(*args):
            return sorted(found["fingerprint"] for found in self.json("findings", *args)["findings"])
        later = valgrind(self.dir / "later", *LOAD_MAP, *LEAKS, *XML, self.rebuilt)
        first = fingerprints(self.xml, *self.symbols)
        self.assertEqual(len(set(first)), len(marks(SOURCE, "defect")))
        self.assertEqual(fingerprints(later, *symbols_of(self.shared / "two")), first)
        self.assertEqual(fingerprints(TOP / "samples/leaky.tar.gz", "--symbols", TOP / "samples/leaky-dbg"), first)

    def test_written_suppressions_work_here_and_in_valgrind(self):
        self.fieldprof("findings", self.xml, *self.symbols, "-o", "all.supp")
        self.fieldprof("findings", self.xml, *self.symbols, "--fail-on", "any", status=1)
        report = self.json("findings", self.text, *self.symbols, "--suppressions", "all.supp", "--fail-on", "any")
        self.assertEqual((report["findings"], report["suppressed"]), ([], len(marks(SOURCE, "defect"))))
        for file in self.program, self.shared / "one/debug/leaky.debug":
            shutil.copy(file, self.dir)
        run = valgrind(self.dir / "again", *LEAKS, f"--suppressions={self.dir}/all.supp", "--log-file=log",
                       self.dir / "leaky")
        self.assertIn("ERROR SUMMARY: 0 errors", (run / "log").read_text())

    def test_a_race_from_helgrind_and_drd(self):
        source = """#include <pthread.h>
            volatile int shared;
            static void *count(void *unused) { shared = 1; return unused; } // defect: race
            int main(void) {
                pthread_t one, two;
                pthread_create(&one, NULL, count, NULL), pthread_create(&two, NULL, count, NULL);
                pthread_join(one, NULL), pthread_join(two, NULL);
            }"""
        program = build(self.dir / "race", "app", source)
        for tool, kind in ("helgrind", "Race"), ("drd", "ConflictingAccess"):
            run = valgrind(self.dir / tool, f"--tool={tool}", *LOAD_MAP, *XML, program)
            report = self.json("findings", run, *symbols_of(self.dir / "race"))
            self.assertIn((kind, marks(source, "defect")[0][1]), defects(report))

    def test_a_static_program_is_never_clean(self):
        program = build(self.dir / "static", "app", "#include <stdlib.h>\nint main(void) { return !malloc(9); }",
                        "-static", "-O0")
        for name, words in ("xml", [*LOAD_MAP, *XML]), ("text", ["--log-file=log"]):
            report = self.json("findings", valgrind(self.dir / name, *words, program), "--fail-on", "leaks", status=1)
            self.assertIn("no-allocations", caveats(report))

    def test_children_inherit_the_map_and_a_crash_comes_first(self):
        source = """#include <stdlib.h>
            #include <sys/wait.h>
            #include <unistd.h>
            int main(int argc, char **argv) {
                volatile char *block = malloc(4);
                if (argc > 1)
                    return block[4]; // defect: InvalidRead
                if (!fork()) {
                    block[5] = 1; // defect: InvalidWrite
                    _exit(0);
                }
                if (wait(NULL) && !fork())
                    execl(argv[0], argv[0], "again", NULL);
                wait(NULL);
                abort(); // defect: FatalSignal
            }"""
        program = build(self.dir / "forks", "app", source, "-O0")
        run = valgrind(self.dir / "run", *LOAD_MAP, "--trace-children=yes", "--log-file=log.%p", "--leak-check=no",
                       program)
        report = self.json("findings", run, *symbols_of(self.dir / "forks"))
        self.assertEqual(defects(report), marks(source, "defect"))
        self.assertEqual(report["findings"][0]["kind"], "FatalSignal")
        self.assertEqual(len({found["runs"][0]["pid"] for found in report["findings"]}), 3)
        self.assertNotIn("inferred-address", caveats(report))


class Written(Case):
    READ = error(1, "InvalidRead", "Invalid read of size 4", frame("parse", 10), frame("main", 20))
    WRITE = error(2, "InvalidWrite", "Invalid write of size 1", frame("Box<int>::put(char)", 30), frame("main", 21))
    LOST = leak("DefinitelyLost", 1500, MALLOC, frame("list", 40), indirect=1200)
    INDIRECT = leak("IndirectlyLost", 1200, MALLOC, frame("node", 50))

    def report(self, content, *args, **options):
        return self.json("findings", self.write("input", content), *args, **options)

    def test_order_counts_and_unknown_kinds(self):
        novel = error(3, "FromTheFuture", "Something new", frame("main", 22))
        report = self.report(document(self.LOST, novel, self.READ, self.WRITE, counts={1: 5, 2: 1, 9: 4}))
        self.assertEqual([(found["kind"], found["count"]) for found in report["findings"]],
                         [("InvalidWrite", 1), ("InvalidRead", 5), ("FromTheFuture", None),
                          ("Leak_DefinitelyLost", None)])

    def test_indirect_bytes_count_once_whether_or_not_they_are_listed(self):
        for records, rows in ([self.LOST], {"list": 1500}), ([self.LOST, self.INDIRECT], {"list": 300, "node": 1200}):
            self.assertEqual(self.report(document(*records))["lost_bytes"], 1500)
            self.assertEqual(self.top("function", "input", value="self"), rows)

    def test_recursion_is_not_taken_for_inlining(self):
        level = frame("step", 5, ip=0x77) + frame("walk", 6, ip=0x77)
        found = self.report(document(error(1, "InvalidRead", "x", frame("leaf", 1), level, level)))["findings"][0]
        self.assertEqual([f["inlined"] for f in found["stacks"][0]["frames"]], [False, True, False, True, False])

    def test_a_cut_file_keeps_every_whole_error_and_fails_gates(self):
        whole = document(self.READ, self.WRITE, self.LOST)
        for end in range(len(opening()), len(whole) - 2, 67):
            report = self.report(whole[:end], "--fail-on", "InvalidFree", status=1)
            self.assertEqual((len(report["findings"]), report["trust"]["complete"]),
                             (whole[:end].count("</error>"), False))

    def test_damage_costs_only_its_own_record(self):
        for broken in self.READ.replace("parse", "a & b"), self.READ[:90]:
            report = self.report(document(broken, self.WRITE))
            self.assertEqual([found["function"] for found in report["findings"]], ["Box<int>::put(char)"])
            self.assertIn("malformed-xml", caveats(report))

    def test_entities_are_never_expanded(self):
        secret = self.write("secret", "confidential")
        text = document(self.READ.replace("parse", "&x;")).replace(
            "<valgrindoutput>", f'<!DOCTYPE v [<!ENTITY x SYSTEM "file://{secret}">]><valgrindoutput>')
        self.assertEqual(self.report(text)["findings"], [])

    def test_odd_names_stay_text_in_every_format(self):
        name = "{λ}<a>&\"b\""
        odd = error(1, "InvalidRead", "Invalid read of size 4", frame(name, 3),
                    extra="<threadname>a<b&\x1b</threadname>")
        found = self.report(document(odd).encode().replace(b"app.c", b"\xff p.c"))["findings"][0]
        self.assertEqual((found["function"], found["runs"][0]["thread"]), (name, "a<b&?"))
        junit = ElementTree.fromstring(self.fieldprof("findings", "input", "--format", "junit").raw)
        self.assertIn(name, junit.find(".//failure").text)
        sarif = json.loads(self.fieldprof("findings", "input", "--format", "sarif").raw)
        place = sarif["runs"][0]["results"][0]["locations"][0]
        self.assertEqual((place["physicalLocation"]["artifactLocation"]["uri"], place["message"]["text"]),
                         ("file:///src/%FF%20p.c", "{{λ}}<a>&\"b\""))

    def test_formats_for_tools(self):
        self.write("input", opening() + RUNNING + self.READ + self.LOST)
        self.assertEqual(self.fieldprof("findings", "input", "--format", "gcc").stdout.splitlines()[:2],
                         ["/src/app.c:10:1: error: Invalid read of size 4, in parse [InvalidRead]",
                          "/src/app.c:20:1: note: called from main"])
        suite = ElementTree.fromstring(self.fieldprof("findings", "input", "--format", "junit").raw)[0]
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], ["3", "2", "1"])
        run = json.loads(self.fieldprof("findings", "input", "--format", "sarif").raw)["runs"][0]
        self.assertFalse(run["invocations"][0]["executionSuccessful"])
        rows = csv.DictReader(self.fieldprof("findings", "input", "--format", "csv").stdout.splitlines())
        self.assertEqual([(row["function"], row["bytes"]) for row in rows], [("parse", "0"), ("list", "1500")])

    def test_runs_that_cannot_be_trusted(self):
        banner = "==7== Memcheck, a memory error detector\n==7== Command: app\n"
        summary = "==7==    definitely lost: 1,024 bytes in 1 blocks\n==7== ERROR SUMMARY: 0 errors\n"
        for kind, content in (("not-started", opening()), ("not-started", "valgrind:  Fatal error at startup: ...\n"),
                              ("one-frame-stacks", document(leak("StillReachable", 8, MALLOC))),
                              ("unfinished", banner), ("leaks-unlisted", (banner + summary).replace("\n", "\r")),
                              ("garbled-log", banner + "==7==\u00a0Invalid read\n==7==    at 0x1: f\n" + summary),
                              ("missing-xml", "--7-- Valgrind options:\n--7--    --xml=yes\n"),
                              ("shared-xml", opening() + RUNNING + document()),
                              ("leaks-unlisted", banner + "==7== LEAK SUMMARY:\n" + summary)):
            with self.subTest(kind):
                self.assertIn(kind, caveats(self.report(content, "--fail-on", "any", status=1)))

    def test_gates(self):
        stop = "<fatal_signal><tid>1</tid><signo>15</signo><signame>SIGTERM</signame></fatal_signal>"
        self.write("input", document(self.READ, stop, leak("StillReachable", 8, MALLOC, frame("main", 2))))
        for rule in "leaks", "InvalidWrite":
            self.fieldprof("findings", "input", "--fail-on", rule)
        for rule in "errors", "leaks,invalidread", "Leak_StillReachable":
            self.assertIn(": 1 finding", self.fieldprof("findings", "input", "--fail-on", rule, status=1).stderr)
        self.assertIn("InvalidReed", self.refusal("findings", "input", "--fail-on", "InvalidReed"))
        self.assertIn("no run here was checked", self.refusal("findings", TOP / "samples/leaky-heap.tar.gz"))

    def test_suppression_patterns(self):
        new = frame("operator new[](unsigned long)", obj="/x/vgpreload_memcheck.so")
        content = document(self.READ, leak("DefinitelyLost", 8, new, frame("ns::make(int)", 7), frame("main", 8)))
        for body, suppressed in (("Memcheck:Addr4\nfun:pa?s*", 1), ("Memcheck:Addr8\nfun:parse", 0),
                                 ("Memcheck:Addr4\nfun:main", 0),
                                 ("Helgrind,Memcheck:Addr4\n...\nsrc:app.c:20", 1), ("Helgrind:Addr4\nobj:*", 0),
                                 ("Memcheck:Leak\nfun:_Zna*\nfun:_ZN2ns4makeEi\nobj:/opt/*", 1),
                                 ("Memcheck:Leak\nmatch-leak-kinds: possible,reachable\n...", 0)):
            with self.subTest(body):
                self.write("s.supp", f"\ufeff# why\n{{\n  name\n{body}\n}}\n".replace("\n", "\r\n"))
                self.assertEqual(self.report(content, "--suppressions", "s.supp")["suppressed"], suppressed)
        self.write("s.supp", "{\nname\nfun:main\n}\n")
        self.assertIn("s.supp:3: expected TOOL:TYPE", self.refusal("findings", "input", "--suppressions", "s.supp"))

    def test_a_fleet_lists_each_finding_once_with_its_boards_and_releases(self):
        moved = self.READ.replace("<line>10<", "<line>15<")
        runs = ("north", "1.0", [self.READ, self.WRITE]), ("south", "2.0", [moved]), ("east", "2.0", [])
        bundles = [write_tar(self.dir / f"{board}.tar",
                             bundle_members({"runs/1/m.xml": document(*records, counts={1: 2})},
                                            board=board, **{"tag.release": release}))
                   for board, release, records in runs]
        self.fieldprof("import", *bundles, "-o", "fleet.db")
        self.assertEqual([(found["kind"], found["count"], found["boards"], found["releases"])
                          for found in self.json("findings", "fleet.db")["findings"]],
                         [("InvalidWrite", None, "north", "1.0"), ("InvalidRead", 4, "north, south", "1.0, 2.0")])
        self.assertIn("in 2 of 3 runs; boards: north, south", self.fieldprof("findings", "fleet.db").stdout)
        self.fieldprof("findings", "fleet.db", "--run", "release=2.0", "--fail-on", "InvalidWrite")
