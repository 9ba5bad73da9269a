/* SPDX-License-Identifier: MIT */
/*
 * The file system as the loader would see it. Each name is looked up once. Links and ".." do not
 * lead out of the sysroot, and files can be made to appear where they are not. Every path is
 * absolute and includes the sysroot.
 */
#ifndef THEROCK_ELF_VIEW_H
#define THEROCK_ELF_VIEW_H

#include "core/list.h"
#include "core/map.h"

#include <sys/stat.h>

struct therock_node {
	struct therock_node *parent;
	mode_t type; /* S_IFREG and so on; 0 if nothing is there */
	int error;   /* why nothing is there */
	dev_t device;
	ino_t inode;
	bool placed;        /* it is not on the disk at path */
	bool listed;        /* names has those on the disk too */
	char *source;       /* what a link holds, or the file that has a placed file's content */
	therock_list names; /* in a directory */
	char path[];        /* with no link in it; "" for the root */
};

struct therock_view {
	struct therock_map nodes;
	struct therock_node *top;
	char *sysroot;
	int error; /* why the last search found nothing */
	struct therock_node **placed;
	size_t placed_count;
};

#define AUTO_VIEW AUTO(therock_view_clear)

therock_status therock_view_start(therock_ctx *ctx, struct therock_view *view);
void therock_view_clear(struct therock_view *view);

/*
 * Follows path, from dir or else from the top. *node is never a link, and is NULL, which is no
 * error, if nothing is there.
 */
therock_status therock_view_find(therock_ctx *ctx, struct therock_view *view,
				 struct therock_node *dir, const char *path,
				 struct therock_node **node);

/* The same for a path of the system, such as "/etc/ld.so.cache", which lacks the sysroot. */
therock_status therock_view_find_system(therock_ctx *ctx, struct therock_view *view,
					const char *path, struct therock_node **node);

/* Finds the regular file that a user named, or fails. *absolute keeps the links in path. */
therock_status therock_view_find_file(therock_ctx *ctx, struct therock_view *view, const char *path,
				      char **absolute, struct therock_node **node);

/* The names in a directory; none if it cannot be read. */
therock_status therock_view_names(therock_ctx *ctx, struct therock_node *dir,
				  const therock_list **names);

/*
 * Makes the file source appear at path, with any directories that are missing; nothing is written.
 * Without a source it is a stand-in: a library for any machine that needs no other.
 */
therock_status therock_view_place(therock_ctx *ctx, struct therock_view *view, const char *path,
				  const char *source);

/* Places a stand-in at path, unless a file was placed there already. */
therock_status therock_view_assume(therock_ctx *ctx, struct therock_view *view, const char *path);

/* A stand-in that is in no directory. Its path is just name, which has no slash. */
therock_status therock_view_stand_in(therock_ctx *ctx, struct therock_view *view, const char *name,
				     struct therock_node **node);

/* Makes only a directory appear. */
therock_status therock_view_place_dir(therock_ctx *ctx, struct therock_view *view, const char *path,
				      struct therock_node **dir);

/* Opens a regular file that is no stand-in. Messages call it name. */
therock_status therock_node_open(therock_ctx *ctx, const struct therock_node *node,
				 const char *name, int *fd, uint64_t *size);

static inline bool therock_node_is(const struct therock_node *node, mode_t type)
{
	return node && node->type == type;
}

static inline bool therock_node_is_stand_in(const struct therock_node *node)
{
	return node->placed && !node->source;
}

static inline bool therock_node_same(const struct therock_node *a, const struct therock_node *b)
{
	return a == b ||
	       (!a->placed && !b->placed && a->inode == b->inode && a->device == b->device);
}

#endif
