"""The board script, run with BusyBox applets alone on its PATH."""
import hashlib
import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import sys
import unittest
from pathlib import Path

from board import FOREVER, SHELLS, BoardCase, wait_for
from support import TOP, Elf, sh

# The kernel's names are most of a small bundle, and of the time to pack it.
QUICK = ("--event", "cpu-clock:u", "-o", "b.tar")
needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")


class Checks(BoardCase):
    def fake_perf(self, record="exit 0"):
        """One with no counter and no -z."""
        self.stand_in("perf",
                      f'#!/bin/sh\ncase "$*" in stat*) echo "<not supported>,,cycles" ;;\n*) {record} ;; esac\n')

    def test_dry_run_shows_the_command_and_the_fallbacks(self):
        self.fake_perf()
        for shell in SHELLS:
            said = self.collect("perf", "--dry-run", "--freq=99", "-o", "b.tar", "--", self.app, "it's $(x)",
                                shell=shell)
            self.assertIn("no hardware counter", said)
            self.assertIn("no -z", said)
            self.assertRegex(said,
                             r"will run: perf record .*-F 99 .*--call-graph dwarf -e cpu-clock .* 'it'\\''s \$\(x\)'")
            self.assertEqual(list(self.dir.glob("b.*")), [])

    def test_refusals_say_what_to_do(self):
        self.assertIn("valgrind is not installed", self.collect("memcheck", "--", self.app, status=2))
        self.fake_perf("echo 'No permission'; exit 1")
        self.write("old.tar", "precious")
        for words, args in [("perf_event_paranoid", ["--all"]), ("no such program", ["--", "./absent"]),
                            ("give one of", []), ("give one of", ["--all", "--", self.app]),
                            ("no process", ["--pid", 4194305]), ("positive number", ["--duration", "x", "--all"]),
                            ("put @@@", ["-o", "old.tar", "--all"]), ("cannot write", ["-o", "no/b.tar", "--all"]),
                            ("zstd is not installed", ["-o", "b.tar.zst", "--all"]), ("needs a value", ["--note"])]:
            with self.subTest(words):
                self.assertIn(words, self.collect("perf", *args, status=2))
        self.assertEqual((self.dir / "old.tar").read_text(), "precious")
        self.assertEqual(list(self.dir.glob("*.raw")), [])

    def test_too_little_space(self):
        self.fake_perf()
        said = self.collect("perf", "--dry-run", "--all", "--duration", 10**10)
        self.assertRegex(said, r"\d+ KB free, \d+ KB may be needed")
        self.stand_in("df", "#!/bin/sh\necho /dev/root 9000 8500 500 94% /\n")
        self.assertIn("only 500 KB free", self.collect("perf", "--all", shell="dash", status=2))

    def test_hidden_kernel_addresses_are_pointed_out(self):
        self.fake_perf()
        for address, is_hidden in ("0000000000000000", True), ("ffffffff81000000", False):
            self.stand_in("head", f"#!/bin/sh\necho {address} T _text\n")
            self.assertEqual("kptr_restrict" in self.collect("perf", "--dry-run", "--all", shell="dash"), is_hidden)

    def test_an_itt_library_must_be_one(self):
        source = self.write("itt.c", "int i;")
        self.assertIn("no such library", self.collect("perf", "--itt", source, "--all", status=2))

    def test_dmesg_is_packed_only_on_request(self):
        self.stand_in("dmesg", "#!/bin/sh\necho Out of memory\n")
        output = self.write("stacks.folded", "main;draw 3\n")
        self.assertNotIn("EMPTY", self.collect("pack", output, "-o", "b.tar", shell="dash"))
        self.assertNotIn("system/dmesg", self.bundle().members)
        self.collect("pack", output, "--dmesg", "-o", "with.tar", shell="dash")
        self.assertEqual(self.bundle("with.tar").text("system/dmesg"), "Out of memory\n")


