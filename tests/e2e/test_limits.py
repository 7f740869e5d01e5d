"""Past a limit, a quick refusal; below it, time and memory in line with the input. All under `ulimit -v` and -t."""
import gzip
import resource
import struct
import subprocess
import tarfile
import zlib
from pathlib import Path

from perfdata import LOAD_BIAS, Recording
from scenario import SELF, Scenario
from support import PROGRAM, TOP, bundle_members, sh, write_tar

IS_SANITIZED = any(mark in Path(PROGRAM).read_bytes() for mark in (b"__asan_init", b"__tsan_init"))
GIB = 1 << 30


def confine():
    resource.setrlimit(resource.RLIMIT_CPU, (100 if IS_SANITIZED else 20,) * 2)
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (GIB, GIB))


def header(name, size=0, **fields):
    entry = tarfile.TarInfo(name)
    entry.size = size
    for key, value in fields.items():
        setattr(entry, key, value)
    return entry.tobuf(tarfile.GNU_FORMAT)


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def massif(tree):
    head = "desc: (none)\ncmd: app\ntime_unit: i\n#-----------\nsnapshot=0\n#-----------\ntime=0\n"
    return head + "mem_heap_B=8\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=peak\n" + tree


class Confined(Scenario):
    def fieldprof(self, *args, **options):
        return super().fieldprof(*args, "--jobs", 2, preexec_fn=confine, **options)


class Past(Confined):
    def test_unpacked_size(self):
        zeros = zstd(bytes(16 << 20))
        link = header("link", type=tarfile.LNKTYPE, linkname="zeros")
        bombs = {
            "announced": zstd(header("zeros", 1024 * GIB)) + zeros * 100,
            "one stream": zeros * 4096,
            "between members": zstd(header("empty")) + zeros * 4096,
            "links": zstd(header("zeros", 16 << 20)) + zeros + zstd(link * 1000 + bytes(1024)),
        }
        for name, data in bombs.items():
            self.assertIn("2000 times its size", self.refusal("verify", self.write(name, gzip.compress(data))), name)

    def test_nested_archives_share_one_limit(self):
        inner = zstd(header("zeros", 256 << 20)) + zstd(bytes(16 << 20)) * 16 + zstd(bytes(1024))
        self.write("symbols.tar.zst", zstd((header("inner.zst", len(inner)) + inner + bytes(-len(inner) % 512)) * 500))
        self.assertIn("2000 times its size", self.module("/opt/app", self.data, "-s", "symbols.tar.zst")["reason"])

    def test_layers_of_compression(self):
        self.assertIn("several times", self.refusal("top", self.write("b", zstd(zstd(self.data.read_bytes())))))

    def test_members(self):
        many = zstd(header("folder", type=tarfile.DIRTYPE) * 10000) * 101
        self.assertIn("more than 1000000 members", self.refusal("top", self.write("many", many)))
        self.assertIn("more than 4096 bytes", self.refusal("top", write_tar(self.dir / "b.tar", {"n" * 5000: b""})))

    def test_facts(self):
        for facts in {"note": "x" * 300000}, {"note": "x\nnote=" * 5000}, {f"key{n}": 1 for n in range(300)}:
            bundle = write_tar(self.dir / "b.tar", self.members(**facts))
            self.assertIn("its manifest has more", self.refusal("top", bundle))
        runs = {f"runs/{n}/massif.out": massif("n0: 8 all\n") for n in range(400)}
        bundle = write_tar(self.dir / "b.tar", bundle_members(runs, note="x" * 200000))
        self.assertIn("64 MiB of facts", self.refusal("top", bundle))

    def test_depth(self):
        sh("cc", "-shared", "-fPIC", "-Icore/include", "samples/plugin/folded.c", "-o", self.dir / "folded.so", cwd=TOP)
        for depth, status in (16000, 0), (17000, 2):
            self.write("deep.folded", "main;work 1\n" * 20000 + ";".join(f"f{n}" for n in range(depth)) + " 1\n")
            done = self.fieldprof("top", "deep.folded", "--plugin", "./folded.so", status=status)
            self.assertEqual("more than 16384 levels" in done.stderr, status == 2)

    def test_name_length(self):
        for length, status in (200000, 0), (300000, 2):
            self.write("massif.out", massif(f"n1: 8 all\n n0: 8 0x1000: {'f' * length} (a.c:1)\n"))
            done = self.fieldprof("top", "massif.out", status=status)
            self.assertEqual("name of more than 256 KiB" in done.stderr, status == 2)

    def test_a_name_that_doubles_when_demangled_stays_mangled(self):
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        name = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
        sh("objcopy", f"--redefine-sym=parse={name}", self.elf.path, self.dir / "app")
        self.assertEqual(self.top("function", self.data, "-s", "app")[name], SELF["parse"])

    def test_a_section_that_inflates_too_far(self):
        size = 512 << 20
        stream = zlib.compressobj(1)
        packed = b"".join(stream.compress(bytes(1 << 20)) for _ in range(64)) + stream.flush()
        section = self.write("section", b"ZLIB" + struct.pack(">Q", size) + packed)
        sh("objcopy", "-R", ".debug_str", "--add-section", f".zdebug_str={section}", self.elf.path, self.dir / "app")
        self.assertIn("past the limit", self.module("/opt/app", self.data, "-s", "app")["reason"])


class Below(Confined):
    def test_many_maps_in_many_forks(self):
        recording = Recording()
        for number in range(60000, 0, -1):
            recording.map(1, "/opt/jit", number * 8192, 4096)
        for pid in range(2, 10002):
            recording.fork(pid, 1)
            recording.map(pid, "/opt/own", pid * 8192 + 4096, 4096)
            recording.sample(pid, [pid * 8192 + (pid % 2) * 4096])
        self.write("perf.data", recording.file())
        self.assertEqual(self.top("module", "perf.data"), {"/opt/jit": 5000, "/opt/own": 5000})

    def test_many_modules_and_members_of_one_name(self):
        recording, members = Recording(None), {}
        program = (self.shared / "root/opt/app").read_bytes()
        for number in range(4000):
            recording.map_elf(number + 1, f"/{number}/app", self.elf, with_id=False)
            recording.sample(number + 1, [LOAD_BIAS + self.elf.address("parse")])
            members[f"root/{number}/app"] = program
        write_tar(self.dir / "b.tar", bundle_members(members | {"runs/1/perf.data": recording.file()}))
        files = {module["path"]: module["file"] for module in self.json("symbols", "b.tar")["modules"]}
        self.assertEqual(files, {f"/{number}/app": f"b.tar:root/{number}/app" for number in range(4000)})

    def test_many_runs_and_members(self):
        recording = Recording()
        recording.sample(1, [4096])
        members = {f"runs/{number}/perf.data": recording.file() for number in range(2000)}
        members |= {f"system/{number}": b"" for number in range(10000)}
        self.assertEqual(self.json("top", write_tar(self.dir / "b.tar", bundle_members(members)))["samples"], 2000)

    def test_many_processes_with_maps_of_their_own(self):
        recording, members = Recording(), {}
        for pid in range(1, 3001):
            recording.map(pid, "//anon", 0x2000, 4096)
            recording.sample(pid, [0x2001])
            members[f"root/tmp/perf-{pid}.map"] = f"2000 10 jitted{pid}\n"
        write_tar(self.dir / "b.tar", bundle_members(members | {"runs/1/perf.data": recording.file()}))
        self.assertEqual(self.top("function", "b.tar"), {f"jitted{pid}": 1 for pid in range(1, 3001)})
