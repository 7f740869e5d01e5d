"""The kernel's lines about crashes, and the logs of real sanitizers."""
import re
import subprocess

from cores import build_faulty, dump, line_of
from kernel_logs import FAULTS, HUNG_TASK, OOPSES, WARNING, X86_OOPS, stamped
from support import TOP, Case, Elf, sh


def functions(crash):
    return [frame["function"] for frame in crash["threads"][0]["frames"]]


class Kernel(Case):
    def crashes(self, text, *options):
        return self.json("crashes", self.write("log", text), *options)["crashes"]

    def test_each_architecture_words_a_fault_in_its_own_way(self):
        answer = self.json("crashes", self.write("log", stamped("\n".join(fault[0] for fault in FAULTS))))
        self.assertEqual([(crash["tid"], crash["signal"], crash["address"]) for crash in answer["crashes"]],
                         [fault[1:4] for fault in FAULTS])
        for crash, fault in zip(answer["crashes"], FAULTS):
            self.assertRegex(crash["headline"], f"app.*: {fault[4]}")

    def test_a_program_without_names_is_one_caveat_for_a_whole_fleet(self):
        logs = [self.write(f"{pid}.log", stamped(f"app[{pid}]: segfault at 8 ip 0000000000401010 sp 00007ffc12345670 "
                                                 "error 6 in app[401000+1000]")) for pid in (7, 8, 9)]
        self.fieldprof("import", *logs, "-o", "all.db")
        answer = self.json("crashes", "all.db")
        self.assertEqual([group["count"] for group in answer["groups"]], [3])
        self.assertEqual([caveat["kind"] for caveat in answer["trust"]["caveats"]].count("unnamed"), 1)

    def test_an_oops_is_one_bug_on_every_architecture(self):
        answer = self.json("crashes", self.write("log", stamped(WARNING.join(OOPSES))))
        self.assertEqual([group["count"] for group in answer["groups"]], [len(OOPSES)])
        for crash in answer["crashes"]:
            self.assertEqual(functions(crash), ["wheel_irq", "handle_irq", "irq_thread"])
            self.assertEqual((crash["tid"], crash["threads"][0]["name"], crash["address"]),
                             (77, "wheel driver", "0x18"))
            self.assertIn("null pointer write in wheel_irq", crash["headline"])

    def test_a_hung_task_is_placed_at_what_it_waits_in(self):
        (crash,) = self.crashes(stamped(HUNG_TASK))
        self.assertEqual((crash["tid"], crash["threads"][0]["name"], crash["function"]),
                         (55, "flush:worker", "wait_for_flash"))

    def test_any_prefix_and_line_end(self):
        for prefix in ["", "<4>[{:5}.000001][  T77] ", "Mar 03 10:00:01 rover kernel: ", "4,{0},{0}000001,-;",
                       "\x1b[32m[{:5}.000001] \x1b[0m", "[Tue Mar  3 10:00:01 2026] ", "[10:00:01.123] [{:5}.000001] ",
                       "Mar  3 10:00:01 rover kern.err kernel: [{:5}.000001] "]:
            with self.subTest(prefix):
                text = "login: \n" + stamped(FAULTS[0][0] + "\n" + X86_OOPS, prefix)
                user, kernel = self.crashes(text.replace("\n", "\r\n"))
                self.assertEqual((user["threads"][0]["name"], len(functions(kernel))), ("app", 3))
        (pasted,) = self.crashes(stamped(X86_OOPS).replace(" ", "\xa0"))
        self.assertEqual(functions(pasted), functions(kernel))
        (crash,) = self.crashes(stamped(X86_OOPS, "2026-03-03T11:00:01+0100 rover kernel: "))
        self.assertEqual(crash["time"], "2026-03-03T10:00:01Z")

    def test_pstore_repeats_an_oops_and_a_clean_log_has_none(self):
        self.write("pstore/dmesg-ramoops-0", "Oops#1 Part1\n" + stamped(X86_OOPS))
        self.write("pstore/dmesg-ramoops-1", "Panic#2 Part1\n" + stamped(X86_OOPS))
        self.assertEqual(len(self.json("crashes", "pstore")["crashes"]), 1)
        self.assertEqual(self.crashes(stamped(WARNING)), [])

    def test_kallsyms_names_a_call_that_never_returns_and_must_fit(self):
        log = stamped("Kernel panic - not syncing: stop\nCall trace:\n panic+0x8/0x40\n next+0x0/0x40\n")
        table = "1000 T _stext\n1040 T panic\n1080 T give_up\n10c0 T next\n{:x} T last\n"
        self.assertEqual(functions(self.crashes(log)[0]), ["panic", "(the function before next)"])
        self.assertEqual(functions(self.crashes(log, "--kallsyms", self.write("fits", table.format(0x1100)))[0]),
                         ["panic", "give_up"])
        self.assertIn("other-build", self.caveats("log", "--kallsyms", self.write("other", table.format(0x1200))))

    def test_the_printed_code_chooses_the_build_and_the_line_joins_its_cores(self):
        for folder, flags in ("a", "-O0"), ("b", "-O2"):
            (self.dir / "root" / folder).mkdir(parents=True)
            elf = Elf(build_faulty(self.dir / "root" / folder / "faulty", flags))
        offset, start = elf.offset("set_speed.isra.0"
                                   if "set_speed.isra.0" in elf.symbols else "set_speed"), elf.segments[0][0]
        code = " ".join(f"{byte:02x}" for byte in elf.path.read_bytes()[offset:offset + 16])
        log = (f"faulty[7]: segfault at 4 ip {0x7000 + offset - start:016x} sp 00007ffc00001000 error 6 "
               f"in faulty[7000+1000]\nCode: 00 00 <{code[:2]}>{code[2:]}\n")
        self.assertEqual(self.crashes(log, "--sysroot", "root")[0]["line"], line_of("null-write"))
        self.assertIsNone(self.crashes(log, "--sysroot", "root/a")[0]["function"])
        self.write("both/log", log)
        dump(self.dir / "both/core", elf.path, "null-write")
        self.assertEqual([group["count"] for group in self.json("crashes", "both", "--sysroot", "root")["groups"]], [2])


