// Checks whether a recording was made on this machine, from these very files.
#include "symbols/match/host.h"

#include "base/io/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

bool host_made_recording(const struct module_identity *identity)
{
	struct utsname host;
	struct sysinfo system;
	return uname(&host) == 0 && sysinfo(&system) == 0 && text_equal(identity->board, host.nodename) &&
		   text_equal(identity->kernel_release, host.release) && identity->recorded_at >= time(NULL) - system.uptime;
}

bool host_file_is_same(const struct module_identity *identity, const char *path)
{
	FP_AUTO(close_fd) int fd = -1;
	struct stat status;
	struct fp_error *error = open_regular(path, &fd, &status);
	fp_error_free(error);
	if (fd < 0 || !identity->inode || status.st_ino != identity->inode ||
		fp_pair(major(status.st_dev), minor(status.st_dev)) != identity->device)
		return false;
	// A file system hands a deleted file's inode number to the next one, with a new generation.
	long generation = 0;
	if (identity->inode_generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
		(uint32_t)generation != (uint32_t)identity->inode_generation)
		return false;
	return status.st_ctime <= identity->recorded_at;
}

bool host_file_was_rewritten(const char *path)
{
	const double seconds_to_make = 1;
	struct statx status;
	if (statx(AT_FDCWD, path, 0, STATX_BTIME | STATX_MTIME, &status) != 0 || !(status.stx_mask & STATX_BTIME))
		return false;
	double seconds = (double)(status.stx_mtime.tv_sec - status.stx_btime.tv_sec);
	return seconds + ((double)status.stx_mtime.tv_nsec - status.stx_btime.tv_nsec) / 1e9 > seconds_to_make;
}

char *host_kernel_build_id(void)
{
	FP_AUTO_FREE char *notes = NULL;
	size_t size = 0;
	fp_error_free(read_file("/sys/kernel/notes", &notes, &size));
	struct fp_cursor cursor = fp_cursor_over((struct fp_bytes){(const uint8_t *)notes, size}, FP_HOST_BIG_ENDIAN);
	while (cursor.left) {
		uint32_t name_size = fp_read_u32(&cursor), data_size = fp_read_u32(&cursor), type = fp_read_u32(&cursor);
		struct fp_bytes name = fp_read_bytes(&cursor, (name_size + 3ULL) & ~3ULL);
		struct fp_bytes data = fp_read_bytes(&cursor, data_size);
		if (type == NT_GNU_BUILD_ID && fp_bytes_start_with(name, "GNU"))
			return hex_of(data);
		fp_skip(&cursor, -data_size & 3);
	}
	return NULL;
}

struct candidate *host_vdso(void)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	struct blob blob = {
		.fd = memfd_create("vdso", MFD_CLOEXEC),
		.size = header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize,
	};
	fp_error_free(write_all(blob.fd, header, blob.size));
	return candidate_create("this machine's vDSO", "[vdso]", &blob, 0, ORIGIN_HOST);
}
