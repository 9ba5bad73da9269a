/* SPDX-License-Identifier: MIT */
#include "wheel/metadata.h"
#include "core/file.h"
#include "core/text.h"

/* The version of build-info.json. */
#define BUILD_INFO_FORMAT 1
#define RELEASE_KEY "\"release\": "

enum {
	MIN_HASH = 4,
	MAX_HASH = 64,
};

/* A METADATA that was staged, or that a backend wrote. */
struct staged {
	char *format;
	char *name;
	char *version;
	therock_list fields; /* lines */
	struct therock_buffer description;
};

static void clear_staged(struct staged *staged)
{
	free(staged->format);
	free(staged->name);
	free(staged->version);
	therock_list_clear(&staged->fields);
	therock_buffer_clear(&staged->description);
}

static therock_status check_platform(therock_ctx *ctx, const struct therock_wheel_packing *packing)
{
	const char *const version = packing->platform_version;

	if (packing->gpu_platform && !version)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "a GPU wheel needs the version of %s that it was built with\n"
			    "  give --platform-version, such as --platform-version=7",
			    packing->gpu_platform);
	if (version && !packing->gpu_platform)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "--platform-version needs --gpu-platform=rocm, oneapi or cuda");
	if (version && !(strspn(version, DIGITS) && therock_made_of(version, ALPHANUMERIC ".+-_")))
		return FAIL(ctx, THEROCK_E_INVALID,
			    "'%s' is not a platform version\n  write it like 7 or 7.10.0", version);
	return THEROCK_OK;
}

therock_status therock_metadata_check(therock_ctx *ctx, const struct therock_wheel_packing *packing)
{
	const char *const hash = packing->git_hash;
	const size_t digits = hash ? strspn(hash, DIGITS "abcdefABCDEF") : 0;

	TRY(check_platform(ctx, packing));
	if (hash && (digits < MIN_HASH || digits > MAX_HASH ||
		     (hash[digits] && strcmp(hash + digits, "-dirty") != 0)))
		return FAIL(ctx, THEROCK_E_INVALID,
			    "'%s' is not a git hash\n  give what 'git rev-parse HEAD' prints",
			    hash);
	return therock_requirements_check(ctx, packing->requirements);
}

therock_status therock_requirements_check(therock_ctx *ctx, const char *const *requirements)
{
	AUTO_LIST therock_list extras = { 0 };

	for (; requirements && *requirements; requirements++)
		TRY(therock_requirement_check(ctx, *requirements, &extras));
	return THEROCK_OK;
}

/* Takes a line of the header. *keep says whether the field that it belongs to is kept. */
static therock_status read_field(therock_ctx *ctx, char *line, struct staged *staged, bool *keep)
{
	AUTO_FREE char *key = NULL;

	if (*line != ' ' && *line != '\t') {
		TRY(therock_sprintf(ctx, &key, "%.*s", (int)strcspn(line, ":"), line));

		char **const own = therock_same_name(key, "Metadata-Version") ? &staged->format
				   : therock_same_name(key, "Name")           ? &staged->name
				   : therock_same_name(key, "Version")        ? &staged->version
									      : NULL;
		if (own)
			TRY(therock_strdup(ctx, own, therock_trim(strchr(line, ':') + 1)));
		*keep = !own;
	}
	return *keep ? therock_list_add(ctx, &staged->fields, line) : THEROCK_OK;
}

static bool is_field(const char *line, bool first)
{
	const size_t key = strspn(line, ALPHANUMERIC "-_");

	return key ? line[key] == ':' : !first && (*line == ' ' || *line == '\t');
}

/* Splits next, the text of the file that messages call path, in place. */
static therock_status parse(therock_ctx *ctx, const char *path, char *next, struct staged *staged)
{
	bool started = false;
	bool ended = false;
	bool keep = false;

	for (unsigned number = 1; *next; number++) {
		char *const line = next;
		char *end = line + strcspn(line, "\r\n");

		next = end + (therock_after(end, "\r\n") ? 2 : *end != '\0');
		*end = '\0';
		if (ended) {
			therock_buffer_printf(&staged->description, "%s\n", line);
			continue;
		}
		/* A line of blanks inside the header continues a field, as in a licence's text. */
		if (!*line || (!started && !line[strspn(line, " \t")])) {
			ended = started;
			continue;
		}
		if (!is_field(line, !started))
			return FAIL(ctx, THEROCK_E_FORMAT,
				    "%s:%u: this is not 'Field: value'\n"
				    "  an empty line must come before the description",
				    path, number);
		while (*line != ' ' && *line != '\t' && (end[-1] == ' ' || end[-1] == '\t'))
			*--end = '\0';
		started = true;
		TRY(read_field(ctx, line, staged, &keep));
	}
	return THEROCK_OK;
}

static therock_status read_staged(therock_ctx *ctx, const char *path, struct staged *staged)
{
	AUTO_BUFFER struct therock_buffer content = { 0 };

	TRY(therock_file_read(ctx, path, THEROCK_WHEEL_MAX_TEXT, &content));

	const char *start = content.data;
	size_t size = content.size;
	TRY(therock_text_check(ctx, path, &start, &size));
	return parse(ctx, path, content.data + (content.size - size), staged);
}

