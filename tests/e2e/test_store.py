"""The build-ID store, and the way across an air gap."""
from concurrent.futures import ThreadPoolExecutor

from builds import BOARD_PATH, SOURCES, Build, SymbolCase, compile_app, recording_of, split_build
from support import Elf, bundle_members, listing, sh, write_tar


class Store(SymbolCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build = build = Build(
            compile_app(cls.shared / "src", f"-ffile-prefix-map={cls.shared}/src=/usr/src/debug/app")
        )
        cls.rootfs = write_tar(cls.shared / "rootfs.tar.gz", {BOARD_PATH: build.stripped.read_bytes()}, ".")
        sources = {f"/usr/src/debug/app/{name}": text.encode() for name, text in SOURCES.items()}
        cls.debug = write_tar(cls.shared / "dbg.tar.gz", {"/opt/.debug/app": build.debug.read_bytes()} | sources, ".")
        members = {
            "modules": listing(Elf(build.stripped), BOARD_PATH, included=False),
            "runs/1/perf.data": build.data.read_bytes(),
        }
        cls.ids_only = write_tar(cls.shared / "ids.tar", bundle_members(members))

    def assert_has_sources(self, *args, sources=SOURCES):
        lines = self.json("annotate", *args)["lines"]
        self.assertGreater(len(lines), 5)
        for line in lines:
            self.assertEqual(line["source"], sources[line["file"].split("/")[-1]].splitlines()[line["line"] - 1])

    def test_a_release_is_added_once(self):
        self.assert_nameless(self.ids_only)
        self.fieldprof("store", "add", self.debug)
        self.assert_resolves(self.build, data=self.ids_only)
        self.assertIn("unwinding needs the binary", self.app(self.ids_only)["reason"])
        self.assertIn("1 files added, 1 already there", self.fieldprof("store", "add", self.rootfs, self.debug).stderr)
        self.assertIsNone(self.app(self.ids_only)["reason"])
        self.assert_has_sources(self.ids_only)
        build_id = self.build.elf.build_id
        kept = self.dir / f"home/.local/share/fieldprof/.build-id/{build_id[:2]}/{build_id[2:]}"
        self.assertEqual(kept.read_bytes(), self.build.stripped.read_bytes())
        self.assertEqual(kept.with_suffix(".debug").read_bytes(), self.build.debug.read_bytes())
        self.assertEqual(
            [(row["build_id"], row["kind"]) for row in self.json("store", "list")["files"]],
            [(build_id, "binary"), (build_id, "debug")],
        )

    def test_adding_again_corrects_a_wrong_source(self):
        for folder in "wrong", "right":
            for name, text in SOURCES.items():
                self.write(f"{folder}/{name}", text if folder == "right" else "\n" + text)
            self.fieldprof("store", "add", self.build.program, "--source", folder)
        self.assert_has_sources(self.ids_only)

    def test_each_release_keeps_its_own_sources(self):
        newer = Build(compile_app(self.dir / "new", f"-ffile-prefix-map={self.dir}/new=/usr/src/debug/app", salt=9))
        edited = {name: text.replace("\n", " // new\n") for name, text in SOURCES.items()}
        for name, text in edited.items():
            self.write(f"new/{name}", text)
        self.fieldprof("store", "add", self.debug)
        self.fieldprof("store", "add", newer.program, "--source", "new")
        self.assert_has_sources(self.ids_only)
        self.assert_has_sources(newer.data, sources=edited)

    def test_several_writers_on_a_shared_path(self):
        self.env["FIELDPROF_STORE"] = str(self.dir / "shared")
        with ThreadPoolExecutor(6) as pool:
            said = list(pool.map(lambda _: self.fieldprof("store", "add", self.rootfs, self.debug).stderr, range(6)))
        self.assertEqual(sum(int(line.split(": ")[2].split()[0]) for line in said), 2)
        self.assertEqual(list((self.dir / "shared").rglob("*.part")), [])
        self.assert_resolves(self.build, data=self.ids_only)
        del self.env["FIELDPROF_STORE"]
        self.assert_nameless(self.ids_only)

    def across_the_gap(self, data, *paths):
        self.fieldprof("symbols", data, "--missing", "-o", "wanted")
        far = {"env": self.env | {"FIELDPROF_STORE": str(self.dir / "far")}}
        self.fieldprof("store", "add", *paths, **far)
        self.write("wanted", (self.dir / "wanted").read_text() + "abcdef0123456789 /lib/other\n")
        said = self.fieldprof("store", "export", "wanted", "-o", "answer.tar.zst", **far).stderr
        self.assertIn("not in the store: abcdef0123456789 /lib/other", said)
        self.assertEqual(self.fieldprof("symbols", data, "--missing", "-s", "answer.tar.zst").stdout, "")

    def test_across_an_air_gap(self):
        self.assertEqual(
            self.fieldprof("symbols", self.ids_only, "--missing").stdout, f"{self.build.elf.build_id} {BOARD_PATH}\n"
        )
        self.across_the_gap(self.ids_only, self.rootfs, self.debug)
        self.assert_has_sources(self.ids_only, "-s", "answer.tar.zst")
        self.fieldprof("store", "add", "answer.tar.zst")
        self.assert_resolves(self.build, data=self.ids_only)
        self.assert_has_sources(self.ids_only)

    def test_split_dwarf_and_dwz_files_go_along(self):
        split = split_build(self.dir / "split")
        self.across_the_gap(split.data, "split")
        self.assert_resolves(split, "-s", "answer.tar.zst")
        shrunk = Build(compile_app(self.dir / "dwz"))
        sh("dwz", "-m", self.dir / "common", shrunk.debug, self.copy(shrunk.debug, "twin"))
        self.across_the_gap(shrunk.data, shrunk.debug, shrunk.stripped, "common")
        self.assert_resolves(shrunk, "-s", "answer.tar.zst")

    def test_a_short_build_id_that_perf_padded(self):
        build = Build(compile_app(self.dir / "short", "-Wl,--build-id=md5"))
        build.elf.build_id += "00000000"
        self.fieldprof("store", "add", build.program)
        self.assert_resolves(build, data=self.write("perf.data", recording_of(build.elf, build.expected)))

    def test_refusals(self):
        self.assertIn("usage", self.refusal("store", "drop"))
        self.assertIn("absent", self.refusal("store", "add", "absent"))
        self.assertIn(
            "line 1", self.refusal("store", "export", self.write("list", "../../etc/passwd\n"), "-o", "a.tar")
        )
        self.assertFalse((self.dir / "a.tar").exists())
