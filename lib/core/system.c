/* SPDX-License-Identifier: MIT */
#include "core/system.h"
#include "core/file.h"

#include <sched.h>
#include <time.h>

uint64_t therock_now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

size_t therock_usable_cores(therock_ctx *ctx, size_t most)
{
	AUTO_BUFFER struct therock_buffer limit = { 0 };
	cpu_set_t set;
	char *end;
	size_t cores = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : most;

	if (therock_file_read(ctx, "/sys/fs/cgroup/cpu.max", 4 * KIB, &limit) == THEROCK_OK) {
		const uint64_t quota = strtoull(limit.data, &end, 10);
		const uint64_t period = strtoull(end, NULL, 10);

		if (quota && period && (quota + period - 1) / period < cores)
			cores = (size_t)((quota + period - 1) / period);
	}
	return cores < most ? cores : most;
}
