/* SPDX-License-Identifier: MIT */
/* Opening, verifying and repairing any archive. A repaired wheel needs no second repair. */
#include "fuzz.h"

#include "core/list.h"
#include "wheel/wheel.h"

#define NAME "demo-1.0-cp312-cp312-linux_x86_64.whl"

static therock_status ignore(void *data, const struct therock_wheel_problem *problem)
{
	(void)data;
	REQUIRE(*problem->message && *problem->fix);
	return THEROCK_OK;
}

static therock_status repair(therock_ctx *ctx, const char *input, const char *name, char **path,
			     size_t *count)
{
	const therock_rpath_options rpath = { .size = sizeof rpath, .pythons = "none" };
	AUTO_LIST therock_list patched = { 0 };
	char dir[256];

	snprintf(dir, sizeof dir, "%s/%s", fuzz_dir(), name);

	const struct therock_wheel_writing writing = { dir, &rpath, .patched = &patched };
	const struct therock_wheel_repairing repairing = { true, "+x",
							   (const char *[]){ "a", NULL } };
	const therock_status status = therock_wheel_repair(ctx, input, &repairing, &writing, path);
	*count = patched.count;
	return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(therock_ctx_freep) therock_ctx *ctx = fuzz_ctx();
	const char *const path = fuzz_file(NAME, data, size);
	AUTO_FREE char *first = NULL;
	AUTO_FREE char *second = NULL;
	therock_wheel *wheel;
	size_t count;

	if (therock_wheel_open(ctx, path, &wheel) != THEROCK_OK)
		return 0;
	for (size_t i = 0; i < therock_wheel_count(wheel); i++) {
		const char *const place = therock_wheel_get(wheel, i)->path;

		REQUIRE(*place && *place != '/' && strncmp(place, "../", 3) != 0 &&
			!strstr(place, "/../"));
	}
	therock_wheel_verify(ctx, wheel, ignore, NULL);
	therock_wheel_free(wheel);
	if (repair(ctx, path, "first", &first, &count) == THEROCK_OK &&
	    repair(ctx, first, "second", &second, &count) == THEROCK_OK)
		REQUIRE(count == 0);
	return 0;
}
