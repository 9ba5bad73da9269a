/* SPDX-License-Identifier: MIT */
/* The value of THEROCK_CACHE_REMOTE. Nothing is connected to. */
#include "fuzz.h"

#include "cache/redis-url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(therock_ctx_freep) therock_ctx *ctx = fuzz_ctx();
	AUTO(therock_redis_url_clear) struct therock_redis_url url = { 0 };
	AUTO(therock_redis_url_clear) struct therock_redis_url again = { 0 };
	AUTO_FREE char *text = strndup(size ? (const char *)data : "", size);

	if (therock_redis_url_parse(ctx, text, &url) != THEROCK_OK || size > 4000)
		return 0;
	/* What is shown names the same server, with no login. */
	REQUIRE(therock_redis_url_parse(ctx, url.shown, &again) == THEROCK_OK);
	REQUIRE(again.port == url.port && again.database == url.database);
	REQUIRE(again.read_only == url.read_only && !again.user && !again.password);
	return 0;
}
