/* SPDX-License-Identifier: MIT */
/* The files that were read, each once for all the closures that it is in. */
#include "core/table.h"
#include "core/text.h"
#include "loader/loader.h"

enum {
	PIECE = 64 * KIB,
	MAX_TEXT = 255,          /* of a constant that is looked for */
	MAX_CONSTANTS = 1 << 28, /* how much of .rodata is searched */
};

/* An image's file, opened again. */
struct file {
	int fd;
	struct therock_elf elf;
	struct therock_elf_links links;
};

static void close_file(struct file *file)
{
	therock_elf_links_clear(&file->links);
	therock_elf_close(&file->elf);
	therock_closep(&file->fd);
}

static therock_status open_file(therock_ctx *ctx, const struct therock_image *image,
				const char *name, struct file *file)
{
	uint64_t size;

	TRY(therock_node_open(ctx, image->node, name, &file->fd, &size));
	return therock_elf_open(ctx, name, file->fd, &file->elf);
}

void therock_image_free(void *value)
{
	struct therock_image *const image = value;

	therock_elf_links_clear(&image->links);
	therock_binary_free(image->binary);
	therock_symbols_free(image->symbols);
	therock_list_clear(&image->opens);
	free(image->symbols_problem);
	free(image->definers);
	free(image->problem);
	free(image->rocm);
	free(image);
}

DEFINE_AUTO(struct therock_image, therock_image_free)

static therock_status read_image(therock_ctx *ctx, struct therock_image *image, const char *name)
{
	AUTO_CLOSE int fd = -1;
	AUTO_ELF struct therock_elf elf = { 0 };
	uint8_t start[sizeof(Elf32_Ehdr)];
	uint64_t size;

	TRY(therock_node_open(ctx, image->node, name, &fd, &size));
	size = size < sizeof start ? size : sizeof start;
	TRY(therock_read_at(ctx, fd, name, 0, start, (size_t)size));
	if (!therock_elf_magic(start, (size_t)size))
		return FAIL(ctx, THEROCK_E_FORMAT, "%s is %s, not an ELF file", name,
			    therock_other_kind(start, (size_t)size));
	image->is_elf = size == sizeof start;
	if (image->is_elf)
		image->abi = therock_abi_of(start);
	TRY(therock_elf_open(ctx, name, fd, &elf));
	image->header = elf.header;
	TRY(therock_elf_links_read(ctx, &elf, &image->links));
	image->is_program = therock_elf_is_program(&image->header, &image->links);
	image->is_dynamic = image->links.segment != NULL;
	image->mapping_fault = therock_mapping_fault(&elf, &image->links, image->is_program);
	image->stack = therock_mapping_stack(&elf);
	image->links.segment = NULL;
	free(TAKE(image->links.entries));
	return THEROCK_OK;
}

/* Moves *at, in a piece of constants, to the next whole one that holds text. */
static const char *next_constant(const char *piece, size_t size, const char *text, size_t *at)
{
	const char *found;

	while (*at < size && (found = memmem(piece + *at, size - *at, text, strlen(text)))) {
		const size_t left = size - (size_t)(found - piece);

		*at = size - left + 1;
		if (memchr(found, 0, left < MAX_TEXT ? left : MAX_TEXT))
			return found;
	}
	return NULL;
}

therock_status therock_image_find_constant(therock_ctx *ctx, const struct therock_image *image,
					   const char *start, const char *rest, char **constant)
{
	AUTO(close_file) struct file file = { .fd = -1 };
	AUTO_FREE char *piece = malloc(PIECE + MAX_TEXT);
	GElf_Shdr section;

	if (!piece)
		return FAIL_MEMORY(ctx);
	TRY(open_file(ctx, image, image->node->path, &file));
	TRY(therock_elf_section(ctx, &file.elf, ".rodata", &section));
	if (section.sh_type != SHT_PROGBITS ||
	    !therock_elf_holds(&file.elf, section.sh_offset, section.sh_size))
		return THEROCK_OK;
	for (uint64_t done = 0; done < section.sh_size && done < MAX_CONSTANTS; done += PIECE) {
		const uint64_t left = section.sh_size - done;
		const size_t size = left < PIECE + MAX_TEXT ? (size_t)left : PIECE + MAX_TEXT;
		const char *found;

		TRY(therock_elf_read(ctx, &file.elf, section.sh_offset + done, piece, size));
		for (size_t at = 0; (found = next_constant(piece, size, start, &at));)
			if (!rest || therock_made_of(found + strlen(start), rest))
				return therock_strdup(ctx, constant, found);
	}
	return THEROCK_OK;
}

