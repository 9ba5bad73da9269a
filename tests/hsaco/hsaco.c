/* SPDX-License-Identifier: MIT */
/* Code objects, and the outputs that are made of them. */
#include "../rtc/support.h"
#include "oom.h"

#include <elf.h>

/* Only the header matters here. The numbers are e_flags for gfx90a:xnack+ and gfx1030. */
enum {
	GFX90A_XNACK = 0x73f,
	GFX1030 = 0x36
};

static Elf64_Ehdr header(uint32_t flags)
{
	return (Elf64_Ehdr){ .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					  ELFDATA2LSB, EV_CURRENT, 64, 2 },
			     .e_type = htole16(ET_DYN),
			     .e_machine = htole16(224),
			     .e_version = htole32(EV_CURRENT),
			     .e_flags = htole32(flags),
			     .e_ehsize = htole16(sizeof(Elf64_Ehdr)) };
}

static therock_status make(therock_ctx *ctx, uint32_t flags, const char *target,
			   therock_hsaco **code)
{
	const Elf64_Ehdr bytes = header(flags);

	return therock_hsaco_from_memory(ctx, &bytes, sizeof bytes, target, code);
}

TEST(code_from_memory_is_copied_and_takes_its_target_from_the_header)
{
	AUTO_CODE therock_hsaco *code = NULL;
	const Elf64_Ehdr wanted = header(GFX90A_XNACK);
	const char *target;
	const void *bytes;
	size_t size;

	CHECK_OK(make(ctx, GFX90A_XNACK, " GFX90A\n", &code));
	CHECK_OK(therock_hsaco_bytes(ctx, code, &bytes, &size));
	CHECK(size == sizeof wanted && memcmp(bytes, &wanted, size) == 0);
	CHECK_OK(therock_hsaco_target(ctx, code, &target));
	CHECK_TEXT(target, "gfx90a:xnack+");
	CHECK(therock_hsaco_origin(code) == THEROCK_ORIGIN_MEMORY && !therock_hsaco_name(code));
	CHECK_TEXT(therock_hsaco_log(code), "");
	CHECK_LIST(therock_hsaco_headers(code), "");
	CHECK(!therock_hsaco_lowered_name(code, "k"));
}

TEST(a_target_that_the_header_contradicts_is_refused)
{
	therock_hsaco *code;

	CHECK_FAILS(make(ctx, GFX1030, "gfx90a", &code), THEROCK_E_INVALID,
		    "is for gfx1030, not for gfx90a");
	CHECK_FAILS(make(ctx, GFX90A_XNACK, "gfx90a:xnack-", &code), THEROCK_E_INVALID, "xnack+");
	CHECK_FAILS(therock_hsaco_from_memory(ctx, "text", 4, NULL, &code), THEROCK_E_FORMAT, "");
	CHECK_FAILS(therock_hsaco_from_memory(ctx, "", 0, NULL, &code), THEROCK_E_FORMAT, "");
	CHECK(!code);
}

TEST(a_processor_that_the_table_lacks_needs_its_name)
{
	AUTO_CODE therock_hsaco *code = NULL;
	const char *target;

	CHECK_FAILS(make(ctx, 0xfe, NULL, &code), THEROCK_E_UNSUPPORTED, "name its target");
	CHECK_OK(make(ctx, 0xfe, "gfx1999", &code));
	CHECK_OK(therock_hsaco_target(ctx, code, &target));
	CHECK_TEXT(target, "gfx1999");
}

