/* SPDX-License-Identifier: MIT */
/* Findings on the checked file's own search list. */
#include "check/audit.h"
#include "core/path.h"
#include "core/text.h"
#include "elf/runpath.h"

enum {
	FEW = 4,
	MAX_TREE_DEPTH = 6, /* how far above an entry the top of its build tree is looked for */
};

struct review {
	struct therock_audit *audit;
	const char *tag;
	therock_list entries;
	therock_list mangled;
	therock_list unsafe;
	therock_list built;
};

static void clear_review(struct review *review)
{
	therock_list_clear(&review->entries);
	therock_list_clear(&review->mangled);
	therock_list_clear(&review->unsafe);
	therock_list_clear(&review->built);
}

/* Whether dir is in a build tree, or in a venv that the file is not installed in. */
static therock_status is_in_tree(therock_ctx *ctx, struct therock_view *view,
				 struct therock_node *dir, const struct therock_node *file,
				 bool *built, bool *installed)
{
	static const char *const marks[] = { "pyvenv.cfg", "CMakeCache.txt", "meson-private" };

	for (int up = 0; up < MAX_TREE_DEPTH && !*built; up++, dir = dir->parent)
		for (size_t i = 0; i < ARRAY_SIZE(marks) && !*built; i++) {
			struct therock_node *mark;

			TRY(therock_view_find(ctx, view, dir, marks[i], &mark));
			*built = mark != NULL;
			*installed = mark && i == 0 && therock_path_below(file->path, dir->path);
		}
	return THEROCK_OK;
}

/*
 * An absolute entry is right in a file that stays on this machine, wherever its user keeps things.
 * So a temporary or a home directory counts only if it is gone, or if the file is in a wheel.
 */
static therock_status is_build_path(therock_ctx *ctx, const struct therock_audit *audit,
				    const char *entry, bool *built)
{
	struct therock_view *const view = &audit->checker->loader.view;
	const struct therock_node *const file = audit->objects[0]->image->node;
	const bool system = therock_path_below(entry, "/usr");
	AUTO_FREE char *path = NULL;
	struct therock_node *dir;
	bool installed = false;

	*built = false;
	if (system ||
	    (audit->subject->expected && therock_list_has(audit->subject->expected, entry)))
		return THEROCK_OK;
	TRY(therock_closure_expand(ctx, &audit->closure, audit->objects[0], entry, &path));
	TRY(therock_view_find(ctx, view, NULL, path, &dir));
	if (!therock_node_is(dir, S_IFDIR) || file->placed) {
		*built = therock_runpath_kind(entry) == THEROCK_RUNPATH_TRANSIENT ||
			 therock_path_below(entry, "/home") || therock_path_below(entry, "/root") ||
			 strstr(entry, "/site-packages");
		return THEROCK_OK;
	}
	TRY(is_in_tree(ctx, view, dir, file, built, &installed));
	*built = !installed && (*built || (therock_runpath_in_build_dir(entry) &&
					   !therock_path_below(entry, "/opt")));
	return THEROCK_OK;
}

static therock_status sort_entry(therock_ctx *ctx, struct review *review, const char *entry)
{
	const enum therock_runpath_kind kind = therock_runpath_kind(entry);
	bool built = kind == THEROCK_RUNPATH_SANDBOX;

	if (kind == THEROCK_RUNPATH_MANGLED)
		return therock_list_add(ctx, &review->mangled, entry);
	if (kind == THEROCK_RUNPATH_UNSAFE)
		return therock_list_add(ctx, &review->unsafe, entry);
	if (kind == THEROCK_RUNPATH_ABSOLUTE || kind == THEROCK_RUNPATH_TRANSIENT)
		TRY(is_build_path(ctx, review->audit, entry, &built));
	return built ? therock_list_add(ctx, &review->built, entry) : THEROCK_OK;
}

