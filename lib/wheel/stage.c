/* SPDX-License-Identifier: MIT */
#include "wheel/stage.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "elf/file.h"

struct walk {
	const struct therock_wheel_id *id;
	struct therock_contents *contents;
	struct stat output; /* zeroed if there is none yet */
	struct stat above[THEROCK_STAGE_MAX_DEPTH];
	size_t depth;
	size_t directories;
};

static therock_status add_directory(therock_ctx *ctx, struct walk *walk, const char *path,
				    const char *name, const struct stat *status);

static bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* What a build or an installer writes there, and a new wheel must not inherit. */
static bool is_left_over(const char *name)
{
	static const char *const names[] = { "WHEEL",      "RECORD",          "RECORD.jws",
					     "RECORD.p7s", "build-info.json", "INSTALLER",
					     "REQUESTED",  "direct_url.json" };
	const char *const mark = strstr(name, ".dist-info/");

	for (size_t i = 0; mark && mark < strchr(name, '/') && i < ARRAY_SIZE(names); i++)
		if (strcmp(strchr(name, '/') + 1, names[i]) == 0)
			return true;
	return false;
}

static therock_status add_file(therock_ctx *ctx, struct walk *walk, const char *path,
			       const char *name)
{
	unsigned char head[THEROCK_WHEEL_HEAD];
	struct therock_wheel_entry *entry;
	AUTO_CLOSE int fd = -1;
	struct stat status;

	for (const unsigned char *at = (const unsigned char *)name; *at; at++)
		if (*at < ' ' || *at == '\\')
			return FAIL(ctx, THEROCK_E_UNSUPPORTED,
				    "a wheel cannot hold the name '%s': installers misread a "
				    "backslash or a control character\n  rename the file",
				    name);
	TRY(therock_file_open(ctx, path, &fd, &status));
	TRY(therock_contents_add(ctx, walk->contents, name, &entry));
	TRY(therock_strdup(ctx, &entry->source, path));
	entry->member.size = (uint64_t)status.st_size;
	entry->member.mode = status.st_mode & S_IXUSR ? 0755 : 0644;

	const size_t size = entry->member.size < sizeof head ? (size_t)status.st_size : sizeof head;
	TRY(therock_read_at(ctx, fd, path, 0, head, size));
	therock_wheel_entry_classify(entry, head, size);
	return THEROCK_OK;
}

/* Sets *name to the name in the wheel of a directory at the top of the tree. */
static therock_status name_top(therock_ctx *ctx, const struct walk *walk, const char *path,
			       char **name)
{
	const struct therock_wheel_id *const id = walk->id;
	AUTO_FREE char *project = NULL;

	if (therock_ends_with(*name, ".data"))
		return therock_sprintf(ctx, name, "%s-%s.data", id->name, id->version);
	if (!therock_ends_with(*name, ".dist-info"))
		return THEROCK_OK;
	TRY(therock_strdup(ctx, &project, *name));
	*strrchr(project, '.') = '\0';

	char *const version = strrchr(project, '-');
	if (version && strspn(version + 1, DIGITS))
		*version = '\0';
	therock_project_name_escape(project);
	if (strcmp(project, id->name) != 0)
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s describes another project than %s, and a wheel holds only one\n"
			    "  remove it from the tree",
			    path, id->name);
	return therock_sprintf(ctx, name, "%s-%s.dist-info", id->name, id->version);
}

static therock_status add_child(therock_ctx *ctx, struct walk *walk, const char *dir,
				const char *dir_name, const char *child)
{
	AUTO_FREE char *path = NULL;
	AUTO_FREE char *name = NULL;
	struct stat status;

	TRY(therock_sprintf(ctx, &path, "%s/%s", dir, child));
	TRY(therock_sprintf(ctx, &name, "%s%s%s", dir_name, *dir_name ? "/" : "", child));
	if (stat(path, &status) != 0)
		return FAIL_ERRNO(ctx, "cannot pack %s, or what it links to", path);
	if (same_inode(&status, &walk->output) || is_left_over(name))
		return THEROCK_OK;
	if (S_ISREG(status.st_mode))
		return add_file(ctx, walk, path, name);
	if (!S_ISDIR(status.st_mode)) {
		therock_log(ctx, THEROCK_LOG_NOTE, "%s is not a regular file, and is left out",
			    path);
		return THEROCK_OK;
	}
	if (!*dir_name)
		TRY(name_top(ctx, walk, path, &name));
	return add_directory(ctx, walk, path, name, &status);
}

static therock_status add_directory(therock_ctx *ctx, struct walk *walk, const char *path,
				    const char *name, const struct stat *status)
{
	AUTO_LIST therock_list children = { 0 };

	for (size_t i = 0; i < walk->depth; i++)
		if (same_inode(status, &walk->above[i]))
			return FAIL(ctx, THEROCK_E_FORMAT,
				    "cannot pack %s: it is a loop of symbolic links\n"
				    "  remove it from the tree",
				    path);
	if (walk->depth == THEROCK_STAGE_MAX_DEPTH ||
	    ++walk->directories > THEROCK_WHEEL_MAX_MEMBERS)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "%s is past the limit of %d directories, or of %d inside each other",
			    walk->contents->origin, THEROCK_WHEEL_MAX_MEMBERS,
			    THEROCK_STAGE_MAX_DEPTH);
	walk->above[walk->depth++] = *status;
	TRY(therock_dir_names(ctx, path, "*", &children));
	EACH(child, &children)
		TRY(add_child(ctx, walk, path, name, child));
	walk->depth--;
	return THEROCK_OK;
}

therock_status therock_stage_read(therock_ctx *ctx, const struct therock_wheel_id *id,
				  const char *output, struct therock_contents *contents)
{
	struct walk walk = { .id = id, .contents = contents };
	struct stat status;

	if (stat(output, &walk.output) != 0)
		walk.output = (struct stat){ 0 };
	if (stat(contents->origin, &status) != 0)
		return FAIL_ERRNO(ctx, "cannot read the directory %s", contents->origin);
	TRY(add_directory(ctx, &walk, contents->origin, "", &status));
	if (!contents->count)
		return FAIL(
			ctx, THEROCK_E_NOT_FOUND,
			"%s holds no files\n  it must hold the files to install in site-packages",
			contents->origin);
	return THEROCK_OK;
}
