/* SPDX-License-Identifier: MIT */
/* What one loader knows before it reads a file: its built-in paths, the CPU, and ld.so.cache. */
#ifndef THEROCK_LOADER_SYSTEM_H
#define THEROCK_LOADER_SYSTEM_H

#include "core/buffer.h"
#include "elf/machine.h"
#include "elf/view.h"

#define THEROCK_LD_CACHE "/etc/ld.so.cache"

struct therock_cached {
	const char *name;
	const char *path; /* without the sysroot */
	size_t rank;      /* of several with one name, the lowest wins */
};

struct therock_system {
	struct therock_abi abi;
	const struct therock_machine *machine; /* NULL if it is not known */
	char *interpreter;                     /* without the sysroot; "" if it is not known */
	struct therock_node *loader;           /* NULL if the interpreter is absent */
	char *defaults;                        /* the built-in directories, joined by colons */
	unsigned long glibc_minor;             /* 37 if it is not known */
	char *lib;                             /* $LIB */
	const char *platform;                  /* $PLATFORM */
	therock_list subdirs;                  /* tried in each directory first, best first */
	uint64_t legacy_bits;                  /* the older hwcap bits that ld.so.cache may have */

	struct therock_buffer cache;
	struct therock_cached *cached; /* the entries that this loader would accept */
	size_t cached_count;
	struct therock_map best; /* from a name to one of those */
};

/* Learns about the loader at interpreter, which need not exist. */
therock_status therock_system_new(therock_ctx *ctx, struct therock_view *view,
				  struct therock_abi abi, const char *interpreter,
				  struct therock_system **result);
void therock_system_free(struct therock_system *system);

/* Fills in the entries from system->cache. As in the loader, a damaged cache has none. */
therock_status therock_ld_cache_parse(therock_ctx *ctx, struct therock_system *system);

#endif
