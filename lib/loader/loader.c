/* SPDX-License-Identifier: MIT */
/* What closures share: the files that were read, and the systems that load them. */
#include "loader/loader.h"

enum {
	MAX_SYSTEMS = 256
};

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
	loader->other_machine = true;
	free(TAKE(loader->library_path));
}

void therock_loader_set_policy(struct therock_loader *loader, const struct therock_policy *policy)
{
	loader->policy = policy;
}

therock_status therock_loader_provide(therock_ctx *ctx, struct therock_loader *loader,
				      const char *patterns)
{
	return therock_list_split_words(ctx, &loader->provided, patterns);
}

therock_status therock_loader_preload(therock_ctx *ctx, struct therock_loader *loader,
				      const char *path)
{
	AUTO_FREE char *absolute = NULL;
	struct therock_node *node;
	struct therock_image *image;

	TRY(therock_view_find_file(ctx, &loader->view, path, &absolute, &node));
	TRY(therock_loader_image(ctx, loader, node, path, &image));
	if (image->problem)
		return FAIL(ctx, image->status, "%s", image->problem);
	if (!image->is_dynamic || image->abi.machine == EM_AMDGPU)
		return FAIL(
			ctx, THEROCK_E_FORMAT,
			"%s cannot be preloaded: it is not a shared library or a dynamic program",
			path);
	loader->preloads_program |= image->is_program;
	return therock_list_add(ctx, &loader->preloads, absolute);
}

void therock_loader_clear(struct therock_loader *loader)
{
	therock_map_clear(&loader->lists, therock_places_free);
	therock_map_clear(&loader->images, therock_image_free);
	for (size_t i = 0; i < loader->system_count; i++)
		therock_system_free(loader->systems[i]);
	free(loader->systems);
	therock_list_clear(&loader->provided);
	therock_list_clear(&loader->preloads);
	free(loader->library_path);
	free(loader->cwd);
	therock_view_clear(&loader->view);
}

therock_status therock_loader_system(therock_ctx *ctx, struct therock_loader *loader,
				     const struct therock_image *image,
				     const struct therock_system **system)
{
	const struct therock_machine *const machine = therock_machine_find(image->abi);
	const char *interpreter = machine ? machine->interpreter : "";

	if (image->links.interpreter && image->is_program)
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
