"""A log is held against Valgrind's own totals, and is found wherever it starts. The programs run under Valgrind."""
import gzip
import lzma
import re

from support import Case, sh
from valgrind_files import document, error, frame, valgrind

PROGRAM = """#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/memcheck.h>
char *volatile last, *volatile kept;
void drop(void) { last = malloc(100); last = NULL; }
void overrun(void) { volatile char *block = malloc(1); block[1] = 0; free((void *)block); }
int main(int argc, char **argv) {
    free(malloc(1));
    for (char *step = argv[1]; *step; step++)
        switch (*step) {
        case 'd': drop(); break;
        case 'D': drop(); break;
        case 'w': overrun(); break;
        case 'W': overrun(); break;
        case 'k': kept = malloc(7); break;
        case 'i': kept = (char *)malloc(64) + 8; break;
        case 'K': free(kept); break;
        case 'c': VALGRIND_DO_LEAK_CHECK; break;
        case 'a': VALGRIND_DO_CHANGED_LEAK_CHECK; break;
        case 'p': VALGRIND_PRINTF_BACKTRACE("%s\\n", "Invalid read <error> <pid>1</pid>"); break;
        case 'n': VALGRIND_PRINTF("no newline:"); break;
        case 'f': if (fork()) { wait(NULL); return 0; } break;
        case 'x': execl("/bin/true", "true", NULL);
        }
}
"""
TEXT = ["--log-file=log"]
XML = ["--xml=yes", "--xml-file=log"]
ALL = ["--show-leak-kinds=all"]
CHATTER = "".join(f"test {number} passed\n" for number in range(6000))


def without_report(log, heading, pid=r"\d+"):
    shortened, count = re.subn(rf"(?ms)^=={pid}== {heading}.*?== \n", "", log, count=1)
    assert count == 1
    return shortened


