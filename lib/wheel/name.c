/* SPDX-License-Identifier: MIT */
#include "wheel/name.h"
#include "core/table.h"
#include "core/text.h"

#include <limits.h>
#include <sys/utsname.h>

#define TAG_LETTERS DIGITS LOWER_CASE "_."

enum {
	OLDEST_MINOR = 8, /* older ones have further letters in their ABI tag */
	FIRST_ABI3_MINOR = 2,
	FIRST_FREE_THREADED_MINOR = 13,
};

void therock_wheel_id_clear(struct therock_wheel_id *id)
{
	free(id->name);
	free(id->version);
	free(id->python);
	free(id->abi);
	free(id->platform);
	*id = (struct therock_wheel_id){ 0 };
}

size_t therock_project_name_length(const char *text)
{
	size_t length = strspn(text, ALPHANUMERIC) ? strspn(text, ALPHANUMERIC "._-") : 0;

	while (length && strchr("._-", text[length - 1]))
		length--;
	return length;
}

void therock_project_name_escape(char *name)
{
	char *out = name;

	therock_lower(name);
	for (const char *in = name; *in; out++) {
		const size_t run = strspn(in, "._-");

		*out = (char)(run ? '_' : *in);
		in += run ? run : 1;
	}
	*out = '\0';
}

static therock_status make_stem(therock_ctx *ctx, const struct therock_wheel_naming *naming,
				struct therock_wheel_id *id)
{
	if (!naming->name || !naming->version)
		return FAIL(ctx, THEROCK_E_INVALID, "the project's %s is needed\n  give %s",
			    naming->name ? "version" : "name",
			    naming->name ? "--wheel-version=VERSION" : "--name=NAME");
	if (!*naming->name || naming->name[therock_project_name_length(naming->name)])
		return FAIL(ctx, THEROCK_E_INVALID,
			    "'%s' is not a project name\n"
			    "  use ASCII letters and digits, with '-', '_' or '.' between them",
			    naming->name);
	TRY(therock_strdup(ctx, &id->name, naming->name));
	therock_project_name_escape(id->name);
	TRY(therock_version_normalise(ctx, naming->version, &id->version));
	TRY(therock_sprintf(ctx, &id->version, "%s%s", id->version,
			    naming->suffix ? naming->suffix : ""));
	return therock_version_normalise(ctx, id->version, &id->version);
}

static therock_status make_python(therock_ctx *ctx, const struct therock_wheel_naming *naming,
				  struct therock_wheel_id *id)
{
	const char *const digits = naming->python ? therock_after(naming->python, "3.") : NULL;
	const unsigned oldest = naming->abi3 ? FIRST_ABI3_MINOR : OLDEST_MINOR;
	uint64_t minor = 0;

	if (naming->python &&
	    (!digits || !therock_parse_number(digits, 99, &minor) || minor < oldest))
		return FAIL(ctx, THEROCK_E_INVALID,
			    "'%s' is not a Python version from 3.%u on\n"
			    "  write it like 3.12; for 3.13t, give 3.13 and --free-threaded",
			    naming->python, oldest);
	if (naming->abi3 && (naming->no_abi || naming->pure || naming->free_threaded))
		return FAIL(ctx, THEROCK_E_INVALID, "--abi3 conflicts with %s",
			    naming->free_threaded ? "--free-threaded, which has no stable ABI"
			    : naming->pure        ? "--pure"
						  : "--no-abi");
	if (naming->abi3 && !naming->python)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "an abi3 wheel needs the oldest Python that it supports\n"
			    "  give --python-version=3.M, as in Py_LIMITED_API");
	if (naming->no_abi || naming->pure) {
		if (naming->free_threaded)
			return FAIL(ctx, THEROCK_E_INVALID,
				    "--free-threaded conflicts with %s, which has no ABI",
				    naming->pure ? "--pure" : "--no-abi");
		TRY(therock_strdup(ctx, &id->python, "py3"));
		return therock_strdup(ctx, &id->abi, "none");
	}
	if (!naming->python)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "the wheel's Python version is needed\n"
			    "  give --python-version=3.M, or else --no-abi or --pure");
	if (naming->free_threaded && minor < FIRST_FREE_THREADED_MINOR)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "Python %s has no free-threaded build; the first is 3.%d",
			    naming->python, FIRST_FREE_THREADED_MINOR);
	TRY(therock_sprintf(ctx, &id->python, "cp3%u", (unsigned)minor));
	if (naming->abi3)
		return therock_strdup(ctx, &id->abi, "abi3");
	return therock_sprintf(ctx, &id->abi, "%s%s", id->python, naming->free_threaded ? "t" : "");
}

