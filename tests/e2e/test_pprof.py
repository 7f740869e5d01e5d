"""pprof's profiles."""
import gzip

from cost_files import CPU_SAMPLES, CPU_TYPES, pprof
from heap_files import call_in
from support import TOP, Case, sh


class Pprof(Case):
    def test_stacks_units_and_labels(self):
        for name, data in (("a", gzip.compress(pprof(CPU_TYPES, CPU_SAMPLES))),
                           ("b", pprof(CPU_TYPES, CPU_SAMPLES, is_packed=False))):
            path = self.write(name, data)
            self.assertEqual(self.folded(path), {"stage=sort;main;outer;inner": 3, "ui stage=draw;main": 1})
            self.assertEqual(self.top("function,line", path, "--thread", "*=sort", value="self"), {("inner", 4): 30000})

    def test_a_heap_profile_is_a_snapshot(self):
        types = [("alloc_objects", "count"), ("alloc_space", "bytes"), ("inuse_objects", "count"),
                 ("inuse_space", "bytes")]
        path = self.write("h", pprof(types, [([1, 2], [9, 900, 2, 200], {}), ([2], [5, 5000, 0, 0], {})]))
        self.assertEqual(self.top("function", path), {"inner": 2})
        self.assertEqual(self.top("function", path, "--event", "alloc_space", value="self"),
                         {"inner": 900, "main": 5000})
        self.assertEqual(self.json("heap", path)["tree"]["bytes"], 200)

    def test_an_address_without_a_name_is_named_here(self):
        sh("gcc", "-O1", "-g", "-o", self.dir / "app", TOP / "tests/e2e/programs/grower.c")
        path = self.write("p", pprof(CPU_TYPES, [([3], [1, 1], {})], offset=call_in(self.dir / "app", "open_session")))
        self.assertEqual(self.top("function", path, "--symbols", "app"), {"open_session": 1})

    def test_our_own_export_reads_back(self):
        for source in ([TOP / "samples/slow.tar.gz", "--symbols", TOP / "samples/rootfs-dbg"],
                       [TOP / "samples/slow.tar.gz"], [TOP / "samples/leaky-heap.tar.gz"]):
            self.fieldprof("export", *source, "--format", "pprof", "-o", "out.pb.gz")
            for keys, value in ("thread,module,function,line", "self"), ("function", "samples"):
                self.assertEqual(self.top(keys, "out.pb.gz", value=value), self.top(keys, *source, value=value))
            ours, theirs = (self.top("function", *words, value="total") for words in (["out.pb.gz"], source))
            self.assertEqual({name: ours[name] for name in theirs if name}, {k: v for k, v in theirs.items() if k})

    def test_damage(self):
        whole = pprof(CPU_TYPES, CPU_SAMPLES)
        for kind, data in (("truncated", whole[:-3]), ("broken-references", pprof(CPU_TYPES, [([9], [1, 1], {})])),
                           ("damaged-samples", pprof(CPU_TYPES, [([1], [1], {})])),
                           ("negative-values", pprof(CPU_TYPES, [([1], [1, -5], {})]))):
            self.assertEqual(self.caveats(self.write("d", data))[kind]["severity"], "incomplete")
        self.assertIn("table of strings", self.refusal("top", self.write("d", whole[:60])))
