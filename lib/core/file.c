/* SPDX-License-Identifier: MIT */
#include "core/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

DEFINE_AUTO(DIR, closedir)

bool therock_is_dir(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool therock_is_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool therock_same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static therock_status need_regular(therock_ctx *ctx, const char *path, const struct stat *status)
{
	if (S_ISREG(status->st_mode))
		return THEROCK_OK;
	return FAIL(ctx, THEROCK_E_FORMAT, "%s is %s", path,
		    S_ISDIR(status->st_mode) ? "a directory" : "not a regular file");
}

therock_status therock_file_open(therock_ctx *ctx, const char *path, int *fd, struct stat *status)
{
	AUTO_CLOSE int opened = -1;

	*fd = -1;
	/* Look first, since merely opening some devices has an effect. */
	if (stat(path, status) != 0)
		return FAIL_ERRNO(ctx, "cannot read %s", path);
	TRY(need_regular(ctx, path, status));
	opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (opened < 0 || fstat(opened, status) != 0)
		return FAIL_ERRNO(ctx, "cannot read %s", path);
	TRY(need_regular(ctx, path, status));
	*fd = opened;
	opened = -1;
	return THEROCK_OK;
}

static therock_status too_large(therock_ctx *ctx, const char *name, size_t limit)
{
	return FAIL(ctx, THEROCK_E_LIMIT, "%s is larger than the limit of %zu %s", name,
		    limit >= MIB ? limit / MIB : limit, limit >= MIB ? "MiB" : "bytes");
}

therock_status therock_fd_read(therock_ctx *ctx, int fd, const char *name, size_t limit,
			       struct therock_buffer *content)
{
	for (size_t total = 0; total <= limit;) {
		char *const room = therock_buffer_reserve(content, 1);

		if (!room)
			return FAIL_MEMORY(ctx);
		const ssize_t got = read(fd, room, content->capacity - content->size - 1);
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return FAIL_ERRNO(ctx, "cannot read %s", name);
		if (got == 0)
			return THEROCK_OK;
		therock_buffer_advance(content, (size_t)got);
		total += (size_t)got;
	}
	return too_large(ctx, name, limit);
}

therock_status therock_file_read(therock_ctx *ctx, const char *path, size_t limit,
				 struct therock_buffer *content)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY(therock_file_open(ctx, path, &fd, &status));
	if ((uint64_t)status.st_size > limit)
		return too_large(ctx, path, limit);
	therock_buffer_reserve(content, (size_t)status.st_size + 1);
	return therock_fd_read(ctx, fd, path, limit, content);
}

therock_status therock_dir_names(therock_ctx *ctx, const char *dir, const char *pattern,
				 therock_list *names)
{
	AUTO(closedirp) DIR *stream = opendir(dir);
	AUTO_LIST therock_list found = { 0 };
	const size_t literal = strcspn(pattern, "*?[\\");
	const struct dirent *entry;

	if (!stream)
		return FAIL_ERRNO(ctx, "cannot read the directory %s", dir);
	for (errno = 0; (entry = readdir(stream)); errno = 0) {
		const char *const name = entry->d_name;

		if (strncmp(name, pattern, literal) == 0 && strcmp(name, ".") != 0 &&
		    strcmp(name, "..") != 0 && fnmatch(pattern, name, 0) == 0)
			TRY(therock_list_add(ctx, &found, name));
	}
	if (errno)
		return FAIL_ERRNO(ctx, "cannot read the directory %s", dir);
	therock_list_sort(&found, strcmp);
	return therock_list_add_all(ctx, names, therock_list_items(&found));
}

therock_status therock_dir_match(therock_ctx *ctx, const char *dir, const char *pattern,
				 therock_list *paths)
{
	AUTO_LIST therock_list names = { 0 };

	if (therock_dir_names(ctx, dir, pattern, &names) == THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	EACH(name, &names)
		TRY(therock_list_addf(ctx, paths, "%s/%s", dir, name));
	return THEROCK_OK;
}

uint64_t therock_number_at(const void *bytes, size_t width, bool big_endian)
{
	uint64_t number = 0;

	for (size_t i = 0; i < width; i++)
		number = number << 8 | ((const uint8_t *)bytes)[big_endian ? i : width - 1 - i];
	return number;
}

therock_status therock_fail_truncated(therock_ctx *ctx, const char *name)
{
	return FAIL(ctx, THEROCK_E_FORMAT,
		    "%s is truncated: its headers point past its end\n  copy or build it again",
		    name);
}

therock_status therock_read_at(therock_ctx *ctx, int fd, const char *name, uint64_t offset,
			       void *to, size_t size)
{
	if (offset > (uint64_t)INT64_MAX - size)
		return therock_fail_truncated(ctx, name);
	for (size_t done = 0; done < size;) {
		const ssize_t got =
			pread(fd, (char *)to + done, size - done, (off_t)(offset + done));

		if (got < 0 && errno != EINTR)
			return FAIL_ERRNO(ctx, "cannot read %s", name);
		if (got == 0)
			return therock_fail_truncated(ctx, name);
		done += got > 0 ? (size_t)got : 0;
	}
	return THEROCK_OK;
}
