/* SPDX-License-Identifier: MIT */
/* Finding the binaries in a tree. */
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "gpu/binary.h"

enum {
	MAX_DEPTH = 256 /* a directory can be mounted inside itself */
};

struct search {
	char *real; /* of the tree */
	const char *also;
	therock_list found;
};

static void clear_search(struct search *search)
{
	free(search->real);
	therock_list_clear(&search->found);
}

static therock_status pass_over(therock_ctx *ctx, therock_status status)
{
	if (status == THEROCK_OK || status == THEROCK_E_NO_MEMORY)
		return status;
	therock_log(ctx, THEROCK_LOG_NOTE, "%s", therock_error_message(ctx));
	return THEROCK_OK;
}

static therock_status visit_file(therock_ctx *ctx, struct search *search, const char *path,
				 const char *real)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;
	uint8_t start[32];

	if (search->also && therock_ends_with(path, search->also))
		return therock_list_add(ctx, &search->found, path);
	TRY(therock_file_open(ctx, real, &fd, &status));

	const ssize_t size = read(fd, start, sizeof start);
	if (size < 0)
		return FAIL_ERRNO(ctx, "cannot read %s", path);
	if (therock_elf_magic(start, (size_t)size) || therock_bundle_magic(start, (size_t)size))
		TRY(therock_list_add(ctx, &search->found, path));
	return THEROCK_OK;
}

/* A file inside the tree is found by its own name. */
static therock_status visit_link(therock_ctx *ctx, struct search *search, const char *path)
{
	AUTO_FREE char *real = NULL;

	TRY(therock_path_absolute(ctx, path, &real));

	const therock_status status =
		therock_path_resolve(ctx, therock_ctx_sysroot(ctx), real, &real);
	if (status == THEROCK_E_NO_MEMORY)
		return status;
	if (status != THEROCK_OK || therock_path_below(real, search->real) ||
	    !therock_is_file(real))
		return THEROCK_OK;
	return visit_file(ctx, search, path, real);
}

static therock_status visit_dir(therock_ctx *ctx, struct search *search, const char *dir,
				unsigned depth);

static therock_status visit(therock_ctx *ctx, struct search *search, const char *path,
			    unsigned depth)
{
	struct stat status;

	if (lstat(path, &status) != 0)
		return FAIL_ERRNO(ctx, "cannot read %s", path);
	if (S_ISDIR(status.st_mode))
		return visit_dir(ctx, search, path, depth + 1);
	if (S_ISLNK(status.st_mode))
		return visit_link(ctx, search, path);
	return S_ISREG(status.st_mode) ? visit_file(ctx, search, path, path) : THEROCK_OK;
}

static therock_status visit_dir(therock_ctx *ctx, struct search *search, const char *dir,
				unsigned depth)
{
	AUTO_LIST therock_list names = { 0 };
	AUTO_FREE char *path = NULL;

	if (depth > MAX_DEPTH)
		return FAIL(ctx, THEROCK_E_LIMIT, "%s is deeper than the limit of %d directories",
			    dir, MAX_DEPTH);
	TRY(therock_dir_names(ctx, dir, "*", &names));
	EACH(name, &names) {
		TRY(therock_sprintf(ctx, &path, "%s%s%s", dir,
				    therock_ends_with(dir, "/") ? "" : "/", name));
		TRY(pass_over(ctx, visit(ctx, search, path, depth)));
	}
	return THEROCK_OK;
}

therock_status therock_binary_find(therock_ctx *ctx, const char *dir, const char *also,
				   therock_list **paths)
{
	AUTO(clear_search) struct search search = { .also = also };

	*paths = NULL;
	TRY(therock_path_resolve(ctx, "", dir, &search.real));
	TRY(visit_dir(ctx, &search, dir, 0));
	return therock_list_export(ctx, &search.found, paths);
}