class Pack(BoardCase):
    def log(self, *programs, name="out/valgrind.log"):
        return self.write(name, "".join(f"--1-- Reading syms from {program}\n" for program in programs))

    def test_build_ids_and_segments_of_every_class_and_byte_order(self):
        source = self.write("empty.c", "int f(void) { return 1; }")
        files = [self.app, self.compile(self.dir / "no id", "-Wl,--build-id=none")]
        for target in "armv7-linux-gnueabihf", "powerpc-linux-gnu", "powerpc64-linux-gnu":
            files.append(self.dir / f"робот's {target}.so")
            sh("clang", "-target", target, "-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id=sha1", source,
               "-o", files[-1])
        os.utime(files[-1], (1234567890, 1234567890))
        secret = self.write("secret", "not a program")
        for shell in SHELLS:
            said = self.collect("pack", self.log(*files, secret, "/gone/lib.so"), "-o", "b@@@.tar", shell=shell)
            self.assertIn("not packed, gone or unreadable: /gone/lib.so", said)
        for name in "b001.tar", "b002.tar", "b003.tar":
            bundle = self.bundle(name)
            for file in files:
                listed, elf = bundle.modules[str(file)], Elf(file)
                self.assertEqual((listed["build_id"], listed["state"]), (elf.build_id or "-", "unchanged"))
                self.assertEqual([tuple(int(number, 16) for number in segment.split(":"))
                                  for segment in listed["segments"].split(",")], elf.segments)
                self.assertEqual(bundle.members[f"root{file}"], file.read_bytes())
            self.assertEqual(bundle.entries[f"root{files[-1]}"].mtime, 1234567890)
            self.assertNotIn(f"root{secret}", bundle.members)
            self.assertEqual(list(bundle.members)[:3], ["manifest", "SHA256SUMS", "modules"])

    def test_runs_labels_privacy_and_the_closing_words(self):
        self.board_env["TOKEN"] = "hunter2"
        large = self.write("a/massif.out", "x" * 5000)
        said = self.collect("pack", "-o", "b.tar", "--note", "hot $(day)", "--tag", "site=a=b", "--ids-only",
                            large, self.log(self.app, name="a/log"), self.log(self.app, name="b/log"))
        bundle, path = self.bundle(), self.dir / "b.tar"
        self.assertEqual([name for name in bundle.members if name.startswith(("runs", "root"))],
                         ["runs/1/log", "runs/2/log", "runs/1/massif.out"])
        self.assertEqual(bundle.modules[str(self.app)]["included"], "omitted")
        self.assertLessEqual({"note": "hot $(day)", "tag.site": "a=b", "arch": os.uname().machine,
                              "kernel": os.uname().release}.items(), bundle.facts("manifest").items())
        self.assertNotIn(b"hunter2", path.read_bytes())
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)
        self.assertIn(f"{path.stat().st_size} bytes, SHA-256 {hashlib.sha256(path.read_bytes()).hexdigest()}", said)

    def test_a_file_changed_since_the_run_is_flagged(self):
        log = self.log(self.app)
        os.utime(log, (1e9, 1e9))
        self.assertIn(f"changed since it ran: {self.app}", self.collect("pack", log, "-o", "b.tar"))
        self.assertEqual(self.bundle().modules[str(self.app)]["state"], "changed")

    def test_parts_and_streams(self):
        log = self.log(self.app)
        self.collect("pack", log, "--split", "2K", "-o", "b.tar.gz")
        parts = sorted(self.dir.glob("b.*"))
        self.assertEqual([(part.name, part.stat().st_size) for part in parts[:2]],
                         [("b.tar.gz.001", 2048), ("b.tar.gz.002", 2048)])
        self.write("joined", b"".join(part.read_bytes() for part in parts))
        self.assertIn(f"root{self.app}", self.bundle("joined").members)
        self.fieldprof("verify", "b.tar.gz")
        self.collect("pack", log, "-o", "-")
        self.fieldprof("verify", "-", input=self.printed)
        self.stand_in("zstd", f'#!/bin/sh\nexec {shutil.which("zstd")} "$@"\n')
        self.collect("pack", log)
        self.fieldprof("verify", "fieldprof-pack-001.tar.zst")

    def test_a_full_disk_leaves_no_bundle(self):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        data = self.write("big.out", os.urandom(2 << 20))
        for split in [], ["--split", "1500K"]:
            self.assertIn("recording is kept",
                          self.collect("pack", data, *split, "-o", "b.tar", status=2, preexec_fn=limit))
            self.assertEqual(list(self.dir.glob("b.*")), [])


