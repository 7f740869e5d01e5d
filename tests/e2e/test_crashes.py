"""Cores of a program whose faults are known: what is said of each, how they group, and where else they appear."""
import gzip
import json
import lzma
import random
import re
import shutil
import subprocess
import time
from pathlib import Path

import cores
import emulator
from board import wait_for
from cores import FAULTY, Core, build_faulty, dump, line_of
from support import TOP, Case, Elf, bundle_members, sh, write_tar

SECRET = "hunter2-in-the-environment"


def own(thread):
    return [(frame["function"], frame["line"]) for frame in thread["frames"]
            if (frame["file"] or "").endswith("faulty.c")]


class Dumped(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = build_faulty(cls.shared / "faulty")

    def core(self, fault, program=None):
        program = program or self.program
        path = self.shared / f"{program.name}.{fault}.core"
        return path if path.exists() else dump(path, program, fault, SECRET,
                                               env={"PASSWORD": SECRET, "PATH": "/usr/bin"})

    def crash(self, core, *options):
        (crash,) = self.json("crashes", core, *options)["crashes"]
        return crash


class Causes(Dumped):
    def test_each_fault_is_named_at_its_line(self):
        for fault, words, function, mark, signal, address in [
            ("null-write", "null pointer write", "set_speed", "null-write", 11, "0x4"),
            ("null-read", "null pointer read", "null_read", "null-read", 11, "0x4"),
            ("null-call", "call through a null pointer", "null_call", "null-call", 11, "0x0"),
            ("assertion", "failed assertion `result > 3000`", "failed_assertion", "assertion", 6, None),
            ("double-free", "heap corruption (free(): double free detected in tcache 2), noticed", "double_free",
             "double-free", 6, None),
        ]:
            with self.subTest(fault):
                crash = self.crash(self.core(fault))
                self.assertEqual(crash["headline"], f"faulty crashed: {words} in {function} (faulty.c:{line_of(mark)})")
                self.assertEqual((crash["signal"], crash["address"]), (signal, address))
                self.assertEqual(own(crash["threads"][0])[-1], ("main", line_of("main")))
                self.assertFalse(any(frame["guessed"] for frame in crash["threads"][0]["frames"]))

    def test_the_cold_part_of_a_function_is_that_function(self):
        source = self.write("cold.c", "#include <stdlib.h>\n"
                            "__attribute__((noipa)) int check(int n) { if (n > 0) abort(); return n; }\n"
                            "int main(int count, char **words) { return check(count) + !words; }\n")
        sh("gcc", "-O2", "-g", "-Wl,--build-id", source, "-o", self.dir / "split")
        self.assertIn("check.cold", Elf(self.dir / "split").symbols)
        split = self.core("any", self.dir / "split")
        whole = self.core("any", build_faulty(self.dir / "whole", source=source))
        self.assertIn(" in check (cold.c:2)", self.fieldprof("crashes", split).stdout.splitlines()[0])
        self.assertEqual(self.crash(split)["fingerprint"], self.crash(whole)["fingerprint"])

    def test_a_write_to_a_read_only_page(self):
        self.assertIn("write to read-only memory in set_speed", self.crash(self.core("read-only"))["headline"])

    def test_the_text_opens_with_the_answer_and_has_the_source(self):
        text = self.fieldprof("crashes", self.core("null-write"), "--source", FAULTY.parent).stdout
        self.assertTrue(text.startswith("faulty crashed: null pointer write in set_speed"), text)
        self.assertRegex(text, rf"> +{line_of('null-write')} \| +motor->speed = speed;")
        self.assertNotRegex(text, r"\b(rsp|sp) 0x")
        self.assertRegex(self.fieldprof("crashes", self.core("null-write"), "--registers").stdout, r"\b(rsp|sp) 0x")

    def test_an_overflow_is_followed_to_main_and_folded(self):
        crash = self.crash(self.core("overflow"))
        self.assertRegex(crash["headline"], r"stack overflow in (visit .*through descend|descend .*through visit)$")
        names = [frame["function"] for frame in crash["threads"][0]["frames"]]
        self.assertEqual(names[-2:], ["overflow", "main"])
        self.assertEqual(sum(bool(re.fullmatch(r"\[\d+ frames left out\]", name or "")) for name in names), 1)
        self.assertLess(len(self.fieldprof("crashes", self.core("overflow")).stdout.splitlines()), 25)

    def test_a_crash_handler_on_its_own_stack_is_not_blamed(self):
        crash = self.crash(self.core("handled"))
        self.assertEqual((crash["function"], crash["line"]), ("set_speed", line_of("null-write")))
        self.assertEqual([name for name, _ in own(crash["threads"][0])],
                         ["log_and_die", "set_speed", "null_write", "handled", "main"])

    def test_an_uncaught_exception(self):
        source = self.write("throws.cpp", "[[gnu::noinline]] void load(int n) { if (n) throw n; }\n"
                                          "int main(int n, char **) { load(n); return 0; }\n")
        program = build_faulty(self.dir / "throws", "-O0", compiler="g++", source=source)
        self.assertEqual(self.crash(dump(self.dir / "core", program))["headline"],
                         "throws crashed: uncaught exception, thrown in load (throws.cpp:1)")

    def test_gdbs_core_of_a_deadlock(self):
        process = subprocess.Popen([self.program, "deadlock"])
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        tasks = Path(f"/proc/{process.pid}/task")
        wait_for(lambda: len(list(tasks.iterdir())) == 3)
        time.sleep(0.2)
        tids = {(task / "comm").read_text().strip(): int(task.name) for task in tasks.iterdir()}
        subprocess.run(["gdb", "-batch", "-nx", "-p", str(process.pid), "-ex", "gcore core"], cwd=self.dir,
                       capture_output=True)
        if not (self.dir / "core").exists():
            self.skipTest("GDB may not attach here")
        crash = self.crash("core")
        self.assertEqual((crash["cause"], crash["signal"]), ("deadlock", None))
        self.assertEqual({thread["tid"]: (thread["waits_for"], thread["joins"]) for thread in crash["threads"]},
                         {tids["mapper"]: (tids["logger"], None), tids["logger"]: (tids["mapper"], None),
                          process.pid: (None, tids["logger"])})

    def test_past_a_c_library_without_unwind_tables_the_caller_is_a_marked_guess(self):
        program = build_faulty(self.dir / "on-musl", compiler="musl-gcc")
        core = dump(self.dir / "core", program, "assertion")
        crash = self.crash(core)
        self.assertEqual((crash["function"], crash["line"]), ("failed_assertion", line_of("assertion")))
        self.assertRegex(self.fieldprof("crashes", core).stdout, r"failed_assertion \(faulty.c:\d+, guessed\)")


class Inputs(Dumped):
    def test_compressed_cores_in_the_store_of_systemd(self):
        data, boot = self.core("null-write").read_bytes(), "0123456789abcdef" * 2
        self.write(f"store/core.faulty.0.{boot}.7.1700000000000000.xz", lzma.compress(data, preset=0))
        self.write(f"store/core.faulty.0.{boot}.8.1700000060000000.gz", gzip.compress(data, 1))
        sh("zstd", self.core("null-write"), "-o", self.dir / f"store/core.faulty.0.{boot}.9.1700000120000000.zst")
        (group,) = self.json("crashes", "store")["groups"]
        self.assertEqual((group["count"], group["first_seen"], group["last_seen"]),
                         (3, "2023-11-14T22:13:20Z", "2023-11-14T22:15:20Z"))

    def test_another_build_gives_no_name(self):
        program = shutil.copy(self.program, self.dir / "faulty")
        core = dump(self.dir / "core", program, "null-write")
        build_faulty(program, "-O1")
        answer = self.json("crashes", core, "--symbols", program)
        self.assertIsNone(answer["crashes"][0]["function"])
        self.assertFalse(answer["groups"][0]["named"])
        self.assertIn(Elf(self.program).build_id, self.caveats(core, "--symbols", program)["refused-file"]["what"])

    def test_a_truncated_core_gives_what_it_holds(self):
        core = Core.read(self.core("null-write").read_bytes())
        stack = max(load[0] for load in core.loads if load[2] & 2)
        core.loads.sort(key=lambda load: load[0] == stack)
        self.write("core", core.file()[:-len(core.loads[-1][3])])
        crash = self.crash("core")
        self.assertEqual(own(crash["threads"][0])[0], ("set_speed", line_of("null-write")))
        self.assertEqual(crash["threads"][0]["truncated"], "[stack not saved]")
        self.assertLessEqual({"truncated-core", "cut-not-dumped"}, self.caveats("core").keys())
        self.write("head", core.file()[:200])
        self.assertIn("cut short after 200 bytes", self.refusal("crashes", "head"))

    def test_lying_notes_and_corrupt_stacks_end_in_caveats(self):
        core, chance = Core.read(self.core("assertion").read_bytes()), random.Random(1)
        stack = max(load[0] for load in core.loads if load[2] & 2)
        core.loads = [(*load[:3], chance.randbytes(len(load[3]))) if load[0] == stack else load for load in core.loads]
        core.notes += [core.notes[0], (cores.NT_FILE, core.words(1 << 60, 4096)), (cores.NT_PRSTATUS, b"short")]
        self.write("core", core.file())
        caveats = self.caveats("core")
        self.assertGreaterEqual(caveats["damaged-notes"]["count"], 2)
        self.assertIn("cut-bad-frame", caveats)

    def test_no_index_or_report_holds_the_memory(self):
        core = self.core("assertion")
        self.assertIn(SECRET.encode(), core.read_bytes())
        self.fieldprof("import", core, "-o", "index.db")
        self.assertNotIn(SECRET.encode(), (self.dir / "index.db").read_bytes())


class Fleet(Dumped):
    def fleet(self, name, *crashes):
        bundles = [write_tar(self.dir / f"{name}{number}.tar", bundle_members(
            {"runs/1/run": f"started={1700000000 + number}\n", "runs/1/core": core.read_bytes()},
            board=f"rover-{number}", **{"tag.release": release})) for number, (release, core) in enumerate(crashes)]
        self.fieldprof("import", *bundles, "--symbols", self.shared, "-o", name)
        return name

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        shifted = cls.shared / "2/faulty.c"
        shifted.parent.mkdir()
        shifted.write_text("\n\n" + FAULTY.read_text().replace("KEPT int set_speed", "static inline int set_speed"))
        cls.second = build_faulty(cls.shared / "faulty2", source=shifted)

    def setUp(self):
        super().setUp()
        self.index = self.fleet("fleet.db", ("1", self.core("null-write")), ("1", self.core("null-read")),
                                ("2", self.core("null-write", self.second)), ("2", self.core("assertion", self.second)))

    def test_one_group_per_bug_across_releases_and_inlining(self):
        groups = self.json("crashes", self.index)["groups"]
        self.assertEqual([(group["function"], group["count"], group["boards"], group["releases"]) for group in groups],
                         [("set_speed", 2, ["rover-0", "rover-2"], ["1", "2"]), ("null_read", 1, ["rover-1"], ["1"]),
                          ("failed_assertion", 1, ["rover-3"], ["2"])])
        chosen = self.json("crashes", self.index, "--group", groups[1]["fingerprint"][:6])
        self.assertEqual([crash["board"] for crash in chosen["crashes"]], ["rover-1"])
        self.assertIn("no crash here", self.refusal("crashes", self.index, "--group", "x"))

    def test_a_crash_that_is_packed_twice_counts_once(self):
        again = bundle_members({"runs/1/run": "started=1700000000\n",
                                "runs/1/core": self.core("null-write").read_bytes()},
                               board="rover-0", note="a week later")
        self.fieldprof("import", write_tar(self.dir / "again.tar", again), "--symbols", self.shared, "-o", self.index)
        self.assertEqual([group["count"] for group in self.json("crashes", self.index)["groups"]], [2, 1, 1])

    def test_diff_and_its_gate(self):
        sides = "--old-run", "release=1", "--new-run", "release=2"
        answer = self.json("diff", self.index, *sides, "--fail-on", "new-crashes", status=1)
        self.assertEqual([(row["status"], row["function"]) for row in answer["crashes"]],
                         [("new", "failed_assertion"), ("gone", "null_read"), ("remaining", "set_speed")])
        self.fieldprof("diff", self.index, "--old-run", "release=1", "--new-run", 3, "--fail-on", "new-crashes")

    def test_summary_markdown_sarif_and_sql(self):
        first = self.json("summary", self.index)["conclusions"][0]
        self.assertEqual((first["kind"], first["function"], first["boards"]), ("crash", "set_speed", 2))
        self.assertIn("4 crashes show 3 different bugs",
                      self.fieldprof("report", self.index, "--format", "markdown").stdout)
        results = json.loads(self.fieldprof("crashes", self.index, "--format", "sarif").raw)["runs"][0]["results"]
        self.assertEqual([(result["ruleId"], result["occurrenceCount"]) for result in results],
                         [("null-pointer", 2), ("null-pointer", 1), ("assertion", 1)])
        self.assertEqual(results[1]["locations"][0]["physicalLocation"]["region"]["startLine"], line_of("null-read"))
        rows = self.fieldprof("sql", self.index,
                              "SELECT board, signal_name FROM crashes JOIN crash_frames USING (crash) "
                              "WHERE crash_frames.function = 'failed_assertion'", "--format", "csv").stdout
        self.assertEqual(rows.split(), ["board,signal_name", "rover-3,SIGABRT"])

    def test_the_folder_for_gdb(self):
        self.assertIn("--group", self.refusal("crashes", self.index, "--gdb", "out"))
        self.fieldprof("crashes", self.index, "--run", 1, "--symbols", self.shared, "--gdb", "out")
        said = sh(self.dir / "out/open-in-gdb", "-batch", "-nx", "-ex", "print motor", "-ex", "backtrace",
                  env={"GDB": "gdb", "PATH": "/usr/bin"})
        self.assertRegex(said, r"(?s)\(struct motor \*\) 0x0.* in main ")
        self.assertIn("exists",
                      self.refusal("crashes", self.index, "--run", 1, "--symbols", self.shared, "--gdb", "out"))


class Architectures(Case):
    """The registers are as QEMU writes them into a core. For RISC-V they come from its GDB stub."""

    def core_of(self, qemu, program):
        subprocess.run([f"qemu-{qemu}", "-s", "65536", program], cwd=self.dir, preexec_fn=cores.allow_cores,
                       capture_output=True)
        for path in self.dir.glob("core*"):
            path.unlink()
        for path in self.dir.glob("qemu_*.core"):
            core = Core.read(path.read_bytes())
            path.unlink()
            core.notes = [note for note in core.notes if note[0] == cores.NT_PRSTATUS]
            return core
        core = Core.like(program.read_bytes())
        with emulator.Debugger(emulator.riscv(core.word), program) as debugger:
            debugger.ask("c")
            registers = debugger.registers()
            core.add_thread(7, 11, registers.values())
            core.loads.append((registers[2], 256, 6, debugger.memory(registers[2], registers[2] + 256)))
        return core

    def test_all_that_the_unwinder_knows(self):
        mips = "-mno-abicalls", "-mno-gpopt", "-mllvm", "-disable-mips-delay-filler"
        targets = [("x86_64", "x86_64-linux-gnu"), ("i386", "i686-linux-gnu"), ("aarch64", "aarch64-linux-gnu"),
                   ("arm", "armv7-linux-gnueabihf", "-marm"), ("arm", "armv7-linux-gnueabihf", "-mthumb"),
                   ("riscv64", "riscv64-linux-gnu", "-mno-relax"), ("riscv32", "riscv32-linux-gnu", "-mno-relax"),
                   ("ppc", "powerpc-linux-gnu"), ("ppc64le", "powerpc64le-linux-gnu"),
                   ("mips", "mips-linux-gnu", *mips),
                   ("mips64el", "mips64el-linux-gnuabi64", *mips),
                   ("s390x", None)]
        fingerprints = set()
        for qemu, target, *flags in targets:
            # Architectures of one family encode loads and stores alike.
            is_second = qemu in ("i386", "riscv32", "ppc64le", "mips64el")
            for access, define in [("write", "-DWRITES"), ("read", "-DREADS")][:2 - is_second]:
                with self.subTest(qemu, flags=flags, access=access):
                    program = self.dir / f"{qemu}-{access}"
                    compiler = ["clang", f"--target={target}", "-fuse-ld=lld"] if target else ["s390x-linux-gnu-gcc"]
                    sh(*compiler, *flags, define, "-O1", "-g", "-static", "-nostdlib", "-ffreestanding", "-fno-pic",
                       "-fasynchronous-unwind-tables", "-Wl,-e,_start,--unresolved-symbols=ignore-all",
                       TOP / "tests/programs/fault.c", "-o", program)
                    core = self.core_of(qemu, program)
                    core.add_fault(8)
                    core.add_program(Elf(program))
                    (crash,) = self.json("crashes", self.write("dump", core.file()), "--symbols", program)["crashes"]
                    self.assertIn(f"null pointer {access} in touch", crash["headline"])
                    self.assertEqual([frame["function"] for frame in crash["threads"][0]["frames"]],
                                     ["touch", "middle", "outer", "_start"])
                    fingerprints.add(crash["fingerprint"])
        self.assertEqual(len(fingerprints), 1)
