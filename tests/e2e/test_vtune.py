"""VTune reports in each shape, written here from known figures."""
import csv
import io

from perfdata import Recording
from support import Case

TEMPLATE = 'grid<int, "a">::at'
HOTSPOTS = [["Function", "CPU Time", "CPU Time:Effective Time", "Module", "Source File"],
            [TEMPLATE, "1234.500000", "1.0", "app", "grid.h"], ["memcpy", "0.250000", "0.2", "libc.so.6", "[Unknown]"]]
SELF = {TEMPLATE: 1234_500_000_000, "memcpy": 250_000_000}


def delimited(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


class Reports(Case):
    def costs(self, text, *args, value="self"):
        return self.top("function", self.write("report.csv", text), *args, value=value)

    def test_any_delimiter_and_any_order_of_columns(self):
        for delimiter in ",;\t|^:":
            self.assertEqual(self.costs(delimited(HOTSPOTS, delimiter)), SELF)
            self.assertEqual(self.costs(delimited([row[::-1] for row in HOTSPOTS], delimiter)), SELF)
        self.assertEqual(self.costs("\ufeffwar:Column filter is ON.\n" + delimited(HOTSPOTS, "|").replace("|", "#|#")),
                         SELF)
        self.assertEqual(self.top("module,file", "report.csv", value="self"),
                         {("app", "grid.h"): SELF[TEMPLATE], ("libc.so.6", None): SELF["memcpy"]})

    def test_any_line_end(self):
        for end in "\n", "\r", "\r\r\n":
            self.assertEqual(self.costs(delimited(HOTSPOTS).replace("\r\n", end)), SELF)

    def test_an_error_names_the_file_once(self):
        report = self.write("old/r.csv", "Package,CPU Time\npackage_0,1.5\n")
        self.assertIn(f"{report}: a VTune report", self.refusal("top", report))

    def test_fixed_width(self):
        rows = [("Function", "CPU Time", "Loads", "Module"), ("-" * 20, "-" * 10, "-" * 9, "-" * 9),
                (TEMPLATE, "1,234.500s", "1,000,000", "app"), ("memcpy", "250ms", "", "libc.so.6")]
        text = "".join("{:20}  {:>10}  {:>9}  {}\n".format(*row) for row in rows)
        self.assertEqual(self.costs(text), SELF)
        self.assertEqual(self.costs(text, "--event", "loads"), {TEMPLATE: 10**6})

    def test_locales(self):
        for large, small in ("1.234,5", "0,25"), ("1 234,500 s", "0,250s"), ("1'234.5", "2.5E-01"):
            self.assertEqual(self.costs(f"Function;CPU Time\n{TEMPLATE};{large}\nmemcpy;{small}\n"), SELF)

    def test_an_ambiguous_number_is_settled_by_others_or_reported(self):
        for other, expected in ("0,5", 1234 * 10**9), ("0.5", 1234 * 10**6):
            self.assertEqual(self.costs(f"Function;CPU Time\na;1.234\nb;{other}\n")["a"], expected)
            self.assertNotIn("ambiguous-numbers", self.caveats("report.csv"))
        self.assertEqual(self.costs("Function;CPU Time\na;1.234\n"), {"a": 1234 * 10**6})
        self.assertIn("ambiguous-numbers", self.caveats("report.csv"))

    def test_trees(self):
        shapes = [
            'Function Stack,CPU Time:Self\nTotal,0.0\n main,1.0\n  "f<a, b>",2.0\n   g,3.0\n  g,4.0\n',
            "Function Stack\tCPU Time: Total\tCPU Time: Self\nTotal\t100.0%\t0s\n  main\t100.0%\t1s\n"
            "    f<a, b>\t50.0%\t2s\n      g\t30.0%\t3s\n    g\t40.0%\t4s\n",
            "Function Stack\tCPU Time: Total\nTotal\t10s\n main\t10s\n  f<a, b>\t5s\n   g\t3s\n  g\t4s\n",
            "Function / Call Stack\tCPU Time\ng\t7s\n  f<a, b>\t3s\n    main\t3s\n  main\t4s\n"
            "f<a, b>\t2s\n  main\t2s\nmain\t1s\n"]
        for text in shapes:
            self.assertEqual(self.costs(text), {"main": 1e9, "f<a, b>": 2e9, "g": 7e9})
            self.assertEqual(self.costs(text, value="total"), {"main": 10e9, "f<a, b>": 5e9, "g": 7e9})

    def test_rows_that_cannot_be_read_are_counted(self):
        self.assertEqual(self.costs(delimited(HOTSPOTS) + "f,1,5,1,5,app,f.c\ng,soon,1,app,g.c\n\"cut,1"), SELF)
        caveat = self.caveats("report.csv")["bad-rows"]
        self.assertEqual(caveat["count"], 3)
        self.assertIn("line 4", str(caveat))
        self.assertEqual(self.costs(delimited(HOTSPOTS) + "f,,,app,f.c\n"), SELF)
        self.assertEqual(self.caveats("report.csv")["empty-cells"]["count"], 1)

    def test_refusals_say_what_to_export(self):
        for text, cause in (("Package,CPU Time\npackage_0,1.5\n", "no function column"),
                            ("PID,Hardware Event Count:INST_RETIRED.ANY\n7,100\n", "no function column"),
                            ("Function Stack\tCPU Time: Total\nTotal\t100.0%\n", "percentage")):
            self.assertRegex(self.refusal("top", self.write("r.csv", text)), f"r.csv.*{cause}.*vtune -report hotspots")
        self.assertIn("UTF-16", self.refusal("top", self.write("r.csv", delimited(HOTSPOTS).encode("utf-16"))))

    def test_result_directories(self):
        self.write("r000hs/r000hs.vtune", "<?xml version='1.0'?><root/>")
        self.write("r000hs/data.0/1.stat.perf", "# AMPLXE_PERF_STAT\n")
        self.assertIn("vtune -report hotspots -r r000hs", self.refusal("top", "r000hs"))
        report = self.write("r000hs/hotspots.csv", delimited(HOTSPOTS))
        self.assertEqual(self.top("function", "r000hs", value="self"), SELF)
        self.assertEqual(self.caveats("r000hs"), {})
        report.unlink()
        made = Recording()
        made.sample(7, [0x1000])
        self.write("r000hs/data.0/system-wide.perf/data", made.file())
        self.assertEqual(self.top("pid", "r000hs"), {7: 1})
        self.assertNotIn("unreadable", self.caveats("r000hs"))

    def test_what_would_give_wrong_sums_is_reported(self):
        tree = "Function Stack,CPU Time:Total,CPU Time:Self\nmain,10s,1s\n a,9s,0.5s\n"
        self.assertEqual(self.caveats(self.write("collapsed.csv", tree))["collapsed-rows"]["count"], 1)
        self.assertEqual(self.caveats(self.write("two/expanded.csv", tree + "  b,8.5s,8.5s\n")), {})
        self.write("two/hotspots.csv", delimited(HOTSPOTS))
        self.assertIn("several-reports", self.caveats("two"))
        mangled = self.write("mangled.csv", "Function;CPU Time\na;2.388.030\nb;0.536071\n")
        self.assertIn("mixed-numbers", self.caveats(mangled))
        self.assertIn("address-names", self.caveats(self.write("bare.csv", "Function,CPU Time\nfunc@0x1400,1.5\n")))

    def test_reports_are_compared_without_a_claim_about_noise(self):
        old, new = (self.write(f"{time}.csv", f"Function,CPU Time\na,{time}.0\n") for time in (2, 9))
        self.assertNotIn("samples", self.fieldprof("top", old).stdout)
        self.assertIn("no change could be tested", self.fieldprof("diff", old, new).stdout)
        self.fieldprof("diff", old, old, "--fail-on", "function:a=10%")
        self.fieldprof("diff", old, new, "--fail-on", "function:a=10%", status=1)
        self.fieldprof("diff", old, new, "--fail-on", "slower", status=1)
        self.assertIn("no sample counts", self.refusal("diff", old, new, "--weight", "samples"))