class Operf(BoardCase):
    def sample_file(self, image, mtime):
        header = struct.pack("=4s6I12xQ24x", b"DAE\n", 0x13, 0, 0x11, 0, 100000, 0, mtime)
        name = f"samples/current/{{root}}{self.app}/{{dep}}/{{root}}{image}/CPU_CYCLES.100000.0.all.all.all"
        self.write(f"session/{name}", header + struct.pack("=II24x", 128, 1) + bytes(20 * 128))

    def test_a_stand_in_is_stopped_with_sigint_and_mtimes_are_checked(self):
        self.sample_file(self.app, int(self.app.stat().st_mtime))
        self.sample_file(self.debug, 1234567890)
        self.stand_in("operf", f"""#!{sys.executable}
import shutil, signal, sys
if "--version" in sys.argv:
    sys.exit(print("operf: oprofile 1.3.0"))
signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
shutil.copytree("session", sys.argv[sys.argv.index("--session-dir") + 1], dirs_exist_ok=True)
signal.pause()
""")
        said = self.collect("operf", "--all", "--event", "CPU_CYCLES:100000", "--duration", 1, "-o", "b.tar")
        self.assertRegex(said, "operf --callgraph -e CPU_CYCLES:100000 --session-dir .* --system-wide")
        self.collect("pack", "session", "-o", "packed.tar")
        for bundle in self.bundle(), self.bundle("packed.tar"):
            self.assertEqual(bundle.facts()["tool_version"], "operf: oprofile 1.3.0")
            self.assertEqual([bundle.modules[str(file)]["state"] for file in (self.app, self.debug)],
                             ["unchanged", "changed"])
            self.assertEqual(sum("CPU_CYCLES" in name for name in bundle.members), 2)
            self.assertCountEqual([path for path in bundle.modules if "/" in path], [str(self.app), str(self.debug)])


class PerfCase(BoardCase):
    tools = ("perf",)

    def assert_spins(self, *args, name="b.tar"):
        stacks = self.folded(name, "--symbols", self.debug, *args)
        self.assertGreater(sum(count for stack, count in stacks.items() if ";main;spin" in stack),
                           sum(stacks.values()) / 2)


