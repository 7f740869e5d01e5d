"""One small recording with known costs, as a bare file and as a bundle."""
from perfdata import LOAD_BIAS, Recording
from support import Case, Elf, bundle_members, listing, sh, split_debug, write_tar

SOURCE = """volatile int sink;
#define KEPT __attribute__((noinline))
KEPT void parse(void) { sink = 1; sink = 2; }
KEPT void walk(void) { parse(); sink = 3; }
KEPT void draw(void) { sink = 4; sink = 5; }
int main(void) { walk(); draw(); return sink; }
"""
# thread, CPU, stack (leaf first), samples of 1 ms; recorded in this order, a millisecond apart
COSTS = [
    ("app", 0, ("parse", "walk", "walk", "main"), 50),
    ("app", 1, ("walk", "main"), 10),
    ("render", 1, ("draw", "main"), 30),
    ("render", 1, ("parse", "draw", "main"), 10),
]
SELF = {"parse": 60, "draw": 30, "walk": 10}


class Scenario(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.shared / "app.c").write_text(SOURCE)
        sh("cc", "-O1", "-g", "-fpie", "-pie", "-Wl,--build-id", "app.c", "-o", "app", cwd=cls.shared)
        cls.elf = Elf(cls.shared / "app")
        split_debug(cls.elf.path, cls.shared / "root/opt/app", cls.shared / "dbg/app.debug")
        cls.symbols = ["--symbols", cls.shared / "dbg"]
        cls.data = cls.shared / "perf.data"
        cls.data.write_bytes(cls.recording().file())
        cls.bundle = write_tar(cls.shared / "slow.tar.gz", cls.members())

    @classmethod
    def recording(cls, costs=COSTS, **options):
        recording = Recording(None)
        recording.name(10, "app")
        recording.map_elf(10, "/opt/app", cls.elf, **options)
        for thread, cpu, stack, count in costs:
            tid = 10 if thread == "app" else 11
            recording.name(10, thread, tid=tid, time=recording.now)
            chain = [LOAD_BIAS + cls.elf.address(name) + (depth > 0) for depth, name in enumerate(stack)]
            for _ in range(count):
                recording.sample(10, chain, tid=tid, cpu=cpu, period=10**6)
        return recording

    @classmethod
    def members(cls, data=None, **manifest):
        return bundle_members(
            {
                "modules": listing(cls.elf, "/opt/app"),
                "root/opt/app": (cls.shared / "root/opt/app").read_bytes(),
                "runs/1/run": "tool=perf\n",
                "runs/1/perf.data": data or cls.data.read_bytes(),
            },
            **manifest
        )
