"""The sample plugin, built against an installed fieldprof and nothing else."""
import shutil

from scenario import Scenario
from support import PROGRAM, bundle_members, install, make, sh, write_tar

STACKS = "\ufeffmain;tick (game.py:12);draw 30\r\nAttaching 1 probe...\r\n\r\n"
STACKS += "main;sys_read_[k]\t10\r\nmain;operator() (int) 5\r\n"


class Plugins(Scenario):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.prefix = cls.shared / "prefix"
        install(f"PREFIX={cls.prefix}")
        cls.source = shutil.copytree(cls.prefix / "share/doc/fieldprof/samples/plugin", cls.shared / "plugin")
        cls.make_env = {"PKG_CONFIG_PATH": str(cls.prefix / "share/pkgconfig")}
        make(cwd=cls.source, env=cls.make_env)
        cls.plugin = ["--plugin", cls.source / "folded.so"]

    def test_its_input_reaches_top_diff_and_the_exports(self):
        stacks = self.write("stacks.txt", STACKS)
        self.assertEqual(
            self.top("module,function", stacks, *self.plugin),
            {(None, "draw"): 30, ("[kernel]", "sys_read"): 10, (None, "operator() (int)"): 5},
        )
        self.assertEqual(self.top("file,line", stacks, *self.plugin, value="total")["game.py", 12], 30)
        self.assertEqual(self.caveats(stacks, *self.plugin)["bad-lines"]["count"], 1)
        self.assertEqual(self.folded(stacks, *self.plugin)["[unknown];main;tick;draw"], 30)
        slower = self.write("slower.txt", STACKS.replace(" 30", " 300"))
        rows = self.json("diff", stacks, slower, *self.plugin)["functions"]
        self.assertEqual([row["function"] for row in rows if row["flagged"]], ["draw"])
        self.assertIn("not a bundle", self.refusal("top", stacks))
        self.fieldprof("report", stacks, *self.plugin, "-o", "report.md")
        self.assertIn("draw", (self.dir / "report.md").read_text())

    def test_its_files_travel_in_a_bundle_and_get_symbols(self):
        line = f"/opt/app+{self.elf.address('main') + 1:#x};/opt/app+{self.elf.address('draw'):#x} 7\n"
        members = {"root/opt/app": (self.shared / "root/opt/app").read_bytes(), "runs/1/out": line}
        bundle = write_tar(self.dir / "b.tar", bundle_members(members))
        self.fieldprof("import", bundle, *self.plugin, *self.symbols, "-o", "index.db")
        self.assertEqual(self.top("function,line", "index.db"), {("draw", 5): 7})

    def test_where_plugins_come_from(self):
        def names(program=PROGRAM, **env):
            return sh(program, "importers", "--format", "csv", cwd=self.source, env=self.env | env)

        self.assertIn("\nfolded,", names(FIELDPROF_PLUGIN_PATH=f"/absent:{self.source}"))
        for path in "", ".", "::":
            self.assertNotIn("folded", names(FIELDPROF_PLUGIN_PATH=path))
        make("install", cwd=self.source, env=self.make_env)
        self.assertIn("\nfolded,", names(self.prefix / "bin/fieldprof"))

    def test_what_cannot_work_is_refused_in_words(self):
        source = (self.source / "folded.c").read_text()
        for old, new, cause in [
            (".abi = FP_IMPORTER_ABI", ".abi = 99", "version 99 of the importer interface"),
            ("fp_begin_run(", "fp_from_the_future(", "newer fieldprof"),
            ("FP_PLUGIN(folded_importer);", "", "no fieldprof plugin"),
            ('.name = "folded"', '.name = "perf"', "already is"),
        ]:
            self.write(
                "bad.c",
                source.replace(old, new).replace("#define", "void fp_from_the_future(void *, const char *);\n#define"),
            )
            sh(
                "cc",
                "-w",
                "-shared",
                "-fPIC",
                "-Wl,-z,lazy",
                f"-I{self.prefix}/include",
                "bad.c",
                "-o",
                "bad.so",
                cwd=self.dir,
            )
            self.assertRegex(self.refusal("importers", "--plugin", "bad.so"), f"bad.so: .*{cause}")
        self.assertIn("cannot be loaded", self.refusal("importers", "--plugin", "bad.c"))
