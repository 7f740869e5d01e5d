"""Cost by line and by instruction, and where sources may come from."""
import re
from collections import Counter

from builds import BOARD_PATH, SOURCES, Build, SymbolCase, compile_app, recording_of, reference_frames
from support import Elf, bundle_members, listing, sh, write_tar


class Annotate(SymbolCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build = Build(compile_app(cls.shared / "ci/app", "-gdwarf-5", compiler="clang"))
        cls.input = (cls.build.data, "-s", cls.build.program)

    def checkout(self, folder):
        for name, text in SOURCES.items():
            self.write(f"{folder}/{name}", text)

    def found(self, *options):
        return {row["found_at"] for row in self.json("annotate", *self.input, *options)["files"]}

    def test_self_and_total_of_each_line(self):
        chains = [[frame[1:] for frame in frames if frame[2]] for frames in self.build.expected.values()]
        leaves = [frames[0][1:] for frames in self.build.expected.values() if frames[0][2]]
        self.checkout("src")
        result = self.json("annotate", *self.input, "--source", "src", "--weight", "samples")
        rows = {(row["file"], row["line"]): row for row in result["lines"]}
        self.assertEqual({key: row["self"] for key, row in rows.items() if row["self"]}, Counter(leaves))
        self.assertEqual(
            {key: row["total"] for key, row in rows.items()}, Counter(key for chain in chains for key in set(chain))
        )
        self.assertEqual(result["without_lines"], len(chains) - len(leaves))
        text = self.fieldprof("annotate", *self.input, "twist", "--source", "src").stdout
        self.assertRegex(text, r"% +[\d.]+% +5      return \*cell \* by;")
        self.assertNotIn("puts", text)
        self.assertIn("no function called absent", self.refusal("annotate", *self.input, "absent"))
        self.assertNotIn("no name", self.refusal("annotate", *self.input, "absent"))
        for command in ["annotate", self.build.data], ["tree", self.build.data, "--function"]:
            self.assertIn("100% of the cost has no name", self.refusal(*command, "twist"))

    def test_a_host_path_is_not_read_because_a_debug_file_names_it(self):
        self.assertEqual(self.found(), {None})
        self.assertIn("--source DIR", self.fieldprof("annotate", *self.input).stdout)

    def test_each_place_that_the_user_may_name(self):
        built = self.build.folder
        for folder, *options in (
            ("a/app", "--source", "a"),
            ("b", "--source-map", f"{built}={self.dir}/b"),
            (f"c{built}", "--sysroot", "c"),
            ("d/release/ci/app", "-s", "d"),
        ):
            self.checkout(folder)
            self.assertEqual(
                {str(self.dir / path) for path in self.found(*options)},
                {str(self.dir / folder / name) for name in SOURCES},
            )
        self.assertIn("OLD=NEW", self.refusal("annotate", *self.input, "--source-map", "b"))

    def test_no_link_leads_out_of_a_source_folder(self):
        (self.dir / "src").mkdir()
        (self.dir / "src/app").symlink_to(self.build.folder)
        self.assertEqual(self.found("--source", "src"), {None})

    def test_a_changed_source_draws_a_warning_and_gives_way_to_the_right_one(self):
        self.checkout("edited")
        self.write("edited/work.c", "// a new first line\n" + SOURCES["work.c"])
        files = self.json("annotate", *self.input, "--source", "edited")["files"]
        self.assertEqual([row["found_at"] for row in files if row["changed"]], ["edited/work.c"])
        self.assertIn("edited/work.c has changed", self.fieldprof("annotate", *self.input, "--source", "edited").stdout)
        self.checkout("clean")
        self.assertIn("clean/work.c", self.found("--source", "edited", "--source", "clean"))

    def test_instructions_from_the_binary_in_a_bundle(self):
        build = self.build
        listed = sh("objdump", "--disassemble=work", "--no-show-raw-insn", build.program)
        code = [(int(address, 16), text) for address, text in re.findall(r"^ +(\w+):\t(.*)", listed, re.M)]
        call = next(number for number, (_, text) in enumerate(code) if "<hidden>" in text)
        samples = [code[0][0]] * 3 + [[build.elf.address("hidden"), code[call + 1][0]]] * 2
        members = {
            "modules": listing(Elf(build.stripped), BOARD_PATH),
            f"root{BOARD_PATH}": build.stripped.read_bytes(),
            "runs/1/perf.data": recording_of(build.elf, samples),
        }
        write_tar(self.dir / "b.tar.gz", bundle_members(members))
        rows = self.json("annotate", "b.tar.gz", "work", "--asm", "-s", build.debug, "--weight", "samples")[
            "instructions"
        ]
        self.assertEqual(
            [(int(row["address"], 16), row["line"]) for row in rows],
            [(address, build.expected[address][0][2]) for address, _ in code],
        )
        self.assertEqual(
            {number: (row["self"], row["total"]) for number, row in enumerate(rows) if row["total"]},
            {0: (3, 3), call: (0, 2)},
        )
        self.assertIn("<hidden>", rows[call]["text"])

    def test_another_architecture(self):
        self.write("a.c", "int _start(int a, int b)\n{\n\treturn a * b;\n}\n")
        for arch, target in ("aarch64", "aarch64-linux-gnu"), ("armv7l", "thumbv7-linux-gnueabihf"):
            sh(
                "clang",
                f"--target={target}",
                "-O1",
                "-g",
                "-nostdlib",
                "-static",
                "-fuse-ld=lld",
                "-Wl,--build-id",
                "a.c",
                "-o",
                "app",
                cwd=self.dir,
            )
            sh("llvm-objcopy", "--strip-all", "app", "stripped", cwd=self.dir)
            elf = Elf(self.dir / "app")
            start = elf.address("_start") & ~1
            data = self.write("perf.data", recording_of(elf, [start], arch))
            line = reference_frames(elf.path, [start])[start][0][2]
            text = self.fieldprof("annotate", data, "--asm", "-s", "stripped", "-s", "app", "--source", ".").stdout
            self.assertRegex(text, rf"a.c:{line}  return a \* b;\n *100.0% +100.0% +{start:#x} +mul")

    def test_what_asm_lacks_is_said(self):
        self.assertIn(
            "its binary was not found",
            self.fieldprof("annotate", self.build.data, "--asm", "-s", self.build.debug).stdout,
        )
        self.env["PATH"] = str(self.dir)
        self.assertIn("install binutils-multiarch", self.refusal("annotate", *self.input, "--asm"))
