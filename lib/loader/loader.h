/* SPDX-License-Identifier: MIT */
/* The model of glibc's loader. It sees each file as it was when it first looked. */
#ifndef THEROCK_LOADER_LOADER_H
#define THEROCK_LOADER_LOADER_H

#include "elf/symbols.h"
#include "gpu/binary.h"
#include "loader/mapping.h"
#include "loader/names.h"
#include "loader/policy.h"
#include "loader/system.h"

#include <libtherock/check.h>

/* A file that was read, once for all the closures that it is in. */
struct therock_image {
	struct therock_node *node;
	bool is_elf;
	struct therock_abi abi;
	GElf_Ehdr header;
	struct therock_elf_links links;
	therock_status status;  /* of reading it */
	char *problem;          /* why that failed */
	char *rocm;             /* such as "libamdhip64", if it is one of ROCm's libraries */
	therock_binary *binary; /* its GPU code, once that is asked for */
	bool is_program;
	bool is_dynamic; /* and not static, an object file or only debugging symbols */
	const char *mapping_fault;
	enum therock_stack stack;
	therock_list opens; /* the libraries that it opens by name as it runs */

	therock_symbols *symbols; /* once they are asked for; never for a stand-in */
	char *symbols_problem;    /* why they could not be read */
	bool needed;              /* by some other file */
	unsigned visit;           /* the last closure whose start-up had it */
	bool bound;               /* all its imports were found, in these: */
	const struct therock_image **definers;
	size_t definer_count;
};

/* A directory to look in. */
struct therock_place {
	struct therock_node *dir;
	char *path;  /* as the loader would write it, but tidy */
	char *entry; /* of the list */
	bool subdir; /* for some CPUs only */
};

/* A search list, expanded for one origin. It keeps only the directories that exist. */
struct therock_places {
	char *key;
	size_t entry_count;
	struct therock_place *items;
	size_t count;
};

struct therock_loader {
	struct therock_view view;
	struct therock_map images;
	struct therock_map lists;
	struct therock_system **systems;
	size_t system_count;
	char *library_path; /* with colons only */
	char *cwd;
	/* Files that were placed in the view do not find this machine's ROCm. */
	bool other_machine;
	const struct therock_policy *policy; /* for placed files, or NULL */
	therock_list provided;               /* patterns of the libraries that a host supplies */
	bool preloads_program;
	therock_list preloads; /* absolute paths */
	unsigned visits;
};

enum therock_via {
	THEROCK_VIA_LOADED,
	THEROCK_VIA_INTERPRETER,
	THEROCK_VIA_PRELOAD,
	THEROCK_VIA_PROVIDED,
	THEROCK_VIA_POLICY,
	THEROCK_VIA_PATH,
	THEROCK_VIA_RPATH,
	THEROCK_VIA_ENVIRONMENT,
	THEROCK_VIA_RUNPATH,
	THEROCK_VIA_CACHE,
	THEROCK_VIA_DEFAULT,
};

/* An image as one process would have it. */
struct therock_object {
	struct therock_image *image;
	char *path; /* that it was opened by */
	char *origin;
	struct therock_object *loader;       /* that first needed it */
	const struct therock_places *places; /* its RUNPATH, or else its RPATH; NULL for neither */
	enum therock_via via;
	const char *entry;
	char *shadowed; /* what the RUNPATH would have given, had LD_LIBRARY_PATH not won */
	bool queued;
	bool preloaded;     /* it was there before the checked file */
	bool opened_later;  /* by name, or for a library that was */
	size_t first_edge;  /* it has one for each DT_NEEDED */
	size_t first_opens; /* and one for each library that it opens */
	size_t index;       /* in the closure's objects */
};

struct therock_edge {
	const char *name;
	struct therock_object *from;
	struct therock_object *to;           /* NULL if it is missing */
	char *refusal;                       /* why the loader would stop at a file of that name */
	bool unmappable;                     /* that file is a library, but has a mapping_fault */
	const struct therock_image *foreign; /* one that was passed over */
	const struct therock_image *barred;  /* one of this machine's that the policy lacks */
	bool opened_later;
};

struct therock_closure {
	struct therock_loader *loader;
	const struct therock_system *system;
	const struct therock_places *environment;
	const struct therock_places *defaults;
	struct therock_object **objects; /* in load order */
	size_t count;
	struct therock_object *first;       /* the checked file */
	struct therock_object *host;        /* a program that was preloaded, or NULL */
	struct therock_object *interpreter; /* among them only if one needs it */
	struct therock_edge *edges;
	size_t edge_count;
	size_t missing;
	struct therock_map names;
	size_t steps;     /* of searches for libraries */
	uint64_t lookups; /* and for symbols */
};

/* One of the lists that are searched for an object's libraries. */
struct therock_source {
	enum therock_via via;
	const struct therock_object *owner;  /* of an RPATH or a RUNPATH */
	const struct therock_places *places; /* NULL for ld.so.cache */
};

