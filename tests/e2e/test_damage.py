"""The sample bundles in every packing, cut and flipped. DAMAGE_ROUNDS=10 tries ten times as many places."""
import gzip
import io
import json
import os
import random
import struct
import subprocess
import tarfile
import zipfile
import zlib

from scenario import COSTS, SELF, Scenario
from support import TOP, Case, bundle_members, write_tar

ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", 1))
SAMPLES = TOP / "samples"


def flipped(data, at, bit=0):
    at %= len(data)
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


def zstd(data, *options):
    return subprocess.run(["zstd", "-c", *options], input=data, capture_output=True)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return packed.getvalue()


def gunzipped(data):
    """What zlib gets out, and whether its trailer is there and agrees."""
    stream, pieces = zlib.decompressobj(-15), []
    try:
        for at in range(10, len(data), 16):
            pieces.append(stream.decompress(data[at : at + 16]))
    except zlib.error:
        pass
    plain = b"".join(pieces)
    return plain, data.endswith(struct.pack("<II", zlib.crc32(plain), len(plain)))


class Sweep(Case):
    """`verify` agrees with a reference tool, and `command` gives the whole bundle's answer or says what it lacks."""

    def begin(self, plain, binary, *command):
        self.plain, self.binary, self.command = plain, binary, command
        with tarfile.open(fileobj=io.BytesIO(plain)) as tar:
            self.spans = {
                entry.name.removeprefix("bundle/"): slice(entry.offset_data, entry.offset_data + entry.size)
                for entry in tar
                if entry.isfile()
            }
        self.end = -(-max(span.stop for span in self.spans.values()) // 512) * 512 + 1024
        self.truth = self.json(command[0], self.write("whole", plain), *command[1:])
        self.assertTrue(self.truth["trust"]["complete"])

    def begin_with(self, sample, *rest):
        self.begin(gzip.decompress((SAMPLES / sample).read_bytes()), *rest)

    def judge_tar(self, data, is_sound=True):
        """Whether it must be found wanting, and the members that differ."""
        bad = {name for name, span in self.spans.items() if data[span] != self.plain[span]}
        return bool(bad) or not is_sound or len(data) < self.end, bad

    def judge_zstd(self, data):
        return zstd(data, "-d").returncode != 0, set()

    def judge_zip(self, data):
        bad = set()
        for entry in zipfile.ZipFile(io.BytesIO(self.zip)).infolist():
            start = entry.header_offset + 30 + len(entry.filename)
            name, span = entry.filename.removeprefix("bundle/"), slice(start, start + entry.compress_size)
            try:
                is_same = zlib.decompressobj(-15).decompress(data[span]) == self.plain[self.spans[name]]
            except zlib.error:
                is_same = False
            bad |= set() if is_same else {name}
        return bool(bad), bad

    def packings(self):
        self.zip = zipped({f"bundle/{name}": self.plain[span] for name, span in self.spans.items()})
        return {
            "tar": (self.plain, self.judge_tar),
            "gzip": (gzip.compress(self.plain, 1, mtime=0), lambda data: self.judge_tar(*gunzipped(data))),
            "zstd": (zstd(self.plain).stdout, self.judge_zstd),
            "zip": (self.zip, self.judge_zip),
        }

    def check(self, data, by_path, is_bad, bad_members):
        source, feed = (self.write("damaged", data), {}) if by_path else ("-", {"input": data})

        def ask(command, *options):
            done = self.fieldprof(command, source, *options, "--format", "json", status=(0, 1, 2), **feed)
            if done.returncode == 2:
                self.assertRegex(done.stderr, rf"\A(fieldprof: warning: .*\n)*fieldprof: {source}: [^\n]+\n\Z")
            return json.loads(done.raw) if done.returncode < 2 else None

        verdict, report = ask("verify"), ask(*self.command)
        named = {fault["member"] for fault in verdict["faults"]} if verdict else set()
        self.assertFalse(is_bad and verdict and verdict["whole"])
        # Without the list of checksums, no member can be judged.
        if verdict and verdict["members"] == len(self.spans) - 1 and "SHA256SUMS" not in bad_members:
            self.assertLessEqual(bad_members, named)
        if not report:
            return
        if report["trust"]["complete"]:
            self.assertEqual(self.answer(report), self.answer(self.truth))
            self.assertFalse(bad_members)
        else:
            self.assertIn("damaged-input", {caveat["kind"] for caveat in report["trust"]["caveats"]})
        if self.binary in bad_members:
            self.assertNotIn(self.binary, str([module["file"] for module in ask("symbols")["modules"]]))

    @staticmethod
    def answer(report):
        if "findings" in report:
            return [finding | {"runs": None} for finding in report["findings"]]
        return next(report[key] for key in ("rows", "groups", "stalls") if key in report)

    def sweep(self, count):
        chance = random.Random(1)
        for packing, (data, judge) in self.packings().items():
            for number in range(count * ROUNDS):
                at, bit = chance.randrange(len(data)), chance.randrange(8)
                for kind, variant in ("cut", data[:at]), ("flip", flipped(data, at, bit)):
                    with self.subTest(packing=packing, kind=kind, at=at, bit=bit, by_path=number % 2):
                        self.check(variant, number % 2, *judge(variant))


class MemcheckSample(Sweep):
    def test_cuts_and_flips(self):
        self.begin_with("leaky.tar.gz", "root/usr/bin/leaky", "findings", "--symbols", SAMPLES / "leaky-dbg")
        self.sweep(30)


class PerfSample(Sweep):
    def test_cuts_and_flips(self):
        self.begin_with("slow.tar.gz", "root/usr/bin/app", "top", "--symbols", SAMPLES / "rootfs-dbg")
        self.sweep(3)


class CrashSample(Sweep):
    def test_cuts_and_flips(self):
        self.begin_with("crashes.tar.gz", "root/usr/bin/rover", "crashes", "--symbols", SAMPLES / "rover-dbg")
        self.sweep(2)


class TraceSample(Sweep):
    def test_cuts_and_flips(self):
        self.begin_with("late.tar.gz", None, "stalls")
        self.sweep(3)


class Streamed(Sweep, Scenario):
    def test_cuts_and_flips(self):
        recording = self.recording([(*cost[:3], cost[3] * 150) for cost in COSTS]).file()
        self.assertGreater(len(recording), 1 << 20)
        self.begin(write_tar(self.dir / "b.tar", self.members(recording)).read_bytes(), "root/opt/app", "top")
        self.sweep(5)


class Places(Scenario):
    def faults(self, data):
        return {fault["member"]: fault["fault"] for fault in self.json("verify", "-", input=data, status=1)["faults"]}

    def test_the_ends_of_gzip_and_tar_are_checked(self):
        packed = self.bundle.read_bytes()
        plain = gzip.decompress(packed)
        last = -(-len(plain.rstrip(b"\0")) // 512) * 512
        self.assertIn("incorrect data check", self.faults(flipped(packed, -6))[None])
        self.assertIn("incorrect length check", self.faults(flipped(packed, -2))[None])
        self.assertIn("cut short", self.faults(packed[:-3])[None])
        self.assertIn("end is missing", self.faults(plain[:last])[None])
        self.assertEqual(self.top("function", self.write("b", flipped(packed, -6)), *self.symbols), SELF)
        for whole in packed + bytes(100), gzip.compress(plain[:5000]) + gzip.compress(plain[5000:]):
            self.assertTrue(self.json("verify", "-", input=whole)["whole"])

    def test_a_bad_header_or_zip_entry_costs_only_its_member(self):
        members = bundle_members({"system/cpuinfo": "a processor", "runs/1/perf.data": self.data.read_bytes()})
        plain, stored = write_tar(self.dir / "b.tar", members).read_bytes(), zipped(members, zipfile.ZIP_STORED)
        header = plain.index(b"bundle/system/cpuinfo")
        for data in (
            flipped(plain, header + 9),
            plain[:header] + bytes(1024) + plain[header + 1024 :],
            flipped(stored, stored.index(b"a processor")),
        ):
            self.assertEqual(self.faults(data).keys() - {None}, {"system/cpuinfo"})
            self.assertEqual(self.top("event", self.write("b", data)), {"cpu-clock": 100})

    def test_damage_to_the_list_does_not_let_a_damaged_binary_through(self):
        members = bundle_members(
            {"root/opt/app": self.elf.path.read_bytes(), "runs/1/perf.data": self.data.read_bytes()}
        )
        members["root/opt/app"] = members["root/opt/app"].replace(b"parse", b"wrong")
        members["SHA256SUMS"] = members["SHA256SUMS"].replace(b"opt/app", b"opt/apq")
        self.assertEqual(self.top("function", write_tar(self.dir / "b.tar", members)), {None: 100})

    def garbled(self, members):
        plain = write_tar(self.dir / "plain.tar", members).read_bytes()
        return gzip.compress(plain.replace(b"parse", b"wrong"))[:-8] + gzip.compress(plain)[-8:]

    def test_an_archive_without_checksums_is_judged_by_gzips(self):
        self.write("run.tar.gz", self.garbled({"app": self.elf.path.read_bytes(), "perf.data": self.data.read_bytes()}))
        self.assertEqual(self.top("function", "run.tar.gz"), {None: 100})
        self.assertIn("incorrect data check", self.caveats("run.tar.gz")["damaged-input"]["what"])
        self.write("perf.data.gz", flipped(gzip.compress(self.data.read_bytes()), -6))
        self.assertIn("damaged-input", self.caveats("perf.data.gz"))

    def test_a_garbled_archive_of_symbols_gives_no_names_and_spares_its_neighbours(self):
        debug = {"app.debug": (self.shared / "dbg/app.debug").read_bytes()}
        self.write("bad.tar.gz", self.garbled(debug))
        self.assertEqual(self.top("function", self.data, "-s", "bad.tar.gz"), {None: 100})
        self.assertIn("incorrect data check", self.module("/opt/app", self.data, "-s", "bad.tar.gz")["reason"])
        self.assertIn("incorrect data check", self.fieldprof("store", "add", "bad.tar.gz", status=2).stderr)
        self.assertEqual(self.json("store", "list")["files"], [])
        both = write_tar(self.dir / "both.tar", debug | {"bad.tar.gz": self.garbled(debug)})
        self.assertEqual(self.top("function", self.data, "-s", both), SELF)

    def test_a_cut_file_given_by_name_is_reported_every_time(self):
        debug = (self.shared / "dbg/app.debug").read_bytes()
        for size in 30, len(debug) // 2, len(debug) - 1:
            self.write("other-name", debug[:size])
            for command in ["top"], ["top"], ["import", "-o", "index.db"]:
                self.assertRegex(
                    self.fieldprof(*command, self.data, "-s", "other-name").stderr, "other-name: .*(cut short|damaged)"
                )

    def test_repacked_on_windows_or_macos(self):
        members = self.members()
        clutter = {"Thumbs.db": b"x", "runs/1/desktop.ini": b"x", "root/.DS_Store": b"x", "._manifest": b"x"}
        packings = {
            "windows.zip": zipped(
                {"mail\\bundle\\runs\\": b""}
                | {"mail\\bundle\\" + name.replace("/", "\\"): data for name, data in (members | clutter).items()}
            ),
            "flat.zip": zipped(dict(sorted((members | clutter).items()))),
            "mac.tar": write_tar(self.dir / "t", clutter | members, top="./März/bundle/").read_bytes(),
            "twice.gz": gzip.compress(self.bundle.read_bytes()),
        }
        for name, data in packings.items():
            self.assertTrue(self.json("verify", self.write(name, data))["whole"], name)
            self.assertTrue(self.json("verify", "-", input=data)["whole"], name)
            self.assertEqual(self.top("function", name, *self.symbols), SELF, name)

    def test_many_faults_are_summed_up(self):
        members = bundle_members({"runs/1/perf.data": self.data.read_bytes()} | {f"system/{n}": "" for n in range(50)})
        bundle = write_tar(self.dir / "b.tar", dict(list(members.items())[:3]))
        self.assertRegex(self.fieldprof("info", bundle).stdout, r"(?s)system/9 is missing.*\b40 more members")
        self.assertEqual(len(self.faults(bundle.read_bytes())), 50)

    def test_a_member_that_was_appended_again_counts_once(self):
        with tarfile.open(write_tar(self.dir / "b.tar", self.members()), "a") as tar:
            tar.add(self.data, "bundle/runs/1/perf.data")
        self.assertEqual(self.top("event", "b.tar"), {"cpu-clock": 100})

    def test_of_a_bundle_that_was_sent_again_the_best_copy_counts(self):
        recording = self.recording([(*cost[:3], cost[3] * 20) for cost in COSTS]).file()
        whole = write_tar(self.dir / "whole.tar", self.members(recording)).read_bytes()
        start = whole.index(b"PERFILE2")
        short, longer = (self.write(f"{size}.tar", whole[: start + size]) for size in (50000, 150000))
        for number, copies in enumerate(([short, "whole.tar"], ["whole.tar", short], [longer, short], [short, longer])):
            said = [self.fieldprof("import", copy, "-o", f"{number}.db").stderr for copy in copies]
            self.assertIn(f"{short} is left out", said[1])
            best = next(copy for copy in copies if copy != short)
            self.assertEqual(self.top("thread", f"{number}.db"), self.top("thread", best))
            self.assertEqual(self.json("top", f"{number}.db")["trust"]["complete"], best == "whole.tar")

    def test_what_only_looks_damaged_gets_its_own_message(self):
        locked = bytearray(zipped({"bundle/manifest": bytes(40)}, zipfile.ZIP_STORED))
        locked[6] = locked[locked.index(b"PK\1\2") + 8] = 1
        for data, cause in (
            (bytes(locked), "protected by a password"),
            (zipped({"mail/slow.tar.gz": self.bundle.read_bytes()}), "holds the archive mail/slow.tar.gz"),
            ("==1== Memcheck, a memory error detector\n".encode("utf-16"), "UTF-16; save it as UTF-8"),
            (b"", "it is empty"),
        ):
            for command in "top", "verify":
                self.assertIn(cause, self.refusal(command, self.write("input", data)))
        self.fieldprof("import", self.bundle, "-o", "index.db")
        cut = self.write("cut.db", (self.dir / "index.db").read_bytes()[:100000])
        self.assertIn("cut.db: a damaged index", self.refusal("top", cut))