/* Normalises a platform tag in place. A dot joins tags, so a letter must follow it. */
static bool tidy_platform(char *tag)
{
	therock_lower(tag);
	for (char *at = tag; *at; at++)
		if (*at == '-' || (*at == '.' && strspn(at + 1, DIGITS)))
			*at = '_';
		else if (*at == '.' && !strspn(at + 1, LOWER_CASE))
			return false;
	return strspn(tag, LOWER_CASE) && therock_made_of(tag, TAG_LETTERS);
}

static therock_status check_row(therock_ctx *ctx, const struct therock_table *table,
				struct therock_row *row)
{
	if (row->fields.count != 3 || !tidy_platform(row->fields.items[2]))
		return FAIL_ROW(ctx, table, row, "'%s' is not SYSTEM CPU TAG", row->text);
	return THEROCK_OK;
}

static therock_status look_up_platform(therock_ctx *ctx, const char *os, const char *cpu,
				       char **platform)
{
	AUTO_LIST therock_list pairs = { 0 };
	AUTO_FREE char *known = NULL;
	const struct therock_table *table;

	TRY(therock_table_get(ctx, "platform-tags", check_row, &table));
	for (size_t i = 0; i < table->count; i++) {
		char *const *const fields = table->rows[i].fields.items;

		if (therock_same_name(fields[0], os) && therock_same_name(fields[1], cpu))
			return therock_strdup(ctx, platform, fields[2]);
		TRY(therock_list_addf(ctx, &pairs, "%s %s", fields[0], fields[1]));
	}
	TRY(therock_list_join(ctx, &pairs, ", ", &known));
	return FAIL(ctx, THEROCK_E_INVALID,
		    "no platform tag is known for the system '%s' with the CPU '%s'\n"
		    "  the known pairs are: %s\n  for another, give --platform-tag=TAG",
		    os, cpu, known);
}

static therock_status make_platform(therock_ctx *ctx, const struct therock_wheel_naming *naming,
				    struct therock_wheel_id *id)
{
	struct utsname host;

	if (naming->platform_tag) {
		if (naming->pure || naming->os || naming->cpu)
			return FAIL(ctx, THEROCK_E_INVALID, "--platform-tag conflicts with %s",
				    naming->pure ? "--pure" : "--os and --cpu");
		TRY(therock_strdup(ctx, &id->platform, naming->platform_tag));
		if (!tidy_platform(id->platform))
			return FAIL(ctx, THEROCK_E_INVALID,
				    "'%s' is not a platform tag\n"
				    "  write it like manylinux_2_27_x86_64",
				    naming->platform_tag);
		if (strcmp(id->platform, "any") == 0 && !naming->no_abi)
			return FAIL(ctx, THEROCK_E_INVALID,
				    "a wheel with an ABI cannot be for any platform\n"
				    "  give --pure instead");
		return THEROCK_OK;
	}
	if (naming->pure)
		return therock_strdup(ctx, &id->platform, "any");
	if (uname(&host) != 0)
		return FAIL_ERRNO(ctx, "cannot find this machine's system and CPU");
	return look_up_platform(ctx, naming->os ? naming->os : host.sysname,
				naming->cpu ? naming->cpu : host.machine, &id->platform);
}

