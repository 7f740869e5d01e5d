// Hashes an input's content or its files' signatures.
#include "bundle/identity.h"

#include "base/io/checksum.h"
#include "base/io/files.h"
#include "bundle/parts.h"

#define LARGEST_HASHED (16 << 20)

static struct digest identity_of(struct container *container, bool is_quick)
{
	struct sha256_ctx state;
	sha256_init(&state);
	FP_EACH (slot, &container->files) {
		struct fp_file *file = *slot;
		// A truncated or damaged copy must not stand in for the sound one that comes later.
		digest_field(&state, "%ju %d", (uintmax_t)file->blob.size,
					 file->state == FILE_DAMAGED || file->state == FILE_SUSPECT);
		const char *listed = checksums_get(&container->checksums, file->path);
		// SHA-256 of a huge recording would cost as much as importing it, so it gets a faster checksum.
		bool is_huge = file->blob.size > LARGEST_HASHED;
		if (!listed && !is_huge)
			fp_error_free(file_compute_digest(file));
		digest_field(&state, "%s", listed ? listed : is_huge ? digest_of(fp_file_head(file)).hex : file->digest.hex);
		if (listed || !is_huge || is_quick)
			continue;
		// A file that cannot be read fails its import.
		if (!file->checksum)
			fp_error_free(checksum_of_blob(&file->blob, &file->checksum));
		digest_field(&state, "%jx", (uintmax_t)file->checksum);
	}
	return digest_finish(&state);
}

struct digest container_identity(struct container *container)
{
	return identity_of(container, false);
}

struct digest container_quick_identity(struct container *container)
{
	return identity_of(container, true);
}

struct digest container_origin(struct container *container)
{
	struct fp_file *sums = container->checksums.digests.count ? files_find(&container->files, "SHA256SUMS") : NULL;
	if (!sums)
		return (struct digest){0};
	fp_error_free(file_compute_digest(sums));
	return sums->digest;
}

static void add_file_signature(void *context, const char *path, const char *relative, const struct stat *status)
{
	(void)path;
	digest_field(context, "%s %s", signature_of_status(status).text, relative);
}

struct fp_error *container_signature(const char *path, struct digest *signature)
{
	struct stat status;
	struct sha256_ctx state;
	sha256_init(&state);
	FP_AUTO(parts_deinit) struct parts parts = {0};
	FP_TRY(fp_error_wrap(parts_find(path, &parts), "%s", path));
	for (size_t i = 0; i < parts.count; i++)
		digest_field(&state, "%s", signature_of_path(parts.paths[i]).text);
	if (stat(parts.count ? parts.paths[0] : path, &status) != 0)
		return fp_error_errno("%s", path);
	if (S_ISDIR(status.st_mode))
		FP_TRY(walk_folder(path, add_file_signature, &state, NULL));
	else
		add_file_signature(&state, path, "", &status);
	*signature = digest_finish(&state);
	return NULL;
}