static therock_status report_entries(therock_ctx *ctx, const struct review *review)
{
	const struct {
		const therock_list *entries;
		const char *code;
		therock_severity severity;
		const char *what;
		const char *fix;
	} kinds[] = {
		{ &review->mangled, "mangled-origin", THEROCK_SEVERITY_ERROR,
		  "an entry in which make or a shell has damaged $ORIGIN",
		  "link with $(therock-config --rpaths), whose response file needs no quoting, or "
		  "repair the file with 'therock patch'" },
		{ &review->unsafe, "unsafe-path", THEROCK_SEVERITY_ERROR,
		  "an empty or relative entry, so what is loaded depends on the working directory",
		  "start it with $ORIGIN or a slash, or remove it with 'therock patch --set'; an "
		  "unset variable or a stray colon leaves an empty one" },
		{ &review->built, "build-path", THEROCK_SEVERITY_WARNING,
		  "an entry in a sandbox, build tree or venv that other machines will not have",
		  "before you distribute the file, replace the RUNPATH with "
		  "'therock patch' or 'therock wheel repair'" },
	};
	AUTO_FREE char *some = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (kinds[i].entries->count == 0)
			continue;
		TRY(therock_list_some(ctx, kinds[i].entries, FEW, "'", &some));
		TRY(therock_report_add(ctx, review->audit->report, kinds[i].code, kinds[i].severity,
				       kinds[i].fix, "the %s has %s: %s", review->tag,
				       kinds[i].what, some));
	}
	return THEROCK_OK;
}

static therock_status review_entries(therock_ctx *ctx, struct review *review)
{
	/* The loader ignores such a list, so it does no harm of its own. */
	if (review->entries.count == 1 && !*review->entries.items[0])
		return therock_report_add(
			ctx, review->audit->report, "unsafe-path", THEROCK_SEVERITY_WARNING,
			"link with $(therock-config --rpaths), or with no -rpath at all",
			"the %s is empty, as it is after a shell expands a bare $ORIGIN",
			review->tag);
	EACH(entry, &review->entries)
		TRY(sort_entry(ctx, review, entry));
	return report_entries(ctx, review);
}

static size_t place_of(const therock_list *entries, const char *entry)
{
	size_t place = 0;

	while (place < entries->count && strcmp(entries->items[place], entry) != 0)
		place++;
	return place;
}

#define MISMATCH(ctx, review, ...)                                                         \
	therock_report_add(                                                                \
		ctx, (review)->audit->report, "profile-mismatch", THEROCK_SEVERITY_ERROR,  \
		"give the same profile options to 'therock-config --rpaths' as you link, " \
		"or to 'therock patch' or 'therock wheel repair'",                         \
		__VA_ARGS__)

/* The loader takes the first of two equal entries, so that is the one whose place counts. */
static therock_status compare_profile(therock_ctx *ctx, const struct review *review)
{
	const therock_list *const expected = review->audit->subject->expected;
	AUTO_LIST therock_list absent = { 0 };
	AUTO_FREE char *some = NULL;
	const char *early = NULL;
	const char *late = NULL;
	size_t last = 0;

	EACH(entry, expected) {
		const size_t place = place_of(&review->entries, entry);

		if (place == review->entries.count) {
			TRY(therock_list_add(ctx, &absent, entry));
		} else if (place >= last) {
			last = place;
		} else if (!early) {
			early = entry;
			late = review->entries.items[last];
		}
	}
	TRY(therock_list_some(ctx, &absent, FEW, "'", &some));
	if (absent.count)
		TRY(MISMATCH(ctx, review,
			     "%zu of the profile's %zu entries are missing from the %s: %s",
			     absent.count, expected->count, review->tag, some));
	if (early)
		TRY(MISMATCH(ctx, review, "the %s is out of order: the profile has '%s' after '%s'",
			     review->tag, early, late));
	return THEROCK_OK;
}

therock_status therock_audit_lists(therock_ctx *ctx, struct therock_audit *audit)
{
	const struct therock_elf_links *const links = &audit->objects[0]->image->links;
	const bool old = links->rpath && !links->runpath;
	AUTO(clear_review) struct review review = { audit, .tag = old ? "RPATH" : "RUNPATH" };

	TRY(therock_entries_split(ctx, audit->subject->name, old ? links->rpath : links->runpath,
				  &review.entries));
	TRY(review_entries(ctx, &review));
	if (!audit->subject->expected)
		return THEROCK_OK;
	if (review.entries.count &&
	    audit->checker->dtags == (old ? THEROCK_DTAGS_RUNPATH : THEROCK_DTAGS_RPATH))
		TRY(MISMATCH(
			ctx, &review,
			"the search list is stored as %s, not with the dynamic tag that was asked for",
			review.tag));
	return compare_profile(ctx, &review);
}
