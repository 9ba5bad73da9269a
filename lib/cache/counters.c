/* SPDX-License-Identifier: MIT */
/* The cache's counters, and the running total of its size, which saves a scan on each store. */
#include "cache/cache.h"
#include "core/output.h"

#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define MAGIC "therockc"

enum {
	FORMAT = 1,
	/* A process that is stopped while it holds the lock must not stop all others. */
	LOCK_WAIT_MS = 500
};

struct counters_file {
	char magic[8];
	uint64_t format;
	uint64_t values[THEROCK_CACHE_FIGURES];
	struct therock_digest sum;
};

static int open_counters(const char *dir, int flags, mode_t mode)
{
	char path[PATH_MAX];
	struct stat status;

	if (snprintf(path, sizeof path, "%s/counters", dir) >= (int)sizeof path)
		return -1;
	flags |= O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;

	int fd = open(path, flags);
	if (fd < 0 && errno == ENOENT && mode) {
		fd = open(path, flags | O_CREAT, mode);
		if (fd >= 0)
			fchmod(fd, mode);
	}
	if (fd >= 0 && (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)))
		therock_closep(&fd);
	return fd;
}

static bool lock(int fd, int kind)
{
	for (int waited = 0; flock(fd, kind | LOCK_NB) != 0; waited++) {
		/* Lustre is often mounted with no locks. A lost count does little harm. */
		if (errno != EWOULDBLOCK)
			return true;
		if (waited == LOCK_WAIT_MS)
			return false;
		poll(NULL, 0, 1);
	}
	return true;
}

static struct therock_digest sum_of(const struct counters_file *file)
{
	return therock_hash(file, offsetof(struct counters_file, sum));
}

static bool read_values(int fd, uint64_t values[THEROCK_CACHE_FIGURES])
{
	struct counters_file file = { 0 };
	const bool whole = pread(fd, &file, sizeof file, 0) == sizeof file;
	const struct therock_digest sum = sum_of(&file);
	const bool sound = whole && memcmp(file.magic, MAGIC, sizeof file.magic) == 0 &&
			   le64toh(file.format) == FORMAT &&
			   memcmp(&sum, &file.sum, sizeof sum) == 0;

	for (size_t i = 0; i < THEROCK_CACHE_FIGURES; i++)
		values[i] = sound ? le64toh(file.values[i]) : 0;
	return sound;
}

bool therock_counters_lock(const char *dir, mode_t mode, struct therock_counters *counters)
{
	counters->fd = open_counters(dir, O_RDWR, mode);
	if (counters->fd >= 0 && !lock(counters->fd, LOCK_EX))
		therock_closep(&counters->fd);
	if (counters->fd < 0)
		return false;
	counters->sound = read_values(counters->fd, counters->values);
	return true;
}

void therock_counters_unlock(struct therock_counters *counters)
{
	struct counters_file file = { .format = htole64(FORMAT) };

	memcpy(file.magic, MAGIC, sizeof file.magic);
	for (size_t i = 0; i < THEROCK_CACHE_FIGURES; i++)
		file.values[i] = htole64(counters->values[i]);
	file.sum = sum_of(&file);
	counters->sound = therock_size_allowed(sizeof file) &&
			  pwrite(counters->fd, &file, sizeof file, 0) == sizeof file;
	/* Closing alone would leave the lock with a child that another thread forked meanwhile. */
	flock(counters->fd, LOCK_UN);
	therock_closep(&counters->fd);
}

void therock_counters_read(const char *dir, uint64_t values[THEROCK_CACHE_FIGURES])
{
	AUTO_CLOSE int fd = open_counters(dir, O_RDONLY, 0);

	lock(fd, LOCK_SH);
	read_values(fd, values);
	flock(fd, LOCK_UN);
}
