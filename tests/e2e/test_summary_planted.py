"""The first conclusion names the planted function and line, wherever below it the cost lies. Recorded by perf."""
import shutil
import subprocess

from support import TOP, Case, sh

COMPILERS = {"c": ["cc", "-O2", "-g"], "cpp": ["c++", "-O2", "-g"], "rs": ["rustc", "-O", "-g"]}


class Planted(Case):
    def assert_named(self, language, function, words, needs_kernel=False):
        source, program = TOP / f"tests/programs/planted/planted.{language}", self.shared / f"planted-{language}"
        if not shutil.which(COMPILERS[language][0]) or not shutil.which("perf"):
            self.skipTest(f"this needs perf and {COMPILERS[language][0]}")
        if not program.exists():
            sh(*COMPILERS[language], source, "-o", program)
        event = "cpu-clock:uk" if needs_kernel else "cpu-clock:u"
        record = ["perf", "record", "-N", "-o", "perf.data", "-e", event, "-F", "999", "--call-graph", "dwarf",
                  program, function]
        if subprocess.run(record, capture_output=True, cwd=self.dir, env=self.env).returncode:
            self.skipTest(f"perf may not record {event} here")
        if needs_kernel and "[kernel.kallsyms]" not in self.top("module", "perf.data"):
            self.skipTest("perf may not sample the kernel here")
        line = 1 + next(number for number, text in enumerate(source.read_text().splitlines())
                        if text.endswith(f"planted: {function}"))
        first = self.json("summary", "perf.data")["conclusions"][0]
        self.assertEqual((first["kind"], first["file"], first["line"]), ("cpu", str(source), line), first)
        self.assertRegex(first["function"], rf"\b{function}\b")
        self.assertRegex(first["headline"], words)
        self.assertGreater(first["share"], 0.6)
        self.assertLessEqual(len(self.fieldprof("perf.data").stdout.splitlines()), 30)

    def test_c_in_libc(self):
        self.assert_named("c", "copy_frame", "copying: mem(move|cpy)")

    def test_c_in_the_kernel(self):
        self.assert_named("c", "map_buffer", "mmap|munmap", needs_kernel=True)

    def test_cpp_in_libc(self):
        self.assert_named("cpp", "audit_accounts", "allocating|copying")

    def test_cpp_in_the_inlined_standard_library(self):
        self.assert_named("cpp", "rank_scores", "std::inner_product")

    def test_cpp_in_the_kernel(self):
        self.assert_named("cpp", "read_noise", "read", needs_kernel=True)

    def test_rust_in_libc(self):
        self.assert_named("rs", "copy_frame", "copying: mem(move|cpy)")

    def test_rust_in_the_inlined_standard_library(self):
        self.assert_named("rs", "checksum", "fold")

    def test_rust_in_the_kernel(self):
        self.assert_named("rs", "read_noise", "read", needs_kernel=True)
