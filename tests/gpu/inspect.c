/* SPDX-License-Identifier: MIT */
#include "../elf/make.h"
#include "core/file.h"
#include "gpu/code-object.h"
#include "gpu/msgpack.h"

#define ALL (THEROCK_BINARY_KERNELS | THEROCK_BINARY_EMBEDDED_KERNELS)

static void make_gpu_files(void)
{
	if (system("command -v clang >/dev/null && command -v ld.lld >/dev/null") != 0)
		tap_missing("clang or lld");
	make("code_object gfx90a:xnack- k.hsaco -mcode-object-version=4\n"
	     "python 'plain = bundle({\"gfx90a\": read(\"k.hsaco\")})\n"
	     "elf.write(\"fatbin\", section([plain, compressed(plain, 1)]))'\n"
	     "with_section tree/libgpu.so .hip_fatbin fatbin\n"
	     "split_library tree/libsplit.so a_@GFXARCH@.kpack b.kpack\n"
	     "python 'elf.write(\"tree/b.kpack\", archive([\"gfx950\"]))'\n"
	     "touch tree/a_gfx942.kpack");
}

TEST(a_library_gives_its_names_and_lists)
{
	therock_binary *binary;

	make("needing libtop.so.1 'liba.so libb.so' -rpath '$ORIGIN:/x'");
	CHECK_OK(therock_binary_read(ctx, "libtop.so.1", ALL, &binary));
	CHECK_TEXT(therock_binary_kind(binary), "library");
	CHECK_TEXT(therock_binary_soname(binary), "libtop.so.1");
	CHECK_LIST(therock_binary_needed(binary), "liba.so libb.so");
	CHECK_LIST(therock_binary_runpath(binary), "$ORIGIN /x");
	CHECK_LIST(therock_binary_rpath(binary), "");
	CHECK_LIST(therock_binary_kpacks(binary), "");
	CHECK(therock_binary_bits(binary) == 8 * sizeof(void *));
	CHECK(therock_binary_big_endian(binary) == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__));
	CHECK(!therock_binary_interpreter(binary) && !therock_binary_kernel(binary, 0));
	therock_binary_free(binary);
	CHECK_FAILS(therock_binary_read(ctx, "libtop.so.1", 4, &binary), THEROCK_E_INVALID,
		    "flags");
	CHECK_FAILS(therock_binary_read(ctx, "absent", 0, &binary), THEROCK_E_NOT_FOUND, "absent");
	CHECK_FAILS(therock_binary_parse(ctx, NULL, 0, 0, &binary), THEROCK_E_FORMAT, "empty");
	CHECK(!binary);
}

TEST(a_code_object_in_memory_gives_its_kernels)
{
	AUTO_BUFFER struct therock_buffer code = { 0 };
	therock_binary *binary;

	make_gpu_files();
	CHECK_OK(therock_file_read(ctx, "k.hsaco", MIB, &code));
	CHECK_OK(therock_binary_parse(ctx, code.data, code.size, THEROCK_BINARY_KERNELS, &binary));
	memset(code.data, 0, code.size);
	CHECK_TEXT(therock_binary_machine(binary), "amdgcn");
	CHECK_LIST(therock_binary_targets(binary), "gfx90a:xnack-");
	CHECK(therock_binary_code_version(binary) == 4 && therock_binary_kernel_count(binary) == 2);

	const therock_gpu_kernel *const kernel = therock_binary_kernel(binary, 0);
	CHECK_TEXT(therock_gpu_kernel_name(kernel), "saxpy");
	CHECK_TEXT(therock_gpu_kernel_target(kernel), "gfx90a:xnack-");
	CHECK(therock_gpu_kernel_figure(kernel, THEROCK_FIGURE_LDS) == 256);
	CHECK(therock_gpu_kernel_figure(kernel, (therock_figure)15) == 0); // NOLINT
	CHECK(!therock_gpu_kernel_argument(kernel, therock_gpu_kernel_argument_count(kernel)));

	const therock_argument *const argument = therock_gpu_kernel_argument(kernel, 3);
	CHECK_TEXT(therock_argument_name(argument), "y");
	CHECK_TEXT(therock_argument_type(argument), "float*");
	CHECK_TEXT(therock_argument_kind(argument), "global_buffer");
	CHECK(therock_argument_offset(argument) == 16 && therock_argument_size(argument) == 8);
	therock_binary_free(binary);
}

TEST(only_a_whole_code_object_has_a_target)
{
	AUTO_BUFFER struct therock_buffer code = { 0 };
	struct therock_target target;

	make_gpu_files();
	CHECK_OK(therock_file_read(ctx, "k.hsaco", MIB, &code));
	CHECK_OK(therock_code_object_target(ctx, "k", code.data, code.size, &target));
	CHECK_TEXT(therock_target_text(&target).text, "gfx90a:xnack-");
	for (size_t size = 0; size < code.size; size++)
		CHECK_FAILS(therock_code_object_target(ctx, "k", code.data, size, &target),
			    THEROCK_E_FORMAT, "k ");
}

TEST(messagepack_values_of_every_type_are_passed_over)
{
	static const char bytes[] = "\x82\xa1x\xdc\0\x0c"
				    "\xc0\xc3\xff\xc4\1b\xc7\1te\xcb"
				    "12345678\xcd"
				    "12\xd0\x80\xd4te"
				    "\xda\0\1s\xde\0\1\1\2\x90"
				    "\xa1y\xcf\0\0\0\1\0\0\0\2";

	for (size_t size = 0; size < sizeof bytes; size++) {
		struct therock_msgpack in = { (const uint8_t *)bytes, size, false };
		const bool whole = size == sizeof bytes - 1;

		therock_msgpack_find(&in, "y");
		CHECK(therock_msgpack_number(&in) == (whole ? 0x100000002 : 0));
		CHECK(in.failed == !whole);
	}
}

static therock_status read_tree(therock_ctx *ctx, const void *data)
{
	AUTO(therock_list_freep) therock_list *paths = NULL;
	size_t kernels = 0;
	size_t targets = 0;

	TRY(therock_binary_find(ctx, data, NULL, &paths));
	EACH(path, paths) {
		therock_binary *binary;

		TRY(therock_binary_read(ctx, path, ALL, &binary));
		kernels += therock_binary_kernel_count(binary);
		targets += therock_list_count(therock_binary_targets(binary));
		therock_binary_free(binary);
	}
	CHECK(paths->count == 2 && kernels == 4 && targets == 3);
	return THEROCK_OK;
}

TEST(reading_survives_each_failed_allocation)
{
	make_gpu_files();
	oom_sweep(read_tree, "tree");
}
