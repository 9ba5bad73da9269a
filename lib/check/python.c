/* SPDX-License-Identifier: MIT */
#include "check/python.h"
#include "core/path.h"
#include "core/text.h"

/* The directory PREFIX/lib/python3.M whose site-packages has a file, or NULL. */
static const struct therock_node *python_dir(const struct therock_node *file)
{
	for (const struct therock_node *dir = file->parent; *dir->path; dir = dir->parent)
		if (therock_ends_with(dir->path, "/site-packages") &&
		    therock_after(therock_path_base(dir->parent->path), "python3."))
			return dir->parent;
	return NULL;
}

therock_status therock_python_with_rpath(therock_ctx *ctx, struct therock_loader *loader,
					 const struct therock_image *library, char **path)
{
	const struct therock_node *const dir = python_dir(library->node);
	AUTO_FREE char *program = NULL;
	struct therock_node *node;
	struct therock_image *image;

	if (!dir || library->is_program)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &program, "%s/bin/%s", dir->parent->parent->path,
			    therock_path_base(dir->path)));
	TRY(therock_view_find(ctx, &loader->view, NULL, program, &node));
	if (!therock_node_is(node, S_IFREG))
		return THEROCK_OK;
	TRY(therock_loader_image(ctx, loader, node, program, &image));
	if (image->is_program && image->links.rpath && !image->links.runpath)
		*path = TAKE(program);
	return THEROCK_OK;
}
