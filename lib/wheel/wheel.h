/* SPDX-License-Identifier: MIT */
/*
 * Python wheels: naming, reading, packing and repairing. Only the therock command links this, so
 * that libtherock needs no zip library. The rules of <libtherock/core.h> hold here too.
 */
#ifndef THEROCK_WHEEL_WHEEL_H
#define THEROCK_WHEEL_WHEEL_H

#include <therock.h>

/* Naming */

struct therock_wheel_naming {
	const char *name;
	const char *version;
	const char *suffix; /* follows the version; a wheel without one is a release */
	const char *python; /* "3.12" */
	const char *os;     /* with cpu, a row of platform-tags; this machine's by default */
	const char *cpu;
	const char *platform_tag; /* instead of os and cpu */
	bool free_threaded;
	bool abi3; /* for that Python and every later one */
	bool no_abi;
	bool pure;
};

/* The file name of the wheel, or of the sdist. THEROCK_E_INVALID says which field is wrong. */
therock_status therock_wheel_name(therock_ctx *ctx, const struct therock_wheel_naming *naming,
				  bool sdist, char **file_name);

/* Reading */

typedef struct therock_wheel therock_wheel;

/* The directory that pip installs a member below. */
enum therock_wheel_scheme {
	THEROCK_WHEEL_SITE,    /* site-packages: the root, .data/platlib and .data/purelib */
	THEROCK_WHEEL_SCRIPTS, /* PREFIX/bin */
	THEROCK_WHEEL_DATA,    /* PREFIX */
	THEROCK_WHEEL_HEADERS, /* a directory below PREFIX/include */
};

enum therock_wheel_kind {
	THEROCK_WHEEL_PLAIN,      /* not ELF */
	THEROCK_WHEEL_BINARY,     /* an ELF executable or shared library for a CPU */
	THEROCK_WHEEL_OTHER_ELF,  /* a GPU code object, an object file or a damaged header */
	THEROCK_WHEEL_GPU_BUNDLE, /* an offload bundle, plain or compressed */
};

struct therock_wheel_member {
	char *name; /* in the archive */
	char *path; /* below its scheme's directory: tidy, relative and free of ".." */
	enum therock_wheel_scheme scheme;
	enum therock_wheel_kind kind;
	uint64_t size;
	unsigned mode; /* 0644 or 0755, as pip makes it */
};

/*
 * Opens a wheel. THEROCK_E_FORMAT for a truncated or damaged archive, two members that land in one
 * place, or a name that leaves the tree; THEROCK_E_LIMIT past the limits on members and expansion.
 * A member's checksum is tested when it is extracted or verified.
 */
therock_status therock_wheel_open(therock_ctx *ctx, const char *path, therock_wheel **wheel);

void therock_wheel_free(therock_wheel *wheel);

/* The members that are files, sorted by scheme and path. NULL past the end. */
size_t therock_wheel_count(const therock_wheel *wheel);
const struct therock_wheel_member *therock_wheel_get(const therock_wheel *wheel, size_t index);

/* The one Python that the wheel's tags allow, such as "3.12" or "3.13t"; NULL if there are more. */
const char *therock_wheel_python(const therock_wheel *wheel);

/* Writes a member to a new file, making its directories. Runs of zeros become holes. */
therock_status therock_wheel_extract(therock_ctx *ctx, therock_wheel *wheel, size_t index,
				     const char *path);

enum therock_wheel_fault {
	THEROCK_WHEEL_ALTERED,    /* a member's hash is not the one in RECORD */
	THEROCK_WHEEL_BAD_RECORD, /* RECORD is missing, malformed, or lists too little or much */
	THEROCK_WHEEL_BAD_TAG,    /* the file name, WHEEL and the contents disagree */
};

struct therock_wheel_problem {
	enum therock_wheel_fault fault;
	const char *member; /* the name that it concerns, or NULL for the whole wheel */
	const char *message;
	const char *fix;
};

/* problem lasts until it returns. A failure ends the verification, and is its result. */
typedef therock_status (*therock_wheel_problem_fn)(void *data,
						   const struct therock_wheel_problem *problem);

/*
 * Compares RECORD and the tags with the contents, calling report for each problem. It reads every
 * member that was not extracted before. THEROCK_E_FORMAT if one is damaged.
 */
therock_status therock_wheel_verify(therock_ctx *ctx, therock_wheel *wheel,
				    therock_wheel_problem_fn report, void *data);

/*
 * Whether a file name or SONAME is a library of platform, which is "rocm", "oneapi" or "cuda". It
 * sees through the hash that auditwheel adds, as in libamdhip64-1a2b3c4d.so.6.
 */
therock_status therock_wheel_is_vendor_library(therock_ctx *ctx, const char *platform,
					       const char *file_name, bool *is_vendor);

/* The same, or a library that is not the vendor's but is installed with its platform. */
therock_status therock_wheel_comes_with(therock_ctx *ctx, const char *platform,
					const char *file_name, bool *comes);

/*
 * Appends the names of the libraries that auditwheel would put into the wheel, but must not: those
 * of platform and of a host package. It follows the libraries that this machine has for the wheel.
 */
therock_status therock_wheel_excludes(therock_ctx *ctx, const char *wheel, const char *platform,
				      therock_list *names);

/*
 * Writing. Each wheel is written whole or not at all, and scratch files go to TMPDIR. libzip writes
 * times in the local zone, so set TZ to UTC for bytes that are the same everywhere.
 */

struct therock_wheel_writing {
	const char *directory;              /* is made if it is missing */
	const therock_rpath_options *rpath; /* without a depth, since each file has its own */
	const char *const *excluded;        /* fnmatch(3) patterns for binaries to leave alone */
	therock_list *patched;              /* gets the name of each member whose list changed */
	const char *const *added;           /* entries to follow the profile's; see binaries.h */
	/* If not NULL, it is told of the entries that a member loses. */
	void (*on_dropped)(void *data, const char *member, const therock_list *entries);
	void *data;
};

struct therock_wheel_packing {
	struct therock_wheel_naming naming;
	const char *gpu_platform; /* "rocm", "oneapi", "cuda" or NULL */
	const char *platform_version;
	const char *git_hash;
	const char *const *requirements;
	bool allow_vendor_libraries;
	bool editable; /* write a directory instead of an archive */
};

/* Packs a staged tree, giving each binary the list for its depth. *path is what it wrote. */
therock_status therock_wheel_pack(therock_ctx *ctx, const char *tree,
				  const struct therock_wheel_packing *packing,
				  const struct therock_wheel_writing *writing, char **path);

struct therock_wheel_repairing {
	bool all;           /* every binary gets the list, whatever it needs */
	const char *suffix; /* for the version, unless that has it already */
	const char *const *requirements;
};

/*
 * Writes a copy of a wheel in which each binary that needs the profile's libraries has the list for
 * its depth. *path is what it wrote. Members are reported by their names in the input.
 */
therock_status therock_wheel_repair(therock_ctx *ctx, const char *input,
				    const struct therock_wheel_repairing *repairing,
				    const struct therock_wheel_writing *writing, char **path);

#endif
