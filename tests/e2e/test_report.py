"""What `report` writes, as far as that shows without a browser. tests/browser drives the page itself."""
import base64
import hashlib
import json
import re
import zlib
from collections import Counter

from scenario import COSTS, Scenario
from support import TOP, write_tar

SAMPLES = TOP / "samples"
LEAKY = ["--symbols", SAMPLES / "leaky-dbg", "--source", SAMPLES / "leaky"]


def inflated(page, name):
    return zlib.decompress(base64.b64decode(re.search(f'id="{name}">([^<]*)<', page)[1]))


def column(page, place):
    offset, count = place
    numbers = re.findall(rb"[\x80-\xff]*[\0-\x7f]", inflated(page, "numbers")[offset:])[:count]
    return [sum((byte & 127) << 7 * i for i, byte in enumerate(number)) for number in numbers]


def page_stacks(page):
    """The first event's rows as {(thread, root, ..., leaf): weight}."""
    data, stacks = json.loads(inflated(page, "json")), Counter()
    functions, paths = column(page, data["sites"])[::5], [()]
    for site, back in zip(column(page, data["nodeSites"]), column(page, data["nodeParents"])):
        paths.append((*paths[-back], data["functions"][functions[site - 1] - 1]["name"]))
    threads = {thread["id"]: thread["name"] for thread in data["threads"]}
    rows = (column(page, data["events"][0]["rows"][key]) for key in ("threads", "nodes", "weights"))
    for thread, node, weight in zip(*rows):
        stacks[(threads[thread], *paths[node])] += weight
    return stacks


class Report(Scenario):
    def report(self, *args, name="report.html", command="report", **options):
        self.fieldprof(command, *args, "-o", name, **options)
        return (self.dir / name).read_text()

    def payload(self, *args, **options):
        return json.loads(inflated(self.report(*args, **options), "json"))

    def test_the_page_holds_every_sample(self):
        page = self.report(self.bundle, *self.symbols)
        rows = json.loads(inflated(page, "json"))["events"][0]["rows"]
        self.assertEqual(page_stacks(page), {(thread, *stack[::-1]): n * 10**6 for thread, _, stack, n in COSTS})
        self.assertEqual(column(page, rows["weights"]), [10**6] * 100)

    def test_the_policy_admits_only_the_pages_own_script_and_style(self):
        page = self.report(self.bundle, *self.symbols)
        policy = re.search('Content-Security-Policy" content="([^"]*)"', page)[1]
        self.assertTrue(policy.startswith("default-src 'none';"))
        for kind, tag in ("style", "<style>"), ("script", '<script type="module">'):
            digest = hashlib.sha256(re.search(f"{tag}(.*?)</{kind}>", page, re.S)[1].encode()).digest()
            self.assertIn(f"{kind}-src 'sha256-{base64.b64encode(digest).decode()}';", policy)

    def test_the_users_text_is_never_in_the_markup(self):
        note = "</script><b>{{script}}"
        page = self.report(write_tar(self.dir / "noted.tar", self.members(note=note)))
        self.assertNotIn("<b>", page)
        self.assertEqual(json.loads(inflated(page, "json"))["runs"][0]["facts"]["note"], note)

    def test_what_is_filtered_out_is_not_in_the_file(self):
        data = self.payload(self.bundle, *self.symbols, "--thread", "render")
        self.assertEqual({function["name"] for function in data["functions"]}, {"main", "draw", "parse"})
        self.assertEqual([thread["name"] for thread in data["threads"]], ["render"])
        self.assertEqual(data["filters"], ["--thread render"])

    def test_no_source_leaves_source_text_out_of_both_formats(self):
        for options, expected in ([], True), (["--no-source"], False):
            args = [SAMPLES / "leaky.tar.gz", *LEAKY, *options]
            for text in json.dumps(self.payload(*args)), self.report(*args, name="report.md"):
                self.assertEqual("frame[length] = 0x55" in text, expected)
                self.assertIn("put_checksum", text)

    def test_markdown_sums_up_cpu_findings_and_heap(self):
        inputs = [SAMPLES / "leaky-heap.tar.gz", SAMPLES / "leaky.tar.gz", self.bundle]
        self.fieldprof("import", *inputs, *LEAKY[:2], *self.symbols, "-o", "all.db")
        text = self.report("all.db", name="report.md")
        self.assertRegex(text, r"\| 60\.0% \|.*\| parse \|")
        for command, start in ("findings", "7 findings"), ("heap", "Peak: "):
            lines = self.fieldprof(command, "all.db", "--format", "markdown").stdout.splitlines()
            self.assertIn(next(line for line in lines if line.startswith(start)), text)
        self.assertIn(self.elf.build_id, text)
        self.assertEqual(len(self.payload("all.db")["heaps"]), 1)

    def test_a_failed_gate_is_in_the_page_of_a_diff(self):
        slower = write_tar(self.dir / "new.tar", self.members(self.recording([("app", 0, ("draw",), 300)]).file()))
        data = self.payload(self.bundle, slower, *self.symbols, "--fail-on", "slower", command="diff", status=1)
        self.assertEqual(data["title"], f"slow.tar.gz → {self.dir.name}/new.tar")
        self.assertIn("draw", data["comparison"]["failedGates"][0])
        self.assertEqual(data["comparison"]["costs"]["weight"], [10**8, 3 * 10**8])

    def test_it_needs_to_be_told_where_to_write(self):
        self.assertIn("-o FILE.html", self.refusal("report", self.bundle))
        self.assertIn("html, markdown", self.refusal("report", self.bundle, "-o", "report.txt"))
