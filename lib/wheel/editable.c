/* SPDX-License-Identifier: MIT */
#include "wheel/editable.h"
#include "core/file.h"
#include "core/output.h"
#include "core/path.h"
#include "elf/file.h"
#include "wheel/record.h"

#include <fcntl.h>
#include <stdio.h>

static therock_status check_replaceable(therock_ctx *ctx, const char *path, const char *tree)
{
	AUTO_FREE char *mark = NULL;
	AUTO_FREE char *real_path = NULL;
	AUTO_FREE char *real_tree = NULL;
	struct stat status;

	if (lstat(path, &status) != 0)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &mark, "%s/%s.dist-info/build-info.json", path,
			    therock_path_base(path)));
	TRY(therock_path_resolve(ctx, "", path, &real_path));
	TRY(therock_path_resolve(ctx, "", tree, &real_tree));
	if (therock_is_file(mark) && !therock_path_below(real_tree, real_path))
		return THEROCK_OK;
	return FAIL(
		ctx, THEROCK_E_IO,
		"cannot write %s: it exists, and either is the staged tree or is not an editable build\n"
		"  choose another directory with -d",
		path);
}

therock_status therock_editable_open(therock_ctx *ctx, struct therock_editable *editable,
				     const char *path, const char *tree)
{
	AUTO_FREE char *temp = NULL;

	editable->path = path;
	TRY(check_replaceable(ctx, path, tree));
	TRY(therock_path_dir(ctx, path, &temp));
	TRY(therock_dir_make(ctx, temp, 0777));
	TRY(therock_sprintf(ctx, &temp, "%s/" THEROCK_TEMP_PREFIX "XXXXXX", temp));
	if (!mkdtemp(temp))
		return FAIL_ERRNO(ctx, "cannot write %s", path);
	editable->temp = TAKE(temp);
	return therock_sprintf(ctx, &editable->fresh, "%s/new", editable->temp);
}

therock_status therock_editable_add(therock_ctx *ctx, const struct therock_editable *editable,
				    int fd, struct therock_wheel_entry *entry)
{
	AUTO_OUTPUT struct therock_output output = { 0 };
	AUTO_FREE char *path = NULL;
	AUTO_FREE char *dir = NULL;
	struct therock_hasher hasher;
	char chunk[64 * KIB];
	struct stat status;

	TRY(therock_sprintf(ctx, &path, "%s/%s", editable->fresh, entry->member.name));
	TRY(therock_path_dir(ctx, path, &dir));
	TRY(therock_dir_make(ctx, dir, 0777));
	TRY(therock_output_open(ctx, &output, path, entry->member.mode, 0));
	if (fstat(fd, &status) != 0)
		return FAIL_ERRNO(ctx, "cannot read %s", entry->member.name);
	entry->stored.size = (uint64_t)status.st_size;
	therock_hasher_start(&hasher, NULL);
	for (uint64_t at = 0; at < entry->stored.size; at += sizeof chunk) {
		const uint64_t left = entry->stored.size - at;
		const size_t size = left < sizeof chunk ? (size_t)left : sizeof chunk;

		TRY(therock_read_at(ctx, fd, entry->member.name, at, chunk, size));
		TRY(therock_output_write(ctx, &output, chunk, size));
		therock_hasher_add(&hasher, chunk, size);
	}
	TRY(therock_hasher_finish(ctx, &hasher, &entry->stored.hash));
	return therock_output_commit(ctx, &output);
}

therock_status therock_editable_commit(therock_ctx *ctx, const struct therock_editable *editable)
{
	AUTO_FREE char *old = NULL;

	if (renameat2(AT_FDCWD, editable->fresh, AT_FDCWD, editable->path, RENAME_EXCHANGE) == 0)
		return THEROCK_OK;
	/* There is nothing to exchange with, or the file system cannot do it. */
	TRY(therock_sprintf(ctx, &old, "%s/old", editable->temp));
	if ((rename(editable->path, old) != 0 && errno != ENOENT) ||
	    rename(editable->fresh, editable->path) != 0)
		return FAIL_ERRNO(ctx, "cannot write %s", editable->path);
	return THEROCK_OK;
}

void therock_editable_clear(struct therock_editable *editable)
{
	if (editable->temp)
		therock_remove_tree(editable->temp);
	free(editable->temp);
	free(editable->fresh);
}
