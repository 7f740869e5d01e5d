#include "base/archives.h"

struct archive *archive_reader_create(void)
{
	struct archive *archive = archive_read_new();
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_lzma(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_lz4(archive);
	archive_read_support_filter_rpm(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip(archive);
	archive_read_support_format_7zip(archive);
	archive_read_support_format_cpio(archive);
	archive_read_support_format_ar(archive);
	archive_read_support_format_empty(archive);
	archive_read_support_format_raw(archive);
	return archive;
}

struct fp_error *archive_error(struct archive *archive)
{
	const char *message = archive_error_string(archive);
	return fp_error_new("%s", message ? message : "the archive is damaged or cut short");
}
