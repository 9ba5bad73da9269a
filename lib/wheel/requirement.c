/* SPDX-License-Identifier: MIT */
/* Requirements by PEP 508: NAME[EXTRA,...] VERSIONS or @ URL, and then ; MARKER. */
#include "core/text.h"
#include "wheel/metadata.h"

struct scanner {
	therock_ctx *ctx;
	const char *at;
	therock_list *extras;
	therock_status status;
};

/* A variable's name, or a string without its quotes. */
struct value {
	const char *text;
	size_t size;
	bool quoted;
};

static const char *const comparisons[] = { "===", "==", "~=", "!=", "<=", ">=", "<", ">", NULL };

static const char *skip_blanks(struct scanner *scanner)
{
	return scanner->at += strspn(scanner->at, " \t");
}

static bool take(struct scanner *scanner, const char *token)
{
	const char *const rest = therock_after(skip_blanks(scanner), token);

	if (!rest || (strspn(token, LOWER_CASE) && strspn(rest, ALPHANUMERIC "_")))
		return false;
	scanner->at = rest;
	return true;
}

static const char *take_any(struct scanner *scanner, const char *const *tokens)
{
	while (*tokens && !take(scanner, *tokens))
		tokens++;
	return *tokens;
}

static bool take_name(struct scanner *scanner)
{
	const size_t length = therock_project_name_length(skip_blanks(scanner));

	scanner->at += length;
	return length;
}

static bool take_extras(struct scanner *scanner)
{
	if (!take(scanner, "[") || take(scanner, "]"))
		return true;
	do
		if (!take_name(scanner))
			return false;
	while (take(scanner, ","));
	return take(scanner, "]");
}

static bool take_version(struct scanner *scanner, const char *comparison)
{
	size_t length = strspn(skip_blanks(scanner), ALPHANUMERIC "-_.*+!");
	const char *const start = scanner->at;
	AUTO_FREE char *version = NULL;

	scanner->at += length;
	if (strcmp(comparison, "===") == 0)
		return length;
	if (length > 2 && therock_after(scanner->at - 2, ".*") && strchr("=!", *comparison))
		length -= 2;

	therock_status status = therock_sprintf(scanner->ctx, &version, "%.*s", (int)length, start);
	if (status == THEROCK_OK)
		status = therock_version_normalise(scanner->ctx, version, &version);
	scanner->status = status == THEROCK_E_INVALID ? THEROCK_OK : status;
	return status == THEROCK_OK;
}

static bool take_versions(struct scanner *scanner)
{
	const bool bracketed = take(scanner, "(");

	for (const char *comparison; (comparison = take_any(scanner, comparisons));) {
		if (!take_version(scanner, comparison))
			return false;
		if (!take(scanner, ","))
			break;
	}
	return !bracketed || take(scanner, ")");
}

static bool take_url(struct scanner *scanner)
{
	const size_t length = strcspn(skip_blanks(scanner), " \t");

	scanner->at += length;
	return length;
}

static bool take_value(struct scanner *scanner, struct value *value)
{
	static const char *const variables[] = {
		"extra",
		"implementation_name",
		"implementation_version",
		"os_name",
		"platform_machine",
		"platform_python_implementation",
		"platform_release",
		"platform_system",
		"platform_version",
		"python_full_version",
		"python_version",
		"sys_platform",
		NULL,
	};
	const char quote = *skip_blanks(scanner);
	const char *const end =
		quote == '"' || quote == '\'' ? strchr(scanner->at + 1, quote) : NULL;

	if (!end) {
		*value = (struct value){ .text = take_any(scanner, variables) };
		return value->text;
	}
	*value = (struct value){ scanner->at + 1, (size_t)(end - scanner->at - 1), true };
	scanner->at = end + 1;
	return true;
}

static bool note_extra(struct scanner *scanner, struct value variable, struct value name)
{
	if (variable.quoted || strcmp(variable.text, "extra") != 0 || !name.quoted)
		return true;
	if (!name.size || therock_project_name_length(name.text) != name.size)
		return false;
	scanner->status =
		therock_list_addf(scanner->ctx, scanner->extras, "%.*s", (int)name.size, name.text);
	return scanner->status == THEROCK_OK;
}

static bool take_test(struct scanner *scanner)
{
	struct value left;
	struct value right;

	if (!take_value(scanner, &left))
		return false;
	if (!take_any(scanner, comparisons) && !take(scanner, "in") &&
	    !(take(scanner, "not") && take(scanner, "in")))
		return false;
	return take_value(scanner, &right) && note_extra(scanner, left, right) &&
	       note_extra(scanner, right, left);
}

static bool take_marker(struct scanner *scanner)
{
	size_t open = 0;

	do {
		while (take(scanner, "("))
			open++;
		if (!take_test(scanner))
			return false;
		while (open && take(scanner, ")"))
			open--;
	} while (take(scanner, "and") || take(scanner, "or"));
	return !open;
}

static bool is_one_line(const char *text)
{
	for (; *text; text++)
		if ((*text < ' ' && *text != '\t') || *text > '~')
			return false;
	return true;
}

therock_status therock_requirement_check(therock_ctx *ctx, const char *requirement,
					 therock_list *extras)
{
	struct scanner scanner = { ctx, requirement, extras, THEROCK_OK };

	if (is_one_line(requirement) && take_name(&scanner) && take_extras(&scanner) &&
	    (take(&scanner, "@") ? take_url(&scanner) : take_versions(&scanner)) &&
	    (!take(&scanner, ";") || take_marker(&scanner)) && !*skip_blanks(&scanner))
		return THEROCK_OK;
	TRY(scanner.status);
	return FAIL(ctx, THEROCK_E_INVALID,
		    "'%s' is not a requirement (PEP 508)\n"
		    "  write it like 'numpy>=1.26' or 'rocm[libraries]==7.10.*', and give "
		    "--requires once for each",
		    requirement);
}