#define AUTO_CLOSURE AUTO(therock_closure_clear)

therock_status therock_loader_start(therock_ctx *ctx, struct therock_loader *loader);
void therock_loader_clear(struct therock_loader *loader);

/* From now on, LD_LIBRARY_PATH does not count, nor for placed files this machine's ROCm. */
void therock_loader_leave_machine(struct therock_loader *loader);

/* Limits what placed files may take from the system. The policy must outlive the loader. */
void therock_loader_set_policy(struct therock_loader *loader, const struct therock_policy *policy);

/* Adds a comma list of patterns. A library whose name matches is a stand-in, and not looked for. */
therock_status therock_loader_provide(therock_ctx *ctx, struct therock_loader *loader,
				      const char *patterns);

/* Adds a library or a program that every closure of its ABI starts with. */
therock_status therock_loader_preload(therock_ctx *ctx, struct therock_loader *loader,
				      const char *path);

/* Reads a regular file, which messages call name. One that is damaged has a status. */
therock_status therock_loader_image(therock_ctx *ctx, struct therock_loader *loader,
				    struct therock_node *node, const char *name,
				    struct therock_image **result);

void therock_image_free(void *value);

/* Fills in symbols, or else symbols_problem, for a sound image. */
therock_status therock_image_read_symbols(therock_ctx *ctx, struct therock_image *image,
					  const char *name);

/* Frees the symbols to save memory, unless another file needs the image. */
void therock_image_drop_symbols(struct therock_image *image);

/* Fills in binary. */
therock_status therock_image_read_gpu_code(therock_ctx *ctx, struct therock_loader *loader,
					   struct therock_image *image, const char *name);

/*
 * Sets *constant to the first string in .rodata that is start and then only characters of rest, or
 * any characters if rest is NULL. It is left alone if there is none.
 */
therock_status therock_image_find_constant(therock_ctx *ctx, const struct therock_image *image,
					   const char *start, const char *rest, char **constant);

/* The system that would load an image. */
therock_status therock_loader_system(therock_ctx *ctx, struct therock_loader *loader,
				     const struct therock_image *image,
				     const struct therock_system **system);

/* Replaces $ORIGIN, $LIB and $PLATFORM in text, and makes it absolute, with the sysroot. */
therock_status therock_closure_expand(therock_ctx *ctx, const struct therock_closure *closure,
				      const struct therock_object *object, const char *text,
				      char **path);

/* Expands a list of an object, or of the process. The text must last as long as the loader. */
therock_status therock_closure_places(therock_ctx *ctx, const struct therock_closure *closure,
				      const struct therock_object *object, const char *text,
				      const struct therock_places **result);
void therock_places_free(void *value);

/* Moves a source, which starts zeroed, to the next that is searched. False after the last. */
bool therock_closure_next_source(const struct therock_closure *closure,
				 const struct therock_object *object,
				 struct therock_source *source);

/*
 * Loads a sound image, which is at an absolute path, and all that it needs. host is the program
 * that loads it, or NULL; a program that was preloaded takes its place.
 */
therock_status therock_closure_load(therock_ctx *ctx, struct therock_loader *loader,
				    struct therock_image *image, const char *path, const char *host,
				    struct therock_closure *closure);
void therock_closure_clear(struct therock_closure *closure);

/* The object that answers to a name or a SONAME, or NULL. */
const struct therock_object *therock_closure_find(const struct therock_closure *closure,
						  const char *name);

/* An object's DT_NEEDED and then the libraries that it opens, by index; NULL past the end. */
struct therock_edge *therock_closure_edge(const struct therock_closure *closure,
					  const struct therock_object *object, size_t index);

/* Whether the policy, and not this machine's copy, says what the library called name has. */
bool therock_closure_policy_covers(const struct therock_closure *closure,
				   const struct therock_object *asker, const char *name,
				   const struct therock_object *library);

/* Whether the policy keeps the library of an edge from being image, which is found via that way. */
bool therock_closure_policy_bars(const struct therock_closure *closure,
				 const struct therock_edge *edge, const struct therock_image *image,
				 enum therock_via via);

/* What a search gave. Zero it and declare it with AUTO_FOUND. */
struct therock_found {
	struct therock_image *image; /* NULL if nothing can be loaded */
	char *path;
	enum therock_via via;
	const char *entry;
	char *shadowed;
};

#define AUTO_FOUND AUTO(therock_found_clear)

/* Looks for the library of an edge, and notes in the edge what was in the way. */
therock_status therock_closure_search(therock_ctx *ctx, struct therock_closure *closure,
				      struct therock_edge *edge, struct therock_found *found);

/* Looks for a library as an object would, without loading it. */
therock_status therock_closure_try(therock_ctx *ctx, struct therock_closure *closure,
				   struct therock_object *object, const char *name,
				   struct therock_found *found);
void therock_found_clear(struct therock_found *found);

#endif
