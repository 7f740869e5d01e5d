"""Each export holds the same figures as `top`, when read as its format prescribes."""
import gzip
import json
import re
import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

from export_readers import fields, varints
from scenario import SELF, Scenario

NANOSECONDS = {name: count * 10**6 for name, count in SELF.items()}


class Exports(Scenario):
    def export(self, name, *options):
        return self.fieldprof("export", self.bundle, *self.symbols, "--format", name, *options).raw

    def test_pprof(self):
        profile = fields(gzip.decompress(self.export("pprof")))
        strings = [text.decode() for text in profile[6]]
        names = {function[1][0]: strings[function[2][0]] for function in map(fields, profile[5])}
        leaves = {location[1][0]: names[fields(location[4][0])[1][0]] for location in map(fields, profile[4])}
        weights, threads = Counter(), Counter()
        for sample in map(fields, profile[2]):
            count, weight = varints(sample[2][0])
            labels = {strings[label[1][0]]: strings[label[2][0]] for label in map(fields, sample[3])}
            weights[leaves[next(varints(sample[1][0]))]] += weight
            threads[labels["thread"], labels["bundle"]] += count
        self.assertEqual((strings[0], weights), ("", NANOSECONDS))
        self.assertEqual(threads, {("app", "slow.tar.gz"): 60, ("render", "slow.tar.gz"): 40})

    def test_speedscope_is_in_time_order(self):
        file = json.loads(self.export("speedscope"))
        names = [frame["name"] for frame in file["shared"]["frames"]]
        got = {
            profile["name"]: ([[names[frame] for frame in stack] for stack in profile["samples"]], profile["endValue"])
            for profile in file["profiles"]
        }
        self.assertEqual(got["render (tid 11)"], ([["main", "draw"]] * 30 + [["main", "draw", "parse"]] * 10, 40e6))
        self.assertEqual(got["app (tid 10)"][1], 60e6)

    def test_trace_merges_samples_into_nested_slices(self):
        events = json.loads(self.export("trace"))["traceEvents"]
        self.assertEqual(
            [
                (event["name"], event["ts"], event["dur"])
                for event in events
                if event["ph"] == "X" and event["tid"] == 11
            ],
            [("main", 60000, 40000), ("draw", 60000, 40000), ("parse", 90000, 10000)],
        )

    def test_callgrind_annotate_agrees(self):
        path = self.write("callgrind.out", self.export("callgrind", "--weight", "samples"))
        for inclusive, expected in ("no", SELF), ("yes", {"main": 100, "parse": 60, "walk": 60, "draw": 40}):
            done = subprocess.run(
                [shutil.which("callgrind_annotate"), "--auto=no", "--threshold=100", f"--inclusive={inclusive}", path],
                capture_output=True,
                text=True,
            )
            rows = re.findall(r"^ *([\d,]+) .*app\.c:(\w+)", done.stdout, re.M)
            self.assertEqual((done.stderr, {name: int(cost) for cost, name in rows if cost != "0"}), ("", expected))

    def test_svg_frames_are_as_wide_as_their_cost(self):
        frames = ElementTree.fromstring(self.export("svg")).findall("{*}g")
        widths = Counter()
        for frame in frames:
            widths[frame[0].text.split()[0]] += round(float(frame[1].get("width")) / 11.8)
        self.assertEqual(widths, {"app": 60, "render": 40, "main": 100, "walk": 110, "parse": 60, "draw": 40})
