/* SPDX-License-Identifier: MIT */
#include "elf/view.h"
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"

#include <fcntl.h>
#include <limits.h>

enum {
	MAX_LINKS = 40,      /* as in Linux */
	MAX_MISSES = 200000, /* past this many nodes, a name that is absent is not remembered */
};

static void free_node(void *value)
{
	struct therock_node *const node = value;

	therock_list_clear(&node->names);
	free(node->source);
	free(node);
}

DEFINE_AUTO(struct therock_node, free_node)

therock_status therock_view_start(therock_ctx *ctx, struct therock_view *view)
{
	view->top = calloc(1, sizeof *view->top + 1);
	if (!view->top)
		return FAIL_MEMORY(ctx);
	view->top->parent = view->top;
	view->top->type = S_IFDIR;
	return therock_strdup(ctx, &view->sysroot, therock_ctx_sysroot(ctx));
}

void therock_view_clear(struct therock_view *view)
{
	therock_map_clear(&view->nodes, free_node);
	free_nodep(&view->top);
	free(view->sysroot);
	free(view->placed);
	*view = (struct therock_view){ 0 };
}

static therock_status look(therock_ctx *ctx, struct therock_node *node)
{
	char target[PATH_MAX];
	struct stat status;

	errno = ENOENT;
	if (node->parent->placed || lstat(node->path, &status) != 0) {
		node->error = errno;
		return THEROCK_OK;
	}
	node->type = status.st_mode & S_IFMT;
	node->device = status.st_dev;
	node->inode = status.st_ino;
	if (node->type != S_IFLNK)
		return THEROCK_OK;

	const ssize_t length = readlink(node->path, target, sizeof target - 1);
	target[length > 0 ? length : 0] = '\0';
	return therock_strdup(ctx, &node->source, target);
}

/* *node is NULL if the path is too long. Without keep, it may also be NULL for an absent name. */
static therock_status child(therock_ctx *ctx, struct therock_view *view, struct therock_node *dir,
			    const char *name, size_t length, bool keep, struct therock_node **node)
{
	// NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a started view has a top
	const size_t start = strlen(dir->path) + 1;
	char path[PATH_MAX];

	*node = NULL;
	view->error = ENAMETOOLONG;
	if (start + length >= sizeof path)
		return THEROCK_OK;
	*stpcpy(path, dir->path) = '/';
	*(char *)mempcpy(path + start, name, length) = '\0';
	*node = therock_map_get(&view->nodes, path);
	if (*node)
		return THEROCK_OK;

	AUTO(free_nodep) struct therock_node *fresh = calloc(1, sizeof *fresh + start + length + 1);
	if (!fresh)
		return FAIL_MEMORY(ctx);
	memcpy(fresh->path, path, start + length);
	fresh->parent = dir;
	TRY(look(ctx, fresh));
	view->error = fresh->error;
	if (!fresh->type && !keep && view->nodes.count > MAX_MISSES)
		return THEROCK_OK;
	TRY(therock_map_add(ctx, &view->nodes, fresh->path, fresh));
	*node = TAKE(fresh);
	return THEROCK_OK;
}

static therock_status walk(therock_ctx *ctx, struct therock_view *view, const char *path,
			   unsigned *links, struct therock_node **at);

static therock_status follow(therock_ctx *ctx, struct therock_view *view, unsigned *links,
			     struct therock_node **at)
{
	const struct therock_node *const link = *at;

	*at = NULL;
	view->error = ELOOP;
	if (++*links > MAX_LINKS)
		return THEROCK_OK;
	*at = link->source[0] == '/' ? view->top : link->parent;
	if (link->source[0] == '/' && therock_path_below(link->path, view->sysroot))
		TRY(walk(ctx, view, view->sysroot, links, at));
	return walk(ctx, view, link->source, links, at);
}

static therock_status walk(therock_ctx *ctx, struct therock_view *view, const char *path,
			   unsigned *links, struct therock_node **at)
{
	while (*at && *path) {
		const size_t length = *path == '/' ? 1 : strcspn(path, "/");

		if ((*at)->type != S_IFDIR) {
			view->error = ENOTDIR;
			*at = NULL;
		} else if (length == 2 && path[0] == '.' && path[1] == '.') {
			*at = strcmp((*at)->path, view->sysroot) == 0 ? *at : (*at)->parent;
		} else if (length > 1 || (*path != '.' && *path != '/')) {
			TRY(child(ctx, view, *at, path, length, false, at));
		}
		if (therock_node_is(*at, S_IFLNK))
			TRY(follow(ctx, view, links, at));
		if (*at && !(*at)->type) {
			view->error = (*at)->error;
			*at = NULL;
		}
		path += length;
	}
	return THEROCK_OK;
}

therock_status therock_view_find(therock_ctx *ctx, struct therock_view *view,
				 struct therock_node *dir, const char *path,
				 struct therock_node **node)
{
	unsigned links = 0;

	*node = dir ? dir : view->top;
	return walk(ctx, view, path, &links, node);
}

