"""An export is usable by the program that it is meant for, or says why not."""
import json
import re
import subprocess
import xml.etree.ElementTree as ElementTree

from perfdata import Recording
from support import PROGRAM, Case, bundle_members, write_tar
from valgrind_files import MALLOC, document, frame, leak


class Limits(Case):
    def bundle(self, names, samples):
        """Each sample is a thread's number and the numbers of its functions, the leaf first."""
        recording = Recording(None)
        recording.map(1, "//anon", 0x1000, 0x100000)
        for thread in {thread for thread, _ in samples}:
            recording.name(1, f"worker {thread}", tid=thread + 1)
        for thread, functions in samples:
            recording.sample(1, [0x1001 + 16 * function for function in functions], tid=thread + 1, period=10**6)
        symbols = "".join(f"{0x1000 + 16 * number:x} 10 {name}\n" for number, name in enumerate(names))
        members = {"root/tmp/perf-1.map": symbols, "runs/1/perf.data": recording.file()}
        return write_tar(self.dir / "in.tar", bundle_members(members))

    def svg(self, bundle):
        done = self.fieldprof("export", bundle, "--format", "svg")
        titles = ElementTree.fromstring(done.raw).iter("{http://www.w3.org/2000/svg}title")
        return {title.text.split()[0] for title in titles}, done.stderr

    def test_threads_that_are_too_narrow_are_merged(self):
        self.assertEqual(self.svg(self.bundle(["f", "g"], [(n, [1, 0]) for n in range(9)])), ({"worker", "f", "g"}, ""))
        frames, said = self.svg(self.bundle(["f", "g"], [(n, [1, 0]) for n in range(7000)]))
        self.assertEqual(frames, {"all", "f", "g"})
        self.assertIn("threads are merged", said)

    def test_functions_that_are_too_narrow_are_reported(self):
        frames, said = self.svg(self.bundle([f"f{n}" for n in range(7000)], [(0, [n, 0]) for n in range(7000)]))
        self.assertEqual(frames, {"worker", "f0"})
        self.assertIn("100.0% of the cost is in frames that are too narrow", said)

    def test_a_huge_trace_is_announced_with_a_range_that_fits(self):
        def warning(*options):
            """Stops at the first byte of the trace, since the warning comes before it."""
            with subprocess.Popen([PROGRAM, "export", bundle, "--format", "trace", *options], env=self.env,
                                  stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
                self.assertEqual(export.stdout.read(1), b"{")
                export.kill()
                return export.stderr.read().decode()
        bundle = self.bundle(["a" * 4000, "b" * 4000], [(0, [n % 2] * 20) for n in range(5000)])
        said = warning()
        self.assertRegex(said, r"about 3[89]\d MiB")
        self.assertEqual(warning("--time", re.search(r"--time (\S+)", said)[1]), "")

    def test_every_sarif_result_has_a_physical_location(self):
        vendor = frame("init", obj="/opt/lib/lib vendor.so", ip=0x50)
        stop = "<fatal_signal><tid>1</tid><signo>15</signo><signame>SIGTERM</signame></fatal_signal>"
        self.write("in.xml", document(leak("DefinitelyLost", 20, MALLOC, vendor, frame("main", 7)),
                                      leak("DefinitelyLost", 10, MALLOC, vendor), stop))
        results = json.loads(self.fieldprof("findings", "in.xml", "--format", "sarif").raw)["runs"][0]["results"]
        places = [result["locations"][0]["physicalLocation"] for result in results]
        self.assertEqual([(place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in places],
                         [("file:///src/app.c", 7), ("opt/lib/lib%20vendor.so", 1), ("in.xml", 1)])
