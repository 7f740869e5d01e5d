"""The OProfile importer, on sessions that the tests write themselves."""
import os
import shutil
import struct

from support import Case, Elf, bundle_members, listing, sh, split_debug, write_tar

SOURCE = """
volatile int sink;
__attribute__((noinline)) void alpha(void) { sink = 1; sink = 2; }
__attribute__((noinline)) void beta(void) { alpha(); sink = 3; }
int main(void) { beta(); return sink; }
"""
MTIME = 1700000000
APP = "{root}/opt/app"
# (version, header size, offset and width of mtime)
LAYOUTS = [
    (0x13, 72, 40, 8),
    (0x13, 64, 36, 8),
    (0x12, 88, 40, 8),
    (0x12, 80, 36, 8),
    (0x11, 88, 40, 8),
    (0x11, 88, 40, 4),
    (0x11, 76, 36, 4),
]


def sample_file(counts, layout=LAYOUTS[0], order="<", mtime=MTIME, kernel=False, callee_in_kernel=False):
    version, size, mtime_at, width = layout
    header = (b"DAE\n" + struct.pack(order + "6I", version, 0, 17, 0, 1000, kernel)).ljust(mtime_at, b"\0")
    header += struct.pack(order + ("QI" if width == 8 else "II"), mtime, callee_in_kernel)
    nodes = bytes(16) + b"".join(struct.pack(order + "QII", key, count, 0) for key, count in counts)
    return header.ljust(size, b"\0") + struct.pack(order + "II24x", 128, len(counts) + 1) + nodes.ljust(128 * 20, b"\0")


def member(image=APP, leaf="CYCLES.1000.0.all.all.all", session="current", callee=None, app=APP):
    return f"oprofile_data/samples/{session}/{app}/{{dep}}/{image}/" + (f"{{cg}}/{callee}/" if callee else "") + leaf


