/* SPDX-License-Identifier: MIT */
/*
 * Changing the RUNPATH of a built ELF file. The list may grow, or be added to a file that has none.
 * Files of any class, byte order and machine are handled, in memory that does not grow with them.
 */
#ifndef LIBTHEROCK_PATCH_H
#define LIBTHEROCK_PATCH_H

#include <libtherock/core.h>
#include <libtherock/rpath.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a patch did, or would do. */
typedef struct therock_patch therock_patch;

/*
 * How the new list is made. With a profile, an old entry stays if the file may find a library
 * through it, unless it leads into a build tree; therock-patch(1) has the rules. The log gets a
 * note on each entry that is dropped.
 */
typedef enum therock_patch_mode {
	THEROCK_PATCH_PROFILE = 0,
	THEROCK_PATCH_SET = 1, /* exactly the entries; with none, the list is removed */
	THEROCK_PATCH_ADD = 2, /* the old list, and then those entries that it lacks */
} therock_patch_mode;

enum therock_patch_flags {
	THEROCK_PATCH_DRY_RUN = 1 << 0, /* give the result, or the refusal, and write nothing */
};

typedef struct therock_patch_options {
	size_t size;
	const therock_rpath_options *rpath; /* the profile; its dtags apply in every mode */
	const char *const *entries;         /* to set or add; ends in NULL */
	const char *output;                 /* write this file, and leave the input as it is */
	therock_patch_mode mode;
	uint32_t flags; /* of enum therock_patch_flags */
} therock_patch_options;

/*
 * Gives an executable or a shared library a new list. It writes a new file, reads that back and
 * verifies it, and then renames it; a file that already has the list is not touched. Mode, owner
 * and extended attributes stay, a symbolic link is followed, and other hard links keep the old
 * file, with a note in the log. patch may be NULL. THEROCK_E_UNSUPPORTED if the job cannot be done
 * safely; after any failure the file is as it was.
 */
THEROCK_API therock_status therock_patch_file(therock_ctx *ctx, const char *path,
					      const therock_patch_options *options,
					      therock_patch **patch);

/* Whether the list or its tag differs from the input's. */
THEROCK_API bool therock_patch_changed(const therock_patch *patch);

/* The entries before and after. */
THEROCK_API const therock_list *therock_patch_old_entries(const therock_patch *patch);
THEROCK_API const therock_list *therock_patch_new_entries(const therock_patch *patch);

/* The old entries whose directories the new list does not have. Since 0.2.0. */
THEROCK_API const therock_list *therock_patch_dropped_entries(const therock_patch *patch);

/* The tag of the new list; THEROCK_DTAGS_DEFAULT if there is no list. */
THEROCK_API therock_dtags therock_patch_dtags(const therock_patch *patch);

THEROCK_API void therock_patch_free(therock_patch *patch);

#ifdef __cplusplus
}
#endif

#endif
