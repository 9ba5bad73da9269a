/* SPDX-License-Identifier: MIT */
/* The findings missing-version and missing-symbol, and a version that a wheel's tag forbids. */
#include "check/blame.h"
#include "check/nearby.h"
#include "check/packages.h"
#include "loader/bind.h"

enum {
	FEW = 5
};

/* The versions of one library that an object needs, by verdict. */
struct versions {
	const char *name; /* that the library was asked for by */
	const struct therock_object *library;
	therock_list missing;
	therock_list forbidden;
	bool unversioned; /* the library defines none */
};

static void clear_versions(struct versions *versions)
{
	therock_list_clear(&versions->missing);
	therock_list_clear(&versions->forbidden);
	*versions = (struct versions){ 0 };
}

/* The highest version of a library that starts as wanted does, such as GLIBCXX_, or NULL. */
static const char *newest_like(const therock_symbols *symbols, const char *wanted)
{
	const struct therock_elf_versions *const all = therock_symbols_versions(symbols);
	const size_t length = strcspn(wanted, "0123456789");
	const char *newest = NULL;

	for (size_t i = 0; i < all->count; i++) {
		const char *const name = all->items[i].name;

		if (!all->items[i].library && !all->items[i].base &&
		    strcspn(name, "0123456789") == length && strncmp(name, wanted, length) == 0 &&
		    (!newest || strverscmp(name, newest) > 0))
			newest = name;
	}
	return newest;
}

static therock_status report_missing_versions(therock_ctx *ctx, struct therock_audit *audit,
					      const struct therock_object *object,
					      const struct versions *versions)
{
	const char *const newest =
		newest_like(versions->library->image->symbols, versions->missing.items[0]);
	AUTO_BLAME struct therock_blame blame = { .library = versions->library };
	AUTO_FREE char *some = NULL;
	AUTO_FREE char *found = NULL;

	TRY(therock_list_some(ctx, &versions->missing, FEW, "", &some));
	TRY(therock_object_describe(ctx, versions->library, &found));
	TRY(therock_blame_versions(ctx, audit, object, &versions->missing, &blame));
	return therock_report_add(
		ctx, audit->report, "missing-version", THEROCK_SEVERITY_ERROR, blame.fix,
		"%s needs %s %s of %s, but %s %s%s%s", therock_object_name(object),
		versions->missing.count == 1 ? "version" : "versions", some, versions->name, found,
		newest                  ? "has versions up to "
		: versions->unversioned ? "has no versions"
					: "has no such version",
		newest ? newest : "", blame.remark ? blame.remark : "");
}

static therock_status report_versions(therock_ctx *ctx, struct therock_audit *audit,
				      const struct therock_object *object,
				      struct versions *versions)
{
	const struct therock_policy *const policy = audit->checker->loader.policy;
	AUTO_FREE char *some = NULL;

	therock_list_sort(&versions->missing, strverscmp);
	therock_list_sort(&versions->forbidden, strverscmp);
	if (versions->missing.count)
		TRY(report_missing_versions(ctx, audit, object, versions));
	/* Each member of a wheel has a report of its own. */
	if (versions->forbidden.count && object == audit->objects[0]) {
		TRY(therock_list_some(ctx, &versions->forbidden, FEW, "", &some));
		TRY(therock_report_add(
			ctx, audit->report, "tag-mismatch", THEROCK_SEVERITY_ERROR,
			policy->version_fix, "%s needs %s of %s, which the tag %s does not allow",
			therock_object_name(object), some, versions->name, policy->name));
	}
	clear_versions(versions);
	return THEROCK_OK;
}

static therock_status check_versions(therock_ctx *ctx, struct therock_audit *audit,
				     const struct therock_object *object)
{
	const struct therock_elf_versions *const all =
		therock_symbols_versions(object->image->symbols);
	AUTO(clear_versions) struct versions versions = { 0 };

	for (size_t i = 0; i < all->count && all->items[i].library; i++) {
		const struct therock_elf_version *const version = &all->items[i];
		const struct therock_object *library;
		const enum therock_verdict verdict =
			therock_closure_judge_version(&audit->closure, object, version, &library);

		if (library != versions.library)
			TRY(report_versions(ctx, audit, object, &versions));
		versions.name = version->library;
		versions.library = library;
		versions.unversioned |= verdict == THEROCK_VERSION_FATAL;
		if (verdict == THEROCK_VERSION_MISSING || verdict == THEROCK_VERSION_FATAL)
			TRY(therock_list_add(ctx, &versions.missing, version->name));
		if (verdict == THEROCK_VERSION_NOT_ALLOWED)
			TRY(therock_list_add(ctx, &versions.forbidden, version->name));
	}
	return report_versions(ctx, audit, object, &versions);
}

/* The symbols of an object that nothing defines. */
struct unbound {
	struct therock_import *items;
	size_t count;
};

static void clear_unbound(struct unbound *unbound)
{
	free(unbound->items);
}

static therock_status note_unbound(therock_ctx *ctx, void *data,
				   const struct therock_import *import)
{
	struct unbound *const unbound = data;

	TRY(GROW(ctx, unbound->items, unbound->count));
	unbound->items[unbound->count++] = *import;
	return THEROCK_OK;
}

