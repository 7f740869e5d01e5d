"""Damage to the files that people keep for years never changes an answer unnoticed.

FLIP_TRIALS sets how many single bits are flipped in each kind of file. With it, the counts are printed.
"""
import gzip
import json
import os
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

from builds import BOARD_PATH, FRAMES_QUERY, Build, SymbolCase, compile_app, split_build
from support import TOP, sh

TRIALS = int(os.environ.get("FLIP_TRIALS", 20))
KEPT = TOP / "tests/formats/1"


def flipped(data, bit):
    return data[: bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1 :]


def flip_in(path, text):
    """Changes the first letter of `text`, which leaves the file's structure sound."""
    data = path.read_bytes()
    path.write_bytes(flipped(data, 8 * data.index(text)))


class Kept(SymbolCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build = Build(compile_app(cls.shared / "src"))
        cls.build.program.rename(cls.shared / "whole")
        (cls.shared / "alone").mkdir()
        cls.data = shutil.copy(cls.build.data, cls.shared / "alone")

    def faults(self, path):
        result = self.json("verify", path, status=1)
        self.assertFalse(result["whole"])
        return {fault["member"]: fault["fault"] for fault in result["faults"]}

    def report(self, outcomes):
        if "FLIP_TRIALS" in os.environ:
            print(f"{self.id()}: {dict(outcomes)}")


class Store(Kept):
    def setUp(self):
        super().setUp()
        self.store = self.dir / "store"
        self.env["FIELDPROF_STORE"] = str(self.store)
        build_id = self.build.elf.build_id
        self.member = f".build-id/{build_id[:2]}/{build_id[2:]}.debug"
        self.stored = self.store / self.member

    def add(self, *more):
        return self.fieldprof("store", "add", self.build.stripped, self.build.debug, *more).stderr

    def test_a_flipped_bit_is_refused_and_named(self):
        self.add()
        self.assert_resolves(self.build, data=self.data)
        sound, chance, outcomes = self.stored.read_bytes(), random.Random(1), Counter()
        for bit in chance.sample(range(8 * len(sound)), TRIALS):
            shutil.rmtree(self.dir / "home/.cache")
            self.stored.write_bytes(flipped(sound, bit))
            result = self.json("top", self.data)
            self.assertEqual({row["function"] for row in result["rows"]}, {None}, bit)
            self.assertIn(f"refused {self.stored}: it is damaged", json.dumps(result["trust"]["caveats"]), bit)
            self.assertEqual(self.faults(self.store), {self.member: "does not match its checksum"})
            outcomes["refused"] += 1
        self.report(outcomes)

    def test_names_without_lines_say_why(self):
        self.add()
        flip_in(self.stored, b"twist")
        sh("strip", "--strip-debug", self.shared / "whole", "-o", self.write(f"root{BOARD_PATH}", ""))
        self.assertEqual(self.app(self.data, "--sysroot", "root")["status"], "symtab")
        self.assertIn(str(self.stored), self.caveats(self.data, "--sysroot", "root")["partial-dwarf"]["what"])
        self.assert_resolves(self.build, "-s", self.build.debug, data=self.data)

    def test_adding_again_repairs_a_file_or_its_checksum(self):
        self.add()
        for path in self.stored, next(self.store.glob("checksums/*/*.debug.sha256")):
            path.write_bytes(flipped(path.read_bytes(), 100))
            self.assert_nameless(self.data)
            self.assertIn("repaired", self.add())
            self.assert_resolves(self.build, data=self.data)
            self.assertTrue(self.json("verify", self.store)["whole"])

    def test_damage_is_not_passed_on(self):
        self.add()
        flip_in(self.stored, b"twist")
        wanted = self.write("wanted", self.build.elf.build_id + "\n")
        self.assertIn(f"{self.stored}: it is damaged", self.refusal("store", "export", wanted, "-o", "answer.tar"))
        self.env["FIELDPROF_STORE"] = str(self.dir / "other")
        self.assert_nameless(self.data, "-s", self.store)
        self.assertIn("it is damaged", self.fieldprof("store", "add", self.store, status=2).stderr)
        self.assertFalse((self.dir / "other" / self.member).exists())

    def test_sources_split_files_and_files_without_an_id(self):
        split = split_build(self.dir / "split")
        plain = Build(compile_app(self.dir / "plain", "-Wl,--build-id=none"))
        self.fieldprof("store", "add", "split", plain.debug, "--source", "split")
        data = self.copy(split.data, "alone/perf.data")
        shutil.rmtree(self.dir / "split")
        self.assertTrue(self.json("verify", self.store)["whole"])
        damaged = [path for path in [*self.store.glob("objects/*/*"), *self.store.glob("by-crc/*")]
                   if b"hidden" in path.read_bytes()]
        self.assertEqual(len(damaged), 3)
        for path in damaged:
            flip_in(path, b"hidden")
        self.assertEqual(set(self.faults(self.store)), {str(path.relative_to(self.store)) for path in damaged})
        self.assertIn("it is damaged", self.app(data)["reason"])
        done = self.fieldprof("annotate", data, status=(0, 2))
        self.assertRegex(done.stderr, r"the stored copy of \S*work.c: it is damaged")
        self.assertNotIn("iidden", done.stdout)
        data = self.copy(plain.data, "alone/plain.data")
        self.assertIn("it is damaged", self.app(data, "-s", plain.stripped)["reason"])

    def test_verify_names_a_deleted_file(self):
        self.add()
        self.stored.unlink()
        self.assertEqual(self.faults(self.store), {self.member: "is missing"})

    def test_a_released_store_gains_checksums_and_keeps_its_files(self):
        self.store.mkdir()
        sh("tar", "-xf", KEPT / "store.tar.gz", "-C", self.store, "--strip-components=1")
        before = {path: path.read_bytes() for path in self.store.glob(".build-id/*/*")}
        self.assertIn("2 of its 2 files have no checksums", self.refusal("verify", self.store))
        self.add()
        result = self.json("verify", self.store)
        self.assertEqual((result["whole"], result["members"], result["sound"]), (True, 4, 4))
        self.assertEqual({path: path.read_bytes() for path in before}, before)
        self.assertEqual({path.name for path in self.store.iterdir()}, {".build-id", "checksums"})


class Index(Kept):
    ADDITIONS = ("CREATE TABLE notes (text); INSERT INTO notes VALUES ('mine'); CREATE VIEW mine AS SELECT 7 AS n;"
                 "CREATE INDEX by_symbol ON function (symbol); CREATE INDEX by_line ON frame (line); ANALYZE")

    def setUp(self):
        super().setUp()
        self.index = self.dir / "index.db"
        self.fieldprof("import", self.data, "-s", self.build.stripped, "-s", self.build.debug, "-o", self.index)

    def execute(self, script):
        with closing(sqlite3.connect(self.index)) as db:
            db.executescript("PRAGMA synchronous = OFF;" + script)

    def answer(self):
        """Every frame and every cost, or None if the index is refused."""
        query = f"SELECT * FROM ({FRAMES_QUERY}) UNION ALL SELECT thread, function, line, weight FROM costs"
        done = self.fieldprof("sql", self.index, query, "--format", "csv", status=(0, 2))
        if done.returncode:
            self.assertIn("index.db", done.stderr)
        return None if done.returncode else done.stdout

    def flip_bits(self, seed):
        self.assert_resolves(self.build, data=self.index)
        sound, expected, outcomes = self.index.read_bytes(), self.answer(), Counter()
        # Most of a small index is empty, and much of the rest is its schema.
        used = [at for at, byte in enumerate(sound) if byte]
        chance = random.Random(seed)
        for at in chance.sample(used, TRIALS):
            self.index.write_bytes(flipped(sound, 8 * at + chance.randrange(8)))
            answer = self.answer()
            self.assertIn(answer, (expected, None), at)
            if answer is None:
                self.fieldprof("verify", self.index, status=(1, 2))
            outcomes["same" if answer else "refused"] += 1
        self.assertGreater(outcomes["refused"], 0)
        self.report(outcomes)

    def test_a_flipped_bit_changes_no_answer(self):
        self.flip_bits(2)

    def test_nor_does_it_after_a_user_added_things(self):
        self.execute(self.ADDITIONS)
        self.flip_bits(3)

    def test_a_changed_name_is_refused_by_every_way_in(self):
        flip_in(self.index, b"twist")
        before = self.index.read_bytes()
        for command in ["top"], ["top", "-s", self.build.debug], ["import", "-o"]:
            self.assertIn("index.db: a damaged index: its table function", self.refusal(*command, "index.db"))
        self.assertEqual(self.index.read_bytes(), before)
        self.assertEqual(list(self.faults(self.index)), ["function"])

    def test_damage_to_a_users_sql_index_is_found(self):
        self.execute("CREATE INDEX by_symbol ON function (symbol)")
        data = self.index.read_bytes()
        self.index.write_bytes(flipped(data, 8 * data.rindex(b"twist")))
        self.assertEqual(self.faults(self.index), {"function": "is garbled, or an SQL index on it is"})
        self.assertIsNone(self.answer())

    def test_what_a_user_may_add_is_no_damage(self):
        self.assert_resolves(self.build, data=self.index)
        self.assertEqual(list(self.dir.rglob("*.sound")), [], "an untouched index needs no check of its rows")
        for script in self.ADDITIONS, "PRAGMA page_size = 512; VACUUM", "PRAGMA journal_mode = WAL":
            self.execute(script)
            self.assert_resolves(self.build, data=self.index)
            self.assertTrue(self.json("verify", self.index)["whole"])
        self.fieldprof("import", "-o", self.index)
        self.assertTrue(self.json("verify", self.index)["whole"])
        self.assertEqual(self.json("sql", self.index, "SELECT * FROM notes")["rows"], [{"text": "mine"}])

    def test_edited_rows_are_read_only_without_checksums(self):
        self.execute("UPDATE function SET symbol = 'edited' WHERE symbol = 'twist'")
        self.assertEqual(self.faults(self.index), {"function": "does not match its checksum"})
        self.execute("DELETE FROM index_checksum")
        self.assertIn("edited", self.top("function", self.index))
        self.assertIn("no checksums", self.refusal("verify", self.index))

    def test_a_cut_index_is_not_whole(self):
        self.index.write_bytes(self.index.read_bytes()[:100000])
        self.assertIn("truncated", self.faults(self.index)[None])

    def test_a_released_index_gains_checksums(self):
        self.index.write_bytes(gzip.decompress((KEPT / "index.db.gz").read_bytes()))
        self.assertIn("no checksums", self.refusal("verify", self.index))
        self.fieldprof("import", "-o", self.index)
        self.assertTrue(self.json("verify", self.index)["whole"])
        self.execute("UPDATE total SET weight = weight + 1")
        self.assertIn("its table total", self.refusal("top", self.index))