therock_status therock_wheel_id_make(therock_ctx *ctx, const struct therock_wheel_naming *naming,
				     struct therock_wheel_id *id)
{
	TRY(make_stem(ctx, naming, id));
	TRY(make_python(ctx, naming, id));
	return make_platform(ctx, naming, id);
}

therock_status therock_wheel_name(therock_ctx *ctx, const struct therock_wheel_naming *naming,
				  bool sdist, char **file_name)
{
	AUTO_WHEEL_ID struct therock_wheel_id id = { 0 };
	AUTO_FREE char *name = NULL;

	*file_name = NULL;
	if (sdist) {
		TRY(make_stem(ctx, naming, &id));
		TRY(therock_sprintf(ctx, &name, "%s-%s.tar.gz", id.name, id.version));
	} else {
		TRY(therock_wheel_id_make(ctx, naming, &id));
		TRY(therock_sprintf(ctx, &name, "%s-%s-%s-%s-%s.whl", id.name, id.version,
				    id.python, id.abi, id.platform));
	}
	if (strlen(name) > NAME_MAX)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "the file name would have %zu bytes, and the limit is %d", strlen(name),
			    NAME_MAX);
	*file_name = TAKE(name);
	return THEROCK_OK;
}

therock_status therock_wheel_id_parse(therock_ctx *ctx, const char *file_name,
				      struct therock_wheel_id *id)
{
	AUTO_LIST therock_list parts = { 0 };
	AUTO_FREE char *stem = NULL;

	TRY(therock_strdup(ctx, &stem, file_name));
	therock_lower(stem);
	if (!therock_ends_with(stem, ".whl"))
		return THEROCK_OK;
	*strrchr(stem, '.') = '\0';
	TRY(therock_list_split(ctx, &parts, stem, '-'));
	/* A sixth part, after the version, is a build number. */
	if ((parts.count != 5 && parts.count != 6) || therock_list_has(&parts, ""))
		return THEROCK_OK;
	id->name = TAKE(parts.items[0]);
	id->version = TAKE(parts.items[1]);
	id->python = TAKE(parts.items[parts.count - 3]);
	id->abi = TAKE(parts.items[parts.count - 2]);
	id->platform = TAKE(parts.items[parts.count - 1]);
	return THEROCK_OK;
}

therock_status therock_wheel_id_tags(therock_ctx *ctx, const struct therock_wheel_id *id,
				     therock_list *tags)
{
	AUTO_LIST therock_list pythons = { 0 };
	AUTO_LIST therock_list abis = { 0 };
	AUTO_LIST therock_list platforms = { 0 };

	TRY(therock_list_split(ctx, &pythons, id->python, '.'));
	TRY(therock_list_split(ctx, &abis, id->abi, '.'));
	TRY(therock_list_split(ctx, &platforms, id->platform, '.'));
	EACH(python, &pythons)
		EACH(abi, &abis)
			EACH(platform, &platforms)
				TRY(therock_list_addf(ctx, tags, "%s-%s-%s", python, abi,
						      platform));
	return therock_list_drop_repeats(ctx, tags);
}

therock_status therock_wheel_id_python(therock_ctx *ctx, const struct therock_wheel_id *id,
				       char **python)
{
	/* cp39-abi3 is also for every later Python, but cp39-none is not. */
	const char *const tag = id->abi && strcmp(id->abi, "none") == 0 ? id->python : id->abi;
	const char *const minor = tag ? therock_after(tag, "cp3") : NULL;
	const int digits = minor ? (int)strspn(minor, DIGITS) : 0;

	if (!digits || strchr(tag, '.'))
		return therock_strdup(ctx, python, NULL);
	return therock_sprintf(ctx, python, "3.%.*s%s", digits, minor,
			       minor[digits] == 't' ? "t" : "");
}