/* Drops those that the library called name defines, as the object would find that library. */
static therock_status drop_defined(therock_ctx *ctx, struct therock_closure *closure,
				   struct therock_object *object, const char *name,
				   struct unbound *unbound)
{
	AUTO_FOUND struct therock_found found = { 0 };
	size_t kept = 0;

	TRY(therock_closure_try(ctx, closure, object, name, &found));
	if (!found.image)
		return THEROCK_OK;
	TRY(therock_image_read_symbols(ctx, found.image, found.path));
	for (size_t i = 0; found.image->symbols && i < unbound->count; i++)
		if (!therock_closure_defines(closure, found.image, &unbound->items[i]))
			unbound->items[kept++] = unbound->items[i];
	unbound->count = kept;
	return THEROCK_OK;
}

/* A plugin is known by the symbols that it takes from its host. */
static therock_status drop_hosted(therock_ctx *ctx, struct therock_closure *closure,
				  struct therock_object *object, struct unbound *unbound)
{
	AUTO_LIST therock_list libraries = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < unbound->count; i++) {
		bool hosted = false;

		if (!unbound->items[i].version)
			TRY(therock_host_defines(ctx, unbound->items[i].name, &hosted, &libraries));
		if (!hosted)
			unbound->items[kept++] = unbound->items[i];
	}
	unbound->count = kept;
	for (size_t i = 0; i < libraries.count && unbound->count; i++)
		TRY(drop_defined(ctx, closure, object, libraries.items[i], unbound));
	return THEROCK_OK;
}

static therock_status find_unbound(therock_ctx *ctx, struct therock_closure *closure,
				   struct therock_object *object, struct unbound *unbound)
{
	TRY(therock_closure_bind(ctx, closure, object, note_unbound, unbound));
	if (closure->host || closure->first->image->is_program)
		return THEROCK_OK;
	return drop_hosted(ctx, closure, object, unbound);
}

static therock_status name_unbound(therock_ctx *ctx, const struct unbound *unbound, char **text)
{
	AUTO_BUFFER struct therock_buffer names = { 0 };

	for (size_t i = 0; i < unbound->count && i < FEW; i++) {
		const struct therock_import *const import = &unbound->items[i];

		therock_buffer_printf(&names, "%s%.1000s", i ? ", " : "", import->name);
		if (import->version)
			therock_buffer_printf(&names, "@%.1000s", import->version->name);
	}
	if (unbound->count > FEW)
		therock_buffer_printf(&names, " and %zu more", unbound->count - FEW);
	return therock_buffer_finish(ctx, &names, text);
}

static therock_status check_imports(therock_ctx *ctx, struct therock_audit *audit,
				    struct therock_object *object)
{
	AUTO(clear_unbound) struct unbound unbound = { 0 };
	AUTO_BLAME struct therock_blame blame = { 0 };
	AUTO_FREE char *some = NULL;
	AUTO_FREE char *where = NULL;

	TRY(find_unbound(ctx, &audit->closure, object, &unbound));
	if (unbound.count == 0)
		return THEROCK_OK;
	TRY(name_unbound(ctx, &unbound, &some));
	TRY(therock_blame_symbol(ctx, audit, object, &unbound.items[0], &blame));
	if (blame.library) {
		TRY(therock_object_describe(ctx, blame.library, &where));
		TRY(therock_sprintf(ctx, &where, "; %s is %sexpected in %s",
				    unbound.count == 1 ? "it" : "the first",
				    blame.guessed ? "probably " : "", where));
	}
	return therock_report_add(
		ctx, audit->report, "missing-symbol", THEROCK_SEVERITY_ERROR, blame.fix,
		"%s needs the %s %s, which no loaded library defines%s%s",
		therock_object_name(object), unbound.count == 1 ? "symbol" : "symbols", some,
		where ? where : "", blame.remark ? blame.remark : "");
}

therock_status therock_audit_symbols(therock_ctx *ctx, struct therock_audit *audit)
{
	if (!audit->checker->symbols)
		return THEROCK_OK;
	TRY(therock_closure_read_symbols(ctx, &audit->closure));
	for (size_t i = 0; i < audit->count; i++) {
		struct therock_object *const object = audit->objects[i];

		if (object->image->symbols_problem)
			TRY(therock_report_add(ctx, audit->report, "unloadable",
					       THEROCK_SEVERITY_ERROR, THEROCK_UNLOADABLE_FIX, "%s",
					       object->image->symbols_problem));
		if (!object->image->symbols || (i > 0 && object->preloaded))
			continue;
		TRY(check_versions(ctx, audit, object));
		TRY(check_imports(ctx, audit, object));
	}
	return THEROCK_OK;
}

therock_status therock_closure_stands_alone(therock_ctx *ctx, const struct therock_checker *checker,
					    struct therock_closure *closure, bool *alone)
{
	AUTO(clear_unbound) struct unbound unbound = { 0 };

	*alone = closure->missing == 0;
	if (!*alone || !checker->symbols)
		return THEROCK_OK;
	TRY(therock_closure_read_symbols(ctx, closure));
	for (size_t i = 0; i < closure->count && unbound.count == 0; i++)
		if (closure->objects[i]->image->node->placed)
			TRY(find_unbound(ctx, closure, closure->objects[i], &unbound));
	*alone = unbound.count == 0;
	return THEROCK_OK;
}
