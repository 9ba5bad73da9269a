/* SPDX-License-Identifier: MIT */
#include "rtc/protocol.h"
#include "core/output.h"

#include <sys/stat.h>

bool therock_exchange_put(int fd, struct therock_span content)
{
	if (!therock_size_allowed(content.size) || ftruncate(fd, 0) != 0)
		return false;
	for (size_t done = 0; done < content.size;) {
		const ssize_t wrote =
			pwrite(fd, content.data + done, content.size - done, (off_t)done);

		if (wrote < 0 && errno != EINTR)
			return false;
		done += wrote < 0 ? 0 : (size_t)wrote;
	}
	return true;
}

bool therock_exchange_get(int fd, size_t limit, struct therock_buffer *content)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return false;

	const size_t size = (uint64_t)status.st_size < limit ? (size_t)status.st_size : limit;
	char *const room = therock_buffer_reserve(content, size);
	size_t done = 0;
	if (!room) {
		errno = ENOMEM;
		return false;
	}
	while (done < size) {
		const ssize_t got = pread(fd, room + done, size - done, (off_t)done);

		if (got == 0)
			break;
		if (got < 0 && errno != EINTR)
			return false;
		done += got < 0 ? 0 : (size_t)got;
	}
	therock_buffer_advance(content, done);
	return true;
}