class Totals(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.shared / "app.c").write_text(PROGRAM)
        sh("gcc", "-g", "-o", cls.shared / "app", cls.shared / "app.c")

    def record(self, steps, *options):
        folder = self.dir / f"run{len(list(self.dir.iterdir()))}"
        return valgrind(folder, "--leak-check=full", "--read-inline-info=no", *options, self.shared / "app", steps)

    def log(self, steps, *options):
        return (self.record(steps, *TEXT, *options) / "log").read_text()

    def read(self, log, *args, **options):
        """([(kind, bytes or count)], {kind of caveat: count})"""
        report = self.json("findings", self.write("input", log) if isinstance(log, str) else log, *args, **options)
        return (sorted((found["kind"], found["bytes"] or found["count"]) for found in report["findings"]),
                {caveat["kind"]: caveat["count"] for caveat in report["trust"]["caveats"]
                 if caveat["severity"] != "note" and caveat["kind"] not in ("unnamed", "unverified")})

    def test_only_the_last_leak_check_counts(self):
        for options in TEXT, TEXT + ["-q"], XML:
            with self.subTest(options):
                log = self.record("kdcdcDaKa", *ALL, *options) / "log"
                self.assertEqual(self.read(log), ([("Leak_DefinitelyLost", 100), ("Leak_DefinitelyLost", 200)], {}))
                self.assertEqual(self.top("function", log, value="self"), {"drop": 300})

    def test_blocks_that_are_freed_after_a_check_are_no_findings(self):
        for options in TEXT, XML:
            self.assertEqual(self.read(self.record("kcK", *ALL, *options) / "log"), ([], {}))

    def test_lists_of_changes_update_the_check_before(self):
        found, caveats = self.read(self.log("kdDcdKax", *ALL))
        self.assertEqual(found, [("Leak_DefinitelyLost", 100), ("Leak_DefinitelyLost", 200)])
        self.assertEqual(list(caveats), ["unfinished"])

    def test_lost_lines_are_noticed_in_each_process(self):
        log = self.log("wdfW")
        parent, child = dict.fromkeys(re.findall(r"==(\d+)==", log))
        self.assertEqual(self.read(log)[1], {})
        self.assertEqual(self.read(without_report(log, "Invalid write", child))[1], {"errors-unlisted": 1})
        self.assertIn("errors-unlisted", self.read(without_report(log, "Invalid write", parent))[1])
        self.assertEqual(self.read(without_report(log, "100 bytes", parent))[1],
                         {"errors-unlisted": 1, "leaks-unlisted": 100})
        self.read(without_report(log, "Invalid write", child), "--fail-on", "InvalidRead", status=1)

    def test_a_fork_with_a_log_of_its_own_counts_its_parents_errors(self):
        folder = self.record("wf", "--log-file=log.%p")
        self.assertEqual(self.read(folder), ([("InvalidWrite", 1)], {}))
        child = next(log for log in folder.iterdir() if "Invalid" not in log.read_text())
        self.assertEqual(self.read(child), ([], {"errors-unlisted": 1}))

    def test_the_list_at_the_end_replaces_a_lost_report(self):
        self.assertEqual(self.read(without_report(self.log("www", "-s"), "Invalid write")), ([("InvalidWrite", 3)], {}))

    def test_the_summary_gives_the_count_of_a_single_error(self):
        self.assertEqual(self.read(self.log("wwwwd"))[0], [("InvalidWrite", 4), ("Leak_DefinitelyLost", 100)])

    def test_options_that_change_what_is_counted_are_no_damage(self):
        self.assertEqual(self.read(self.log("kd", *ALL, "--errors-for-leak-kinds=all"))[1], {})
        log = self.log("i", "--show-leak-kinds=definite")
        self.assertEqual(self.read(log, "--fail-on", "errors,Leak_DefinitelyLost"),
                         ([], {"possible-leaks-unlisted": 64}))
        self.read(log, "--fail-on", "leaks", status=1)

    def test_without_a_leak_check_leaks_are_not_known(self):
        self.assertEqual(self.read(self.log("d", "--leak-check=no"), "--fail-on", "leaks", status=1),
                         ([], {"leaks-unlisted": 100}))

    def test_xml_is_held_against_its_counts(self):
        read = error(1, "InvalidRead", "Invalid read of size 4", frame("main", 3))
        counted = document(read, counts={1: 1, 2: 5}).replace("</valg", "<suppcounts></suppcounts></valg")
        summary = "<error_summary><errors>3</errors><error_contexts>3</error_contexts></error_summary>"
        self.assertEqual(self.read(counted)[1], {"errors-unlisted": 1})
        self.assertEqual(self.read(document(read, summary))[1], {"errors-unlisted": 2})

    def test_the_programs_own_messages_are_no_damage(self):
        for options in TEXT, XML:
            self.assertEqual(self.read(self.record("pnwp", *options) / "log"), ([("InvalidWrite", 1)], {}))

    def test_a_zero_size_allocation(self):
        log = ("==7== Unsafe allocation with size of zero is implementation-defined\n"
               "==7==    at 0x10: main (a.c:1)\n==7== \n==7== ERROR SUMMARY: 1 errors from 1 contexts\n")
        self.assertEqual(self.read(log), ([("InvalidSize", 1)], {}))
        written = self.fieldprof("findings", "input", "--format", "suppressions").stdout
        self.assertIn("Memcheck:UnsafeZeroSize\n", written)
        for text in written, written.replace("UnsafeZeroSize", "BadSize"):
            self.assertEqual(self.read(log, "--suppressions", self.write("known.supp", text)), ([], {}))

    def test_output_is_found_after_any_amount_of_other_text(self):
        log, xml = self.log("w"), (self.record("w", *XML) / "log").read_text()
        for text in CHATTER + log, CHATTER + xml, "==9== DHAT, a dynamic tool\n" + log:
            self.assertEqual(self.read(text), ([("InvalidWrite", 1)], {}))
        self.assertEqual(self.read(self.write("rotated/log", "\0" * 70000 + log).parent)[0], [("InvalidWrite", 1)])
        self.assertEqual(self.read("$ cat log\n" + xml + CHATTER + log)[0], [("InvalidWrite", 1)] * 2)

    def test_files_that_no_importer_took_are_named(self):
        self.write("logs/unit1.log", self.log("k"))
        self.write("logs/app", (self.shared / "app").read_bytes())
        self.assertNotIn("unread-files", self.caveats("logs"))
        self.write("logs/unit2.log.gz", gzip.compress(CHATTER.encode()))
        self.write("logs/notes/chatter", CHATTER)
        self.write("logs/unit3.log", "")
        said = self.fieldprof("findings", "logs", "--fail-on", "errors").stdout
        self.assertRegex(said, r"warning: not read, .*: notes/chatter, unit2.log.gz;")
        self.assertIn("empty, so not read: unit3.log", said)

    def test_compressed_logs_in_a_folder_or_an_archive_are_read(self):
        log = self.log("w").encode()
        packed = self.write("logs/1.log.gz", gzip.compress(log)).read_bytes()
        self.assertEqual(self.read(self.dir / "logs"), ([("InvalidWrite", 1)], {}))
        self.write("logs/1.log", log)
        self.assertEqual(self.read(self.dir / "logs"), ([("InvalidWrite", 1)], {}))
        self.write("logs/2.log.xz", lzma.compress(CHATTER.encode() + log))
        sh("tar", "czf", self.dir / "logs.tgz", "-C", self.dir, "logs")
        for path in "logs", "logs.tgz":
            self.assertEqual(self.read(self.dir / path), ([("InvalidWrite", 2)], {}))
        self.write("cut/clean.log", self.log("k"))
        self.write("cut/1.log.gz", packed[:40])
        said = self.fieldprof("findings", "cut", "--fail-on", "errors", status=1).stdout
        self.assertIn("1.log.gz cannot be unpacked whole", said)

    def test_massif_after_other_text_twice_and_with_a_snapshot_lost(self):
        folder = valgrind(self.dir / "run", "--tool=massif", "--massif-out-file=out", self.shared / "app", "ddkK")
        text = (folder / "out").read_text()
        self.assertEqual(self.top("run", self.write("two", CHATTER + text + text), value="self"), {1: 207, 2: 207})
        self.write("gap", re.sub(r"(?s)snapshot=1\n.*?(?=snapshot=2)", "", text))
        self.assertEqual(self.caveats("gap")["damaged-snapshots"]["count"], 1)

    def test_an_xtree_is_one_moment(self):
        xtree = self.record("wwwdk", "--xtree-memory=full", "--xtree-memory-file=x.ms") / "x.ms"
        heap = self.json("heap", xtree)
        self.assertEqual(([snapshot["heap"] for snapshot in heap["snapshots"]], heap["peak"]), ([107], None))
        self.assertIn("xtree", self.caveats(xtree))

    def test_a_load_map_that_passes_the_limit_by_inheritance(self):
        loads = "".join(f"--{pid}-- Reading syms from /{n}.so\n--{pid}--    svma 0x0, avma {n:x}000\n"
                        for pid in (1, 2) for n in range(3000))
        log = loads + "==2== Parent PID: 1\n==2== Invalid free()\n==2==    at 0x1010: f (in /1.so)\n==2== \n"
        self.assertEqual(self.read("--1-- Valgrind options:\n" + log)[1], {"load-map-too-large": 1})
