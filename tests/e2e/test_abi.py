"""Importer ABI 1 stays as it was released. tests/formats/1 has its headers, and a plugin that calls all of it."""
import re

from support import PROGRAM, TOP, Case, sh

FROZEN = TOP / "tests/formats/1/include"
CURRENT = TOP / "core/include"


def header_text(include):
    return "".join(path.read_text() for path in sorted(include.glob("fieldprof/*.h")))


def declared_functions(include):
    return set(re.findall(r"^(?!static|typedef)[a-z][^\n(]*\b(fp_\w+)\(", header_text(include), re.M))


def includes(include):
    return "".join(f"#include <fieldprof/{path.name}>\n" for path in sorted(include.glob("fieldprof/*.h")))


class Abi1(Case):
    def test_the_released_plugin_reports_one_of_everything(self):
        sh("cc", "-shared", "-fPIC", f"-I{FROZEN}", FROZEN.parent / "plugin.c", "-o", self.dir / "frozen.so")
        data = [self.write("data.txt", "abi-1 0x10\n[    1.000000] a,b \n"), "--plugin", self.dir / "frozen.so"]
        self.fieldprof("import", *data, "-o", "index.db")
        self.assertEqual(self.folded("index.db"),
                         {"worker;main;work": 1, "worker;[cut stack];[too deep];work": 1, "worker;root;leaf": 1})
        self.assertEqual(self.top("function", "index.db", value="self"), {"work": 8, "leaf": 2})
        # Its events have no flags, yet off-cpu is still a span that a time filter clips.
        self.assertEqual(self.top("function", "index.db", "-e", "off-cpu", "--time", "0.5-1", value="self"),
                         {"work": 500_000_000})
        found = self.json("findings", "index.db")
        self.assertEqual([(one["kind"], one["level"], one["line"], len(one["stacks"])) for one in found["findings"]],
                         [("Strange", "error", 2, 2), ("Leak_PossiblyLost", "warning", 2, 1)])
        self.assertEqual(found["possibly_lost_bytes"], 9)
        self.assertEqual(self.json("heap", "index.db")["tree"]["bytes"], 42)
        self.assertEqual(self.caveats("index.db")["lost-ticks"]["count"], 6)
        query = "SELECT board, caller, callee, weight, name, duration FROM runs, arcs, markers"
        self.assertEqual(list(self.json("sql", "index.db", query)["rows"][0].values()),
                         ["frozen", "main", "work", 4, "load", 11])

    def test_exactly_the_declared_functions_are_exported(self):
        exported = set(re.findall(r" T (fp_\w+)", sh("nm", "--dynamic", "--defined-only", PROGRAM)))
        self.assertEqual(exported, declared_functions(CURRENT))
        self.assertLessEqual(declared_functions(FROZEN), exported)

    def test_released_fields_and_constants_keep_their_values(self):
        text = re.sub(r"//.*", "", header_text(FROZEN))
        values = re.findall(r"FP_\w+", "".join(re.findall(r"^enum \w+ \{.*?\}", text, re.M | re.S)))
        for name, body in re.findall(r"^(struct \w+) \{(.*?)^\}", text, re.M | re.S):
            fields = re.findall(r"(\w+)(?:\[\w+\])?[,;]", re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body))
            values += [f"offsetof({name}, {field})" for field in fields]
            values += [] if fields[0] == "size" else [f"sizeof({name})"]
        self.assertGreater(len(values), 150)
        prints = "".join(f'printf("{value} %zu\\n", (size_t){value});\n' for value in values)
        source = self.write("values.c", f"{includes(FROZEN)}#include <stdio.h>\nint main(void) {{\n{prints}}}\n")
        printed = []
        for include in FROZEN, CURRENT:
            sh("cc", f"-I{include}", source, "-o", self.dir / "values")
            printed.append(sh(self.dir / "values").splitlines())
        self.assertEqual(*printed)

    def test_captured_samples_keep_their_order_among_others(self):
        source = self.write("plugin.c", includes(CURRENT) + """
            static int bid(struct fp_file *file) { return 100; }
            static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
            {
                fp_event event = fp_add_event(sink, "calls", FP_UNIT_COUNT);
                for (uint64_t n = 1; n <= 200; n++) {
                    uint64_t chain[] = {n, 0x1001, 0x2001};
                    struct fp_capture capture = {sizeof(capture), .user_chain = chain, .user_depth = 1 + n % 3};
                    struct fp_sample sample = {sizeof(sample), event, .time = n, .count = 1, .weight = n};
                    if (n % 70) {
                        fp_add_captured_sample(sink, &capture, &sample);
                    } else {
                        sample.stack = fp_stack_of(sink, &capture);
                        fp_add_sample(sink, &sample);
                    }
                }
                return NULL;
            }
            static const struct fp_importer importer = {sizeof(importer), FP_IMPORTER_ABI, "mixed", "", bid, import};
            FP_PLUGIN(importer);""")
        sh("cc", "-shared", "-fPIC", f"-I{CURRENT}", source, "-o", self.dir / "mixed.so")
        query = """SELECT weight, address, (SELECT count(*) FROM stack_frames WHERE stack = samples.stack) AS depth
                   FROM samples CROSS JOIN stacks USING (stack) CROSS JOIN frames USING (location)"""
        rows = self.json("sql", self.write("data", "mixed"), query, "--plugin", self.dir / "mixed.so")["rows"]
        self.assertEqual(rows, [{"weight": n, "address": hex(n), "depth": 1 + n % 3} for n in range(1, 201)])

    def test_a_plugin_can_be_written_in_cpp(self):
        source = self.write("plugin.cpp", includes(CURRENT) + """
            static int bid(fp_file *file) { return fp_bytes_start_with(fp_file_head(file), "c++") ? 100 : 0; }
            static fp_error *import(fp_sink *sink, fp_input *)
            {
                FP_AUTO_ARRAY(uint64_t) weights = {};
                FP_PUSH(&weights, 7);
                FP_RESIZE(&weights, 1);
                fp_event event = fp_add_event(sink, "calls", FP_UNIT_COUNT);
                FP_EACH (weight, &weights) {
                    fp_sample sample = {sizeof(sample), event, 0, 0, -1, FP_NO_TIME, 1, *weight};
                    fp_add_sample(sink, &sample);
                }
                return nullptr;
            }
            static const fp_importer importer = {sizeof(importer), FP_IMPORTER_ABI, "cpp", "", bid, import};
            FP_PLUGIN(importer);""")
        for compiler in "g++", "clang++":
            sh(compiler, "-std=gnu++11", "-Wall", "-Werror", "-shared", "-fPIC", f"-I{CURRENT}", source, "-o",
               self.dir / "cpp.so")
            self.assertEqual(self.json("top", self.write("data", "c++"), "--plugin", self.dir / "cpp.so")["weight"], 7)
