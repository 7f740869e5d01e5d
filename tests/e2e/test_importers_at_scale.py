"""Inputs with so much of one thing that an importer would outlast the tests' time limit if it took its square."""
from perfdata import Recording
from support import Case, write_tar

BANNER = "==1== Memcheck, a memory error detector\n==1== Command: app\n"


def report(pid, heading, frames):
    return f"=={pid}== {heading}\n" + "".join(f"=={pid}==    by {frame}\n" for frame in frames) + f"=={pid}== \n"


def load(number):
    return f"--1-- Reading syms from /lib/{number}.so\n--1--    svma 0x0, avma {0x10000 * (number + 1):#x}\n"


class AtScale(Case):
    def test_counts_go_to_the_right_ones_of_many_errors_with_one_stack(self):
        errors = [report(1, f"Invalid read of size {size}", ["0x10: f (a.c:1)"]) for size in [4, *range(4, 4000)]]
        repeats = [f"==1== {count} errors in context 1 of 1:\n{error}" for count, error in enumerate(errors, 2)]
        log = self.write("log", BANNER + "".join(errors + repeats))
        counts = {(found["what"], found["count"]) for found in self.json("findings", log)["findings"]}
        self.assertEqual(counts, {(f"Invalid read of size {size}", count)
                                  for count, size in enumerate([4, *range(4, 4000)], 2)})

    def test_many_forks(self):
        forks = (f"=={pid}== Parent PID: 1\n" + report(pid, "Invalid free()", ["0x10010: f (in /lib/0.so)"])
                 for pid in range(2, 20002))
        self.assertEqual(self.top("module", self.write("log", BANNER + load(0) + "".join(forks))), {"/lib/0.so": 20000})

    def test_a_limit_on_loaded_objects(self):
        self.assertIn("more than 4096 objects, which is the limit",
                      self.refusal("top", self.write("log", BANNER + "".join(map(load, range(4097))))))

    def test_many_recordings_and_reports_in_one_folder(self):
        recording = Recording()
        recording.sample(1, [0x1000])
        files = {f"{n}.data": recording.file() for n in range(300)}
        files |= {f"{n}.csv": b"Function,CPU Time\nf,1\n" for n in range(3000)}
        self.assertEqual(self.top("event", write_tar(self.dir / "many.tar", files), value="self"),
                         {"cpu-clock": 300 * 1000, "cpu-time": 3000 * 10**9})

    def test_of_many_unreadable_files_the_first_are_named(self):
        said = self.refusal("top", write_tar(self.dir / "bad.tar", {f"{n:04}": b"PERFILE2h" for n in range(3000)}))
        self.assertRegex(said, r"3000 files cannot be read, among them: .*0000: a perf recording that ends")
        self.assertLess(len(said), 2000)