TEST(a_file_is_read_on_first_use_and_only_then)
{
	AUTO_CODE therock_hsaco *code = NULL;
	const Elf64_Ehdr bytes = header(GFX1030);
	const char *target;

	CHECK_OK(therock_hsaco_from_file(ctx, "k.hsaco", NULL, &code));
	CHECK_TEXT(therock_hsaco_name(code), tap_path("k.hsaco"));
	CHECK(therock_hsaco_origin(code) == THEROCK_ORIGIN_FILE);
	CHECK_FAILS(therock_hsaco_target(ctx, code, &target), THEROCK_E_NOT_FOUND, "k.hsaco");
	CHECK_OK(therock_save(ctx, "k.hsaco", &bytes, sizeof bytes));
	CHECK(chdir("tmp") == 0);
	CHECK_OK(therock_hsaco_target(ctx, code, &target));
	CHECK(unlink("../k.hsaco") == 0);
	CHECK_OK(therock_hsaco_target(ctx, code, &target));
	CHECK_TEXT(target, "gfx1030");
}

TEST(a_c_header_makes_an_identifier_of_any_name)
{
	AUTO_CODE therock_hsaco *code = NULL;
	AUTO_FREE char *text = NULL;

	CHECK_OK(make(ctx, GFX90A_XNACK, NULL, &code));
	CHECK_OK(therock_hsaco_c_header(ctx, (const therock_hsaco *[]){ code }, 1, "2d */\n#\"\xff",
					&text));
	CHECK_HAS(text, "char kernel_2d________gfx90a_xnack_on[]");
	CHECK_HAS(text, "\n\t0x7f, 0x45, 0x4c, 0x46,");
	CHECK_HAS(text, "{ \"gfx90a:xnack+\", ");
}

TEST(two_objects_for_one_target_or_none_cannot_be_packed)
{
	AUTO_CODE therock_hsaco *code = NULL;
	char *text;
	void *data;
	size_t size;

	CHECK_OK(make(ctx, GFX1030, NULL, &code));

	const therock_hsaco *const codes[] = { code, code };
	CHECK_FAILS(therock_hsaco_bundle(ctx, codes, 2, &data, &size), THEROCK_E_INVALID,
		    "gfx1030");
	CHECK_FAILS(therock_hsaco_c_header(ctx, codes, 0, "k", &text), THEROCK_E_INVALID,
		    "no code");
}

TEST(a_depfile_escapes_what_it_can_and_refuses_the_rest)
{
	AUTO_FREE char *text = NULL;

	EACH(path,
	     &((const therock_list){ (char *[]){ "a\nb", "a;b", "a=b", "a\\", "l(m)", NULL }, 5 }))
		CHECK_FAILS(therock_depfile_text(ctx, STRINGS("out"), STRINGS(path), &text),
			    THEROCK_E_UNSUPPORTED, "cannot hold the path");
	CHECK_OK(therock_depfile_text(ctx, STRINGS("k.gfx90a:xnack+", "b"),
				      STRINGS("a b", "$#", "a b"), &text));
	CHECK_TEXT(text, "k.gfx90a\\:xnack+ b: \\\n  a\\ b \\\n  $$\\#\n");
}

static therock_status pack(therock_ctx *ctx, const void *unused)
{
	AUTO_CODE therock_hsaco *first = NULL;
	AUTO_CODE therock_hsaco *second = NULL;
	AUTO_FREE void *bundle = NULL;
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *rule = NULL;
	size_t size;

	(void)unused;
	TRY(make(ctx, GFX90A_XNACK, "gfx90a", &first));
	TRY(therock_hsaco_from_file(ctx, "k.hsaco", NULL, &second));

	const therock_hsaco *const codes[] = { first, second };
	TRY(therock_hsaco_bundle(ctx, codes, 2, &bundle, &size));
	CHECK(size == 2 * 4096 + sizeof(Elf64_Ehdr));
	TRY(therock_hsaco_c_header(ctx, codes, 2, "k", &text));
	CHECK_HAS(text, "k_code_object_count = 2");
	return therock_depfile_text(ctx, STRINGS("out"), STRINGS("in"), &rule);
}

TEST(packing_survives_each_failed_allocation)
{
	const Elf64_Ehdr bytes = header(GFX1030);

	CHECK_OK(therock_save(ctx, "k.hsaco", &bytes, sizeof bytes));
	oom_sweep(pack, NULL);
}