static therock_status check_opens(therock_ctx *ctx, const struct therock_table *table,
				  struct therock_row *row)
{
	EACH(name, &row->fields)
		if (!therock_after(name, "lib") || strpbrk(name, "./"))
			return FAIL_ROW(
				ctx, table, row,
				"'%s' is not a library name: write it without .so, like libamd_comgr",
				name);
	return THEROCK_OK;
}

static therock_status read_opens(therock_ctx *ctx, struct therock_image *image)
{
	const struct therock_table *table;

	TRY(therock_table_get(ctx, "opened-libraries", check_opens, &table));

	const struct therock_row *const row = therock_table_find(table, image->rocm);
	for (size_t i = 1; row && i < row->fields.count; i++) {
		AUTO_FREE char *start = NULL;
		AUTO_FREE char *name = NULL;

		TRY(therock_sprintf(ctx, &start, "%s.so.", row->fields.items[i]));
		TRY(therock_image_find_constant(ctx, image, start, DIGITS ".", &name));
		if (name && !therock_list_has(&image->links.needed, name))
			TRY(therock_list_add(ctx, &image->opens, name));
	}
	return THEROCK_OK;
}

therock_status therock_loader_image(therock_ctx *ctx, struct therock_loader *loader,
				    struct therock_node *node, const char *name,
				    struct therock_image **result)
{
	*result = therock_map_get(&loader->images, node->path);
	if (*result)
		return THEROCK_OK;

	AUTO(therock_image_freep) struct therock_image *image = calloc(1, sizeof *image);
	if (!image)
		return FAIL_MEMORY(ctx);
	image->node = node;
	if (!therock_node_is_stand_in(node))
		image->status = read_image(ctx, image, name);
	if (image->status == THEROCK_E_NO_MEMORY)
		return image->status;
	if (image->status != THEROCK_OK)
		TRY(therock_strdup(ctx, &image->problem, therock_error_message(ctx)));
	if (image->links.soname)
		TRY(therock_rocm_stem(ctx, image->links.soname, &image->rocm));
	if (!image->rocm)
		TRY(therock_rocm_stem(ctx, node->path, &image->rocm));
	if (image->rocm && image->links.count && !image->problem)
		TRY(read_opens(ctx, image));
	TRY(therock_map_add(ctx, &loader->images, node->path, image));
	*result = TAKE(image);
	return THEROCK_OK;
}

static therock_status read_symbols(therock_ctx *ctx, struct therock_image *image, const char *name)
{
	AUTO(close_file) struct file file = { .fd = -1 };

	TRY(open_file(ctx, image, name, &file));
	TRY(therock_elf_links_read(ctx, &file.elf, &file.links));
	return therock_symbols_read(ctx, &file.elf, &file.links, &image->symbols);
}

therock_status therock_image_read_symbols(therock_ctx *ctx, struct therock_image *image,
					  const char *name)
{
	if (image->symbols || image->symbols_problem || therock_node_is_stand_in(image->node))
		return THEROCK_OK;

	const therock_status status = read_symbols(ctx, image, name);
	if (status != THEROCK_E_FORMAT)
		return status;

	const char *const message = therock_error_message(ctx);
	return therock_sprintf(ctx, &image->symbols_problem, "%.*s", (int)strcspn(message, "\n"),
			       message);
}

void therock_image_drop_symbols(struct therock_image *image)
{
	if (!image->needed)
		therock_symbols_free(TAKE(image->symbols));
}

therock_status therock_image_read_gpu_code(therock_ctx *ctx, struct therock_loader *loader,
					   struct therock_image *image, const char *name)
{
	return image->binary ? THEROCK_OK
			     : therock_binary_load(ctx, &loader->view, image->node, name, 0,
						   &image->binary);
}
