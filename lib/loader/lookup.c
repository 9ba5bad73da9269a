/* SPDX-License-Identifier: MIT */
/* The search for one library. */
#include "core/path.h"
#include "core/text.h"
#include "loader/loader.h"

#include <fnmatch.h>

enum {
	MAX_STEPS = 1000000,
	MAX_NAME = 255, /* of a file */
};

struct search {
	struct therock_closure *closure;
	struct therock_edge *edge;
	struct therock_found *found;
	enum therock_via via; /* of the source that is being tried */
	bool placed_only;
	bool looped; /* the last name that was tried is a loop of links */
};

void therock_found_clear(struct therock_found *found)
{
	free(found->path);
	free(found->shadowed);
}

/* An RPATH serves the libraries of its libraries too, but not an object that has a RUNPATH. */
static bool next_rpath(const struct therock_object *object, struct therock_source *source)
{
	const struct therock_object *owner = source->owner ? source->owner->loader : object;

	while (owner && (!owner->places || owner->image->links.runpath))
		owner = owner->loader;
	if (!owner || object->image->links.runpath)
		return false;
	*source = (struct therock_source){ THEROCK_VIA_RPATH, owner, owner->places };
	return true;
}

bool therock_closure_next_source(const struct therock_closure *closure,
				 const struct therock_object *object, struct therock_source *source)
{
	const struct therock_elf_links *const links = &object->image->links;

	if (source->via <= THEROCK_VIA_RPATH && next_rpath(object, source))
		return true;
	if (source->via < THEROCK_VIA_ENVIRONMENT && closure->environment)
		*source = (struct therock_source){ THEROCK_VIA_ENVIRONMENT, NULL,
						   closure->environment };
	else if (source->via < THEROCK_VIA_RUNPATH && links->runpath)
		*source = (struct therock_source){ THEROCK_VIA_RUNPATH, object, object->places };
	else if (source->via < THEROCK_VIA_CACHE)
		*source = (struct therock_source){ THEROCK_VIA_CACHE, NULL, NULL };
	else if (source->via < THEROCK_VIA_DEFAULT && !(links->flags_1 & DF_1_NODEFLIB))
		*source = (struct therock_source){ THEROCK_VIA_DEFAULT, NULL, closure->defaults };
	else
		return false;
	return true;
}

/* Whether the policy applies to image, if an asker gets it via that way. */
static bool is_of_system(const struct therock_closure *closure, const struct therock_object *asker,
			 const struct therock_image *image, enum therock_via via)
{
	const struct therock_loader *const loader = closure->loader;

	if (!loader->policy || !asker->image->node->placed)
		return false;
	if (image->node->placed)
		return via != THEROCK_VIA_PROVIDED && therock_node_is_stand_in(image->node);
	return loader->other_machine || via == THEROCK_VIA_CACHE || via == THEROCK_VIA_DEFAULT ||
	       via == THEROCK_VIA_INTERPRETER;
}

bool therock_closure_policy_covers(const struct therock_closure *closure,
				   const struct therock_object *asker, const char *name,
				   const struct therock_object *library)
{
	const struct therock_policy *const policy = closure->loader->policy;

	return is_of_system(closure, asker, library->image, library->via) &&
	       policy->has_library(policy->data, name);
}

bool therock_closure_policy_bars(const struct therock_closure *closure,
				 const struct therock_edge *edge, const struct therock_image *image,
				 enum therock_via via)
{
	const struct therock_policy *const policy = closure->loader->policy;

	return !image->node->placed && !image->rocm &&
	       is_of_system(closure, edge->from, image, via) &&
	       !policy->has_library(policy->data, edge->name);
}

static bool is_over(const struct search *search)
{
	return search->found->image || search->edge->refusal;
}

/* Why the loader would give up at a sound file for the right machine, or NULL. */
static const char *objection(const struct therock_image *image)
{
	if (therock_node_is_stand_in(image->node))
		return NULL;
	if (image->header.e_type == ET_EXEC || (image->links.flags_1 & DF_1_PIE))
		return "is a program, not a library";
	if (image->header.e_type != ET_DYN || !image->is_dynamic)
		return "is an ELF file, but not a shared library";
	return image->mapping_fault;
}

