/* SPDX-License-Identifier: MIT */
#include "loader/resolve.h"
#include "core/context.h"
#include "core/path.h"
#include "loader/loader.h"

/* Every entry counts, also one whose directory does not exist yet. A relative one stays so. */
static therock_status watch_list(therock_ctx *ctx, const struct therock_closure *closure,
				 const struct therock_object *owner, const char *list,
				 const struct therock_edge *edge, therock_list *watched)
{
	AUTO_LIST therock_list entries = { 0 };
	AUTO_FREE char *path = NULL;

	if (list && *list)
		TRY(therock_list_split(ctx, &entries, list, ':'));
	EACH(entry, &entries) {
		if (strchr(entry, '$'))
			TRY(therock_closure_expand(ctx, closure, owner, entry, &path));
		else
			TRY(therock_strdup(ctx, &path, *entry ? entry : "."));
		TRY(therock_sprintf(ctx, &path, "%s/%s", path, edge->name));
		TRY(therock_list_add_unique(ctx, watched, path));
		if (edge->to && therock_same_file(path, edge->to->path))
			break;
	}
	return THEROCK_OK;
}

static therock_status watch_search(therock_ctx *ctx, const struct therock_closure *closure,
				   const struct therock_edge *edge, therock_list *watched)
{
	const enum therock_via via = edge->to ? edge->to->via : THEROCK_VIA_DEFAULT;
	const char *const runpath = edge->from->image->links.runpath;

	for (const struct therock_object *owner = edge->from; owner && !runpath;
	     owner = owner->loader)
		TRY(watch_list(ctx, closure, owner, owner->image->links.rpath, edge, watched));
	if (via == THEROCK_VIA_RPATH)
		return THEROCK_OK;
	TRY(watch_list(ctx, closure, edge->from, closure->loader->library_path, edge, watched));
	TRY(watch_list(ctx, closure, edge->from, runpath, edge, watched));
	if (via == THEROCK_VIA_CACHE || via == THEROCK_VIA_DEFAULT)
		TRY(therock_list_add_unique(ctx, watched, "/etc/ld.so.cache"));
	if (via == THEROCK_VIA_DEFAULT)
		TRY(watch_list(ctx, closure, edge->from, closure->system->defaults, edge, watched));
	return THEROCK_OK;
}

static therock_status resolve(therock_ctx *ctx, const char *path, bool (*wanted)(const char *name),
			      therock_list *files, therock_list *watched)
{
	AUTO(therock_loader_clear) struct therock_loader loader = { 0 };
	AUTO_CLOSURE struct therock_closure closure = { 0 };
	AUTO_FREE char *absolute = NULL;
	struct therock_image *image;
	struct therock_node *node;

	TRY(therock_loader_start(ctx, &loader));
	TRY(therock_view_find_file(ctx, &loader.view, path, &absolute, &node));
	TRY(therock_loader_image(ctx, &loader, node, path, &image));
	if (image->problem)
		return FAIL(ctx, image->status, "%s", image->problem);
	TRY(therock_closure_load(ctx, &loader, image, absolute, NULL, &closure));
	for (size_t i = 0; i < closure.edge_count; i++) {
		const struct therock_edge *const edge = &closure.edges[i];

		if (!wanted(therock_path_base(edge->name)))
			continue;
		TRY(watch_search(ctx, &closure, edge, watched));
		if (edge->to)
			TRY(therock_list_add_unique(ctx, files, edge->to->path));
	}
	return THEROCK_OK;
}

therock_status therock_resolve_needed(therock_ctx *ctx, const char *path, const char *library_path,
				      bool (*wanted)(const char *name), therock_list *files,
				      therock_list *watched)
{
	AUTO(therock_ctx_freep) therock_ctx *plain = NULL;

	TRY(therock_ctx_copy(ctx, &plain));

	therock_status status = therock_ctx_setenv(plain, "LD_LIBRARY_PATH", library_path);
	if (status == THEROCK_OK)
		status = therock_ctx_set_sysroot(plain, NULL);
	if (status == THEROCK_OK)
		status = resolve(plain, path, wanted, files, watched);
	return status == THEROCK_OK ? status
				    : FAIL(ctx, status, "%s", therock_error_message(plain));
}
