"""Bundles in every shape, whole and damaged, and the indexes made from them."""
import gzip
import random
import resource
import sqlite3
import subprocess
import zipfile

from scenario import COSTS, SELF, Scenario
from support import PROGRAM, bundle_members, listing, sh, write_tar

# Large enough to be streamed.
LONG = [(thread, cpu, stack, count * 150) for thread, cpu, stack, count in COSTS]


class Shapes(Scenario):
    def test_every_packing_reads_alike(self):
        members = self.members()
        for name, data in members.items():
            self.write(f"unpacked/bundle/{name}", data)
        sh("sha256sum", "-c", "SHA256SUMS", cwd=self.dir / "unpacked/bundle")
        sh("tar", "--zstd", "-cf", "b.tar.zst", "-C", "unpacked", ".", cwd=self.dir)
        write_tar(self.dir / "reversed.tar", dict(reversed(members.items())))
        with zipfile.ZipFile(self.dir / "mac.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("__MACOSX/mail/bundle/._manifest", "clutter")
            archive.writestr("mail/bundle/runs/1/._perf.data", "clutter")
            for name, data in members.items():
                archive.writestr(f"mail/bundle/{name}", data)
        for name in "unpacked", "unpacked/bundle", "b.tar.zst", "reversed.tar", "mac.zip", self.bundle:
            self.assertEqual(self.top("function", name, *self.symbols), SELF, name)
            self.assertTrue(self.json("verify", name)["whole"], name)
        self.assertEqual(self.json("top", "-", input=self.bundle.read_bytes())["samples"], 100)
        self.assertEqual(
            self.top("function", self.write("perf.data.gz", gzip.compress(self.data.read_bytes())), *self.symbols), SELF
        )

    def test_a_large_recording_is_read_without_a_temporary_copy(self):
        bundle = write_tar(self.dir / "b.tar.gz", self.members(self.recording(LONG * 4).file()))
        sh(PROGRAM, "top", bundle, env=self.env)
        small_files = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))}
        self.assertEqual(self.json("top", bundle, *self.symbols, **small_files)["samples"], 60000)

    def test_a_build_id_at_the_end_of_a_streamed_recording_still_refuses_a_file(self):
        recording = self.recording(LONG, with_id=False)
        recording.build_id("/opt/app", "ab" * 20)
        bundle = write_tar(self.dir / "b.tar.gz", self.members(recording.file()))
        self.assertEqual(self.top("function", bundle, *self.symbols), {None: 15000})
        self.assertRegex(self.module("/opt/app", bundle)["reason"], f"{self.elf.build_id}.*{'ab' * 20}")

    def test_the_collectors_word_decides_where_the_recording_has_no_build_id(self):
        for state, names, verified in (
            ("unchanged", SELF, True),
            ("unknown", SELF, False),
            ("changed", {None: 100}, False),
        ):
            members = {
                "modules": listing(self.elf, "/opt/app", state),
                "root/opt/app": self.elf.path.read_bytes(),
                "runs/1/perf.data": self.recording(with_id=False).file(),
            }
            bundle = write_tar(self.dir / f"{state}.tar", bundle_members(members))
            self.assertEqual(self.top("function", bundle, *self.symbols), names, state)
            self.assertEqual(self.module("/opt/app", bundle)["verified"], verified, state)

    def test_a_bad_run_does_not_cost_the_others(self):
        members = {
            "runs/1/perf.data": b"PERFILE2h",
            "runs/2/perf.data": self.data.read_bytes(),
            "runs/10/what.txt": "?",
        }
        bundle = write_tar(self.dir / "b.tar", bundle_members(members))
        self.assertEqual(self.top("event", bundle), {"cpu-clock": 100})
        self.assertLessEqual({"unreadable", "unrecognised"}, set(self.caveats(bundle)))

    def test_a_newer_format_is_refused_in_words(self):
        self.assertIn(
            "newer fieldprof", self.refusal("top", write_tar(self.dir / "b.tar", self.members(fieldprof_bundle=2)))
        )
        self.fieldprof("import", self.bundle, "-o", "index.db")
        index = sqlite3.connect(self.dir / "index.db")
        index.execute("PRAGMA user_version = 99")
        index.close()
        self.assertIn("newer fieldprof", self.refusal("top", "index.db"))

    def test_member_names_never_become_host_paths(self):
        write_tar(self.dir / "b.tar", self.members() | {"../../escaped": b"x", f"../..{self.dir}/escaped": b"x"})
        self.assertEqual(self.top("event", "b.tar"), {"cpu-clock": 100})
        self.assertEqual(list(self.shared.rglob("escaped")), [])


