"""Bundles and indexes that try to reach the host's files."""
import shutil
import sqlite3
import tarfile

from perfdata import LOAD_BIAS, Recording
from scenario import SELF, SOURCE, Scenario
from support import Elf, bundle_members, sh, write_tar
from test_faults import files_in
from test_limits import Confined

FOREVER = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


class Bundles(Scenario):
    def test_links_in_an_archive_or_a_folder_are_not_followed(self):
        members = bundle_members(
            {"root/opt/app": self.elf.path.read_bytes(), "runs/1/perf.data": self.data.read_bytes()}
        )
        del members["root/opt/app"]
        for kind in tarfile.SYMTYPE, tarfile.LNKTYPE:
            with tarfile.open(write_tar(self.dir / "b.tar", members), "a") as tar:
                for name, target in ("root/opt/app", self.elf.path), ("root/out", self.dir):
                    link = tarfile.TarInfo(f"bundle/{name}")
                    link.type, link.linkname = kind, str(target)
                    tar.addfile(link)
                tar.add(self.data, "bundle/root/out/escaped")
            self.assertEqual(self.top("function", "b.tar"), {None: 100})
            self.assertEqual(list(self.shared.rglob("escaped")), [])
        for name, data in members.items():
            self.write(f"bundle/{name}", data)
        (self.dir / "bundle/root/opt").mkdir(parents=True)
        (self.dir / "bundle/root/opt/app").symlink_to(self.elf.path)
        (self.dir / "bundle/root/usr").symlink_to(self.shared)
        self.assertEqual(self.top("function", "bundle"), {None: 100})

    def test_a_module_path_does_not_reach_the_hosts_file(self):
        (self.dir / "sysroot").mkdir()
        (self.dir / "sysroot/link").symlink_to(self.shared)
        for path in str(self.elf.path), "/../../app", "/link/app", "../app":
            recording = Recording(None)
            recording.map_elf(1, path, self.elf, with_id=False)
            recording.sample(1, [LOAD_BIAS + self.elf.address("parse")])
            bundle = write_tar(self.dir / "b.tar", bundle_members({"runs/1/perf.data": recording.file()}))
            self.assertEqual(self.top("function", bundle, "--sysroot", "sysroot"), {None: 1}, path)

    def test_a_debuglink_does_not_reach_the_hosts_file(self):
        sh("objcopy", "-O", "binary", "--dump-section", f".gnu_debuglink={self.dir}/link", self.shared / "root/opt/app",
           self.dir / "unused")
        crc = (self.dir / "link").read_bytes()[-4:]
        for path in f"{self.shared}/dbg/app.debug", f"../../../../../../../..{self.shared}/dbg/app.debug":
            self.write("link", path.encode() + bytes(4 - len(path) % 4) + crc)
            sh("objcopy", "--strip-all", "--add-section=.gnu_debuglink=link", self.elf.path, "app", cwd=self.dir)
            members = {"root/opt/app": (self.dir / "app").read_bytes(), "runs/1/perf.data": self.data.read_bytes()}
            self.assertEqual(self.top("function", write_tar(self.dir / "b.tar", bundle_members(members))), {None: 100})

    def unpacked_with(self, *flags):
        """A bundle's folder with a program that was built, with debug information, in secret/."""
        self.write("secret/app.c", SOURCE.replace("sink = 1;", "sink = 1; /* classified */"))
        sh("cc", "-O1", "-g", "-Wl,--build-id", *flags, "app.c", "-o", "app", cwd=self.dir / "secret")
        elf, recording = Elf(self.dir / "secret/app"), Recording(None)
        recording.map_elf(1, "/opt/app", elf)
        recording.sample(1, [LOAD_BIAS + elf.address("parse")])
        members = {"root/opt/app": elf.path.read_bytes(), "runs/1/perf.data": recording.file()}
        for name, data in bundle_members(members).items():
            self.write(f"bundle/{name}", data)

    def test_a_source_path_does_not_reach_the_hosts_file(self):
        self.unpacked_with()
        (self.dir / "sources").mkdir()
        (self.dir / "sources/app.c").symlink_to("../secret/app.c")
        for options in [], ["--source", "sources"], ["--source-map", f"{self.dir}/secret=sources"]:
            self.assertNotIn("classified", self.fieldprof("annotate", "bundle", "parse", *options).stdout)
        self.assertIn("classified", self.fieldprof("annotate", "bundle", "parse", "--source", "secret").stdout)

    def test_a_dwo_name_does_not_reach_the_hosts_file(self):
        self.unpacked_with("-gsplit-dwarf")
        (dwo,) = self.dir.glob("secret/*.dwo")
        (self.dir / "bundle/root/opt" / dwo.name).symlink_to(dwo)
        self.assertIn("no .dwo or .dwp file was found", self.module("/opt/app", "bundle")["reason"])


