/* SPDX-License-Identifier: MIT */
/* The running total of the cache's size, which saves a scan on each store, and its evictions. */
#include "cache/directory.h"
#include "core/output.h"

#include <endian.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>

#define MAGIC "therockc"

enum {
	FORMAT = 1,
	/* A process that is stopped while it holds the lock must not stop all others. */
	LOCK_WAIT_MS = 500
};

struct counters_file {
	char magic[8];
	uint64_t format;
	uint64_t values[THEROCK_COUNTERS];
	struct therock_digest sum;
};

static int open_counters(const char *dir, int flags, bool create)
{
	char path[PATH_MAX];
	struct stat status;

	if (snprintf(path, sizeof path, "%s/counters", dir) >= (int)sizeof path)
		return -1;

	const int fd = therock_cache_open_file(path, flags, &status);
	if (fd >= 0 || errno != ENOENT || !create)
		return fd;

	AUTO_CLOSE int made = therock_cache_create_file(dir, path, flags);
	return therock_cache_open_file(path, flags, &status);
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

static bool read_values(int fd, uint64_t values[THEROCK_COUNTERS])
{
	struct counters_file file = { 0 };
	const bool whole = pread(fd, &file, sizeof file, 0) == sizeof file;
	const struct therock_digest sum = sum_of(&file);
	const bool sound = whole && memcmp(file.magic, MAGIC, sizeof file.magic) == 0 &&
			   le64toh(file.format) == FORMAT &&
			   memcmp(&sum, &file.sum, sizeof sum) == 0;

	for (size_t i = 0; i < THEROCK_COUNTERS; i++)
		values[i] = sound ? le64toh(file.values[i]) : 0;
	return sound;
}

bool therock_counters_lock(const char *dir, bool create, struct therock_counters *counters)
{
	counters->fd = open_counters(dir, O_RDWR, create);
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
	for (size_t i = 0; i < THEROCK_COUNTERS; i++)
		file.values[i] = htole64(counters->values[i]);
	file.sum = sum_of(&file);
	counters->sound = therock_size_allowed(sizeof file) &&
			  pwrite(counters->fd, &file, sizeof file, 0) == sizeof file;
	/* Closing alone would leave the lock with a child that another thread forked meanwhile. */
	flock(counters->fd, LOCK_UN);
	therock_closep(&counters->fd);
}

void therock_counters_read(const char *dir, uint64_t values[THEROCK_COUNTERS])
{
	AUTO_CLOSE int fd = open_counters(dir, O_RDONLY, false);

	lock(fd, LOCK_SH);
	read_values(fd, values);
	flock(fd, LOCK_UN);
}
