/* SPDX-License-Identifier: MIT */
/* The table components, and the flags that it gives for an install. */
#include "core/context.h"
#include "core/dirs.h"
#include "core/file.h"
#include "core/path.h"
#include "core/table.h"
#include "core/text.h"
#include "install/probe.h"

#define OURSELVES "therock"

enum {
	MAX_NEEDS_DEPTH = 8
};

static const char keys[] = " header library private define needs wheel debian fedora ";

/* One request for flags. */
struct job {
	therock_ctx *ctx;
	const struct therock_table *table;
	const therock_install *install;
	const char *asked;   /* the component that the user named */
	therock_list seen;   /* components whose headers are done */
	therock_list paths;  /* -I or -L */
	therock_list others; /* -D or -l */
	therock_list files;  /* the libraries that the -l flags stand for */
};

static void job_clear(struct job *job)
{
	therock_list_clear(&job->seen);
	therock_list_clear(&job->paths);
	therock_list_clear(&job->others);
	therock_list_clear(&job->files);
}

/* The next value of key in a row, from field *at on; or NULL. */
static const char *next_value(const struct therock_row *row, const char *key, size_t *at)
{
	while (++*at < row->fields.count) {
		const char *const rest = therock_after(row->fields.items[*at], key);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

#define EACH_VALUE(value, row, key) \
	for (size_t value##_at = 0; ((value) = next_value(row, key, &value##_at));)

static const char *first_value(const struct therock_row *row, const char *key)
{
	size_t at = 0;

	return next_value(row, key, &at);
}

static therock_status check_row(therock_ctx *ctx, const struct therock_table *table,
				struct therock_row *row)
{
	therock_lower(row->fields.items[0]);
	if (!therock_made_of(row->fields.items[0], ALPHANUMERIC "-_") || row->fields.count < 2)
		return FAIL_ROW(ctx, table, row, "expected NAME KEY=VALUE..., found '%s'",
				row->text);
	for (size_t i = 1; i < row->fields.count; i++) {
		char *const field = row->fields.items[i];
		char *const equals = strchr(field, '=');

		if (!equals || equals == field || !equals[1])
			return FAIL_ROW(ctx, table, row, "'%s' is not KEY=VALUE", field);
		*equals = '\0';
		therock_lower(field);

		const char *const known = strstr(keys, field);
		if (!known || known[-1] != ' ' || known[strlen(field)] != ' ')
			return FAIL_ROW(ctx, table, row, "unknown key '%s'\n  the keys are:%s",
					field, keys);
		if (strcmp(field, "needs") == 0 && !therock_table_find(table, equals + 1))
			return FAIL_ROW(ctx, table, row, "the component '%s' is not in this file",
					equals + 1);
		if (strcmp(field, "library") == 0 &&
		    !therock_made_of(equals + 1, ALPHANUMERIC "_-+.@"))
			return FAIL_ROW(ctx, table, row, "'%s' is not the name of a library",
					equals + 1);
		*equals = '=';
	}
	return THEROCK_OK;
}

static therock_status component_table(therock_ctx *ctx, const struct therock_table **table)
{
	return therock_table_get(ctx, "components", check_row, table);
}

therock_status therock_component_list(therock_ctx *ctx, therock_list **names)
{
	AUTO_LIST therock_list all = { 0 };
	const struct therock_table *table;

	*names = NULL;
	TRY(component_table(ctx, &table));
	TRY(therock_table_names(ctx, table, &all));
	TRY(therock_list_add_unique(ctx, &all, OURSELVES));
	return therock_list_export(ctx, &all, names);
}

static bool has_library(const struct therock_row *row, const char *stem, size_t length)
{
	const char *value;

	EACH_VALUE(value, row, "library")
		if (strcspn(value, "@") == length && strncmp(value, stem, length) == 0)
			return true;
	EACH_VALUE(value, row, "private") {
		const size_t fixed = strcspn(value, "*");

		if ((value[fixed] ? fixed <= length : fixed == length) &&
		    strncmp(value, stem, fixed) == 0)
			return true;
	}
	return false;
}

therock_status therock_library_is_rocm(therock_ctx *ctx, const char *file_name, bool *is_rocm)
{
	const char *const stem = therock_after(file_name, "lib");
	const char *const end = stem ? strstr(stem, ".so") : NULL;
	const struct therock_table *table;

	*is_rocm = false;
	TRY(component_table(ctx, &table));
	for (size_t i = 0; end && i < table->count && !*is_rocm; i++)
		*is_rocm = has_library(&table->rows[i], stem, (size_t)(end - stem));
	return THEROCK_OK;
}

therock_status therock_component_find_any(therock_ctx *ctx, const char *libdir, char **path)
{
	AUTO_LIST therock_list libraries = { 0 };
	bool is_rocm;

	free(TAKE(*path));
	TRY(therock_dir_match(ctx, libdir, "lib*.so*", &libraries));
	EACH(library, &libraries) {
		TRY(therock_library_is_rocm(ctx, therock_path_base(library), &is_rocm));
		if (is_rocm)
			return therock_strdup(ctx, path, library);
	}
	return THEROCK_OK;
}

therock_status therock_component_any(therock_ctx *ctx, const char *prefix, const char *libdir,
				     bool *found)
{
	AUTO_FREE char *includedir = NULL;
	AUTO_FREE char *path = NULL;
	const struct therock_table *table;

	if (libdir)
		TRY(therock_component_find_any(ctx, libdir, &path));
	*found = path != NULL;
	TRY(therock_install_path(ctx, prefix, "include", &includedir));
	if (!includedir)
		return THEROCK_OK;
	TRY(component_table(ctx, &table));
	for (size_t i = 0; i < table->count && !*found; i++) {
		const char *const header = first_value(&table->rows[i], "header");

		if (header)
			TRY(therock_install_path(ctx, includedir, header, &path));
		*found = path != NULL;
	}
	return THEROCK_OK;
}

static therock_status pip_advice(const struct job *job, const struct therock_row *row, bool header,
				 char **advice)
{
	const char *const listed = first_value(row, "wheel");
	const char *wheel = listed ? listed : "devel";
	AUTO_LIST therock_list packed = { 0 };

	if (strcmp(wheel, "core") == 0)
		return therock_strdup(job->ctx, advice,
				      "it comes with rocm-sdk-core: pip install --upgrade rocm");
	wheel = header ? "devel" : wheel;
	EACH(site, &job->install->sites)
		TRY(therock_dir_match(job->ctx, site, "rocm_sdk_devel", &packed));
	if (strcmp(wheel, "devel") == 0 && packed.count && !job->install->devel_libdirs.count)
		return therock_strdup(job->ctx, advice,
				      "rocm-sdk-devel is installed but not yet unpacked: "
				      "run 'rocm-sdk init'");
	return therock_sprintf(job->ctx, advice,
			       "it comes with rocm-sdk-%s: pip install 'rocm[%s]'%s", wheel, wheel,
			       strcmp(wheel, "devel") == 0 ? ", then run 'rocm-sdk init'" : "");
}

static therock_status refuse_missing(const struct job *job, const struct therock_row *row,
				     bool header, const char *file, const therock_list *dirs)
{
	therock_ctx *const ctx = job->ctx;
	const therock_install *const install = job->install;
	const char *const debian = first_value(row, "debian");
	const char *const fedora = first_value(row, "fedora");
	const char *const name = row->fields.items[0];
	AUTO_FREE char *searched = NULL;
	AUTO_FREE char *advice = NULL;

	if (install->sites.count)
		TRY(pip_advice(job, row, header, &advice));
	else if (strcmp(install->kind, "distro") == 0 && debian && fedora)
		TRY(therock_sprintf(ctx, &advice, "install %s (Debian) or %s (Fedora)", debian,
				    fedora));
	else
		TRY(therock_sprintf(ctx, &advice, "install the %s package with the %s of %s",
				    strcmp(install->kind, "conda") == 0 ? "conda" : "ROCm",
				    header ? "headers" : "library", name));
	if (dirs->count)
		TRY(therock_list_join(ctx, dirs, ", ", &searched));
	else
		TRY(therock_sprintf(ctx, &searched, "%s/%s, which does not exist", install->root,
				    header ? "include" : "lib"));
	return FAIL(ctx, THEROCK_E_NOT_FOUND,
		    "%s needs the %s %s, which the ROCm in %s lacks\n  searched: %s\n  %s\n"
		    "  or choose another install with --rocm=DIR; 'therock-config --installs' "
		    "lists them",
		    job->asked, header ? "header" : "library", file, install->root, searched,
		    advice);
}

/* Naming the compiler's own directories breaks #include_next, and hides other installs. */
static therock_status add_path(struct job *job, const char *flag, const char *dir)
{
	static const char *const implied[] = { "/usr/include", "/usr/lib", "/usr/lib64",
					       ("/usr/lib/" MULTIARCH) };

	for (size_t i = 0; i < ARRAY_SIZE(implied); i++)
		if (strcmp(dir, implied[i]) == 0)
			return THEROCK_OK;
	return therock_list_addf(job->ctx, &job->paths, "%s%s", flag, dir);
}

static therock_status add_header(struct job *job, const struct therock_row *row, const char *header)
{
	AUTO_FREE char *path = NULL;

	EACH(dir, &job->install->includedirs) {
		TRY(therock_install_path(job->ctx, dir, header, &path));
		if (path)
			return add_path(job, "-I", dir);
	}
	return refuse_missing(job, row, true, header, &job->install->includedirs);
}

static therock_status add_cflags(struct job *job, const struct therock_row *row, unsigned depth)
{
	const char *value;

	if (therock_list_has(&job->seen, row->fields.items[0]))
		return THEROCK_OK;
	if (depth > MAX_NEEDS_DEPTH)
		return FAIL_ROW(job->ctx, job->table, row, "needs= nests more than %d deep",
				MAX_NEEDS_DEPTH);
	TRY(therock_list_add(job->ctx, &job->seen, row->fields.items[0]));
	EACH_VALUE(value, row, "header")
		TRY(add_header(job, row, value));
	EACH_VALUE(value, row, "define")
		TRY(therock_list_addf(job->ctx, &job->others, "-D%s", value));
	EACH_VALUE(value, row, "needs")
		TRY(add_cflags(job, therock_table_find(job->table, value), depth + 1));
	return THEROCK_OK;
}

/* wanted is NAME, or NAME@N for a library that serves only at that SONAME version. */
static therock_status try_library(struct job *job, const therock_list *dirs, const char *wanted,
				  bool *found)
{
	therock_ctx *const ctx = job->ctx;
	const char *const version = strchr(wanted, '@');
	AUTO_FREE char *name = NULL;
	AUTO_FREE char *path = NULL;
	AUTO_FREE char *dir = NULL;

	TRY(therock_sprintf(ctx, &name, "%.*s", (int)strcspn(wanted, "@"), wanted));
	TRY(therock_library_find(ctx, dirs, name, &path));
	if (!path)
		return THEROCK_OK;
	TRY(therock_path_dir(ctx, path, &dir));
	if (version) {
		AUTO_FREE char *soname = NULL;

		TRY(therock_sprintf(ctx, &soname, "lib%s.so.%s", name, version + 1));
		TRY(therock_install_path(ctx, dir, soname, &soname));
		if (!soname)
			return THEROCK_OK;
	}
	*found = true;
	TRY(therock_list_add_unique(ctx, &job->files, path));
	TRY(add_path(job, "-L", dir));
	if (therock_ends_with(path, ".so"))
		return therock_list_addf(ctx, &job->others, "-l%s", name);
	return therock_list_addf(ctx, &job->others, "-l:%s", therock_path_base(path));
}

static therock_status add_libs(struct job *job, const struct therock_row *row)
{
	const char *const first = first_value(row, "library");
	AUTO_LIST therock_list dirs = { 0 };
	AUTO_FREE char *file = NULL;
	const char *value;
	bool found = false;

	TRY(therock_list_add_all(job->ctx, &dirs, therock_list_items(&job->install->libdirs)));
	TRY(therock_list_add_all(job->ctx, &dirs,
				 therock_list_items(&job->install->devel_libdirs)));
	EACH_VALUE(value, row, "library")
		if (!found)
			TRY(try_library(job, &dirs, value, &found));
	if (found || !first)
		return THEROCK_OK;
	TRY(therock_sprintf(job->ctx, &file, "lib%s.so", first));
	return refuse_missing(job, row, false, file, &dirs);
}

/* ld looks for a library's own dependencies along -rpath-link, not -L. It adds no RUNPATH. */
static therock_status add_link_paths(struct job *job, therock_list *flags)
{
	if (!job->install || strcmp(job->install->root, "/usr") == 0)
		return THEROCK_OK;
	EACH(dir, &job->install->libdirs) {
		if (strchr(dir, ','))
			TRY(therock_list_add(job->ctx, flags, "-Xlinker"));
		TRY(therock_list_addf(job->ctx, flags, "%s%s",
				      strchr(dir, ',') ? "-rpath-link=" : "-Wl,-rpath-link,", dir));
	}
	return THEROCK_OK;
}

static therock_status add_component(struct job *job, const char *name, bool libs)
{
	const struct therock_row *const row = therock_table_find(job->table, name);
	AUTO_FREE char *path = NULL;
	const char *dir;

	job->asked = name;
	if (row) {
		TRY(therock_install_get(job->ctx, &job->install));
		return libs ? add_libs(job, row) : add_cflags(job, row, 0);
	}
	TRY(therock_own_dir(job->ctx, libs ? THEROCK_DIR_LIB : THEROCK_DIR_INCLUDE, &dir));
	TRY(add_path(job, libs ? "-L" : "-I", dir));
	if (!libs)
		return THEROCK_OK;
	TRY(therock_sprintf(job->ctx, &path, "%s/libtherock.so", dir));
	if (!therock_is_file(path))
		TRY(therock_sprintf(job->ctx, &path, "%s/libtherock.a", dir));
	TRY(therock_list_add_unique(job->ctx, &job->files, path));
	return therock_list_add(job->ctx, &job->others, "-ltherock");
}

static therock_status add_components(struct job *job, const char *const *components, bool libs)
{
	static const char *const usual[] = { "hip", NULL };
	AUTO(therock_list_freep) therock_list *names = NULL;
	size_t index;

	components = components && *components ? components : usual;
	TRY(component_table(job->ctx, &job->table));
	TRY(therock_component_list(job->ctx, &names));
	for (size_t i = 0; components[i]; i++)
		TRY(therock_list_find(job->ctx, names, "component", components[i], &index));
	for (size_t i = 0; components[i]; i++)
		TRY(add_component(job, components[i], libs));
	return THEROCK_OK;
}

static therock_status flags_for(therock_ctx *ctx, const char *const *components, bool libs,
				therock_list **flags)
{
	AUTO(job_clear) struct job job = { .ctx = ctx };

	*flags = NULL;
	TRY(add_components(&job, components, libs));
	TRY(therock_list_drop_repeats(ctx, &job.paths));
	TRY(therock_list_drop_repeats(ctx, &job.others));
	if (libs)
		TRY(add_link_paths(&job, &job.paths));
	TRY(therock_list_add_all(ctx, &job.paths, therock_list_items(&job.others)));
	return therock_list_export(ctx, &job.paths, flags);
}

therock_status therock_component_cflags(therock_ctx *ctx, const char *const *components,
					therock_list **flags)
{
	return flags_for(ctx, components, false, flags);
}

therock_status therock_component_libs(therock_ctx *ctx, const char *const *components,
				      therock_list **flags)
{
	return flags_for(ctx, components, true, flags);
}

therock_status therock_component_libraries(therock_ctx *ctx, const char *const *components,
					   therock_list **paths)
{
	AUTO(job_clear) struct job job = { .ctx = ctx };

	*paths = NULL;
	TRY(add_components(&job, components, true));
	return therock_list_export(ctx, &job.files, paths);
}

therock_status therock_component_values(therock_ctx *ctx, const char *component, const char *key,
					therock_list **values)
{
	AUTO_LIST therock_list names = { 0 };
	AUTO_LIST therock_list known = { 0 };
	AUTO_LIST therock_list found = { 0 };
	const struct therock_table *table;
	const char *value;
	size_t index;

	*values = NULL;
	TRY(component_table(ctx, &table));
	TRY(therock_table_names(ctx, table, &names));
	TRY(therock_list_find(ctx, &names, "component", component, &index));
	TRY(therock_list_split_words(ctx, &known, keys));
	TRY(therock_list_find(ctx, &known, "key", key, &index));
	EACH_VALUE(value, therock_table_find(table, component), known.items[index])
		TRY(therock_list_add(ctx, &found, value));
	return therock_list_export(ctx, &found, values);
}