therock_status therock_view_find_system(therock_ctx *ctx, struct therock_view *view,
					const char *path, struct therock_node **node)
{
	TRY(therock_view_find(ctx, view, NULL, view->sysroot, node));
	return *node ? therock_view_find(ctx, view, *node, path, node) : THEROCK_OK;
}

therock_status therock_view_find_file(therock_ctx *ctx, struct therock_view *view, const char *path,
				      char **absolute, struct therock_node **node)
{
	TRY(therock_path_dir(ctx, path, absolute));
	TRY(therock_path_absolute(ctx, *absolute, absolute));
	TRY(therock_sprintf(ctx, absolute, "%s/%s", (*absolute)[1] ? *absolute : "",
			    therock_path_base(path)));
	TRY(therock_view_find(ctx, view, NULL, *absolute, node));
	errno = view->error;
	if (!*node)
		return FAIL_ERRNO(ctx, "cannot read %s", path);
	if ((*node)->type != S_IFREG)
		return FAIL(ctx, THEROCK_E_FORMAT, "%s is %s", path,
			    (*node)->type == S_IFDIR ? "a directory" : "not a regular file");
	return THEROCK_OK;
}

therock_status therock_view_names(therock_ctx *ctx, struct therock_node *dir,
				  const therock_list **names)
{
	*names = &dir->names;
	if (dir->listed)
		return THEROCK_OK;
	if (!dir->placed && therock_dir_names(ctx, *dir->path ? dir->path : "/", "*",
					      &dir->names) == THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	dir->listed = true;
	return therock_list_drop_repeats(ctx, &dir->names);
}

static therock_status put(therock_ctx *ctx, struct therock_view *view, struct therock_node *dir,
			  const char *name, mode_t type, struct therock_node **node)
{
	TRY(child(ctx, view, dir, name, strlen(name), true, node));
	if (!*node)
		return FAIL(ctx, THEROCK_E_LIMIT, "%s/%s is too long for a path", dir->path, name);
	(*node)->type = type;
	(*node)->placed = true;
	free(TAKE((*node)->source));
	return therock_list_add(ctx, &dir->names, name);
}

therock_status therock_view_place_dir(therock_ctx *ctx, struct therock_view *view, const char *path,
				      struct therock_node **dir)
{
	AUTO_LIST therock_list names = { 0 };

	TRY(therock_view_find(ctx, view, NULL, path, dir));
	if (*dir && (*dir)->type == S_IFDIR)
		return THEROCK_OK;
	TRY(therock_list_split(ctx, &names, path, '/'));
	*dir = view->top;
	EACH(name, &names) {
		struct therock_node *const parent = *dir;

		TRY(therock_view_find(ctx, view, parent, name, dir));
		if (!*dir || (*dir)->type != S_IFDIR)
			TRY(put(ctx, view, parent, name, S_IFDIR, dir));
	}
	return THEROCK_OK;
}

therock_status therock_view_place(therock_ctx *ctx, struct therock_view *view, const char *path,
				  const char *source)
{
	AUTO_FREE char *above = NULL;
	struct therock_node *node;

	TRY(therock_path_dir(ctx, path, &above));
	TRY(therock_view_place_dir(ctx, view, above, &node));
	TRY(put(ctx, view, node, therock_path_base(path), S_IFREG, &node));
	TRY(GROW(ctx, view->placed, view->placed_count));
	view->placed[view->placed_count++] = node;
	return therock_strdup(ctx, &node->source, source);
}

therock_status therock_view_assume(therock_ctx *ctx, struct therock_view *view, const char *path)
{
	struct therock_node *node;

	TRY(therock_view_find(ctx, view, NULL, path, &node));
	return node && node->placed ? THEROCK_OK : therock_view_place(ctx, view, path, NULL);
}

therock_status therock_view_stand_in(therock_ctx *ctx, struct therock_view *view, const char *name,
				     struct therock_node **node)
{
	*node = therock_map_get(&view->nodes, name);
	if (*node)
		return THEROCK_OK;

	AUTO(free_nodep) struct therock_node *fresh = calloc(1, sizeof *fresh + strlen(name) + 1);
	if (!fresh)
		return FAIL_MEMORY(ctx);
	memcpy(fresh->path, name, strlen(name) + 1);
	fresh->parent = view->top;
	fresh->type = S_IFREG;
	fresh->placed = true;
	TRY(therock_map_add(ctx, &view->nodes, fresh->path, fresh));
	*node = TAKE(fresh);
	return THEROCK_OK;
}

therock_status therock_node_open(therock_ctx *ctx, const struct therock_node *node,
				 const char *name, int *fd, uint64_t *size)
{
	struct stat status;

	*size = 0;
	*fd = open(node->source ? node->source : node->path,
		   O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (*fd < 0 || fstat(*fd, &status) != 0)
		return FAIL_ERRNO(ctx, "cannot read %s", name);
	*size = (uint64_t)status.st_size;
	return THEROCK_OK;
}
