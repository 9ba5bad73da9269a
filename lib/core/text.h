/* SPDX-License-Identifier: MIT */
/* Small jobs on text. All are ASCII, whatever the caller's locale. */
#ifndef THEROCK_CORE_TEXT_H
#define THEROCK_CORE_TEXT_H

#include "core/buffer.h"
#include "core/list.h"

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define ALPHANUMERIC DIGITS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* What follows prefix in text, or NULL if text does not start with it. */
const char *therock_after(const char *text, const char *prefix);
bool therock_ends_with(const char *text, const char *suffix);

/* Whether text is not empty and has only characters of set. */
bool therock_made_of(const char *text, const char *set);

/* Cuts blanks and line ends from both ends, in place. */
char *therock_trim(char *text);
void therock_lower(char *text);

/* Whether two names differ only in letter case and in '-' for '_'. */
bool therock_same_name(const char *a, const char *b);

/* Reads text that is wholly a decimal number of at most max. */
bool therock_parse_number(const char *text, uint64_t max, uint64_t *number);

/*
 * Moves *text past a UTF-8 byte order mark. THEROCK_E_FORMAT, naming the file as name, for UTF-16,
 * UTF-32 or a NUL byte.
 */
therock_status therock_text_check(therock_ctx *ctx, const char *name, const char **text,
				  size_t *size);

/* Sets the message "unknown WHAT 'name'", with the nearest valid name or else all of them. */
void therock_error_set_unknown(therock_ctx *ctx, const char *what, const char *name,
			       const therock_list *valid);
#define FAIL_UNKNOWN(ctx, what, name, valid) \
	(therock_error_set_unknown(ctx, what, name, valid), THEROCK_E_INVALID)

/* Appends one word for a shell, quoted if it has to be; with for_make, for a Makefile's recipe. */
void therock_put_quoted(struct therock_buffer *text, const char *word, bool for_make);

#endif