class Damage(Scenario):
    def test_verify_names_the_bad_members_and_a_damaged_binary_gives_no_names(self):
        members = bundle_members(
            {
                "root/opt/app": self.elf.path.read_bytes(),
                "system/cpuinfo": "x",
                "runs/1/perf.data": self.data.read_bytes(),
            }
        )
        members["root/opt/app"] = members["root/opt/app"].replace(b"parse", b"wrong")
        del members["system/cpuinfo"]
        bundle = write_tar(self.dir / "b.tar", members | {"extra": b""})
        self.assertEqual(
            {fault["member"] for fault in self.json("verify", bundle, status=1)["faults"]},
            {"root/opt/app", "system/cpuinfo", "extra"},
        )
        self.assertEqual(self.top("function", bundle), {None: 100})

    def test_a_cut_bundle_yields_its_first_samples(self):
        whole = write_tar(self.dir / "b.tar", self.members(self.recording(LONG).file())).read_bytes()
        report = self.json("top", self.write("cut.tar", whole[: len(whole) // 3]), *self.symbols)
        self.assertEqual((report["rows"][0]["function"], report["trust"]["complete"]), ("parse", False))
        self.assertTrue(4000 < report["samples"] < 5000, report["samples"])


class Indexes(Scenario):
    def cached(self):
        return sorted((self.dir / "home/.cache/fieldprof/indexes").iterdir())

    def test_the_index_is_made_once_and_again_when_its_input_changes(self):
        data = self.write("perf.data", self.data.read_bytes())
        self.fieldprof("top", data)
        first = [(path, path.stat().st_ino) for path in self.cached()]
        self.fieldprof("tree", data)
        self.assertEqual([(path, path.stat().st_ino) for path in self.cached()], first)
        self.write("perf.data", self.recording(COSTS[:1]).file())
        self.assertEqual(self.top("event", data), {"cpu-clock": 50})

    def test_a_damaged_cache_is_rebuilt(self):
        self.fieldprof("top", self.bundle, *self.symbols)
        path = self.cached()[0]
        sound = path.read_bytes()
        for damaged in b"", b"junk" * 999, sound[: len(sound) // 2], sound[:40000] + bytes(len(sound) - 40000):
            path.write_bytes(damaged)
            self.assertEqual(self.top("function", self.bundle, *self.symbols), SELF)

    def test_the_cache_has_a_limit(self):
        for source in self.bundle, self.data:
            self.fieldprof("top", source, env=self.env | {"FIELDPROF_CACHE_MB": "0"})
        self.assertEqual(len(self.cached()), 1)

    def test_a_home_that_cannot_be_written_is_no_obstacle(self):
        self.env["HOME"] = str(self.write("a-file", ""))
        self.assertEqual(self.top("function", self.bundle, *self.symbols), SELF)

    def fleet(self, count):
        return [
            write_tar(
                self.dir / f"{n}.tar",
                self.members(
                    self.recording(COSTS[: n % 4 + 1]).file(),
                    board=f"rover-{n}",
                    **{"tag.site": "lab" if n % 2 else "field"},
                ),
            )
            for n in range(count)
        ]

    def test_a_lasting_index_stands_alone_adds_once_and_goes_past_a_bad_input(self):
        bundles = self.fleet(4)
        done = self.fieldprof(
            "import", bundles[0], self.write("bad", "?"), bundles[1], *self.symbols, "-o", "fleet.db", status=2
        )
        self.assertRegex(done.stderr, "bad: .*\n.*2 added, 0 already there, 1 unreadable")
        self.assertIn(
            "2 added, 2 already there", self.fieldprof("import", *bundles, *self.symbols, "-o", "fleet.db").stderr
        )
        for bundle in bundles:
            bundle.unlink()
        self.assertEqual(self.top("board", "fleet.db"), {"rover-0": 50, "rover-1": 60, "rover-2": 90, "rover-3": 100})
        self.assertEqual(
            self.top("function", "fleet.db", "--run", "site=lab", "--run", "board=*-[13]"),
            {"parse": 110, "draw": 30, "walk": 20},
        )
        self.assertEqual(self.top("run", "fleet.db", "--run", "1", "--run", "3"), {1: 50, 3: 90})
        self.assertEqual(len(self.json("symbols", "fleet.db")["modules"]), 1)

    def test_the_order_of_import_does_not_matter(self):
        bundles, outputs = self.fleet(4), set()
        for number in range(3):
            random.Random(number).shuffle(bundles)
            self.fieldprof("import", *bundles, *self.symbols, "-o", f"{number}.db")
            outputs.add(
                self.fieldprof("top", f"{number}.db", "--by", "board,function,line", "--format", "csv").stdout
                + self.fieldprof("export", f"{number}.db", "--format", "folded").stdout
            )
        self.assertEqual(len(outputs), 1)

    def test_import_leaves_other_files_alone(self):
        self.assertIn("left as it is", self.refusal("import", self.bundle, "-o", self.write("notes", "mine")))
        self.assertEqual((self.dir / "notes").read_text(), "mine")

    def test_commands_at_once(self):
        commands = [["import", bundle, "-o", "fleet.db"] for bundle in self.fleet(4)] + [["top", self.bundle]] * 3
        running = [
            subprocess.Popen(
                [PROGRAM, *command], cwd=self.dir, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            for command in commands
        ]
        self.assertEqual([process.wait() for process in running], [0] * 7)
        self.assertEqual(self.top("event", "fleet.db"), {"cpu-clock": 300})
