/* SPDX-License-Identifier: MIT */
#include "loader/names.h"
#include "core/path.h"
#include "core/text.h"
#include "install/install.h"

enum {
	HASH_LENGTH = 8
};

size_t therock_library_stem_length(const char *name)
{
	const char *end = strstr(name, ".so");

	if (!end)
		return 0;
	while (end - name > HASH_LENGTH + 1 && end[-HASH_LENGTH - 1] == '-' &&
	       strspn(end - HASH_LENGTH, DIGITS "abcdef") == HASH_LENGTH)
		end -= HASH_LENGTH + 1;
	return (size_t)(end - name);
}

therock_status therock_rocm_stem(therock_ctx *ctx, const char *name, char **stem)
{
	const char *const base = therock_path_base(name);
	const int length = (int)therock_library_stem_length(base);
	AUTO_FREE char *plain = NULL;
	bool is_rocm = false;

	if (length == 0)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &plain, "%.*s.so", length, base));
	TRY(therock_library_is_rocm(ctx, plain, &is_rocm));
	return is_rocm ? therock_sprintf(ctx, stem, "%.*s", length, base) : THEROCK_OK;
}
