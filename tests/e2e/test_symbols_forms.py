"""Every form of debug information gives what llvm-symbolizer gives."""
import re
import resource
import shutil
import unittest

import perfdata
from builds import (BOARD_PATH, FRAMES_QUERY, SOURCES, Build, SymbolCase, addresses_of, compile_app, frames_of_rows,
                    recording_of, reference_frames, split_build)
from support import Elf, sh


class Dwarf(SymbolCase):
    def test_versions_compilers_and_lto(self):
        forms = [(compiler, f"-gdwarf-{version}") for compiler in ("gcc", "clang") for version in (2, 3, 4, 5)]
        for number, (compiler, *flags) in enumerate(forms + [("gcc", "-flto"), ("gcc", "-gdwarf64")]):
            with self.subTest(compiler=compiler, flags=flags):
                build = Build(compile_app(self.dir / str(number), *flags, compiler=compiler))
                self.assert_resolves(build, "-s", build.debug, "-s", build.stripped)
                wrong = compile_app(self.dir / f"wrong{number}", *flags, compiler=compiler, salt=7)
                self.assert_nameless(build.data, "-s", wrong)

    def test_compressed_sections(self):
        build = Build(compile_app(self.dir))
        wrong = Build(compile_app(self.dir / "wrong", salt=7))
        for method in "zlib", "zlib-gnu", "zstd":
            with self.subTest(method):
                sh("objcopy", f"--compress-debug-sections={method}", build.debug, self.dir / method)
                self.assert_resolves(build, "-s", method)
                sh("objcopy", f"--compress-debug-sections={method}", wrong.debug, self.dir / f"wrong-{method}")
                self.assert_nameless(build.data, "-s", f"wrong-{method}")

    def test_folders_that_a_prefix_map_made_relative(self):
        for compiler, version in ("gcc", 4), ("gcc", 5), ("clang", 4), ("clang", 5):
            with self.subTest(compiler=compiler, version=version):
                folder = self.dir / f"{compiler}{version}"
                flags = f"-gdwarf-{version}", f"-fdebug-prefix-map={folder}=./app"
                build = Build(compile_app(folder, *flags, compiler=compiler))
                frames = self.frames(build.data, "-s", build.debug).values()
                self.assertEqual({file for chain in frames for _, file, _ in chain} - {None},
                                 {f"app/{name}" for name in SOURCES})

    def test_a_file_whose_folder_cannot_be_read_has_no_path(self):
        self.write("lib/a.c", "int main(void) { return 0; }\n")
        sh("gcc", "-gdwarf-5", "lib/a.c", cwd=self.dir)
        elf = Elf(self.dir / "a.out")
        data = self.write("perf.data", recording_of(elf, [elf.address("main")]))
        self.assertEqual(list(self.frames(data, "-s", "a.out").values()), [[("main", f"{self.dir}/lib/a.c", 1)]])
        sh("objcopy", "--dump-section", ".debug_line=lines", "a.out", cwd=self.dir)
        lines = bytearray((self.dir / "lines").read_bytes())
        # The header has 30 fixed bytes, 4 that describe and count the folders, and then an offset for each folder.
        lines[38:42] = b"\x7f" * 4
        sh("objcopy", "--update-section", f".debug_line={self.write('lines', bytes(lines))}", "a.out", "damaged",
           cwd=self.dir)
        self.assertEqual([chain[0][:2] for chain in self.frames(data, "-s", "damaged").values()], [("main", None)])

    def test_a_large_section_is_decompressed_once_for_each_content(self):
        build = Build(compile_app(self.dir))
        sh("objcopy", "--dump-section", ".debug_str=strings", build.debug, cwd=self.dir)
        strings = (self.dir / "strings").read_bytes() + bytes(9 << 20)
        for name, text in ("large", strings), ("edited", strings.replace(b"twist", b"TWIST")):
            sh("objcopy", "--update-section", f".debug_str={self.write('strings', text)}", build.debug, self.dir / name)
            sh("objcopy", "--compress-debug-sections", self.dir / name)

        self.assert_resolves(build, "-s", "large")
        (kept,) = self.dir.glob("home/.cache/fieldprof/symbols/*.section")
        inode = kept.stat().st_ino
        self.assert_resolves(build, "-s", "large", data=self.copy(build.data, "second.data"))
        self.assertEqual(kept.stat().st_ino, inode)

        kept.write_bytes(kept.read_bytes().replace(b"twist", b"wrong"))
        self.assert_resolves(build, "-s", "large", data=self.copy(build.data, "third.data"))
        self.assertTrue(kept.read_bytes().startswith(strings))
        self.assertIn("TWIST", {chain[0][0] for chain in self.frames(build.data, "-s", "edited").values()})

        self.env["FIELDPROF_CACHE_MB"] = "1"
        self.fieldprof("import", build.data, "-s", "large", "-o", "kept.db")
        self.assertFalse(kept.exists())

        del self.env["FIELDPROF_CACHE_MB"]
        rows = self.json("sql", self.copy(build.data, "fourth.data"), FRAMES_QUERY, "-s", "large",
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20)))["rows"]
        self.assertEqual(frames_of_rows(rows), build.expected)
        packed = (self.dir / "large").read_bytes()
        self.write("damaged", packed[:len(packed) // 2] + bytes(100) + packed[len(packed) // 2 + 100:])
        self.assertIn("section is damaged", self.app(build.data, "-s", "damaged")["reason"])
        self.assertEqual([path for path in kept.parent.iterdir() if path.suffix in (".section", ".part")], [])

    def test_a_large_file_is_walked_in_parts(self):
        compile_app(self.dir)
        for number in range(3):
            self.write(f"pad{number}.c", f"typedef int t{str(number) * (2 << 20)};\n")
            sh("gcc", "-g", "-fno-merge-debug-strings", "-fno-eliminate-unused-debug-types", "-c", f"pad{number}.c",
               cwd=self.dir)
        sh("gcc", "-Wl,--build-id", "work.o", "pad0.o", "pad1.o", "main.o", "pad2.o", "-o", "app", cwd=self.dir)
        build = Build(self.dir / "app")
        self.assertRegex(sh("size", "-A", build.debug), r"\.debug_info +6\d{6} ")
        for jobs in 1, 3:
            self.assert_resolves(build, "-s", build.debug, "--jobs", jobs, data=self.copy(build.data, f"{jobs}.data"))
        sh("dwz", "-m", "common", build.debug, compile_app(self.dir / "other", salt=2), cwd=self.dir)
        self.assertRegex(sh("size", "-A", build.debug), r"(?s)\.debug_info +6\d{6} .*debugaltlink")
        self.assert_resolves(build, "-s", build.debug, "-s", "common")

    def test_a_damaged_section_is_named(self):
        build = Build(compile_app(self.dir))
        sh("objcopy", "--compress-debug-sections=zstd", build.debug)
        build.debug.write_bytes(build.debug.read_bytes().replace(b"\x28\xb5\x2f\xfd", b"junk"))
        module = self.app(build.data, "-s", build.debug)
        self.assertEqual(module["status"], "symtab")
        self.assertIn("section is damaged", module["reason"])

    def test_a_discarded_function_puts_no_lines_on_live_code(self):
        dropped = "void dropped(void) {\n" + "cell += 3;\n" * 1500 + "}\n"
        self.write("a.c", "volatile int cell;\nint main(void) { return cell * cell + cell / 7; }\n" + dropped)
        sh("gcc", "-g", "-O1", "-fPIE", "-pie", "-ffunction-sections", "-Wl,--gc-sections", "a.c", cwd=self.dir)
        elf = Elf(self.dir / "a.out")
        data = self.write("perf.data", recording_of(elf, addresses_of(elf, ["main"])))
        self.assertEqual(set(self.top("function,line", data, "-s", "a.out")), {("main", 2)})

    def test_cpp_and_both_rust_manglings(self):
        self.write(
            "a.cc",
            """namespace geo { template <class T> struct Box { T grow(T by) { return by * 2; } }; }
            void legacy() __asm__("_ZN4core3fmt5write17h0123456789abcdefE"); void legacy() {}
            void v0() __asm__("_RNvNtCs1234_7mycrate3net4send"); void v0() {}
            int main() { return geo::Box<int>().grow(1); }""",
        )
        sh("g++", "-g", "a.cc", cwd=self.dir)
        elf = Elf(self.dir / "a.out")
        mangled = {name for name in elf.symbols if name.startswith(("_ZN", "_RN"))}
        data = self.write("perf.data", recording_of(elf, [elf.address(name) for name in mangled]))
        self.assertEqual(
            set(self.top("function", data, "-s", "a.out")),
            {"geo::Box<int>::grow(int)", "core::fmt::write", "mycrate::net::send"},
        )
        self.assertEqual(set(self.top("function", data, "-s", "a.out", "--no-demangle")), mangled)

    def test_a_compressed_kernel_module(self):
        compile_app(self.dir)
        sh("ld", "-r", "--build-id", "--compress-debug-sections=zstd", "work.o", "-o", "work.ko", cwd=self.dir)
        elf, start = Elf(self.dir / "work.ko"), 0xFFFFFFFFC0000000
        addresses = addresses_of(elf, ["hidden", "work"])
        expected = reference_frames(self.dir / "work.o", addresses)
        recording = perfdata.Recording()
        recording.map(-1, "/lib/modules/6.1/work.ko.xz", start, 4096, misc=perfdata.KERNEL, build_id=elf.build_id)
        for address in addresses:
            recording.sample(1, [], kernel=[start + address])
        data = self.write("perf.data", recording.file())
        for tool in "xz", "zstd":
            sh(tool, "-k", self.copy(elf.path, f"{tool}/work.ko"))
            (self.dir / tool / "work.ko").unlink()
            self.assertEqual(self.frames(data, "-s", tool), expected)


class Parts(SymbolCase):
    def test_dwz(self):
        for name, flags in ("gnu", []), ("dwarf5", ["-5"]):
            with self.subTest(name):
                build, other = (
                    Build(compile_app(self.dir / name / "src", salt=1)),
                    compile_app(self.dir / name / "other", salt=2),
                )
                shared = self.dir / name / "elsewhere/common"
                shared.parent.mkdir()
                sh("dwz", *flags, "-m", shared, "-M", shared, build.debug, self.copy(build.debug, "twin"), other)
                # The link is the file's true path on this host, which must not be followed.
                self.assertIn("dwz file", self.app(build.data, "-s", build.debug)["reason"])
                self.assertNotIn("twist", self.top("function", build.data, "-s", build.debug))
                self.assert_resolves(build, "-s", build.debug, "-s", shared.parent)
                self.assert_nameless(build.data, "-s", other, "-s", shared.parent)
                # Another release's shared file, at the very path that the link names.
                strangers = [compile_app(self.dir / name / str(salt), "-O1", salt=salt) for salt in (7, 8)]
                sh("dwz", *flags, "-m", shared, "-M", shared, *strangers)
                self.assertIn("dwz file", self.app(build.data, "-s", build.debug, "-s", shared)["reason"])

    def test_split_dwarf(self):
        for compiler, version in ("gcc", 4), ("gcc", 5), ("clang", 4), ("clang", 5):
            with self.subTest(compiler=compiler, version=version):
                name, flag = f"{compiler}{version}", f"-gdwarf-{version}"
                build = split_build(self.dir / name, flag, compiler=compiler)
                parts = [self.copy(build.folder / f"{unit}.dwo", f"{name}-dwo/{unit}.x") for unit in ("main", "work")]
                self.assert_resolves(build, "-s", build.debug, "-s", f"{name}-dwo")
                # No packager reads GCC's DWARF 5, and Debian 13 has dwp only with the gold linker.
                if compiler == "clang" or (name != "gcc5" and shutil.which("dwp")):
                    sh("llvm-dwp" if compiler == "clang" else "dwp", *parts, "-o", self.dir / "package")
                    self.assert_resolves(build, "-s", build.debug, "-s", "package")
                    self.copy(self.dir / "package", f"{name}-pair/renamed.dwp")
                    self.assert_resolves(build, "-s", self.copy(build.debug, f"{name}-pair/renamed"))
                # They still lie at the host path that the skeleton names.
                self.assertIn("for 2 of its units", self.app(build.data, "-s", build.debug)["reason"])
                self.assertNotIn("twist", self.top("function", build.data, "-s", build.debug))

    def test_split_dwarf_of_another_build_is_refused_and_the_right_one_taken_late(self):
        build = split_build(self.dir / "right")
        compile_app(self.dir / "wrong", "-gsplit-dwarf", compiler="clang", salt=77)
        self.fieldprof("import", build.data, "-o", "kept.db", "-s", build.debug, "-s", "wrong/work.dwo")
        self.assertIn("another build", str(self.app("kept.db")["candidates"]))
        self.assertNotIn("twist", self.top("function", "kept.db"))
        self.fieldprof("import", "-o", "kept.db", "-s", "right")
        self.assert_resolves(build, data="kept.db")

    def test_mini_debug_info_then_symtab_then_dynsym(self):
        build = Build(compile_app(self.dir, "-rdynamic"))
        sizes = {name: build.elf.symbols[name][1] for name in ("hidden", "work", "main")}
        sh("objcopy", "--strip-debug", "app", "symtab", cwd=self.dir)
        sh("objcopy", "-S", "--keep-symbol=hidden", build.debug, "mini", cwd=self.dir)
        sh("xz", "mini", cwd=self.dir)
        sh("objcopy", "--add-section", ".gnu_debugdata=mini.xz", build.stripped, "with-mini", cwd=self.dir)
        for name in "symtab", "with-mini":
            self.assertEqual(self.top("function", build.data, "-s", name), sizes)
            self.assertEqual(self.app(build.data, "-s", name)["status"], "symtab")
        other = Build(compile_app(self.dir / "other", "-rdynamic", salt=7))
        for name in "symtab", "with-mini", build.stripped:
            self.assert_nameless(other.data, "-s", name)
        sizes[None] = sizes.pop("hidden")
        self.assertEqual(self.top("function", build.data, "-s", build.stripped), sizes)


class Stubs(SymbolCase):
    def check(self, arch, *command, **options):
        self.write("a.c", "int one(int), two(int), three(int);\nint f(int x) { return one(two(three(x))) + 1; }\n")
        sh(*command, "-O1", "-fPIC", "-shared", "-nostdlib", "-Wl,--build-id", "a.c", "-o", "lib.so", cwd=self.dir)
        objdump = command[0].replace("gcc", "objdump")
        stubs = re.findall(r"^(\w+) <(\w+@plt)>:", sh(objdump, "-d", self.dir / "lib.so"), re.M)
        expected = {int(address, 16) + at: [(name, None, None)] for address, name in stubs for at in (0, 4)}
        self.assertEqual(len(expected), 6)
        data = self.write("perf.data", recording_of(Elf(self.dir / "lib.so"), expected, arch, BOARD_PATH, **options))
        self.assertEqual(self.frames(data, "-s", "lib.so"), expected)

    def test_this_machine(self):
        self.check(sh("uname", "-m").strip(), "gcc")

    @unittest.skipUnless(sh("uname", "-m") == "x86_64\n", "needs an x86-64 compiler")
    def test_x86_variants(self):
        self.check("x86_64", "gcc", "-fcf-protection", "-Wl,-z,ibtplt")
        self.check("i686", "gcc", "-m32")

    def test_other_architectures(self):
        for arch, triple in (
            ("aarch64", "aarch64-linux-gnu"),
            ("armv7l", "arm-linux-gnueabihf"),
            ("riscv64", "riscv64-linux-gnu"),
            ("s390x", "s390x-linux-gnu"),
        ):
            with self.subTest(arch):
                if not shutil.which(f"{triple}-gcc"):
                    self.skipTest(f"needs {triple}-gcc")
                self.check(arch, f"{triple}-gcc", big_endian=arch == "s390x")
