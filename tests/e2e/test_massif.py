"""Massif's output to `heap` and the profile commands."""
import re

from support import TOP, Case
from valgrind_files import LEAKY, LOAD_MAP, as_users_save, build, marks, symbols_of, valgrind

TREE = """n3: 1000 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 n1: 600 0x401: grab (app.c:3)
  n2: 600 0x401: load(char const*) (app.c:9)
   n0: 500 0x502: main (app.c:20)
   n0: 100 in 2 places, all below massif's threshold (1.00%)
 n0: 390 0x603: ??? (in /opt/my lib (new)/x.so)
 n0: 10 in 1 place, below massif's threshold (1.00%)
"""


def profile(*snapshots, unit="ms"):
    return f"desc: --stacks=yes\ncmd: /opt/app\ntime_unit: {unit}\n" + "".join(
        f"#-----------\nsnapshot={n}\n#-----------\ntime={n * 10}\nmem_heap_B={heap}\nmem_heap_extra_B=8\n"
        f"mem_stacks_B={stacks}\nheap_tree={tree}" for n, (heap, stacks, tree) in enumerate(snapshots))


PROFILE = profile((0, 0, "empty\n"), (1000, 16, "peak\n" + TREE), (1010, 64, "empty\n"))


def outline(node):
    return node["bytes"], node["function"], [outline(child) for child in node["children"]]


class Written(Case):
    def test_snapshots_and_the_tree(self):
        heap = self.json("heap", self.write("massif.out.5", PROFILE))
        self.assertEqual([(s["time"], s["heap"], s["extra"], s["stacks"]) for s in heap["snapshots"]],
                         [(0, 0, 8, 0), (10, 1000, 8, 16), (20, 1010, 8, 64)])
        below = "[below Massif's threshold]"
        self.assertEqual(outline(heap["tree"]), (1000, None, [
            (600, "grab", [(600, "load(char const*)", [(500, "main", []), (100, below, [])])]),
            (390, None, []), (10, below, [])]))
        self.assertEqual([(site["inlined"], site["module"]) for site in heap["tree"]["children"][:2]],
                         [(True, None), (False, "/opt/my lib (new)/x.so")])
        self.assertEqual(self.top("function", "massif.out.5", value="self"), {"grab": 600, None: 390, below: 10})

    def test_the_marked_peak_and_the_largest_snapshot(self):
        self.assertRegex(self.fieldprof("heap", self.write("m", PROFILE)).stdout,
                         "Marked peak: 1000 B heap.* snapshot 1, after 10.0 ms. Largest: 1010 B heap.* snapshot 2")
        heap = self.json("heap", "m", "--snapshot", "largest")
        self.assertEqual((heap["peak"], heap["snapshot"], heap["tree"]), (1, 2, None))
        self.assertIn("3 snapshots", self.refusal("heap", "m", "--snapshot", "3"))

    def test_it_reads_the_same_however_it_was_saved(self):
        expected = self.json("heap", self.write("m", PROFILE))
        for name, text in as_users_save(PROFILE):
            got = self.json("heap", self.write(name, text))
            self.assertEqual((got["snapshots"], got["tree"], got["trust"]["complete"]),
                             (expected["snapshots"], expected["tree"], True), name)

    def test_runs_that_cannot_be_trusted(self):
        for kind, text in (("damaged-snapshots", PROFILE[:PROFILE.index(" n0: 390")]),
                           ("damaged-snapshots", PROFILE[:-30]),
                           ("no-allocations", profile((0, 0, "empty\n"))),
                           ("one-frame-stacks", profile((9, 0, "peak\nn1: 9 (heap)\n n0: 9 0x0: ???\n")))):
            trust = self.json("heap", self.write("m", text))["trust"]
            self.assertEqual((trust["complete"], trust["caveats"][0]["kind"]), (False, kind))


class Recorded(Case):
    def test_the_sample_shows_each_site_at_its_line(self):
        heap = self.json("heap", TOP / "samples/leaky-heap.tar.gz", "--symbols", TOP / "samples/leaky-dbg")
        self.assertEqual(heap["trust"]["caveats"], [])
        self.assertEqual(sorted((str(site["bytes"]), site["line"]) for site in heap["tree"]["children"]),
                         marks(LEAKY.read_text(), "peak"))

    def test_an_unloaded_plugin_keeps_its_memory(self):
        folder, head = self.dir / "build", "#include <stdlib.h>\nvolatile int n;\n"
        first = build(folder, "first.so", head + "static void *early(void) { return malloc(70000); }\n"
                      "void *run(void) { return early(); }", "-shared", "-fPIC", "-O0")
        second = build(folder, "second.so", head + "static void *late(void) { n++; n *= 3; return malloc(30000); }\n"
                       "void *run(void) { return late(); }", "-shared", "-fPIC", "-O0")
        host = build(folder, "host", """#include <dlfcn.h>
            #include <stdlib.h>
            int main(int argc, char **argv) {
                for (int i = 1; i < argc; i++) {
                    void *plugin = dlopen(argv[i], RTLD_NOW);
                    ((void *(*)(void))dlsym(plugin, "run"))();
                    if (i == 1)
                        dlclose(plugin);
                }
                free(malloc(1));
            }""", "-O0")
        run = valgrind(self.dir / "run", "--tool=massif", *LOAD_MAP, "--log-file=log.%p", "--peak-inaccuracy=0", host,
                       first, second)
        self.assertRegex(next(run.glob("massif.out.*")).read_text(), re.compile(r"70000 0x\w+: .*second.so"))
        sites = self.json("heap", run, *symbols_of(folder))["tree"]["children"]
        self.assertEqual([(site["bytes"], site["function"], site["module"]) for site in sites[:2]],
                         [(70000, "early", str(first)), (30000, "late", str(second))])
        unaided = self.json("heap", run)
        self.assertIsNone(unaided["tree"]["children"][0]["module"])
        self.assertIn("contested-address", [caveat["kind"] for caveat in unaided["trust"]["caveats"]])
