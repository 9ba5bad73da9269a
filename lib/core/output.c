/* SPDX-License-Identifier: MIT */
#include "core/output.h"
#include "core/file.h"
#include "core/path.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>

static therock_status cannot_write(therock_ctx *ctx, const struct therock_output *output)
{
	return FAIL_ERRNO(ctx, "cannot write %s", output->path);
}

static therock_status temp_name(therock_ctx *ctx, const struct therock_output *output, char **name)
{
	uint64_t random;

	if (getrandom(&random, sizeof random, 0) != sizeof random)
		return cannot_write(ctx, output);
	TRY(therock_path_dir(ctx, output->path, name));
	return therock_sprintf(ctx, name, "%s/" THEROCK_TEMP_PREFIX "%016" PRIx64, *name, random);
}

therock_status therock_output_open(therock_ctx *ctx, struct therock_output *output,
				   const char *path, mode_t mode, unsigned flags)
{
	AUTO_FREE char *name = NULL;
	struct stat status;

	*output = (struct therock_output){ .fd = -1, .flags = flags };
	TRY(therock_strdup(ctx, &output->path, path));
	if ((flags & THEROCK_OUTPUT_FOLLOW) && stat(path, &status) == 0) {
		if (S_ISCHR(status.st_mode)) {
			output->device = true;
			output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
			return output->fd < 0 ? cannot_write(ctx, output) : THEROCK_OK;
		}
		if (!S_ISREG(status.st_mode))
			return FAIL(ctx, THEROCK_E_IO, "cannot write %s: it is %s", path,
				    S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
		TRY(therock_path_resolve(ctx, "", path, &output->path));
	}

	/*
	 * A file with no name vanishes if we are killed. Naming it later takes /proc, and NFS has
	 * no such files.
	 */
	TRY(therock_path_dir(ctx, output->path, &name));
	if (therock_is_dir("/proc/self/fd"))
		output->fd = open(name, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	if (output->fd >= 0)
		return THEROCK_OK;
	TRY(temp_name(ctx, output, &name));
	output->fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
	if (output->fd < 0)
		return cannot_write(ctx, output);
	output->temp = TAKE(name);
	return THEROCK_OK;
}

therock_status therock_output_write(therock_ctx *ctx, struct therock_output *output,
				    const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t wrote = write(output->fd, (const char *)data + done, size - done);

		if (wrote < 0 && errno != EINTR)
			return cannot_write(ctx, output);
		done += wrote < 0 ? 0 : (size_t)wrote;
	}
	return THEROCK_OK;
}

therock_status therock_output_commit(therock_ctx *ctx, struct therock_output *output)
{
	if (output->device)
		return THEROCK_OK;
	if ((output->flags & THEROCK_OUTPUT_SYNC) && fsync(output->fd) != 0)
		return cannot_write(ctx, output);
	if (!output->temp) {
		AUTO_FREE char *name = NULL;
		char handle[48];

		snprintf(handle, sizeof handle, "/proc/thread-self/fd/%d", output->fd);
		TRY(temp_name(ctx, output, &name));
		if (linkat(AT_FDCWD, handle, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0)
			return cannot_write(ctx, output);
		output->temp = TAKE(name);
	}
	/* NFS reports a full disk only on close. */
	const int closed = close(output->fd);
	output->fd = -1;
	if (closed != 0 || rename(output->temp, output->path) != 0)
		return cannot_write(ctx, output);
	free(TAKE(output->temp));
	return THEROCK_OK;
}

void therock_output_discard(struct therock_output *output)
{
	if (output->path)
		therock_closep(&output->fd);
	if (output->temp)
		unlink(output->temp);
	free(TAKE(output->temp));
	free(TAKE(output->path));
}

therock_status therock_file_write(therock_ctx *ctx, const char *path, const void *data, size_t size,
				  mode_t mode, unsigned flags)
{
	AUTO_OUTPUT struct therock_output output = { 0 };

	TRY(therock_output_open(ctx, &output, path, mode, flags));
	TRY(therock_output_write(ctx, &output, data, size));
	return therock_output_commit(ctx, &output);
}

therock_status therock_dir_make(therock_ctx *ctx, const char *path, mode_t mode)
{
	AUTO_FREE char *partial = NULL;

	if (therock_is_dir(path))
		return THEROCK_OK;
	TRY(therock_strdup(ctx, &partial, path));
	for (char *end = partial + strspn(partial, "/");; end++) {
		end = strchrnul(end, '/');
		const char next = *end;

		*end = '\0';
		if (mkdir(partial, mode) != 0) {
			const int error = errno == EEXIST ? ENOTDIR : errno;

			if (!therock_is_dir(partial)) {
				errno = error;
				return FAIL_ERRNO(ctx, "cannot make the directory %s", partial);
			}
		}
		if (!next)
			return THEROCK_OK;
		*end = next;
	}
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	remove(path);
	return 0;
}

bool therock_remove_tree(const char *path)
{
	struct stat status;

	if (remove(path) != 0)
		nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	return lstat(path, &status) != 0;
}

bool therock_size_allowed(size_t size)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
		return true;
	errno = EFBIG;
	return false;
}
