"""A build under several paths is parsed once, yet each path gets the names of its own file."""
import perfdata
from builds import SymbolCase, addresses_of, compile_app, frames_of_rows, reference_frames, split_build
from support import Elf, bundle_members, sh, write_tar

FRAMES = "SELECT module, address, symbol, file, line FROM frames ORDER BY location, inline_depth"


class SameBuild(SymbolCase):
    def bundle(self, name, programs):
        """Each path is a process. Of the code's bytes, the Nth path has a sample on every Nth."""
        recording, sampled = perfdata.Recording(None), {}
        for pid, (path, program) in enumerate(programs.items(), 1):
            elf = Elf(program)
            sampled[path] = addresses_of(elf)[::pid]
            recording.map_elf(pid, path, elf)
            for address in sampled[path]:
                recording.sample(pid, [perfdata.LOAD_BIAS + address])
        members = {f"root{path}": program.read_bytes() for path, program in programs.items()}
        return write_tar(self.dir / name, bundle_members(members | {"runs/1/perf.data": recording.file()})), sampled

    def assert_named(self, source, sampled, programs):
        rows = self.json("sql", source, FRAMES)["rows"]
        for path, program in programs.items():
            self.assertEqual(frames_of_rows(row for row in rows if row["module"] == path),
                             reference_frames(program, sampled[path]), path)

    def edited(self, program, name, old, new):
        return self.write(name, program.read_bytes().replace(old, new))

    def test_in_one_input_and_across_inputs(self):
        one, other = compile_app(self.dir / "one"), compile_app(self.dir / "two", salt=2)
        first = {"/a/app": one, "/b/app": other, "/c/app": one}
        second = {"/d/app": other, "/e/app": one, "/f/app": other}
        (early, early_samples), (late, late_samples) = self.bundle("1.tar", first), self.bundle("2.tar", second)
        self.assert_named(early, early_samples, first)
        self.fieldprof("import", early, late, "-o", "both.db")
        self.assert_named("both.db", early_samples | late_samples, first | second)

    def test_files_of_one_size_and_one_build_id_or_none_are_told_apart(self):
        for style in "sha1", "none":
            program = compile_app(self.dir / style, f"-Wl,--build-id={style}")
            renamed = self.edited(program, f"{style}/renamed", b"twist", b"TWIST")
            programs = {"/a/app": program, "/b/app": renamed, "/c/app": program}
            self.assert_named(*self.bundle(f"{style}.tar", programs), programs)

    def test_a_stripped_copy_is_not_given_the_place_of_a_whole_one(self):
        program = compile_app(self.dir)
        sh("strip", "--strip-debug", program, "-o", self.dir / "stripped")
        bundle, sampled = self.bundle("b.tar", {"/a/app": self.dir / "stripped", "/b/app": program})
        self.assert_named(bundle, sampled, {"/b/app": program})

    def test_a_damaged_copy_does_not_spoil_a_sound_one(self):
        program = compile_app(self.dir)
        sh("objcopy", "--compress-debug-sections=zstd", program, self.dir / "sound")
        damaged = self.edited(self.dir / "sound", "damaged", b"\x28\xb5\x2f\xfd", b"junk")
        bundle, sampled = self.bundle("b.tar", {"/a/app": damaged, "/b/app": self.dir / "sound", "/c/app": damaged})
        self.assert_named(bundle, sampled, {"/b/app": program})
        self.assertEqual(self.module("/b/app", bundle)["status"], "debug")
        for path in "/a/app", "/c/app":
            self.assertIn("section is damaged", self.module(path, bundle)["reason"])

    def test_a_damaged_copy_does_not_hide_the_split_dwarf_of_a_sound_one(self):
        build = split_build(self.dir / "split", "-gdwarf-5")
        sh("objcopy", "--dump-section", ".debug_info=units", build.program, "unused", cwd=self.dir)
        units = (self.dir / "units").read_bytes()
        zeroed = self.edited(build.program, "zeroed", units, bytes(len(units)))
        bundle, sampled = self.bundle("b.tar", {"/a/app": zeroed, "/b/app": zeroed, "/c/app": build.program})
        self.fieldprof("import", bundle, "-s", build.folder / "main.dwo", "-s", build.folder / "work.dwo", "-o", "b.db")
        self.assert_named("b.db", sampled, {"/c/app": self.dir / "whole"})
