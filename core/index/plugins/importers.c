// Loads plugins, and holds the bidding for each file.
#include "index/plugins/importers.h"

#include "base/console.h"
#include "bundle/file.h"

#include <dirent.h>
#include <dlfcn.h>

struct plugin {
	struct fp_importer *importer; // a copy in which the fields that the plugin does not know are zero
	char *path;
};

// Plugins stay loaded until the process ends.
static FP_ARRAY(struct plugin) plugins;

static size_t built_in_count(void)
{
	size_t count = 0;
	while (built_in_importers[count])
		count++;
	return count;
}

size_t importer_count(void)
{
	return built_in_count() + plugins.count;
}

const struct fp_importer *importer_at(size_t index)
{
	return index < built_in_count() ? built_in_importers[index] : plugins.items[index - built_in_count()].importer;
}

const struct fp_importer *importer_named(const char *name)
{
	for (size_t i = 0; i < importer_count(); i++)
		if (strcmp(importer_at(i)->name, name) == 0)
			return importer_at(i);
	return NULL;
}

const char *importer_file(size_t index)
{
	return index < built_in_count() ? NULL : plugins.items[index - built_in_count()].path;
}

static const struct fp_importer *best_bidder(struct fp_file *file, int *winning_bid)
{
	const struct fp_importer *winner = NULL;
	int best = 1;
	for (size_t i = 0; i < importer_count(); i++) {
		int bid = importer_at(i)->bid(file);
		if (bid >= best) {
			best = bid + (importer_file(i) != NULL);
			winner = importer_at(i);
			*winning_bid = bid;
		}
	}
	return winner;
}

const struct fp_importer *importer_for(struct fp_file *file)
{
	int bid = 0;
	const struct fp_importer *winner = best_bidder(file, &bid);
	return bid <= FP_BID_TENTATIVE && file_widen_text(file) ? best_bidder(file, &bid) : winner;
}

static struct fp_error *check_descriptor(void *library, const struct fp_importer **importer)
{
	const struct fp_importer *const *exported = dlsym(library, "fp_plugin_importer");
	if (!exported || !*exported)
		return fp_error_new("no fieldprof plugin: it lacks FP_PLUGIN()");
	*importer = *exported;
	if ((*importer)->abi != FP_IMPORTER_ABI)
		return fp_error_new(
			"built for version %u of the importer interface, and this fieldprof has version %d; rebuild it",
			(*importer)->abi, FP_IMPORTER_ABI);
	if ((*importer)->size < offsetof(struct fp_importer, import) + sizeof((*importer)->import) || !(*importer)->name ||
		!(*importer)->bid || !(*importer)->import)
		return fp_error_new("its descriptor lacks its size, name, bid or import");
	return NULL;
}

// The plugin is bound lazily first, so that one of another ABI version is refused for that reason, and not for some
// missing function.
static struct fp_error *open_plugin(const char *path, const struct fp_importer **importer)
{
	for (int binding = RTLD_LAZY;; binding = RTLD_NOW) {
		void *library = dlopen(path, binding | RTLD_LOCAL);
		const char *why = library ? NULL : dlerror();
		if (!library)
			return fp_error_new(strstr(why, "undefined symbol: fp_") ? "built for a newer fieldprof (%s)"
																	 : "cannot be loaded (%s)",
								why);
		FP_TRY(check_descriptor(library, importer));
		if (binding == RTLD_NOW)
			return NULL;
		dlclose(library);
	}
}

static struct fp_error *load_plugin(const char *path)
{
	// Given an absolute path, dlopen searches nowhere else.
	FP_AUTO_FREE char *whole = realpath(path, NULL);
	const struct fp_importer *importer = NULL;
	if (!whole)
		return fp_error_errno("plugin %s", path);
	FP_EACH (plugin, &plugins)
		if (strcmp(plugin->path, whole) == 0)
			return NULL;
	FP_TRY(fp_error_wrap(open_plugin(whole, &importer), "plugin %s", path));
	if (!importer || importer_named(importer->name))
		return fp_error_new("plugin %s: there already is an importer called %s", path, importer ? importer->name : "");
	struct plugin *plugin = FP_PUSH(&plugins, (struct plugin){FP_NEW(struct fp_importer), FP_MOVE(whole)});
	memcpy(plugin->importer, importer, FP_MIN(importer->size, sizeof(*importer)));
	return NULL;
}

static void load_folder(const char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		FP_AUTO_FREE char *path = fp_format("%s/%s", folder, entries[i]->d_name);
		struct fp_error *error = ends_with(path, ".so") ? load_plugin(path) : NULL;
		if (error)
			console_say("warning: %s", fp_error_message(error));
		fp_error_free(error);
		free(entries[i]);
	}
	free(entries);
}

struct fp_error *importers_load_plugins(const string_list *named)
{
	FP_EACH (path, named)
		FP_TRY(load_plugin(*path));
	FP_AUTO_FREE char *folders = fp_strdup(getenv("FIELDPROF_PLUGIN_PATH"));
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		if (*folder == '/')
			load_folder(folder);
		else if (*folder)
			console_say("warning: %s in FIELDPROF_PLUGIN_PATH is passed over: plugins come only from absolute paths",
						folder);
	}
	FP_AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	if (program && ends_with(program, "/bin/fieldprof")) {
		FP_AUTO_FREE char *installed =
			fp_format("%.*s/lib/fieldprof/plugins", (int)(strlen(program) - strlen("/bin/fieldprof")), program);
		load_folder(installed);
	}
	return NULL;
}
