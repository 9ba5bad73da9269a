/* SPDX-License-Identifier: MIT */
/* Versions by PEP 440: [N!]N(.N)*[{a|b|rc}N][.postN][.devN][+LOCAL], and its other spellings. */
#include "core/buffer.h"
#include "core/text.h"
#include "wheel/name.h"

struct spelling {
	const char *given;
	const char *normal;
};

/* A word comes before the words that start it. */
static const struct spelling pre_release[] = {
	{ "alpha", "a" }, { "a", "a" },   { "beta", "b" }, { "b", "b" }, { "preview", "rc" },
	{ "pre", "rc" },  { "rc", "rc" }, { "c", "rc" },   { 0 },
};
static const struct spelling post_release[] = {
	{ "post", ".post" }, { "rev", ".post" }, { "r", ".post" }, { 0 }
};
static const struct spelling development[] = { { "dev", ".dev" }, { 0 } };

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_separator(char c)
{
	return c == '.' || c == '-' || c == '_';
}

/* Copies the digits at *at, if any, without leading zeros. Numbers may be of any length. */
static void take_number(const char **at, struct therock_buffer *out)
{
	const char *const end = *at + strspn(*at, DIGITS);
	const char *const start = *at + strspn(*at, "0");

	if (start == end)
		therock_buffer_puts(out, "0");
	else
		therock_buffer_add(out, start, (size_t)(end - start));
	*at = end;
}

static bool take_release(const char **at, struct therock_buffer *out)
{
	const char *const after_epoch = *at + strspn(*at, DIGITS);

	if (is_digit(**at) && *after_epoch == '!') {
		if (*at + strspn(*at, "0") != after_epoch) {
			take_number(at, out);
			therock_buffer_puts(out, "!");
		}
		*at = after_epoch + 1;
	}
	if (!is_digit(**at))
		return false;
	for (take_number(at, out); **at == '.' && is_digit((*at)[1]); take_number(at, out))
		therock_buffer_add(out, (*at)++, 1);
	return true;
}

static void take_stage(const char **at, const struct spelling *words, struct therock_buffer *out)
{
	for (; words->given; words++) {
		const char *const rest = therock_after(*at + is_separator(**at), words->given);

		if (rest) {
			*at = rest + is_separator(*rest);
			therock_buffer_puts(out, words->normal);
			take_number(at, out);
			return;
		}
	}
}

static bool take_local(const char **at, struct therock_buffer *out)
{
	const char *joint = "+";

	do {
		const size_t length = strspn(++*at, DIGITS LOWER_CASE);

		if (!length)
			return false;
		therock_buffer_puts(out, joint);
		joint = ".";
		if (strspn(*at, DIGITS) == length) {
			take_number(at, out);
		} else {
			therock_buffer_add(out, *at, length);
			*at += length;
		}
	} while (is_separator(**at));
	return true;
}

static bool take_version(const char *at, struct therock_buffer *out)
{
	at += *at == 'v';
	if (!take_release(&at, out))
		return false;
	take_stage(&at, pre_release, out);
	if (at[0] == '-' && is_digit(at[1])) {
		at++;
		therock_buffer_puts(out, ".post");
		take_number(&at, out);
	} else {
		take_stage(&at, post_release, out);
	}
	take_stage(&at, development, out);
	return (*at != '+' || take_local(&at, out)) && !*at;
}

therock_status therock_version_normalise(therock_ctx *ctx, const char *version, char **normal)
{
	AUTO_BUFFER struct therock_buffer out = { 0 };
	AUTO_FREE char *text = NULL;

	TRY(therock_strdup(ctx, &text, version));
	therock_lower(text);
	if (!take_version(therock_trim(text), &out))
		return FAIL(ctx, THEROCK_E_INVALID,
			    "'%s' is not a version that Python accepts (PEP 440)\n"
			    "  write it like 1.2.0, 1.2.0rc1 or 1.2.0.dev20260105+rocm7.1",
			    version);
	return therock_buffer_finish(ctx, &out, normal);
}

/* Cuts a version in the normal form at its '+', and gives what followed. */
static const char *cut_local(char *version)
{
	char *const plus = strchr(version, '+');

	if (!plus)
		return "";
	*plus = '\0';
	return plus + 1;
}

static bool ends_with_parts(const char *local, const char *parts)
{
	const size_t before = strlen(local) - strlen(parts);

	return therock_ends_with(local, parts) && (!before || !*parts || local[before - 1] == '.');
}

therock_status therock_version_add_suffix(therock_ctx *ctx, const char *version, const char *suffix,
					  char **result)
{
	AUTO_FREE char *old = NULL;
	AUTO_FREE char *added = NULL;
	AUTO_FREE char *joined = NULL;

	TRY(therock_version_normalise(ctx, version, &old));
	TRY(therock_sprintf(ctx, &added, "0%s", suffix));

	const therock_status status = therock_version_normalise(ctx, added, &added);
	if (status == THEROCK_E_NO_MEMORY)
		return status;
	if (status != THEROCK_OK || is_digit(*suffix) || *suffix == '!')
		return FAIL(ctx, THEROCK_E_INVALID,
			    "'%s' is not a valid version suffix (PEP 440)\n"
			    "  write it like .dev20260105, rc1 or +rocm7.1",
			    suffix);

	const char *const local = cut_local(old);
	const char *added_local = cut_local(added);
	const char *stage = added + strlen("0");
	if (strpbrk(stage, LOWER_CASE) && therock_ends_with(old, stage))
		stage = "";
	if (ends_with_parts(local, added_local))
		added_local = "";
	TRY(therock_sprintf(ctx, &joined, "%s%s%s%s%s%s", old, stage,
			    *local || *added_local ? "+" : "", local,
			    *local && *added_local ? "." : "", added_local));
	return therock_version_normalise(ctx, joined, result);
}
