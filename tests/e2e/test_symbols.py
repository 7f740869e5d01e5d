"""Where files are found, which are refused, and that no answer is stale."""
import http.server
import struct
import threading
import zipfile

import perfdata
from builds import BOARD_PATH, Build, SymbolCase, compile_app
from support import Elf, bundle_members, listing, sh, write_tar


class TwoBuilds(SymbolCase):
    flags = ()

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.right = Build(compile_app(cls.shared / "right", *cls.flags))
        cls.wrong = Build(compile_app(cls.shared / "wrong", *cls.flags, salt=5))

    def bundle(self, with_binary=True):
        members = {"modules": listing(Elf(self.right.stripped), BOARD_PATH, included=with_binary)}
        members |= {f"root{BOARD_PATH}": self.right.stripped.read_bytes()} if with_binary else {}
        return write_tar(
            self.dir / "b.tar", bundle_members(members | {"runs/1/perf.data": self.right.data.read_bytes()})
        )


def cpio_of(name, data):
    def member(name, data):
        fields = [1, 0o100644, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
        head = b"070701" + b"".join(b"%08x" % field for field in fields) + name.encode() + b"\0"
        return head + bytes(-len(head) % 4) + data + bytes(-len(data) % 4)

    return member(name, data) + member("TRAILER!!!", b"")


class Packages(TwoBuilds):
    def package(self, build, name):
        """Every way of packing the build's debug file, by file name."""
        out, member = self.dir / name, "usr/lib/debug/opt/app/bin/app.debug"
        tree = out / "tree"
        self.copy(build.debug, tree / member)
        for suffix in "tar", "tar.gz", "tar.xz", "tar.zst", "tar.bz2":
            sh("tar", "-caf", out / f"data.{suffix}", "-C", tree, ".")
        with zipfile.ZipFile(out / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(tree / member, member)
        (out / "debian-binary").write_text("2.0\n")
        write_tar(out / "control.tar.gz", {"control": b"Package: app\n"}, "./")
        sh("ar", "rcS", "a.deb", "debian-binary", "control.tar.gz", "data.tar.xz", cwd=out)
        sh("tar", "-czf", "a.ipk", "./debian-binary", "./control.tar.gz", "./data.tar.gz", cwd=out)
        sh("tar", "-cf", "feed.tar", "a.ipk", cwd=out)
        (out / "payload").write_bytes(cpio_of("./" + member, build.debug.read_bytes()))
        sh("zstd", "payload", cwd=out)
        header = b"\x8e\xad\xe8\x01" + struct.pack(">III", 0, 0, 8) + bytes(8)
        (out / "a.rpm").write_bytes(
            b"\xed\xab\xee\xdb\3\0".ljust(96, b"\0") + header * 2 + (out / "payload.zst").read_bytes()
        )
        (out / "sdk.sh").write_bytes(b"#!/bin/sh\nexit 0\n\nMARKER:\n" + (out / "data.tar.xz").read_bytes())
        self.copy(out / "a.deb", out / "pool/main/nameless")
        return [path.name for path in out.iterdir() if path.name not in ("debian-binary", "control.tar.gz")]

    def test_every_form_resolves_and_a_wrong_build_in_it_is_refused(self):
        self.package(self.wrong, "wrong")
        for name in self.package(self.right, "right"):
            with self.subTest(name):
                self.assert_resolves(self.right, "-s", f"right/{name}")
                module = self.app(self.right.data, "-s", f"wrong/{name}")
                self.assertEqual(module["status"], "mismatch")
                self.assertIn(self.right.elf.build_id, module["reason"])
                self.assertIn(self.wrong.elf.build_id, module["reason"])

    def test_layouts_that_hide_the_name(self):
        build_id = self.right.elf.build_id
        self.copy(self.right.debug, f"debuginfod/{build_id}/debuginfo")
        write_tar(self.dir / "perf.tar.gz", {f"{BOARD_PATH[1:]}/{build_id}/elf": self.right.program.read_bytes()}, "")
        link = self.dir / f"links/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
        link.parent.mkdir(parents=True)
        link.symlink_to(self.right.debug)
        for place in "debuginfod", "perf.tar.gz", "links", "links/.build-id":
            self.assert_resolves(self.right, "-s", place)

    def test_member_names_write_nothing(self):
        write_tar(self.dir / "a.tar", {"../../escaped": self.right.debug.read_bytes()}, "")
        self.assert_resolves(self.right, "-s", "a.tar")
        self.assertEqual(list(self.shared.rglob("escaped")), [])

    def test_damage_is_named(self):
        whole = write_tar(self.dir / "a.tar", {"app.debug": self.right.debug.read_bytes()}).read_bytes()
        self.write("cut.tar", whole[:3000])
        self.assertRegex(self.app(self.right.data, "-s", "cut.tar")["reason"], "cut.tar.*read only in part")
        self.assertIn(
            "notes.txt: not an ELF", self.refusal("top", self.right.data, "-s", self.write("notes.txt", "hi"))
        )

    def test_a_lost_or_unwritable_cache_costs_nothing_but_time(self):
        write_tar(self.dir / "a.tar.gz", {"x": self.right.debug.read_bytes()})
        self.assert_resolves(self.right, "-s", "a.tar.gz")
        for path in (self.dir / "home/.cache").rglob("*"):
            if path.suffix in (".pack", ".db"):
                path.unlink()
        self.assert_resolves(self.right, "-s", "a.tar.gz")
        self.env["XDG_CACHE_HOME"] = str(self.write("a-file", ""))
        self.assert_resolves(self.right, "-s", "a.tar.gz")


class Rules(TwoBuilds):
    def test_a_bundle_and_its_debug_file(self):
        self.assert_resolves(self.right, "-s", self.wrong.debug, "-s", self.right.debug, data=self.bundle())
        module = self.app("b.tar", "-s", self.wrong.debug, "-s", self.right.debug)
        self.assertEqual((module["verified"], module["file"], module["reason"]), (True, str(self.right.debug), None))
        self.assertIn(self.wrong.elf.build_id, self.fieldprof("symbols", "b.tar", "-v", "-s", self.wrong.debug).stdout)

    def test_a_sysroot_keeps_its_absolute_links_inside(self):
        self.copy(self.right.stripped, "root/real/bin/app")
        self.copy(self.right.debug, "root/real/bin/.debug/app.debug")
        (self.dir / "root/opt").mkdir()
        (self.dir / "root/opt/app").symlink_to("/real")
        self.assert_resolves(self.right, "--sysroot", "root")
        (self.dir / "empty/opt/app").mkdir(parents=True)
        (self.dir / "empty/opt/app/bin").symlink_to(self.right.folder)
        self.assert_nameless(self.right.data, "--sysroot", "empty")

    def test_no_answer_is_stale(self):
        for option, name in ("-s", "deep/er/app"), ("--sysroot", BOARD_PATH[1:]), ("-s", "a.tar"):
            with self.subTest(option=option, name=name):
                self.write(f"heap/{name}", "nothing yet")
                for build, status in (None, "missing"), (self.wrong, "mismatch"), (self.right, "debug"):
                    if build and name == "a.tar":
                        write_tar(self.dir / "heap" / name, {"app": build.program.read_bytes()})
                    elif build:
                        self.write(f"heap/{name}", build.program.read_bytes())
                    self.assertEqual(self.app(self.right.data, option, "heap")["status"], status)
                (self.dir / "heap" / name).unlink()
                self.assert_nameless(self.right.data, option, "heap")

    def test_a_second_command_reuses_the_index(self):
        self.copy(self.right.debug, "app.debug")
        seen = []
        for extra in [], ["--source", self.right.folder]:
            self.fieldprof("top", self.right.data, "-s", ".", "-o", "out.txt", *extra)
            seen.append([path.stat().st_ino for path in (self.dir / "home").rglob("*.db")])
        self.assertEqual((seen[0], len(seen[0])), (seen[1], 1))

    def test_a_lasting_index_takes_late_symbols_without_its_bundle(self):
        self.fieldprof("import", self.bundle(), "-o", "kept.db")
        (self.dir / "b.tar").unlink()
        self.assert_nameless("kept.db", "-s", self.wrong.debug)
        self.assert_resolves(self.right, "-s", self.right.debug, data="kept.db")
        self.assert_nameless("kept.db")
        self.fieldprof("import", "-o", "kept.db", "-s", self.right.debug)
        self.assert_resolves(self.right, data="kept.db")
        self.assertEqual([self.app("kept.db")[key] for key in ("verified", "reason")], [True, None])


class WithoutBuildId(TwoBuilds):
    flags = ("-Wl,--build-id=none",)

    def test_the_crc_decides_whatever_the_name(self):
        self.copy(self.wrong.debug, "heap/app.debug")
        self.assertIn("its CRC is", self.app(self.bundle(), "-s", "heap")["reason"])
        self.assert_nameless("b.tar", "-s", "heap")
        self.copy(self.right.debug, "heap/renamed")
        self.assert_resolves(self.right, "-s", "heap", data="b.tar")

    def test_late_and_through_the_store(self):
        self.fieldprof("import", self.bundle(), "-o", "kept.db")
        self.assertRegex(self.fieldprof("symbols", "kept.db", "--missing").stdout, rf"\Acrc:\w{{8}} {BOARD_PATH}\n\Z")
        self.assert_nameless("kept.db", "-s", self.wrong.program)
        self.fieldprof("store", "add", self.wrong.debug, self.right.debug)
        self.assert_resolves(self.right, data="kept.db")


class UnwindingAgain(SymbolCase):
    """x86-64 code whose stack is known by construction; clang builds it on any host."""

    def setUp(self):
        super().setUp()
        self.write(
            "a.c",
            '__attribute__((noinline)) void leaf(void) { __asm__ volatile("nop"); }\n'
            "void _start(void) { for (;;) leaf(); }\n",
        )
        sh(
            "clang",
            "--target=x86_64-linux-gnu",
            "-O1",
            "-g",
            "-funwind-tables",
            "-nostdlib",
            "-static",
            "-fuse-ld=lld",
            "-Wl,--build-id",
            "a.c",
            "-o",
            "app",
            cwd=self.dir,
        )
        elf = Elf(self.dir / "app")
        for name in "first", "second":
            recording = perfdata.Recording()
            recording.event(fields=perfdata.CALLCHAIN | perfdata.REGS | perfdata.STACK, registers=0b111 << 6)
            recording.name(1, name)
            recording.map_elf(1, BOARD_PATH, elf, bias=0)
            start, size = elf.symbols["_start"]
            recording.sample(
                1,
                [elf.address("leaf")],
                registers=[0, 0x7000, elf.address("leaf")],
                stack=struct.pack("<8Q", start + size - 2, *[0] * 7),
                stack_room=128,
            )
            self.fieldprof("import", self.write(f"field/{name}.data", recording.file()), "-o", "kept.db")
        self.whole = {"first;_start;leaf": 1, "second;_start;leaf": 1}

    def test_from_the_bundle_with_the_same_run_numbers(self):
        self.assertEqual(self.folded("kept.db", "-s", "app"), self.whole)
        self.fieldprof("import", "-o", "kept.db", "-s", "app")
        self.assertEqual(self.folded("kept.db"), self.whole)
        self.assertEqual(self.top("run,thread", "kept.db"), {(1, "first"): 1, (2, "second"): 1})
        self.assertEqual(len(self.json("symbols", "kept.db")["modules"]), 1)

    def test_or_it_says_so_until_the_bundle_is_named(self):
        (self.dir / "field/first.data").rename(self.dir / "moved")
        self.assertIn("its bundle was not found", self.fieldprof("import", "-o", "kept.db", "-s", "app").stderr)
        self.assertEqual(self.top("function", "kept.db"), {"leaf": 2})
        self.assertIn("stale-stacks", self.caveats("kept.db"))
        self.fieldprof("import", "moved", "-o", "kept.db", "-s", "app")
        self.assertEqual(self.folded("kept.db"), self.whole)
        self.assertNotIn("stale-stacks", self.caveats("kept.db"))


class Debuginfod(TwoBuilds):
    def setUp(self):
        super().setUp()
        self.files, self.requests = files, requests = {}, []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                self.send_response(200 if self.path in files else 404)
                self.end_headers()
                self.wfile.write(files.get(self.path, b""))

            def log_message(self, *_):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}"
        self.env = {key: value for key, value in self.env.items() if not key.lower().endswith("_proxy")}

    def serve(self, build):
        for kind, path in ("debuginfo", build.debug), ("executable", build.stripped):
            self.files[f"/buildid/{self.right.elf.build_id}/{kind}"] = path.read_bytes()

    def test_the_variable_alone_causes_no_connection(self):
        self.serve(self.right)
        self.env["DEBUGINFOD_URLS"] = self.url
        self.assert_nameless(self.right.data)
        self.assertEqual(self.requests, [])

    def test_the_option_asks_checks_and_remembers(self):
        self.assertIn("404", self.app(self.right.data, "--debuginfod", self.url)["reason"])
        self.serve(self.wrong)
        self.assertIn(self.wrong.elf.build_id, self.app(self.right.data, "--debuginfod", self.url)["reason"])
        self.serve(self.right)
        self.assert_resolves(self.right, "--debuginfod", self.url)
        self.assertEqual(self.app(self.right.data, "--debuginfod", self.url)["status"], "debug")
        self.requests.clear()
        self.assertIsNone(self.app(self.right.data, "--debuginfod", self.url)["reason"])
        self.assertEqual(self.requests, [])
