/* SPDX-License-Identifier: MIT */
/* ld.so.cache, and the loader that names the default directories. */
#include "binary.h"
#include "loader/system.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct therock_abi abis[] = { { EM_X86_64, ELFCLASS64, ELFDATA2LSB },
						   { EM_MIPS, ELFCLASS32, ELFDATA2MSB } };
	therock_ctx *const ctx = fuzz_lasting_ctx();
	AUTO_VIEW struct therock_view view = { 0 };

	if (!*therock_ctx_sysroot(ctx)) {
		REQUIRE(therock_ctx_set_sysroot(ctx, fuzz_dir()) == THEROCK_OK);
		AUTO_FREE char *etc = NULL;
		REQUIRE(therock_sprintf(ctx, &etc, "%s/etc", fuzz_dir()) == THEROCK_OK);
		REQUIRE(therock_dir_make(ctx, etc, 0700) == THEROCK_OK);
	}
	fuzz_file(THEROCK_LD_CACHE, data, size);
	REQUIRE(therock_view_start(ctx, &view) == THEROCK_OK);
	for (size_t i = 0; i < ARRAY_SIZE(abis); i++) {
		struct therock_system *system;

		REQUIRE(therock_system_new(ctx, &view, abis[i], THEROCK_LD_CACHE, &system) ==
			THEROCK_OK);
		for (size_t j = 0; j < system->cached_count; j++) {
			const struct therock_cached *const best =
				therock_map_get(&system->best, system->cached[j].name);

			REQUIRE(best && best->rank <= system->cached[j].rank && *best->path == '/');
		}
		therock_system_free(system);
	}
	return 0;
}
