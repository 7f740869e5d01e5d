"""Debug files that are the right build in another layout or place, JIT maps, and a damaged store."""
import os
import random

import perfdata
from builds import BOARD_PATH, Build, SymbolCase, addresses_of, compile_app, recording_of
from support import Elf, bundle_members, listing, sh, write_tar


class Layouts(SymbolCase):
    def test_an_unstripped_copy_serves_for_a_binary_without_sections_or_build_id(self):
        build, other = (Build(compile_app(self.dir / f"{salt}", "-Wl,--build-id=none", salt=salt)) for salt in (1, 2))
        sh("llvm-objcopy", "--strip-sections", build.program, self.dir / "bare")
        members = {"modules": listing(Elf(self.dir / "bare"), BOARD_PATH), "runs/1/run": "tool=perf\n",
                   f"root{BOARD_PATH}": (self.dir / "bare").read_bytes(), "runs/1/perf.data": build.data.read_bytes()}
        bundle = write_tar(self.dir / "run.tar", bundle_members(members))
        self.assert_resolves(build, "--symbols", build.program, data=bundle)
        self.assert_nameless(bundle, "--symbols", other.program)

    def test_a_file_without_a_build_id_is_no_copy_of_one_that_has_it(self):
        build = Build(compile_app(self.dir))
        sh("objcopy", "--remove-section=.note.gnu.build-id", build.program, self.copy(build.program, "other/app"))
        self.assert_nameless(build.data, "-s", build.stripped, "-s", "other/app")

    def test_a_prelinked_binary_is_named_by_the_debug_file_from_before(self):
        flags = ["-fPIC", "-shared", "-Wl,--build-id=0x0123456789abcdef"]
        build = Build(compile_app(self.dir / "built", *flags))
        moved = Build(compile_app(self.dir / "moved", *flags, "-Wl,-Ttext-segment=0x41000000"))
        sh("llvm-objcopy", "--strip-sections", moved.program, self.dir / "bare")
        members = {"modules": listing(moved.elf, BOARD_PATH, included=False), "runs/1/run": "tool=perf\n",
                   "runs/1/perf.data": moved.data.read_bytes()}
        ids_only = write_tar(self.dir / "run.tar", bundle_members(members))
        for data, *binary in [(moved.data, "-s", moved.stripped), (moved.data, "-s", "bare"), (ids_only,)]:
            with self.subTest(binary):
                frames = self.frames(data, *binary, "--symbols", build.debug)
                self.assertEqual([frames[address] for address in sorted(frames)],
                                 [build.expected[address] for address in sorted(build.expected)])

    def test_a_debug_file_beside_the_binary_is_used_only_if_it_is_of_that_build(self):
        build, other = (Build(compile_app(self.dir / f"{salt}", salt=salt)) for salt in (1, 2))
        for number, place in enumerate(["app.debug", ".debug/app.debug"]):
            binary = self.copy(build.stripped, f"bin{number}/app")
            on_host = self.write(f"{number}.data", recording_of(build.elf, addresses_of(build.elf), path=str(binary)))
            for arguments in [on_host], [build.data, "--symbols", binary]:
                self.copy(other.debug, f"bin{number}/{place}")
                self.assert_nameless(*arguments)
                self.copy(build.debug, f"bin{number}/{place}")
                self.assertEqual(self.frames(*arguments), build.expected)


class JitMaps(SymbolCase):
    def recording(self, addresses):
        recording = perfdata.Recording()
        recording.map(7, "//anon", 0x10000, 0x1000)
        for address in addresses:
            recording.sample(7, [address])
        return self.write("perf.data", recording.file())

    def test_the_last_line_that_covers_an_address_names_it(self):
        chance = random.Random(1)
        lines = [(0x10000 + chance.randrange(500), chance.randrange(40), f"f{number}") for number in range(60)]
        self.write("perf-7.map", "".join(f"{start:x} {size:x} {name}\n" for start, size, name in lines))
        expected = {at: name for start, size, name in lines for at in range(start, start + size)}
        frames = self.frames(self.recording(range(0x10000, 0x10230)), "--symbols", "perf-7.map")
        self.assertEqual({address: frame[0] for address, (frame,) in frames.items() if frame[0]}, expected)

    def test_symbols_takes_a_map_in_a_folder_or_an_archive(self):
        data, text = self.recording([0x10000]), b"10000 10 compiled\n"
        self.write("maps/perf-8.map", text)
        self.assert_nameless(data, "--symbols", "maps")
        self.write("maps/perf-7.map", text)
        for source in "maps", write_tar(self.dir / "maps.tar.gz", {"tmp/perf-7.map": text}):
            self.assertEqual(self.top("function", data, "--symbols", source), {"compiled": 1})


class StoreRepair(SymbolCase):
    def setUp(self):
        super().setUp()
        self.store = self.dir / "store"
        self.env["FIELDPROF_STORE"] = str(self.store)

    def add(self, path):
        return self.fieldprof("store", "add", path).stderr

    def test_adding_again_repairs_any_damage(self):
        damages = [lambda data: data.replace(b"hidden", b"hadden"), lambda data: data[:2000], lambda data: b""]
        for number, flags in enumerate([(), ("-Wl,--build-id=none",)]):
            build = Build(compile_app(self.dir / f"{number}", *flags))
            self.add(build.debug)
            (stored,) = self.store.glob("by-crc/*" if flags else ".build-id/*/*")
            for is_older_store in False, True:
                for damage in damages:
                    if is_older_store:
                        sh("rm", "-rf", self.store / "checksums")
                    os.chmod(stored, 0o644)
                    stored.write_bytes(damage(stored.read_bytes()))
                    self.assertIn(f"repaired {stored}", self.add(build.debug))
                    self.assertEqual(stored.read_bytes(), build.debug.read_bytes())
            self.assertNotIn("repaired", self.add(build.debug))

    def test_a_sound_file_gives_way_neither_to_a_damaged_one_nor_to_another_form(self):
        build = Build(compile_app(self.dir))
        self.add(build.debug)
        sh("objcopy", "--compress-debug-sections", build.debug, self.dir / "compressed")
        for other in self.write("damaged", build.debug.read_bytes().replace(b"hidden", b"hadden")), "compressed":
            self.assertIn("1 already there", self.add(other))
        self.assert_resolves(build, "--symbols", build.stripped)
