"""Code without names, told apart by the entries of its unwind table."""
import gzip

from builds import SymbolCase, recording_of
from support import Elf, sh

SOURCE = """volatile int sink;
#define KEPT static __attribute__((noinline))
KEPT void cold(void) { sink = 1; sink = 2; }
KEPT void warm(void) { cold(); sink = 3; }
KEPT void hot(void) { volatile int room[9]; room[sink] = 4; warm(); sink = 5; }
void _start(void) { hot(); sink = 6; }
"""
SAMPLES = {"cold": 1, "warm": 3, "hot": 6}


class Ranges(SymbolCase):
    def build(self, target="x86_64-linux-gnu", *flags, strip="--strip-all"):
        self.folder = self.dir / f"{target}{strip}"
        whole, self.stripped = self.folder / "whole", self.folder / "app"
        self.write(whole, b"")
        sh("clang", f"--target={target}", "-O1", "-fuse-ld=lld", "-nostdlib", "-static", "-Wl,--build-id",
           "-Wl,--eh-frame-hdr,--unresolved-symbols=ignore-all", "-fasynchronous-unwind-tables", *flags,
           self.write("app.c", SOURCE), "-o", whole)
        sh("llvm-objcopy", strip, whole, self.stripped)
        elf = Elf(whole)
        self.start = {name: elf.address(name) & ~1 for name in [*SAMPLES, "_start"]}
        self.label = {name: f"[app+{address:#x}]" for name, address in self.start.items()}
        chains = [[self.start[name] + 2 * (n % 3), self.start["_start"] + 6]
                  for name, count in SAMPLES.items() for n in range(count)]
        data = recording_of(elf, chains, target.split("-")[0], big_endian=target.startswith("powerpc"))
        return [self.write(self.folder / "perf.data", data), "--symbols", self.stripped]

    def assert_split(self, *arguments):
        rows = [row for row in self.json("top", *arguments)["rows"] if row["samples"]]
        self.assertEqual([(row["function"], row["address"], row["samples"]) for row in rows],
                         [(None, hex(self.start[name]), SAMPLES[name]) for name in ("hot", "warm", "cold")])

    def test_each_kind_of_table_gives_a_row_per_function(self):
        self.assert_split(*self.build())
        self.assert_split(*self.build(strip="--strip-sections"))
        self.assert_split(*self.build("aarch64-linux-gnu"))
        self.assert_split(*self.build("powerpc-linux-gnu"))
        self.assert_split(*self.build("armv7l-linux-gnueabihf", "-mthumb"))

    def test_every_view_shows_the_ranges_and_they_still_count_as_unnamed(self):
        arguments = self.build()
        self.assertEqual({stack.split(";", 1)[1]: count for stack, count in self.folded(*arguments).items()},
                         {f"{self.label['_start']};{self.label[name]}": count for name, count in SAMPLES.items()})
        exports = [["export", "--format", form] for form in ("speedscope", "callgrind", "trace", "svg")]
        for command, *options in [["top"], ["tree"], ["tree", "--function", self.label["hot"]], *exports]:
            self.assertIn(self.label["hot"], self.fieldprof(command, *arguments, *options).stdout, options)
        pprof = gzip.decompress(self.fieldprof("export", *arguments, "--format", "pprof").raw)
        self.assertIn(self.label["hot"].encode(), pprof)
        self.assertEqual(self.json("top", *arguments)["trust"]["named_share"], 0)

    def test_disassembly_opens_on_the_hottest(self):
        arguments = self.build()
        for choice, name in (["--limit", 1], "hot"), ([self.label["warm"]], "warm"):
            instructions = self.json("annotate", arguments[0], *choice, *arguments[1:], "--asm")["instructions"]
            self.assertEqual(instructions[0]["address"], hex(self.start[name]))
            self.assertEqual(sum(instruction["samples"] for instruction in instructions), SAMPLES[name])

    def test_a_binary_that_arrives_late_splits_the_row_and_a_debug_file_names_it(self):
        data, *symbols = self.build()
        self.fieldprof("import", data, "-o", "index.db")
        self.assertNotIn("address", self.json("top", "index.db")["rows"][0])
        self.fieldprof("import", *symbols, "-o", "index.db")
        self.assert_split("index.db")
        self.assertEqual(self.top("function", "index.db", "--symbols", self.folder / "whole"), SAMPLES)
