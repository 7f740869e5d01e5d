"""An index skips an input only if it already has those very bytes."""
from perfdata import Recording
from support import Case


class Copies(Case):
    def test_a_huge_sound_file_is_not_taken_for_its_damaged_copy(self):
        recording = Recording()
        for _ in range(300):
            recording.sample(1, [0x1000])
            recording.record(200, bytes(60000))
        sound = recording.file()
        self.fieldprof("import", self.write("perf.data", sound[:9 << 20] + bytes(1 << 20) + sound[10 << 20:]),
                       "-o", "all.db")
        self.assertIn("1 added", self.fieldprof("import", self.write("perf.data", sound), "-o", "all.db").stderr)
        self.assertEqual(self.top("run", "all.db")[2], 300)
        self.assertIn("1 already there", self.fieldprof("import", self.write("again", sound), "-o", "all.db").stderr)
