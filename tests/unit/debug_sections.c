// libdw 0.188 asks libelf for a section's data, and 0.192 for its raw data. Both must be the bytes that were lent,
// whichever version this is built with: without them there are no lines and no inlined calls.
#include "unit.h"

#include "symbols/dwarf/debug_sections.h"

static void assert_holds(const Elf_Data *data, struct fp_bytes bytes)
{
	assert_non_null(data);
	assert_ptr_equal(data->d_buf, bytes.data);
	assert_int_equal(data->d_size, bytes.size);
}

TEST(every_libdw_finds_the_sections)
{
	const char *path = "/proc/self/exe";
	const struct debug_section sections[] = {{".debug_info", fp_bytes_of("the units")},
											 {".debug_abbrev", fp_bytes_of("their abbreviations")}};
	FP_AUTO(elf_file_close) struct elf_file *file = NULL;
	assert_null(elf_file_open(&(struct blob){.path = path}, path, &file));
	Dwarf *dwarf = debug_sections_open(file, sections, FP_COUNT(sections));
	assert_non_null(dwarf);
	Elf *elf = dwarf_getelf(dwarf);
	size_t names = 0, found = 0;
	assert_int_equal(elf_getshdrstrndx(elf, &names), 0);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		assert_non_null(gelf_getshdr(section, &header));
		for (size_t i = 0; i < FP_COUNT(sections); i++) {
			if (strcmp(elf_strptr(elf, names, header.sh_name), sections[i].name) != 0)
				continue;
			assert_holds(elf_getdata(section, NULL), sections[i].bytes);
			assert_holds(elf_rawdata(section, NULL), sections[i].bytes);
			found++;
		}
	}
	assert_int_equal(found, FP_COUNT(sections));
	dwarf_close_with_elf(&dwarf);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(every_libdw_finds_the_sections)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
