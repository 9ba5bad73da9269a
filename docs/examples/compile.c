/* SPDX-License-Identifier: MIT */
/*
 * Finds ROCm, lists the RUNPATH for a wheel, and compiles a kernel.
 *
 *	cc compile.c $(pkg-config --cflags --libs therock) -o compile && ./compile gfx90a
 */
#include <therock.h>

#include <stdio.h>

static const char source[] = "extern \"C\" __global__ void twice(float *x)\n"
			     "{\n"
			     "	x[threadIdx.x] *= 2;\n"
			     "}\n";

int main(int argc, char **argv)
{
	const char *const target = argc > 1 ? argv[1] : "gfx90a";
	therock_ctx *ctx;
	therock_install *install = NULL;
	therock_list *entries = NULL;
	therock_hsaco *code = NULL;
	const void *bytes;
	size_t size;
	const bool failed = therock_ctx_new(&ctx) || therock_install_choose(ctx, &install) ||
			    therock_rpath_entries(ctx, NULL, &entries) ||
			    therock_compile(ctx, source, target, NULL, &code) ||
			    therock_hsaco_bytes(ctx, code, &bytes, &size);

	if (failed) {
		fprintf(stderr, "%s\n", therock_error_message(ctx));
	} else {
		printf("ROCm: %s\n", therock_install_root(install));
		printf("RUNPATH: %zu entries\n", therock_list_count(entries));
		for (size_t i = 0; i < therock_list_count(entries); i++)
			printf("  %s\n", therock_list_get(entries, i));
		/* On a machine with that GPU, hipModuleLoadData(&module, bytes) comes next. */
		printf("code: %zu bytes for %s\n", size, target);
	}
	therock_hsaco_free(code);
	therock_list_free(entries);
	therock_install_free(install);
	therock_ctx_free(ctx);
	return failed;
}