static therock_status add_field(therock_ctx *ctx, therock_list *fields, const char *key,
				const char *value)
{
	AUTO_FREE char *line = NULL;

	TRY(therock_sprintf(ctx, &line, "%s: %s", key, value + strspn(value, " \t")));
	return therock_list_add_unique(ctx, fields, therock_trim(line));
}

static therock_status add_requirements(therock_ctx *ctx, const char *const *requirements,
				       therock_list *fields)
{
	AUTO_LIST therock_list extras = { 0 };

	for (; requirements && *requirements; requirements++) {
		TRY(therock_requirement_check(ctx, *requirements, &extras));
		TRY(add_field(ctx, fields, "Requires-Dist", *requirements));
	}
	for (size_t i = 0; i < extras.count; i++) {
		therock_project_name_escape(extras.items[i]);
		for (char *at = extras.items[i]; (at = strchr(at, '_'));)
			*at = '-';
		TRY(add_field(ctx, fields, "Provides-Extra", extras.items[i]));
	}
	return THEROCK_OK;
}

static therock_status write_metadata(therock_ctx *ctx, struct staged *parts, const char *name,
				     const char *version, struct therock_buffer *text)
{
	TRY(therock_buffer_check(ctx, &parts->description));
	therock_buffer_printf(text, "Metadata-Version: %s\nName: %s\nVersion: %s\n",
			      parts->format ? parts->format : "2.1", name, version);
	EACH(field, &parts->fields)
		therock_buffer_printf(text, "%s\n", field);
	if (parts->description.data[strspn(parts->description.data, " \t\n")])
		therock_buffer_printf(text, "\n%s", parts->description.data);
	return therock_buffer_check(ctx, text);
}

therock_status therock_metadata_text(therock_ctx *ctx, const struct therock_wheel_packing *packing,
				     const struct therock_wheel_id *id, const char *staged,
				     struct therock_buffer *text)
{
	AUTO(clear_staged) struct staged parts = { 0 };

	if (staged)
		TRY(read_staged(ctx, staged, &parts));
	TRY(add_requirements(ctx, packing->requirements, &parts.fields));
	return write_metadata(ctx, &parts, packing->naming.name, id->version, text);
}

therock_status therock_metadata_amend(therock_ctx *ctx, const char *name, char *old,
				      const char *version, const char *const *requirements,
				      struct therock_buffer *text)
{
	AUTO(clear_staged) struct staged parts = { 0 };

	TRY(parse(ctx, name, old, &parts));
	version = version ? version : parts.version;
	if (!parts.name || !parts.version)
		return FAIL(ctx, THEROCK_E_FORMAT, "%s has no %s field\n  build the wheel again",
			    name, parts.name ? "Version" : "Name");

	const size_t count = parts.fields.count;
	TRY(add_requirements(ctx, requirements, &parts.fields));
	if (parts.fields.count == count && strcmp(version, parts.version) == 0)
		return THEROCK_OK;
	return write_metadata(ctx, &parts, parts.name, version, text);
}

void therock_metadata_end_release(const char *old, struct therock_buffer *text)
{
	const char *const field = strstr(old, RELEASE_KEY "true");

	if (field)
		therock_buffer_printf(text, "%.*s" RELEASE_KEY "false%s", (int)(field - old), old,
				      field + strlen(RELEASE_KEY "true"));
}

therock_status therock_metadata_wheel(therock_ctx *ctx, const struct therock_wheel_id *id,
				      struct therock_buffer *text)
{
	AUTO_LIST therock_list tags = { 0 };

	TRY(therock_wheel_id_tags(ctx, id, &tags));
	therock_buffer_printf(
		text, "Wheel-Version: 1.0\nGenerator: therock (%s)\nRoot-Is-Purelib: %s\n",
		therock_version(), strcmp(id->platform, "any") == 0 ? "true" : "false");
	EACH(tag, &tags)
		therock_buffer_printf(text, "Tag: %s\n", tag);
	return THEROCK_OK;
}

/* therock_metadata_check() has left nothing in these values that JSON would escape. */
static void add_member(struct therock_buffer *text, const char *key, const char *value)
{
	if (value)
		therock_buffer_printf(text, ",\n  \"%s\": \"%s\"", key, value);
	else
		therock_buffer_printf(text, ",\n  \"%s\": null", key);
}

void therock_metadata_build(const struct therock_wheel_packing *packing,
			    struct therock_buffer *text)
{
	const char *const suffix = packing->naming.suffix;

	therock_buffer_printf(text, "{\n  \"format\": %d,\n  " RELEASE_KEY "%s", BUILD_INFO_FORMAT,
			      suffix && *suffix ? "false" : "true");
	add_member(text, "git_hash", packing->git_hash);
	add_member(text, "gpu_platform", packing->gpu_platform);
	add_member(text, "platform_version", packing->platform_version);
	therock_buffer_puts(text, "\n}\n");
}