class Sessions(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.shared / "app.c").write_text(SOURCE)
        sh("cc", "-O1", "-g", "-Wl,--build-id,-z,separate-code", "app.c", "-o", "app", cwd=cls.shared)
        cls.elf = Elf(cls.shared / "app")
        split_debug(cls.elf.path, cls.shared / "root/opt/app", cls.shared / "root/opt/.debug/app.debug")
        os.utime(cls.shared / "root/opt/app", (MTIME, MTIME))
        cls.root = ["--sysroot", cls.shared / "root"]
        cls.counts = [(cls.elf.offset("alpha"), 5), (cls.elf.offset("beta"), 2), (cls.elf.offset("alpha"), 1)]

    NAMED = {"alpha": 6, "beta": 2}

    def archive(self, debug_folder):
        """As oparchive leaves it, with the debug file in some folder."""
        self.write("arch/var/lib/" + member().replace("oprofile_data", "oprofile"), sample_file(self.counts))
        for source, target in ("opt/app", "opt/app"), ("opt/.debug/app.debug", f"{debug_folder}/app.debug"):
            shutil.copy2(self.shared / "root" / source, self.write(f"arch/{target}", ""))

    def test_every_layout_in_either_byte_order(self):
        for layout in LAYOUTS:
            for order in "<>":
                self.write(member(), sample_file(self.counts, layout, order))
                self.assertEqual(self.top("function", "oprofile_data", *self.root), self.NAMED, (layout, order))
        self.assertEqual(self.top("function", "oprofile_data", *self.root, value="self"), {"alpha": 6000, "beta": 2000})

    def test_events_threads_cpus_and_sessions_stay_apart(self):
        for leaf, count in ("CYCLES.1000.0.7.7.0", 1), ("CYCLES.1000.0.7.8.1", 2), ("MISSES.10.3.7.7.0", 4):
            self.write(member(leaf=leaf), sample_file([(0, count)]))
        self.write(member(session="previous"), sample_file([(0, 8)]))
        self.assertEqual(
            self.top("event,process,tid,cpu", "oprofile_data"),
            {("CYCLES", "app", 7, 0): 1, ("CYCLES", "app", 8, 1): 2, ("MISSES:0x3", "app", 7, 0): 4},
        )
        self.assertEqual(self.top("event", "oprofile_data", "--session", "previous"), {"CYCLES": 8})
        self.assertIn("current, previous", self.refusal("top", "oprofile_data", "--session", "monday"))

    def test_no_sample_vanishes(self):
        self.write(member(), sample_file([(2**30, 1)]))
        self.write(member("{kern}/proc/kallsyms"), sample_file([(0x110, 2)], mtime=0, kernel=True))
        self.write(member("{kern}/ext4"), sample_file([(0x204, 4)], mtime=0, kernel=True))
        self.write(member("{anon:anon}/7.0x1000.0x1fff"), sample_file([(4, 8)], mtime=0))
        self.write(member("{anon:[vdso]}/7.0x5000.0x5fff"), sample_file([(4, 16)], mtime=0))
        self.write(
            "k",
            "c0008000 T _stext\nc0008100 T schedule\nc0008200 T _etext\n"
            "bf001000 t ext4_map\t[ext4]\nbf001200 t ext4_sync\t[ext4]\n",
        )
        self.assertEqual(
            self.top("module,function", "oprofile_data", *self.root, "--kallsyms", "k"),
            {
                ("/opt/app", None): 1,
                ("[kernel.kallsyms]", "schedule"): 2,
                ("[ext4]", "ext4_sync"): 4,
                ("[anon]", None): 8,
                ("[vdso]", None): 16,
            },
        )

    def test_old_operfs_offsets_are_corrected(self):
        shift = self.elf.segments[0][0] // 4096 * 4096
        self.assertGreater(shift, 0)
        self.write(member(), sample_file([(key - shift, count) for key, count in self.counts] + [(2**30, 1)]))
        self.assertEqual(self.top("function", "oprofile_data", *self.root), self.NAMED | {None: 1})

    def test_arcs_are_shown_as_pairs_and_never_as_stacks(self):
        alpha, beta, main = map(self.elf.offset, ("alpha", "beta", "main"))
        self.write(member(), sample_file(self.counts))
        self.write(member(callee=APP), sample_file([((beta + 5) << 32 | alpha, 6), ((main + 5) << 32 | beta + 5, 8)]))

        def pairs(roots):
            return {
                (root["function"], root["samples"]): {
                    row["function"]: (row["samples"], row["children"]) for row in root["children"]
                }
                for root in roots
            }

        around = self.json("tree", "oprofile_data", *self.root, "--function", "beta")
        self.assertEqual(pairs(around["callers"]), {("beta", 2): {"main": (8, [])}})
        self.assertEqual(pairs(around["callees"]), {("beta", 2): {"alpha": (6, [])}})
        self.assertEqual(
            pairs(self.json("tree", "oprofile_data", *self.root, "--bottom-up")["tree"]),
            {("alpha", 6): {"beta": (6, [])}, ("beta", 2): {"main": (8, [])}},
        )
        self.assertEqual(self.folded("oprofile_data", *self.root), {"app;alpha": 6, "app;beta": 2})
        self.assertIn("flat", self.fieldprof("export", "oprofile_data", "--format", "folded").stderr)

    def test_the_classic_recipe_needs_no_option(self):
        for folder in "opt", "opt/.debug", "opt/debuginfo":
            shutil.rmtree(self.dir / "arch", ignore_errors=True)
            self.archive(folder)
            self.assertEqual(self.top("function", "archive:arch"), self.NAMED, folder)
        self.assertEqual(self.top("function", "archive:arch", "--image-path=/opt/debuginfo"), self.NAMED)
        sh("tar", "-czf", "arch.tar.gz", "arch", cwd=self.dir)
        self.assertEqual(self.top("function", "arch.tar.gz"), self.NAMED)

    def test_an_unstripped_copy_on_the_host_is_used_without_complaint(self):
        self.archive("opt")
        os.remove(self.dir / "arch/opt/app.debug")
        for option in "--symbols", "--image-path":
            self.assertEqual(self.top("function", "arch", option, self.elf.path), self.NAMED)
            self.assertNotIn("warning", self.fieldprof("top", "arch", option, self.elf.path).stdout)

    def test_overwriting_the_archives_binary_needs_ignore_mtime(self):
        self.archive("opt")
        shutil.copyfile(self.elf.path, self.dir / "arch/opt/app")
        os.utime(self.dir / "arch/opt/app", (MTIME + 86400, MTIME + 86400))
        self.assertEqual(self.top("function", "arch"), {None: 8})
        module = self.module("/opt/app", "arch")
        self.assertEqual(module["status"], "mismatch")
        self.assertRegex(module["reason"], "2023-11-15 22:13:20.*2023-11-14 22:13:20.*--ignore-mtime")
        self.assertEqual(self.top("function", "arch", "--ignore-mtime"), self.NAMED)
        self.assertEqual(self.caveats("arch", "--ignore-mtime")["overridden-mtime"]["share"], 1)

    def test_a_debug_file_alone_asks_for_the_binary(self):
        self.write(member(), sample_file(self.counts))
        debug = self.shared / "root/opt/.debug/app.debug"
        os.utime(debug, (MTIME, MTIME))
        self.assertIn("binary too", self.caveats("oprofile_data", "--symbols", debug)["unnamed"]["fix"])

    def test_a_bundles_build_id_outranks_the_mtime(self):
        members = {
            "modules": listing(self.elf, "/opt/app", included=False),
            "runs/1/run": "tool_version=oprofile 1.4.0\n",
            "runs/1/" + member(): sample_file(self.counts),
        }
        write_tar(self.dir / "b.tar", bundle_members(members))
        self.assertEqual(self.top("function", "b.tar", "--symbols", self.elf.path), self.NAMED)
        self.assertTrue(self.module("/opt/app", "b.tar", "--symbols", self.elf.path)["verified"])

    def test_a_damaged_file_costs_that_file_alone_and_losses_are_shown(self):
        self.write(member(), sample_file(self.counts))
        self.write("oprofile_data/samples/current/stats/lost_records_by_kernel", "12\r\n")
        self.write("oprofile_data/samples/current/stats/throttled/CYCLES", "")
        sound = sample_file([(0, 1)])
        for damaged in (
            b"",
            sound[:-1],
            b"X" + sound[1:],
            sound[:76] + b"\xff" + sound[77:],
            sound[:4] + b"\x20" + sound[5:],
        ):
            self.write(member("{root}/lib/libbad.so"), damaged)
            self.assertEqual(self.top("function", "oprofile_data", *self.root), self.NAMED)
            caveats = self.caveats("oprofile_data")
            self.assertIn("libbad.so", caveats["damaged-sample-file"]["what"])
        self.assertEqual((caveats["lost-samples"]["count"], caveats["throttled"]["severity"]), (12, "loss"))
