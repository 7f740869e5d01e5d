"""The joined script: its help, its reduced forms, and the build IDs that can be built into it."""
import re
import subprocess

from board import SCRIPT, SHELLS, BoardCase
from support import TOP, Elf, sh

TOOLS = ["pack", *(part.stem for part in (TOP / "core/board/collect/tools").glob("*.sh"))]


class Script(BoardCase):
    def generate(self, *options):
        return self.write("collect", self.fieldprof("collector", *options).raw)

    def test_the_host_prints_it_within_its_budgets(self):
        self.assertEqual(self.fieldprof("collector").raw, SCRIPT.read_bytes())
        self.assertLessEqual(SCRIPT.stat().st_size, 72 * 1024)
        self.assertLessEqual(self.generate("--only", "perf").stat().st_size, 32 * 1024)

    def test_each_tool_explains_its_options_with_an_example(self):
        self.collect("--help")
        self.assertCountEqual(re.findall(r"^  (\w+):", self.printed.decode(), re.M), TOOLS)
        explained = set()
        for tool in TOOLS:
            self.collect(tool, "--help")
            self.assertRegex(self.printed.decode(), rf"(?s)\Ausage: fieldprof-collect {tool} .*\nexample: ")
            explained |= set(re.findall(r"(?<!\w)--?[a-z-]+", self.printed.decode()))
        self.assertLessEqual(set(re.findall(r"^\t(--?[a-z-]+)\)", SCRIPT.read_text(), re.M)), explained | {"--"})

    def test_a_reduced_script_has_its_tools_and_all_that_they_call(self):
        def functions(text):
            return set(re.findall(r"^(\w+)\(\)", text, re.M))
        for tool in TOOLS:
            text = self.generate("--only", tool).read_text()
            self.assertEqual(set(re.findall(r"^  (\w+):", sh("sh", self.dir / "collect", "--help"), re.M)),
                             {tool, "pack"})
            code = re.sub(r"^#.*", "", text, flags=re.M)
            self.assertEqual(set(re.findall(r"\w+", code)) & functions(SCRIPT.read_text()) - functions(text), set())
        self.assertIn("no tool 'pref'", self.refusal("collector", "--only", "massif,pref"))

    def test_a_new_tool_is_one_more_part(self):
        part = """add_tool count 'counts'
            count_help() { echo help; }
            count_option() { [ "$option" = --to ] && take_number && limit=$value; }
            count_plan() { start_run=count_start; }
            count_start() { echo "main;count $limit" >"$data/count.folded" & job=$!; }\n"""
        script = self.write("collect", SCRIPT.read_text().replace("\n## common main", f"{part}\n## common main"))
        self.finish(self.spawn(*SHELLS["ash"], script, "count", "--to", 7, "--all", "--ids-only", "-o", "b.tar"))
        self.assertEqual(self.bundle().text("runs/1/count.folded"), "main;count 7\n")

    def test_binaries_that_the_store_has_are_left_out(self):
        unknown = self.compile(self.dir / "unknown", "-O0")
        debug_only = self.compile(self.dir / "debug-only", "-O2")
        sh("objcopy", "--only-keep-debug", debug_only, self.dir / "only.debug")
        self.fieldprof("store", "add", self.debug, "only.debug")
        files = self.app, unknown, debug_only
        log = self.write("log", "".join(f"--1-- Reading syms from {file}\n" for file in files))
        subprocess.run([*SHELLS["ash"], self.generate("--omit-known"), "pack", log, "-o", self.dir / "b.tar"],
                       env=self.board_env, check=True, capture_output=True)
        bundle = self.bundle()
        self.assertCountEqual([name for name in bundle.members if name.startswith("root")],
                              [f"root{unknown}", f"root{debug_only}"])
        self.assertLessEqual({"build_id": Elf(self.app).build_id, "included": "omitted"}.items(),
                             bundle.modules[str(self.app)].items())
