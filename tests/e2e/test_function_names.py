"""Demangling, and names that stay different however they are shortened."""
import re

from builds import recording_of
from perfdata import Recording
from support import Case, Elf, sh

STRING = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


class WithSymbols(Case):
    def record(self, symbols, source="app.c"):
        """A sample in each of these functions."""
        text = "".join(f'void f{i}(void) __asm__("{name}"); void f{i}(void) {{}}\n' for i, name in enumerate(symbols))
        sh("cc", "-g", "-shared", "-Wl,--build-id", "-x", "c", self.write(source, text), "-o", self.dir / "app")
        elf = Elf(self.dir / "app")
        return [self.write("perf.data", recording_of(elf, [elf.address(name) for name in symbols])), "-s", elf.path]

    def shown(self, arguments, *options, columns=250):
        self.env["COLUMNS"] = str(columns)
        text = self.fieldprof("top", *arguments, "--by", "function", *options).stdout
        return sorted(re.findall(r"%[ |]+1[ |]+(.*?)[ |]*$", text, re.M))


class Demangling(WithSymbols):
    def test_each_scheme_reads_as_in_cxxfilt(self):
        styles = {
            "_ZN3nav4planEi": "gnu-v3",
            "_GLOBAL__I_app": "gnu-v3",
            "_D3nav4Grid5relaxMFiZv": "dlang",
            "_D3std5array__T8AppenderTAyaZQo3putMFNaQrZv": "dlang",
            "_ada_planner": "gnat",
        }
        expected = {sh("c++filt", "-s", style, symbol).strip() for symbol, style in styles.items()}
        self.assertFalse(expected & set(styles))
        self.assertEqual(set(self.top("function", *self.record(styles))), expected)

    def test_two_underscores_are_a_dot_only_in_ada(self):
        self.assertEqual(set(self.top("function", *self.record(["nav__plan"], source="nav.adb"))), {"nav.plan"})
        arguments = self.record(["nav__step", "adainit"])
        sh("strip", "--strip-debug", arguments[-1])
        self.assertEqual(set(self.top("function", *arguments)), {"nav.step", "adainit"})

    def test_names_that_only_look_mangled_stay(self):
        names = ["bpf_object__open", "_Dispatch", "_Run", "_GLOBAL__sub_I_main"]
        self.assertEqual(set(self.top("function", *self.record(names))), set(names))


class Shortening(WithSymbols):
    def test_names_keep_only_what_tells_them_apart(self):
        arguments = self.record([
            "_ZN3nav5CacheIllE3getERKl", f"_ZN3nav5CacheI{STRING}iE3getEv", "_ZN3nav4planEi", "_ZN3nav4planEd",
            "_ZN3nav3BoxIiE3putEi", "_ZN3nav3BoxIiE3putEd", "_ZN3nav4OnlyIiE3runEi",
        ])
        expected = ["nav::Box<…>::put(double)", "nav::Box<…>::put(int)", "nav::Cache<long, long>::get",
                    "nav::Cache<std::__cxx11::basic_string<…>, int>::get", "nav::Only<…>::run", "nav::plan(double)",
                    "nav::plan(int)"]
        self.assertEqual(self.shown(arguments), expected)
        self.assertEqual(len(set(self.shown(arguments, "--format", "markdown"))), len(expected))
        for name in expected:
            callees = self.json("tree", *arguments, "--function", name)["callees"]
            self.assertEqual([node["total"] for node in callees], [1000], name)

    def test_a_narrow_terminal_shows_the_difference(self):
        names = [f"a_long_start_that_both_share_{side}_and_an_end_that_both_share_too" for side in ("left", "right")]
        names += [f"_ZN9navigator7Planner4stepINS_4GridINS_5LayerILi{size}EEEEEEEvv" for size in (1, 2, 3)]
        for columns in 50, 70, 90:
            self.assertEqual(len(set(self.shown(self.record(names), columns=columns))), len(names))

    def test_modules_of_one_name_keep_their_folders(self):
        program = self.record(["work"])[-1]
        elf, recording = Elf(program), Recording()
        for pid, path in enumerate(["/opt/a/lib/plugin.so", "/opt/b/lib/plugin.so", "/opt/b/lib/other.so"], 1):
            recording.map_elf(pid, path, elf, bias=0)
            recording.sample(pid, [elf.address("work")])
        text = self.fieldprof("top", self.write("perf.data", recording.file()), "-s", program).stdout
        self.assertEqual(sorted(re.findall(r"work +(\S+)", text)), ["a/lib/plugin.so", "b/lib/plugin.so", "other.so"])
