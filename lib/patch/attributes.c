/* SPDX-License-Identifier: MIT */
/* A patched file is a new inode, which has to be given all that the old one had. */
#include "patch/attributes.h"

#include <linux/limits.h>
#include <sys/xattr.h>

#define ACCESS_LIST "system.posix_acl_access"

static therock_status cannot_keep(therock_ctx *ctx, const char *name, const char *what)
{
	const therock_status status = FAIL_ERRNO(ctx, "cannot keep the %s of %s", what, name);

	return FAIL(ctx, status,
		    "%s\n  patch it as its owner or as root, or write the result to another file",
		    therock_error_message(ctx));
}

/* These sign the old bytes, and the kernel makes them anew. */
static bool is_signature(const char *attribute)
{
	return strcmp(attribute, "security.ima") == 0 || strcmp(attribute, "security.evm") == 0;
}

static bool copy_attribute(int from, int to, const char *attribute, char *wanted, char *present)
{
	const ssize_t size = fgetxattr(from, attribute, wanted, XATTR_SIZE_MAX);

	if (size < 0)
		return errno == ENODATA;
	/* A security label is often right already, where it may not be set. */
	if (fgetxattr(to, attribute, present, XATTR_SIZE_MAX) == size &&
	    memcmp(wanted, present, (size_t)size) == 0)
		return true;
	return fsetxattr(to, attribute, wanted, (size_t)size, 0) == 0;
}

static therock_status copy_extended(therock_ctx *ctx, const char *name, int from, int to)
{
	AUTO_FREE char *names = malloc(XATTR_LIST_MAX + 2 * XATTR_SIZE_MAX);
	bool has_access_list = false;

	if (!names)
		return FAIL_MEMORY(ctx);

	char *const wanted = names + XATTR_LIST_MAX;
	char *const present = wanted + XATTR_SIZE_MAX;
	const ssize_t size = flistxattr(from, names, XATTR_LIST_MAX);
	if (size < 0)
		return errno == ENOTSUP ? THEROCK_OK : cannot_keep(ctx, name, "attributes");
	/* The new file may have inherited an access list from its directory. */
	fremovexattr(to, ACCESS_LIST);
	for (const char *at = names; at < names + size; at += strlen(at) + 1) {
		if (strcmp(at, ACCESS_LIST) == 0)
			has_access_list = true;
		else if (!is_signature(at) && !copy_attribute(from, to, at, wanted, present))
			return cannot_keep(ctx, name, at);
	}
	/* It comes last, since it may take away our right to set the others. */
	if (has_access_list && !copy_attribute(from, to, ACCESS_LIST, wanted, present))
		return cannot_keep(ctx, name, "access list");
	return THEROCK_OK;
}

therock_status therock_patch_copy_attributes(therock_ctx *ctx, const char *name, int from,
					     const struct stat *status, int to)
{
	struct stat fresh;

	/* The owner comes first: changing it clears the setuid bit and the capabilities. */
	if (fstat(to, &fresh) != 0 ||
	    ((fresh.st_uid != status->st_uid || fresh.st_gid != status->st_gid) &&
	     fchown(to, status->st_uid, status->st_gid) != 0))
		return cannot_keep(ctx, name, "owner");
	TRY(copy_extended(ctx, name, from, to));
	if (fchmod(to, status->st_mode & ALLPERMS) != 0)
		return cannot_keep(ctx, name, "mode");
	return THEROCK_OK;
}
