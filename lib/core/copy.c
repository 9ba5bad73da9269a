/* SPDX-License-Identifier: MIT */
#include "core/copy.h"

#include <sys/sendfile.h>

#define MOST_AT_ONCE ((uint64_t)1 << 30)

therock_status therock_write_at(therock_ctx *ctx, int fd, const char *name, uint64_t offset,
				const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t wrote =
			pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done));

		if (wrote < 0 && errno != EINTR)
			return FAIL_ERRNO(ctx, "cannot write %s", name);
		done += wrote < 0 ? 0 : (size_t)wrote;
	}
	return THEROCK_OK;
}

/* copy_file_range() can share the blocks, but not across file systems and not on all of them. */
static ssize_t copy_some(int from, off_t at, int to, off_t to_at, uint64_t left)
{
	const size_t size = (size_t)(left < MOST_AT_ONCE ? left : MOST_AT_ONCE);
	const ssize_t copied = copy_file_range(from, &at, to, &to_at, size, 0);

	if (copied > 0)
		return copied;
	return lseek(to, to_at, SEEK_SET) < 0 ? -1 : sendfile(to, from, &at, size);
}

therock_status therock_append_at(therock_ctx *ctx, int fd, const char *name, uint64_t offset,
				 struct therock_extent from)
{
	const off_t end = (off_t)(from.start + from.size);
	const off_t shift = (off_t)offset - (off_t)from.start;

	for (off_t at = (off_t)from.start; at < end;) {
		const off_t data = lseek(from.fd, at, SEEK_DATA);

		if (data >= end || (data < 0 && errno == ENXIO))
			break;
		at = data < 0 ? at : data;

		const off_t hole = lseek(from.fd, at, SEEK_HOLE);
		const off_t stop = hole > at && hole < end ? hole : end;
		const ssize_t copied =
			copy_some(from.fd, at, fd, at + shift, (uint64_t)(stop - at));
		if (copied == 0)
			return FAIL(ctx, THEROCK_E_IO,
				    "cannot write %s: its source shrank while it was read", name);
		if (copied < 0 && errno != EINTR)
			return FAIL_ERRNO(ctx, "cannot write %s", name);
		at += copied < 0 ? 0 : copied;
	}
	if (ftruncate(fd, end + shift) != 0)
		return FAIL_ERRNO(ctx, "cannot write %s", name);
	return THEROCK_OK;
}