class PerfLaunch(PerfCase):
    def test_streams_status_and_board_state(self):
        program = shutil.copy(self.app, self.dir / "мой app")
        for shell in SHELLS:
            self.collect("perf", *QUICK[:3], f"{shell}.tar", "--note", "hot", "--", program, "echo", "spin", 150,
                         "exit", 7, status=7, given=b"typed", shell=shell)
            self.assertEqual(self.printed, b"typed")
            self.assert_spins(name=f"{shell}.tar")
        facts = self.bundle("ash.tar").facts()
        self.assertEqual(facts["exit_status"], "7")
        self.assertEqual(facts["after.MemTotal"], re.search("MemTotal: +(.*)", Path("/proc/meminfo").read_text())[1])
        self.assertIn("hot", self.fieldprof("top", "ash.tar").stdout)
        self.assertEqual(list(self.dir.glob("*.raw")), [])

    def test_signals_give_whole_bundles(self):
        for shell, number, send, status in [("ash", signal.SIGINT, os.killpg, 130),
                                            ("dash", signal.SIGTERM, os.kill, 143),
                                            ("bash", signal.SIGHUP, os.kill, 143)]:
            process = self.start("perf", *QUICK[:3], f"{shell}.tar", "--", self.app, "spin", 150, "ready", "ready",
                                 "spin", FOREVER, shell=shell, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
            self.await_ready()
            send(process.pid, number)
            self.finish(process, status)
            self.assert_nothing_is_left(process)
            self.assert_spins(name=f"{shell}.tar")

    def test_a_signal_to_the_whole_terminal_with_standard_error_closed(self):
        for number, status in (signal.SIGINT, 130), (signal.SIGHUP, 143):
            process = self.start("perf", *QUICK[:3], f"{status}.tar", "--", self.app, "spin", 150, "ready", "ready",
                                 "spin", FOREVER, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
            self.await_ready()
            process.stderr.close()
            os.killpg(process.pid, number)
            self.assertEqual(process.wait(40), status)
            self.assert_spins(name=f"{status}.tar")
            self.assertNotIn("killed-recording", self.caveats(f"{status}.tar"))

    def test_files_of_perf_inject_are_not_taken_for_changed(self):
        jitted = shutil.copy(self.app, self.dir / "jitted-7-1.so")
        self.stand_in("perf", '#!/bin/sh\n[ $1 = script ] && echo "7 PERF_RECORD_MMAP2 7/7: '
                              f'[0x1000(0x40) @ 0x40 fe:00 12345 1]: --xs {jitted}"\n')
        self.collect("pack", self.write("perf.data", "PERFILE2"), "-o", "b.tar")
        self.assertEqual(self.bundle().modules[str(jitted)]["state"], "unchanged")

    def test_pack_finishes_after_sigkill(self):
        process = self.start("perf", *QUICK, "--note", "kept", "--", self.app, "spin", 200, "ready", "ready", "spin",
                             FOREVER)
        self.await_ready()
        process.kill()
        self.finish(process, -signal.SIGKILL)
        self.assert_nothing_is_left(process)
        self.collect("pack", "b.tar.raw", "-o", "b.tar")
        self.assert_spins()
        self.assertEqual(self.bundle().facts()["note"], "kept")

    def test_pack_without_perf(self):
        sh("perf", "record", "-o", "perf.data", "-N", "-e", "cpu-clock:u", "--call-graph=dwarf", "-F", 499, self.app,
           "spin", 100, cwd=self.dir)
        (self.bin / "perf").unlink()
        self.collect("pack", "perf.data", "-o", "b.tar")
        self.assertIn(f"root{self.app}", self.bundle().members)
        self.assert_spins()

    def test_another_build_than_the_recorded_one_is_refused(self):
        program = shutil.copy(self.debug, self.dir / "prog")
        sh("perf", "record", "-o", "perf.data", "-N", "-e", "cpu-clock:u", program, "spin", 100, cwd=self.dir)
        self.compile(program, "-O0")
        self.assertIn(f"changed since it ran: {program}", self.collect("pack", "perf.data", "-o", "b.tar"))
        self.assertEqual(self.module(str(program), "b.tar")["status"], "mismatch")


class PerfTargets(PerfCase):
    def test_a_replaced_program_with_its_jit_map_and_itt_records(self):
        program = shutil.copy(self.app, self.dir / "my app")
        self.spawn(program, "ready", "ready", "spin", FOREVER)
        pid = self.await_ready()
        os.replace(self.compile(self.dir / "update", "-O0"), program)
        for name in f"/tmp/perf-{pid}.map", f"/tmp/fieldprof-itt.{pid}":
            Path(name).write_text("1000 10 jitted\n")
            self.addCleanup(os.unlink, name)
        self.assertIn("-k CLOCK_MONOTONIC", self.collect("perf", "--pid", pid, "--duration", 1, *QUICK))
        members = self.bundle().members
        self.assertEqual(members[f"root{program}"], self.app.read_bytes())
        self.assertLessEqual({f"root/tmp/perf-{pid}.map", f"runs/1/fieldprof-itt.{pid}", "system/vdso"}, set(members))
        self.assert_spins()
        self.assertIn(f"{program} had been replaced", self.caveats("b.tar")["replaced-binary"]["what"])

    def test_a_program_that_is_replaced_while_perf_notes_build_ids_for_inodes(self):
        if "--buildid-mmap" not in subprocess.run(["perf", "record", "-h"], capture_output=True, text=True).stderr:
            self.skipTest("this perf is too old")
        program = shutil.copy(self.app, self.dir / "prog")
        process = self.start("perf", "--buildid-mmap", *QUICK, "--", program, "spin", 150, "ready", "ready", "nap",
                             FOREVER)
        self.await_ready()
        os.replace(self.compile(self.dir / "update", "-O0"), program)
        process.terminate()
        self.finish(process, 143)
        self.assertEqual(self.bundle().members[f"root{program}"], self.app.read_bytes())
        self.assert_spins()

    def test_a_process_whose_maps_perf_leaves_out(self):
        program = shutil.copy(self.app, self.dir / "gerät")
        self.spawn(program, "thread", "ready", "ready", "spin", FOREVER)
        self.collect("perf", "--pid", self.await_ready(), "--duration", 1, *QUICK)
        self.assertEqual(self.bundle().members[f"root{program}"], self.app.read_bytes())
        self.assert_spins()

    @needs_root
    def test_a_chroot_that_is_gone_by_the_end_and_kernel_names(self):
        (self.dir / "jail").mkdir()
        jailed = self.compile(self.dir / "jail/inner", "-static")
        self.collect("perf", "--duration", 1, "-o", "b.tar", "--", self.app, "chroot", "jail", "/inner", "spin",
                     FOREVER)
        self.assertEqual(self.bundle().members["root/inner"], jailed.read_bytes())
        self.assertRegex(self.bundle().text("system/kallsyms"), r"[1-9a-f]\w* T schedule\n")
        self.assertNotRegex(self.bundle().text("system/kallsyms"), r" [bBdDrR] (?!_text)| __pfx_")
        self.assert_spins()

    def test_itt_reaches_the_program_and_an_empty_recording_is_said(self):
        library = self.write("itt.so", b"\x7fELF")
        said = self.collect("perf", "--itt", "itt.so", "--event", "alignment-faults:u", "-o", "b.tar", "--", "sh", "-c",
                            "echo $INTEL_LIBITTNOTIFY64 $INTEL_LIBITTNOTIFY32")
        self.assertEqual(self.printed.decode(), f"{library} {library}\n")
        self.assertIn("EMPTY", said)

    def test_the_ring_keeps_only_the_latest(self):
        self.collect("perf", "--ring", "128K", *QUICK, "--", shutil.which("taskset"), "-c",
                     min(os.sched_getaffinity(0)), self.app, "spin", 200, "late", 200)
        functions = self.top("function", "b.tar", "--symbols", self.debug, value="total")
        self.assertIn("late", functions)
        self.assertNotIn("spin", functions)

    @needs_root
    def test_off_cpu(self):
        self.collect("perf", "--off-cpu", "-o", "b.tar", "--", self.app, "nap", 300)
        waits = self.top("function", "b.tar", "--symbols", self.debug, "--event", "off-cpu", value="total")
        self.assertGreater(waits["nap"], 290e6)

    @needs_root
    def test_all(self):
        self.spawn(self.app, "ready", "ready", "spin", FOREVER)
        pid = self.await_ready()
        # Other tests' programs are sampled too, and may be deleted at any moment.
        self.collect("perf", "--all", "--duration", 1, "--freq", 99, "--ids-only", *QUICK)
        self.assert_spins("--pid", pid, "--symbols", self.app)


class Valgrind(BoardCase):
    tools = ("valgrind",)

    def test_an_early_stop_gets_the_leak_check_and_unloaded_plugins(self):
        plugin = self.compile(self.dir / "a&b plugin.so", "-shared", "-fPIC")
        process = self.start("memcheck", "--num-callers=5", "-o", "100%.tar", "--", self.app, "leak", "load", plugin,
                             "ready", "ready", "nap", FOREVER)
        pid = self.await_ready()
        process.terminate()
        self.finish(process, 143)
        bundle = self.bundle("100%.tar")
        self.assertIn("<leakedbytes>123456<", bundle.text(f"runs/1/memcheck.{pid}.xml"))
        self.assertIn("--num-callers=5", bundle.text("runs/1/valgrind.log"))
        self.assertIn(f"root{plugin}", bundle.members)
        self.assertEqual([path for path in bundle.modules if "/memcheck-" in path], [])

    def test_the_log_survives_exec(self):
        self.collect("memcheck", "--trace-children=yes", "-o", "b.tar",
                     "--", SHELLS["dash"][0], "-c", f"exec {self.app} exit 3", status=3)
        self.assertLessEqual({str(self.app), os.path.realpath(SHELLS["dash"][0])}, set(self.bundle().modules))

    def test_massif_follows_a_daemon_until_it_is_stopped(self):
        process = self.start("massif", "-o", "b.tar", "--", self.app, "daemon", "leak", "ready", "ready", "nap",
                             FOREVER)
        pid = self.await_ready()
        wait_for(lambda: list(self.dir.glob("b.tar.raw/data/massif.*")))
        process.terminate()
        self.finish(process)
        self.assertIn("mem_heap_B=123456", self.bundle().text(f"runs/1/massif.{pid}.out"))


class Sample(BoardCase):
    def test_the_demo_names_the_planted_functions(self):
        functions = self.top("function", TOP / "samples/slow.tar.gz", "--symbols", TOP / "samples/rootfs-dbg")
        self.assertEqual(set(sorted(functions, key=functions.get)[-2:]), {"median", "clearance"})
