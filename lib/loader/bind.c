/* SPDX-License-Identifier: MIT */
#include "loader/bind.h"

enum {
	MAX_STEPS = 1 << 28,     /* of lookups, for one closure */
	FIRST_LENIENT_GLIBC = 41 /* it binds a versioned symbol to a library with no versions */
};

therock_status therock_closure_read_symbols(therock_ctx *ctx, struct therock_closure *closure)
{
	const unsigned visit = ++closure->loader->visits;

	for (size_t i = 0; i < closure->count; i++) {
		struct therock_object *const object = closure->objects[i];

		TRY(therock_image_read_symbols(ctx, object->image, object->path));
		object->image->visit = object->opened_later ? 0 : visit;
	}
	return THEROCK_OK;
}

/* A library that is opened later sees all that was loaded before, but not the other way round. */
static bool sees(const struct therock_object *object, const struct therock_object *other)
{
	return object->opened_later || !other->opened_later;
}

bool therock_closure_defines(struct therock_closure *closure, const struct therock_image *image,
			     const struct therock_import *import)
{
	return image->symbols && closure->lookups <= MAX_STEPS &&
	       therock_symbols_define(image->symbols, import, &closure->lookups);
}

/* An object's own definition is no answer: a program has one for each variable that it copies. */
static const struct therock_object *definer(struct therock_closure *closure,
					    const struct therock_object *object,
					    const struct therock_import *import)
{
	for (size_t i = 0; i < closure->count && closure->lookups <= MAX_STEPS; i++) {
		const struct therock_object *const other = closure->objects[i];

		if (other != object && sees(object, other) &&
		    therock_closure_defines(closure, other->image, import))
			return other;
	}
	return NULL;
}

static bool binds_to(struct therock_closure *closure, const struct therock_object *object,
		     const struct therock_elf_version *version,
		     const struct therock_object *library)
{
	const struct therock_import *import;

	for (size_t i = 0; closure->lookups++ <= MAX_STEPS &&
			   (import = therock_symbols_import(object->image->symbols, i));
	     i++)
		if (import->version == version && definer(closure, object, import) == library)
			return true;
	return false;
}

static enum therock_verdict judge(const struct therock_closure *closure,
				  const struct therock_object *object,
				  const struct therock_elf_version *version,
				  const struct therock_object **library)
{
	const struct therock_policy *const policy = closure->loader->policy;

	*library = version->library ? therock_closure_find(closure, version->library) : NULL;
	if (!*library)
		return version->library ? THEROCK_VERSION_ASSUMED : THEROCK_VERSION_FOUND;

	const therock_symbols *const symbols = (*library)->image->symbols;
	const bool found = symbols && therock_symbols_define_version(symbols, version->name);
	const bool covered =
		therock_closure_policy_covers(closure, object, version->library, *library);
	/* The tag applies even if a host, such as conda's Python, has its own copy. */
	const bool limited = covered || (policy && closure->host && object->image->node->placed &&
					 !(*library)->image->node->placed &&
					 policy->has_library(policy->data, version->library));
	if (limited && !version->weak &&
	    !policy->has_version(policy->data, version->library, version->name))
		return THEROCK_VERSION_NOT_ALLOWED;
	if (covered)
		return found ? THEROCK_VERSION_FOUND : THEROCK_VERSION_ASSUMED;
	if (!symbols)
		return THEROCK_VERSION_ASSUMED;
	if (found || version->weak)
		return THEROCK_VERSION_FOUND;
	return therock_symbols_define_version(symbols, NULL) ? THEROCK_VERSION_MISSING
							     : THEROCK_VERSION_UNLISTED;
}

enum therock_verdict therock_closure_judge_version(struct therock_closure *closure,
						   const struct therock_object *object,
						   const struct therock_elf_version *version,
						   const struct therock_object **library)
{
	const enum therock_verdict verdict = judge(closure, object, version, library);

	if ((verdict == THEROCK_VERSION_UNLISTED ||
	     (verdict == THEROCK_VERSION_FOUND && *library)) &&
	    closure->system->glibc_minor < FIRST_LENIENT_GLIBC &&
	    therock_symbols_versions((*library)->image->symbols)->count == 0 &&
	    binds_to(closure, object, version, *library))
		return THEROCK_VERSION_FATAL;
	return verdict;
}

/* Whether a library with unknown symbols might define import, or its version explains the miss. */
static bool is_excused(const struct therock_closure *closure, const struct therock_object *object,
		       const struct therock_import *import, bool unknowns)
{
	const struct therock_object *library;

	if (!import->version)
		return unknowns;

	const enum therock_verdict verdict = judge(closure, object, import->version, &library);
	return verdict != THEROCK_VERSION_FOUND && verdict != THEROCK_VERSION_UNLISTED;
}

static bool has_unknowns(const struct therock_closure *closure, const struct therock_object *object)
{
	for (size_t i = 0; i < closure->count; i++)
		if (sees(object, closure->objects[i]) && !closure->objects[i]->image->symbols)
			return true;
	for (size_t i = 0; closure->missing && i < closure->edge_count; i++)
		if (!closure->edges[i].to && !closure->edges[i].from->preloaded &&
		    (object->opened_later ||
		     !(closure->edges[i].opened_later || closure->edges[i].from->opened_later)))
			return true;
	return false;
}

/* Most libraries are in many closures, with the same libraries around them each time. */
static bool is_bound_as_before(const struct therock_closure *closure,
			       const struct therock_image *image)
{
	for (size_t i = 0; i < image->definer_count; i++)
		if (image->definers[i]->visit != closure->loader->visits)
			return false;
	return image->bound;
}

static therock_status note_definer(therock_ctx *ctx, struct therock_image *image,
				   const struct therock_image *other)
{
	for (size_t i = 0; i < image->definer_count; i++)
		if (image->definers[i] == other)
			return THEROCK_OK;
	TRY(GROW(ctx, image->definers, image->definer_count));
	image->definers[image->definer_count++] = other;
	return THEROCK_OK;
}

therock_status therock_closure_bind(therock_ctx *ctx, struct therock_closure *closure,
				    const struct therock_object *object, therock_unbound_fn fn,
				    void *data)
{
	struct therock_image *const image = object->image;
	const struct therock_import *import;
	bool bound = true;

	if (!image->symbols || is_bound_as_before(closure, image))
		return THEROCK_OK;

	const bool unknowns = has_unknowns(closure, object);
	image->bound = false;
	image->definer_count = 0;
	free(TAKE(image->definers));
	for (size_t i = 0; (import = therock_symbols_import(image->symbols, i)); i++) {
		if (import->weak)
			continue;

		const struct therock_object *const other = definer(closure, object, import);
		if (closure->lookups > MAX_STEPS)
			return FAIL(ctx, THEROCK_E_LIMIT,
				    "%s: finding its symbols takes more than the limit of %d steps",
				    closure->first->path, MAX_STEPS);
		bound &= other != NULL;
		if (other)
			TRY(note_definer(ctx, image, other->image));
		else if (!is_excused(closure, object, import, unknowns))
			TRY(fn(ctx, data, import));
	}
	image->bound = bound;
	return THEROCK_OK;
}
