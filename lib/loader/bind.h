/* SPDX-License-Identifier: MIT */
/* Binding the symbols and versions of a closure's objects, as the loader does with LD_BIND_NOW. */
#ifndef THEROCK_LOADER_BIND_H
#define THEROCK_LOADER_BIND_H

#include "loader/loader.h"

enum therock_verdict {
	THEROCK_VERSION_FOUND,
	THEROCK_VERSION_ASSUMED,     /* of a stand-in or a missing library, or by the policy */
	THEROCK_VERSION_NOT_ALLOWED, /* by the policy */
	THEROCK_VERSION_MISSING,
	THEROCK_VERSION_UNLISTED, /* the library defines no versions, and the loader only warns */
	THEROCK_VERSION_FATAL,    /* the same, but binding a symbol to it will abort the loader */
};

/* Reads the symbols of every object. One whose tables are damaged has a symbols_problem. */
therock_status therock_closure_read_symbols(therock_ctx *ctx, struct therock_closure *closure);

/* Judges a version that an object needs. *library is the object that was asked, or NULL. */
enum therock_verdict therock_closure_judge_version(struct therock_closure *closure,
						   const struct therock_object *object,
						   const struct therock_elf_version *version,
						   const struct therock_object **library);

/* Whether an image, whose symbols were read, defines an import. It counts as the closure's work. */
bool therock_closure_defines(struct therock_closure *closure, const struct therock_image *image,
			     const struct therock_import *import);

typedef therock_status (*therock_unbound_fn)(therock_ctx *ctx, void *data,
					     const struct therock_import *import);

/*
 * Calls fn for each import of an object that nothing defines. It leaves out those that a stand-in
 * might define, and those whose version is itself a problem.
 */
therock_status therock_closure_bind(therock_ctx *ctx, struct therock_closure *closure,
				    const struct therock_object *object, therock_unbound_fn fn,
				    void *data);

#endif