static therock_status try_file(therock_ctx *ctx, struct search *search, struct therock_node *node,
			       char **path)
{
	struct therock_edge *const edge = search->edge;
	struct therock_image *image;

	if (search->placed_only && !node->placed)
		return THEROCK_OK;
	if (node->type != S_IFREG)
		return therock_sprintf(ctx, &edge->refusal, "%s is not a regular file", *path);
	TRY(therock_loader_image(ctx, search->closure->loader, node, *path, &image));
	/* The loader passes over a file that it may not open, and one for another machine. */
	if (image->status == THEROCK_E_IO || image->status == THEROCK_E_NOT_FOUND ||
	    (image->is_elf && !therock_abi_same(image->abi, search->closure->system->abi))) {
		edge->foreign = edge->foreign ? edge->foreign : image;
		return THEROCK_OK;
	}
	if (image->status == THEROCK_E_LIMIT)
		return FAIL(ctx, image->status, "%s", image->problem);
	if (image->problem)
		return therock_sprintf(ctx, &edge->refusal, "%.*s",
				       (int)strcspn(image->problem, "\n"), image->problem);
	if (therock_closure_policy_bars(search->closure, edge, image, search->via)) {
		edge->barred = edge->barred ? edge->barred : image;
		return THEROCK_OK;
	}
	if (objection(image)) {
		edge->unmappable = objection(image) == image->mapping_fault;
		return therock_sprintf(ctx, &edge->refusal, "%s %s", *path, objection(image));
	}
	search->found->image = image;
	search->found->path = TAKE(*path);
	return THEROCK_OK;
}

/* Tries name in a directory, which is written as dir_path. */
static therock_status try_name(therock_ctx *ctx, struct search *search, struct therock_node *dir,
			       const char *dir_path, const char *name)
{
	struct therock_view *const view = &search->closure->loader->view;
	AUTO_FREE char *path = NULL;
	struct therock_node *node;

	TRY(therock_view_find(ctx, view, dir, name, &node));
	search->looped = !node && view->error == ELOOP;
	if (!node)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &path, "%s/%s", dir_path, name));
	therock_path_tidy(path);
	return try_file(ctx, search, node, &path);
}

static therock_status try_path(therock_ctx *ctx, struct search *search, const char *path)
{
	AUTO_FREE char *above = NULL;
	struct therock_node *dir;

	TRY(therock_path_dir(ctx, path, &above));
	TRY(therock_view_find(ctx, &search->closure->loader->view, NULL, above, &dir));
	if (!dir)
		return THEROCK_OK;
	return try_name(ctx, search, dir, strstr(above, "/..") ? dir->path : above,
			therock_path_base(path));
}

static therock_status try_places(therock_ctx *ctx, struct search *search,
				 const struct therock_places *places, const char *name)
{
	search->closure->steps += places->count + 1;
	if (search->closure->steps > MAX_STEPS)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "%s: finding its libraries takes more than the limit of %d tries",
			    search->closure->objects[0]->path, MAX_STEPS);
	for (size_t i = 0; i < places->count && !is_over(search); i++) {
		const struct therock_place *const place = &places->items[i];

		TRY(try_name(ctx, search, place->dir, place->path, name));
		search->found->entry = search->found->image ? place->entry : NULL;
		/* After any error but ENOENT or EACCES, the loader drops the rest of a list. */
		if (search->looped && !place->subdir)
			break;
	}
	return THEROCK_OK;
}

static bool is_in_defaults(const struct therock_system *system, const char *path)
{
	for (const char *dir = system->defaults; *dir; dir += *dir == ':') {
		const size_t length = strcspn(dir, ":");

		if (strncmp(path, dir, length) == 0 && path[length] == '/')
			return true;
		dir += length;
	}
	return false;
}

static therock_status try_cache(therock_ctx *ctx, struct search *search, const char *name)
{
	const struct therock_system *const system = search->closure->system;
	const struct therock_cached *const cached = therock_map_get(&system->best, name);
	AUTO_FREE char *path = NULL;

	if (!cached || ((search->edge->from->image->links.flags_1 & DF_1_NODEFLIB) &&
			is_in_defaults(system, cached->path)))
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &path, "%s%s", search->closure->loader->view.sysroot,
			    cached->path));
	return try_path(ctx, search, path);
}

