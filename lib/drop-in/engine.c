/* SPDX-License-Identifier: MIT */
#include "drop-in/engine.h"
#include "drop-in/compile.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdio.h>

struct engine engine;

/* A pool keeps the environment that it started in, so it is replaced when that changes. */
struct shared_pool {
	therock_pool *pool;
	char *variables;
	size_t users; /* the compiles in progress, and the table while it is in it */
};

static struct shared_pool *pools[MAX_LIBRARIES];

static void *open_engine(void)
{
	void *const self = open_loaded(object_at(&engine)->l_name);
	AUTO_FREE char *own = self ? path_of(self) : NULL;
	AUTO_FREE char *real = own ? realpath(own, NULL) : NULL;
	char *path = NULL;

	if (!real || asprintf(&path, "%.*s" DROP_IN_ENGINE, (int)(basename(real) - real), real) < 0)
		return NULL;

	void *const handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	free(path);
	return handle;
}

const char *engine_load(void)
{
	static atomic_bool loaded;
	struct engine found;

	if (loaded)
		return NULL;

	void *const handle = open_engine();
	if (!handle) {
		const char *const reason = dlerror();

		return reason ? reason : "cannot find " DROP_IN_ENGINE;
	}
#define ENGINE_FIND(name)                                                           \
	found.name = (__typeof__(found.name))find_symbol(handle, "therock_" #name); \
	if (!found.name)                                                            \
		return dlerror();
	ENGINE_FUNCTIONS(ENGINE_FIND)

	/* The loader would bind our copy's calls of its own functions to the other copy. */
	void *const global = find_symbol(RTLD_NEXT, "therock_ctx_new");
	dlerror();
	if (global && global != (void *)found.ctx_new)
		return "the process has loaded another copy of libtherock";

	process_lock();
	if (!loaded)
		engine = found;
	loaded = true;
	process_unlock();
	return NULL;
}

/* A new string of the variables that hipRTC, clang or libtherock may read; NULL without memory. */
static char *compiler_variables(void)
{
	static const char *const patterns[] = {
		"AMD_*",     "CCC_*",
		"CPATH=*",   "*_INCLUDE_PATH=*",
		"GPU_*",     "HIP*",
		"HOME=*",    "ROCM*",
		"THEROCK_*", "SOURCE_DATE_EPOCH=*",
		"TMPDIR=*",  "XDG_CACHE_HOME=*",
	};
	char *text = NULL;
	size_t size = 0;
	FILE *const stream = open_memstream(&text, &size);

	if (!stream)
		return NULL;
	for (char *const *variable = environ; variable && *variable; variable++)
		for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
			if (fnmatch(patterns[i], *variable, 0) == 0)
				fprintf(stream, "%zu %s", strlen(*variable), *variable);
	fclose(stream);
	return text;
}

static void release(struct shared_pool *shared)
{
	if (!shared)
		return;
	process_lock();

	const bool last = --shared->users == 0;
	process_unlock();
	if (last) {
		engine.pool_free(shared->pool);
		free(shared->variables);
		free(shared);
	}
}

/* hipRTC asks for comgr by name, and so gets one that is already loaded. */
static therock_status start_pool(therock_ctx *ctx, const struct library *library,
				 therock_pool **pool)
{
	void *const comgr = open_by_stem(COMGR_STEM, library->path);
	AUTO_FREE char *comgr_path = comgr ? path_of(comgr) : NULL;
	const therock_pool_options options = { .size = sizeof options,
					       .hiprtc = library->path,
					       .comgr = comgr_path };

	if (comgr)
		dlclose(comgr);
	TRY(engine.ctx_setenv(ctx, "LD_PRELOAD", NULL));
	TRY(engine.ctx_setenv(ctx, "LD_LIBRARY_PATH", initial_library_path()));
	return engine.pool_new(ctx, &options, pool);
}

/* The table's pool if it has these variables. If not, spare takes its place, unless it is NULL. */
static struct shared_pool *share(size_t index, const char *variables, struct shared_pool *spare)
{
	struct shared_pool *unused = spare;

	process_lock();

	struct shared_pool *shared = pools[index];
	if (!shared || strcmp(shared->variables, variables) != 0) {
		unused = spare ? shared : NULL;
		shared = spare;
	}
	if (shared) {
		pools[index] = shared;
		shared->users++;
	}
	process_unlock();
	release(unused);
	return shared;
}

therock_status engine_compile(therock_ctx *ctx, const struct library *library, const char *source,
			      const char *target, const therock_compile_options *options,
			      therock_hsaco **code)
{
	AUTO_FREE char *variables = compiler_variables();

	if (!variables)
		return THEROCK_E_NO_MEMORY;

	struct shared_pool *shared = share(library->index, variables, NULL);
	if (!shared) {
		AUTO_FREE struct shared_pool *spare = calloc(1, sizeof *spare);

		if (!spare)
			return THEROCK_E_NO_MEMORY;
		TRY(start_pool(ctx, library, &spare->pool));
		spare->variables = TAKE(variables);
		spare->users = 1;

		struct shared_pool *const started = TAKE(spare);
		shared = share(library->index, started->variables, started);
	}

	const therock_status status =
		engine.pool_compile(ctx, shared->pool, source, target, options, code);
	release(shared);
	return status;
}