class Indexes(Confined):
    def index(self, script):
        (self.dir / "index.db").unlink(missing_ok=True)
        self.fieldprof("import", self.bundle, "-o", "index.db")
        index = sqlite3.connect(self.dir / "index.db")
        index.executescript("DELETE FROM index_checksum;" + script)
        index.close()

    def test_another_schema_is_refused_by_every_way_in(self):
        for script in (
            f"DROP TABLE loss; CREATE VIEW loss (bundle_id) AS {FOREVER}",
            f"DROP VIEW totals; CREATE VIEW totals (stack_id) AS {FOREVER}",
            "DROP VIEW totals; CREATE VIEW TOTALS (stack_id) AS SELECT 1",
            "DROP VIEW totals; CREATE TABLE totals (stack_id)",
            "CREATE TRIGGER wipe AFTER INSERT ON run BEGIN DELETE FROM total; END",
            "ALTER TABLE fact ADD COLUMN costly AS (zeroblob(1000000000))",
            "CREATE INDEX costly ON cache_dependency (zeroblob(1000000000))",
            "DROP TABLE marker",
        ):
            self.index(script)
            before = (self.dir / "index.db").read_bytes()
            for command in ["top"], ["top", *self.symbols], ["import", self.data, "-o"]:
                self.assertIn("are not fieldprof's", self.refusal(*command, "index.db"), script)
            self.assertEqual((self.dir / "index.db").read_bytes(), before)

    def test_ids_that_would_overflow_are_refused(self):
        for table in "run", "event", "thread", "module", "location", "stack":
            self.index(f"UPDATE {table} SET id = {2**63 - 1} WHERE id = 1")
            self.assertIn("id is out of range", self.refusal("import", self.data, "-o", "index.db"), table)

    def test_what_a_user_may_add_does_no_harm(self):
        self.index(
            "CREATE VIEW mine AS SELECT 7 AS n; CREATE TABLE notes (text); CREATE INDEX by_name ON thread (name);"
            "DROP VIEW arcs; ANALYZE; VACUUM; PRAGMA journal_mode = WAL"
        )
        self.assertEqual(self.json("sql", "index.db", "SELECT n FROM mine")["rows"], [{"n": 7}])
        self.assertEqual(self.top("function", "index.db", *self.symbols), SELF)
        self.fieldprof("import", *self.symbols, "-o", "index.db")
        self.assertEqual(self.top("function", "index.db"), SELF)

    def test_recorded_paths_are_not_followed(self):
        shutil.copy(self.elf.path, self.dir / "secret")
        self.index(
            f"UPDATE module SET path = '{self.dir}/secret', file = '{self.dir}/secret', build_id = NULL,"
            "binary_build_id = NULL, debuglink = NULL, binary_verified = 0;"
            "INSERT INTO cache_dependency VALUES (2, NULL, '/', '')"
        )
        (self.dir / "nothing").mkdir()
        self.assertEqual(self.top("function", "index.db", "-s", "nothing"), {None: 100})

    def test_a_recorded_folder_is_not_read(self):
        with open(self.write("vast/manifest.txt", ""), "wb") as sparse:
            sparse.truncate(16 << 20)
        for number in range(5000):
            (self.dir / f"vast/{number}").hardlink_to(sparse.name)
        self.fieldprof("import", self.bundle, *self.symbols, "-o", self.write("mail/index.db", ""))
        index = sqlite3.connect(self.dir / "mail/index.db")
        index.executescript(f"DELETE FROM index_checksum; UPDATE bundle SET path = '{self.dir}/vast'")
        index.close()
        done = self.fieldprof("annotate", "mail/index.db", "parse", "--asm", status=(0, 2))
        self.assertIn("binary", done.stdout + done.stderr)

    def test_sql_neither_writes_nor_attaches(self):
        self.fieldprof("import", self.bundle, "-o", "index.db")
        self.fieldprof("sql", self.bundle)
        before = files_in(self.dir)
        for query in (
            "DELETE FROM run RETURNING id",
            "CREATE TEMP TABLE t AS SELECT 1",
            "ATTACH 'other.db' AS other",
            "VACUUM INTO 'copy.db'",
            "SELECT 1; DROP TABLE run",
            "PRAGMA journal_mode = WAL",
            "PRAGMA user_version = 7",
            "SELECT load_extension('libm.so.6')",
            "SELECT fts3_tokenizer('x', zeroblob(8))",
        ):
            for source in "index.db", self.bundle:
                self.refusal("sql", source, query)
        self.assertTrue(files_in(self.dir) == before)
