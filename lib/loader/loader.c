/* SPDX-License-Identifier: MIT */
/* What closures share: the files that were read, and the systems that load them. */
#include "loader/loader.h"
#include "core/path.h"

enum {
	MAX_SYSTEMS = 256
};

static void free_image(void *value)
{
	struct therock_image *const image = value;

	therock_elf_links_clear(&image->links);
	therock_binary_free(image->binary);
	free(image->problem);
	free(image->rocm);
	free(image->importer);
	free(image);
}

DEFINE_AUTO(struct therock_image, free_image)

therock_status therock_loader_start(therock_ctx *ctx, struct therock_loader *loader)
{
	TRY(therock_view_start(ctx, &loader->view));
	TRY(therock_strdup(ctx, &loader->library_path, therock_ctx_getenv(ctx, "LD_LIBRARY_PATH")));
	for (char *at = loader->library_path; at && (at = strchr(at, ';'));)
		*at = ':';
	loader->cwd = getcwd(NULL, 0);
	if (!loader->cwd && errno == ENOMEM)
		return FAIL_MEMORY(ctx);
	/* A directory that was removed holds nothing, and nor does this. */
	return loader->cwd ? THEROCK_OK : therock_strdup(ctx, &loader->cwd, "/dev/null");
}

void therock_loader_leave_machine(struct therock_loader *loader)
{
	loader->without_rocm = true;
	free(TAKE(loader->library_path));
}

void therock_loader_clear(struct therock_loader *loader)
{
	therock_map_clear(&loader->lists, therock_places_free);
	therock_map_clear(&loader->images, free_image);
	for (size_t i = 0; i < loader->system_count; i++)
		therock_system_free(loader->systems[i]);
	free(loader->systems);
	free(loader->library_path);
	free(loader->cwd);
	therock_view_clear(&loader->view);
}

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
	image->links.segment = NULL;
	free(TAKE(image->links.entries));
	return THEROCK_OK;
}

therock_status therock_loader_image(therock_ctx *ctx, struct therock_loader *loader,
				    struct therock_node *node, const char *name,
				    struct therock_image **result)
{
	*result = therock_map_get(&loader->images, node->path);
	if (*result)
		return THEROCK_OK;

	AUTO(free_imagep) struct therock_image *image = calloc(1, sizeof *image);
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
	TRY(therock_map_add(ctx, &loader->images, node->path, image));
	*result = TAKE(image);
	return THEROCK_OK;
}

therock_status therock_loader_system(therock_ctx *ctx, struct therock_loader *loader,
				     const struct therock_image *image,
				     const struct therock_system **system)
{
	const struct therock_machine *const machine = therock_machine_find(image->abi);
	const char *interpreter = machine ? machine->interpreter : "";

	if (image->links.interpreter && therock_elf_is_program(&image->header, &image->links))
		interpreter = image->links.interpreter;
	for (size_t i = 0; i < loader->system_count; i++) {
		*system = loader->systems[i];
		if (therock_abi_same((*system)->abi, image->abi) &&
		    strcmp((*system)->interpreter, interpreter) == 0)
			return THEROCK_OK;
	}
	if (loader->system_count == MAX_SYSTEMS)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "%s: the files name more than the limit of %d different loaders\n"
			    "  check fewer at once",
			    image->node->path, MAX_SYSTEMS);
	TRY(GROW(ctx, loader->systems, loader->system_count));
	TRY(therock_system_new(ctx, &loader->view, image->abi, interpreter,
			       &loader->systems[loader->system_count]));
	*system = loader->systems[loader->system_count++];
	return THEROCK_OK;
}
