/* SPDX-License-Identifier: MIT */
/* Loading a file and all that it needs, breadth first. */
#include "core/path.h"
#include "loader/loader.h"

enum {
	MAX_OBJECTS = 4096,
	MAX_EDGES = 65536,
};

static void free_object(struct therock_object *object)
{
	free(object->path);
	free(object->origin);
	free(object->shadowed);
	free(object);
}

DEFINE_AUTO(struct therock_object, free_object)

void therock_closure_clear(struct therock_closure *closure)
{
	if (closure->interpreter && !closure->interpreter->queued)
		free_object(closure->interpreter);
	for (size_t i = 0; i < closure->count; i++)
		free_object(closure->objects[i]);
	for (size_t i = 0; i < closure->edge_count; i++)
		free(closure->edges[i].refusal);
	free(closure->objects);
	free(closure->edges);
	therock_map_clear(&closure->names, NULL);
	*closure = (struct therock_closure){ 0 };
}

static therock_status new_object(therock_ctx *ctx, struct therock_found *found,
				 struct therock_object **object)
{
	*object = calloc(1, sizeof **object);
	if (!*object)
		return FAIL_MEMORY(ctx);
	**object = (struct therock_object){ .image = found->image,
					    .path = TAKE(found->path),
					    .via = found->via,
					    .entry = found->entry,
					    .shadowed = TAKE(found->shadowed) };
	return therock_path_dir(ctx, (*object)->path, &(*object)->origin);
}

static therock_status add_soname(therock_ctx *ctx, struct therock_closure *closure,
				 struct therock_object *object)
{
	const char *const soname = object->image->links.soname;

	return soname ? therock_map_add(ctx, &closure->names, soname, object) : THEROCK_OK;
}

/* After success, the closure owns the object. */
static therock_status enqueue(therock_ctx *ctx, struct therock_closure *closure,
			      struct therock_object *object, struct therock_object *loader)
{
	const struct therock_elf_links *const links = &object->image->links;

	if (closure->count == MAX_OBJECTS)
		return FAIL(ctx, THEROCK_E_LIMIT, "%s loads more than the limit of %d libraries",
			    closure->objects[0]->path, MAX_OBJECTS);
	TRY(therock_closure_places(ctx, closure, object,
				   links->runpath ? links->runpath : links->rpath,
				   &object->places));
	TRY(add_soname(ctx, closure, object));
	TRY(GROW(ctx, closure->objects, closure->count));
	object->index = closure->count;
	closure->objects[closure->count++] = object;
	object->loader = loader;
	object->queued = true;
	object->image->needed |= loader != NULL;
	return THEROCK_OK;
}

static struct therock_object *same_file(const struct therock_closure *closure,
					const struct therock_node *node)
{
	for (size_t i = 0; i < closure->count; i++)
		if (therock_node_same(closure->objects[i]->image->node, node))
			return closure->objects[i];
	if (closure->interpreter && therock_node_same(closure->interpreter->image->node, node))
		return closure->interpreter;
	return NULL;
}

static therock_status load_new(therock_ctx *ctx, struct therock_closure *closure,
			       struct therock_edge *edge)
{
	AUTO_FOUND struct therock_found found = { 0 };
	AUTO(free_objectp) struct therock_object *object = NULL;

	TRY(therock_closure_search(ctx, closure, edge, &found));
	if (!found.image)
		return THEROCK_OK;
	edge->to = same_file(closure, found.image->node);
	if (!edge->to) {
		TRY(new_object(ctx, &found, &object));
		TRY(enqueue(ctx, closure, object, edge->from));
		edge->to = TAKE(object);
	}
	/* A name with $ORIGIN in it means another file to each object. */
	if (strchr(edge->name, '$'))
		return THEROCK_OK;
	return therock_map_add(ctx, &closure->names, edge->name, edge->to);
}

static therock_status add_edge(therock_ctx *ctx, struct therock_closure *closure,
			       struct therock_object *object, const char *name, bool later)
{
	if (closure->edge_count == MAX_EDGES)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "%s and its libraries have more than the limit of %d DT_NEEDED",
			    closure->objects[0]->path, MAX_EDGES);
	TRY(GROW(ctx, closure->edges, closure->edge_count));

	struct therock_edge *const edge = &closure->edges[closure->edge_count++];
	edge->name = name;
	edge->from = object;
	edge->opened_later = later;
	edge->to = strchr(name, '$') ? NULL : therock_map_get(&closure->names, name);
	if (edge->to && !edge->to->preloaded && edge->to != closure->interpreter &&
	    therock_closure_policy_bars(closure, edge, edge->to->image, edge->to->via))
		edge->to = NULL;
	if (!edge->to)
		TRY(load_new(ctx, closure, edge));
	if (edge->to && !edge->to->queued)
		TRY(enqueue(ctx, closure, edge->to, object));
	closure->missing += !edge->to;
	return THEROCK_OK;
}

