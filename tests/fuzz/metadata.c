/* SPDX-License-Identifier: MIT */
/* MessagePack: as a code object's metadata note, a kpack reference, and an archive's contents. */
#include "binary.h"
#include "core/buffer.h"

static void as_note(const uint8_t *data, size_t size)
{
	const struct {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
		Elf64_Nhdr note;
		char name[8];
	} __attribute__((packed)) start = {
		{ { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 64,
		    2 },
		  ET_DYN,
		  EM_AMDGPU,
		  EV_CURRENT,
		  .e_phoff = 64,
		  .e_flags = 0x3f,
		  .e_phentsize = 56,
		  .e_phnum = 1 },
		{ PT_NOTE, .p_offset = 120, .p_filesz = 20 + (size + 3) / 4 * 4 },
		{ sizeof "AMDGPU", (uint32_t)size, 32 },
		"AMDGPU",
	};
	AUTO_BUFFER struct therock_buffer file = { 0 };

	therock_buffer_add(&file, &start, sizeof start);
	therock_buffer_add(&file, data, size);
	therock_buffer_add(&file, "\0\0\0", 3);
	fuzz_parse(file.data, file.size);
}

static void as_kpack(therock_ctx *ctx, const uint8_t *data, size_t size)
{
	const struct therock_elf file = { .name = "input", .bytes = data, .size = size };
	AUTO_BUFFER struct therock_buffer archive = { 0 };
	AUTO_VIEW struct therock_view view = { 0 };
	AUTO_LIST therock_list paths = { 0 };
	AUTO_LIST therock_list targets = { 0 };
	struct therock_node *dir;

	therock_kpack_read(ctx, &file, &(GElf_Shdr){ .sh_size = size }, &paths);
	therock_buffer_add(&archive, "KPAK\1\0\0\0\20\0\0\0\0\0\0\0", 16);
	therock_buffer_add(&archive, data, size);
	fuzz_file("a_gfx942.kpack", archive.data, archive.size);
	REQUIRE(therock_list_add(ctx, &paths, "a_gfx942.kpack") == THEROCK_OK);
	REQUIRE(therock_view_start(ctx, &view) == THEROCK_OK);
	REQUIRE(therock_view_find_system(ctx, &view, "/", &dir) == THEROCK_OK);
	REQUIRE(therock_kpack_targets(ctx, &view, dir, &paths, &targets) == THEROCK_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	therock_ctx *const ctx = fuzz_lasting_ctx();

	if (!*therock_ctx_sysroot(ctx))
		REQUIRE(therock_ctx_set_sysroot(ctx, fuzz_dir()) == THEROCK_OK);
	as_note(data, size);
	as_kpack(ctx, data, size);
	return 0;
}
