// Downloads files from a debuginfod server into the cache.
#include "symbols/paths/debuginfod.h"

#include "base/console.h"
#include "base/io/atomic_file.h"
#include "base/io/cache_files.h"
#include "base/io/files.h"
#include "base/io/tool.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

#include <fieldprof/map.h>

#include <fcntl.h>

// curl's exit status when the server answered, but with an error such as 404.
#define CURL_HTTP_ERROR 22

static struct fp_strings unreachable;

static struct fp_error *get(const char *server, const char *request, bool first_byte_only, int fd)
{
	if (fp_strings_find(&unreachable, server))
		return fp_error_new("the server could not be reached");
	FP_AUTO_FREE char *url = fp_format("%s%s%s", server, ends_with(server, "/") ? "" : "/", request);
	const char *arguments[] = {"curl",
							   "--disable",
							   "--fail",
							   "--silent",
							   "--show-error",
							   "--globoff",
							   "--location",
							   "--proto",
							   "=http,https",
							   "--connect-timeout",
							   "10",
							   "--speed-time",
							   "60",
							   "--url",
							   url,
							   first_byte_only ? "--range" : NULL,
							   "0-0",
							   NULL};
	FP_AUTO(tool_result_deinit) struct tool_result result = {0};
	progress_show("asking debuginfod", 0, 0);
	FP_TRY(tool_run(arguments, -1, fd, &result));
	if (!result.status)
		return NULL;
	const char *cause = result.status < 0 ? "--debuginfod needs curl, which is not installed" : result.complaint;
	if (result.status != CURL_HTTP_ERROR) {
		fp_strings_id(&unreachable, server);
		console_say("%s: %s", server, cause);
	}
	return fp_error_new("%s", cause);
}

static struct fp_error *check_build_id(const char *path, const char *build_id)
{
	FP_AUTO(elf_file_close) struct elf_file *file = NULL;
	FP_TRY(elf_file_open(&(struct blob){.path = path}, path, &file));
	if (build_id_matches(build_id, file->facts.build_id))
		return NULL;
	return fp_error_new("its build ID is %s, but the board ran %s",
						file->facts.build_id ? file->facts.build_id : "absent", build_id);
}

struct fp_error *debuginfod_fetch(const char *server, const char *request, const char *build_id, char **path)
{
	FP_AUTO_FREE char *cached = cache_entry_path("debuginfod", request, ".elf");
	if (!cached)
		return fp_error_new("there is no cache to download it to; set XDG_CACHE_HOME");
	FP_AUTO(mapping_deinit) struct mapping earlier = {0};
	if (!cache_map(cached, &earlier)) {
		FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
		FP_TRY(atomic_file_open(&atomic, cached));
		FP_TRY(get(server, request, false, atomic.fd));
		FP_TRY(check_build_id(atomic.path, build_id));
		FP_TRY(cache_seal(atomic.fd));
		FP_TRY(atomic_file_commit(&atomic));
	}
	*path = FP_MOVE(cached);
	return NULL;
}

bool debuginfod_has(const char *server, const char *request)
{
	FP_AUTO(close_fd) int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct fp_error *error = get(server, request, true, nowhere);
	bool has_it = !error;
	fp_error_free(error);
	return has_it;
}