BUGS = TOP / "tests/e2e/programs/unsound.c"


class Sanitizers(Case):
    def logs(self, compiler, sanitizer, bug):
        """The program's log as the sanitizer symbolizes it, and with addresses alone."""
        self.program = build_faulty(self.dir / "unsound", "-O1", f"-fsanitize={sanitizer}", compiler=compiler,
                                    source=BUGS)
        for symbolize in 1, 0:
            options = f"symbolize={symbolize}:print_stacktrace=1:color=always"
            env = dict.fromkeys(("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"), options) | {"PATH": "/usr/bin"}
            log = subprocess.run(["setarch", "-R", self.program, bug], env=env, capture_output=True).stderr
            if not re.search(b"ERROR: |WARNING: |runtime error", log):
                self.skipTest(f"the sanitizer does not run here: {log[:100]}")
            yield self.write(f"{symbolize}.log", b"starting\n" + log)

    def check(self, compiler, sanitizer, bug, kind, *marks):
        fingerprints = set()
        for log in self.logs(compiler, sanitizer, bug):
            finding = self.json("findings", log, "--symbols", self.program)["findings"][0]
            lines = [next((frame["line"] for frame in stack["frames"] if (frame["file"] or "").endswith("unsound.c")),
                          None)
                     for stack in finding["stacks"] if stack["frames"]]
            self.assertEqual((finding["kind"], sorted(lines[:len(marks)])),
                             (kind, sorted(line_of(mark, BUGS) for mark in marks)), log.read_text())
            fingerprints.add(finding["fingerprint"])
        return fingerprints

    def test_a_use_after_free_has_one_fingerprint_in_every_form(self):
        self.assertEqual(len(set.union(*(self.check(compiler, "address", "use", "heap-use-after-free", "use", "free",
                                                    "allocate")
                                         for compiler in ("gcc", "clang")))), 1)
        self.fieldprof("findings", "1.log", "--fail-on", "heap-use-after-free", status=1)
        self.fieldprof("findings", "1.log", "--format", "suppressions", "-o", "known.supp")
        self.fieldprof("findings", "1.log", "--suppressions", "known.supp", "--fail-on", "errors")
        text = (self.dir / "1.log").read_text()
        self.assertIn("cut-short", self.caveats(self.write("cut.log", text[:text.index("#1")])))

    def test_a_leak(self):
        self.check("gcc", "address", "leak", "Leak_DefinitelyLost", "allocate")
        self.assertEqual(self.json("findings", "1.log")["lost_bytes"], 24)

    def test_an_error_is_new_after_a_run_of_the_same_sanitizer_that_only_leaked(self):
        leaks = self.write("leaks.log", next(self.logs("gcc", "address", "leak")).read_text())
        error = next(self.logs("gcc", "address", "use"))
        alone = self.write("alone.log", leaks.read_text().replace("AddressSanitizer", "LeakSanitizer"))
        for old, new, status in (leaks, error, "new"), (error, leaks, "fixed"), (alone, error, "not comparable"):
            self.assertEqual({change["kind"]: change["status"] for change in self.json("diff", old, new)["findings"]},
                             {"heap-use-after-free": status, "Leak_DefinitelyLost": "not comparable"})

    def test_a_race(self):
        self.check("gcc", "thread", "race", "data-race", "race-here", "race-there")

    def test_undefined_behaviour_with_and_without_a_stack(self):
        self.check("clang", "undefined", "overflow", "signed-integer-overflow", "overflow")
        log = self.write("bare.log", subprocess.run([self.program, "overflow"], capture_output=True).stderr * 2)
        (finding,) = self.json("findings", log)["findings"]
        self.assertEqual((finding["line"], finding["count"]), (line_of("overflow", BUGS), 2))
        self.assertIn("no-stacks", self.caveats(log))

    def test_a_fatal_signal_leads_the_summary(self):
        self.check("gcc", "address", "null", "FatalSignal", "null")
        sh("gcc", "-g", "-pthread", "-o", self.program, BUGS)
        subprocess.run(["valgrind", "--log-file=valgrind.log", self.program, "null"], cwd=self.dir, capture_output=True)
        for log in "1.log", "valgrind.log":
            first = self.json("summary", log)["conclusions"][0]
            self.assertEqual((first["kind"], first["line"]), ("crash", line_of("null", BUGS)))