/* Loads what the objects from index start on need. */
static therock_status load_needed(therock_ctx *ctx, struct therock_closure *closure, size_t start)
{
	for (size_t i = start; i < closure->count; i++) {
		struct therock_object *const object = closure->objects[i];

		object->first_edge = closure->edge_count;
		EACH(name, &object->image->links.needed)
			TRY(add_edge(ctx, closure, object, name, false));
	}
	return THEROCK_OK;
}

static therock_status load_opened(therock_ctx *ctx, struct therock_closure *closure)
{
	const size_t at_start = closure->count;

	for (size_t i = 0; i < closure->count; i++) {
		struct therock_object *const object = closure->objects[i];
		const size_t start = closure->count;

		object->opened_later = i >= at_start;
		object->first_opens = closure->edge_count;
		EACH(name, &object->image->opens)
			TRY(add_edge(ctx, closure, object, name, true));
		TRY(load_needed(ctx, closure, start));
	}
	return THEROCK_OK;
}

const struct therock_object *therock_closure_find(const struct therock_closure *closure,
						  const char *name)
{
	return therock_map_get(&closure->names, name);
}

struct therock_edge *therock_closure_edge(const struct therock_closure *closure,
					  const struct therock_object *object, size_t index)
{
	const size_t needed = object->image->links.needed.count;

	if (index < needed)
		return &closure->edges[object->first_edge + index];
	return index - needed < object->image->opens.count
		       ? &closure->edges[object->first_opens + index - needed]
		       : NULL;
}

/* The loader is there from the start, and answers to its SONAME. */
static therock_status add_interpreter(therock_ctx *ctx, struct therock_closure *closure)
{
	const struct therock_system *const system = closure->system;
	AUTO_FOUND struct therock_found found = { .via = THEROCK_VIA_INTERPRETER };

	if (!system->loader)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &found.path, "%s%s", closure->loader->view.sysroot,
			    system->interpreter));
	TRY(therock_loader_image(ctx, closure->loader, system->loader, found.path, &found.image));
	if (found.image->problem || !therock_abi_same(found.image->abi, system->abi))
		return THEROCK_OK;
	TRY(new_object(ctx, &found, &closure->interpreter));
	return add_soname(ctx, closure, closure->interpreter);
}

/* Loads a file that nothing needs, and all that it needs, unless it is there already. */
static therock_status load_file(therock_ctx *ctx, struct therock_closure *closure,
				struct therock_image *image, const char *path,
				struct therock_object **result)
{
	AUTO_FOUND struct therock_found found = { .image = image, .via = THEROCK_VIA_PRELOAD };
	AUTO(free_objectp) struct therock_object *object = NULL;
	const size_t start = closure->count;

	*result = same_file(closure, image->node);
	if (*result && (*result)->queued)
		return THEROCK_OK;
	TRY(therock_strdup(ctx, &found.path, image->is_program ? image->node->path : path));
	TRY(new_object(ctx, &found, &object));
	TRY(enqueue(ctx, closure, object, closure->host));
	*result = TAKE(object);
	if (start > 0)
		return load_needed(ctx, closure, start);
	TRY(add_interpreter(ctx, closure));
	TRY(therock_closure_places(ctx, closure, *result, closure->loader->library_path,
				   &closure->environment));
	TRY(therock_closure_places(ctx, closure, *result, closure->system->defaults,
				   &closure->defaults));
	return load_needed(ctx, closure, start);
}

static therock_status preload(therock_ctx *ctx, struct therock_closure *closure, const char *path)
{
	struct therock_node *node;
	struct therock_image *image = NULL;
	struct therock_object *object;

	TRY(therock_view_find(ctx, &closure->loader->view, NULL, path, &node));
	if (therock_node_is(node, S_IFREG))
		TRY(therock_loader_image(ctx, closure->loader, node, path, &image));
	if (!image || image->problem || !therock_abi_same(image->abi, closure->system->abi))
		return THEROCK_OK;
	image->needed = true;
	TRY(load_file(ctx, closure, image, path, &object));
	if (image->is_program && !closure->host)
		closure->host = object;
	return THEROCK_OK;
}

therock_status therock_closure_load(therock_ctx *ctx, struct therock_loader *loader,
				    struct therock_image *image, const char *path, const char *host,
				    struct therock_closure *closure)
{
	closure->loader = loader;
	TRY(therock_loader_system(ctx, loader, image, &closure->system));
	if (host && !loader->preloads_program)
		TRY(preload(ctx, closure, host));
	EACH(file, &loader->preloads)
		TRY(preload(ctx, closure, file));
	for (size_t i = 0; i < closure->count; i++)
		closure->objects[i]->preloaded = true;
	TRY(load_file(ctx, closure, image, path, &closure->first));
	return load_opened(ctx, closure);
}