static therock_status find_shadowed(therock_ctx *ctx, const struct search *first, const char *name)
{
	const struct therock_object *const object = first->edge->from;
	struct therock_edge edge = { .from = first->edge->from };
	AUTO_FOUND struct therock_found found = { 0 };
	struct search search = { first->closure, &edge, &found, THEROCK_VIA_RUNPATH, false, false };

	if (!first->found->image->rocm || !object->image->links.runpath)
		return THEROCK_OK;

	const therock_status status = try_places(ctx, &search, object->places, name);
	free(edge.refusal);
	if (found.image && !therock_node_same(found.image->node, first->found->image->node))
		first->found->shadowed = TAKE(found.path);
	return status;
}

static therock_status try_sources(therock_ctx *ctx, struct search *search, const char *name)
{
	struct therock_source source = { 0 };

	while (!is_over(search) &&
	       therock_closure_next_source(search->closure, search->edge->from, &source)) {
		search->via = source.via;
		TRY(source.places ? try_places(ctx, search, source.places, name)
				  : try_cache(ctx, search, name));
	}
	search->found->via = source.via;
	if (source.via == THEROCK_VIA_DEFAULT)
		search->found->entry = NULL;
	if (search->found->image && source.via == THEROCK_VIA_ENVIRONMENT)
		TRY(find_shadowed(ctx, search, name));
	return THEROCK_OK;
}

static therock_status assume(therock_ctx *ctx, const struct search *search, enum therock_via via)
{
	struct therock_loader *const loader = search->closure->loader;
	struct therock_node *node;

	TRY(therock_view_stand_in(ctx, &loader->view, search->edge->name, &node));
	TRY(therock_loader_image(ctx, loader, node, node->path, &search->found->image));
	search->found->via = via;
	return therock_strdup(ctx, &search->found->path, node->path);
}

static therock_status try_plain_name(therock_ctx *ctx, struct search *search, const char *name)
{
	const struct therock_loader *const loader = search->closure->loader;
	const struct therock_policy *const policy = loader->policy;

	if (!*name || strlen(name) > MAX_NAME)
		return THEROCK_OK;
	EACH(pattern, &loader->provided)
		if (fnmatch(pattern, name, 0) == 0)
			return assume(ctx, search, THEROCK_VIA_PROVIDED);
	TRY(try_sources(ctx, search, name));
	if (!is_over(search) && policy && search->edge->from->image->node->placed &&
	    policy->has_library(policy->data, name))
		return assume(ctx, search, THEROCK_VIA_POLICY);
	return THEROCK_OK;
}

therock_status therock_closure_search(therock_ctx *ctx, struct therock_closure *closure,
				      struct therock_edge *edge, struct therock_found *found)
{
	struct search search = { closure, edge, found, THEROCK_VIA_PATH, false, false };
	const char *name = edge->name;
	AUTO_FREE char *expanded = NULL;
	AUTO_FREE char *rocm = NULL;

	if (closure->loader->other_machine && edge->from->image->node->placed)
		TRY(therock_rocm_stem(ctx, name, &rocm));
	search.placed_only = rocm != NULL;
	if (strpbrk(name, "$/")) {
		TRY(therock_closure_expand(ctx, closure, edge->from, name, &expanded));

		/* A name that has no slash even now was only given the working directory. */
		const char *const rest = therock_after(expanded, closure->loader->cwd);
		if (strchr(name, '/') || !rest || !*rest || strchr(rest + 1, '/')) {
			found->via = THEROCK_VIA_PATH;
			return try_path(ctx, &search, expanded);
		}
		name = rest + 1;
	}
	return try_plain_name(ctx, &search, name);
}

therock_status therock_closure_try(therock_ctx *ctx, struct therock_closure *closure,
				   struct therock_object *object, const char *name,
				   struct therock_found *found)
{
	struct therock_edge edge = { .name = name, .from = object };
	const therock_status status = therock_closure_search(ctx, closure, &edge, found);

	free(edge.refusal);
	return status;
}
