/* SPDX-License-Identifier: MIT */
#include "wheel/record.h"
#include "core/text.h"

#include <inttypes.h>
#include <nettle/base64.h>
#include <nettle/version.h>

enum {
	FIELDS = 3
};

/* Unquotes and ends the field at *at, moving past it. Gives the character that followed it. */
static char take_field(char **at)
{
	char *out = *at;
	char *in = *at;
	bool quoted = *in == '"';

	for (in += quoted; *in && (quoted || !strchr(",\r\n", *in)); in++) {
		if (quoted && *in == '"' && in[1] != '"') {
			quoted = false;
			continue;
		}
		in += quoted && *in == '"';
		*out++ = *in;
	}

	const char end = *in;
	*at = in + (end == '\r' && in[1] == '\n' ? 2 : end != '\0');
	*out = '\0';
	return end;
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct therock_wheel_record_row *)left)->name,
		      ((const struct therock_wheel_record_row *)right)->name);
}

therock_status therock_wheel_record_parse(therock_ctx *ctx, char *text,
					  struct therock_wheel_record *record)
{
	for (unsigned line = 1; *text; line++) {
		char *fields[FIELDS] = { 0 };
		size_t count = 0;

		do {
			if (count++ < FIELDS)
				fields[count - 1] = text;
		} while (take_field(&text) == ',');
		if (count != FIELDS) {
			if (!record->bad_line && (count > 1 || *therock_trim(fields[0])))
				record->bad_line = line;
			continue;
		}
		if (record->count == 2 * THEROCK_WHEEL_MAX_MEMBERS)
			return FAIL(ctx, THEROCK_E_LIMIT,
				    "RECORD has more than the limit of %zu lines", record->count);
		TRY(GROW(ctx, record->rows, record->count));
		record->rows[record->count++] = (struct therock_wheel_record_row){
			fields[0],
			therock_trim(fields[1]),
			therock_trim(fields[2]),
		};
	}
	if (record->count)
		qsort(record->rows, record->count, sizeof *record->rows, by_name);
	return THEROCK_OK;
}

const struct therock_wheel_record_row *
therock_wheel_record_find(const struct therock_wheel_record *record, const char *name)
{
	const struct therock_wheel_record_row key = { .name = name };

	return record->count ? bsearch(&key, record->rows, record->count, sizeof key, by_name)
			     : NULL;
}

void therock_wheel_record_add(struct therock_buffer *text, const char *name, const char *hash,
			      uint64_t size)
{
	const char *const quote = strpbrk(name, ",\"\r\n") ? "\"" : "";

	therock_buffer_puts(text, quote);
	for (const char *at = name; *at; at++)
		therock_buffer_add(text, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
	if (hash)
		therock_buffer_printf(text, "%s,%s,%" PRIu64 "\n", quote, hash, size);
	else
		therock_buffer_printf(text, "%s,,\n", quote);
}

const struct nettle_hash *therock_hash_method(const char *hash)
{
	const struct nettle_hash *const methods[] = { &nettle_sha256, &nettle_sha384,
						      &nettle_sha512 };

	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		const char *const rest = therock_after(hash, methods[i]->name);

		if (rest && *rest == '=')
			return methods[i];
	}
	return NULL;
}

void therock_hasher_start(struct therock_hasher *hasher, const struct nettle_hash *method)
{
	hasher->method = method ? method : &nettle_sha256;
	hasher->method->init(&hasher->state);
}

void therock_hasher_add(struct therock_hasher *hasher, const void *data, size_t size)
{
	hasher->method->update(&hasher->state, size, data);
}

therock_status therock_hasher_finish(therock_ctx *ctx, struct therock_hasher *hasher, char **hash)
{
	char text[2 * SHA512_DIGEST_SIZE];
	uint8_t digest[SHA512_DIGEST_SIZE];
	struct base64_encode_ctx encoder;

#if NETTLE_VERSION_MAJOR >= 4
	hasher->method->digest(&hasher->state, digest);
#else
	hasher->method->digest(&hasher->state, hasher->method->digest_size, digest);
#endif
	base64url_encode_init(&encoder);

	size_t length = base64_encode_update(&encoder, text, hasher->method->digest_size, digest);
	length += base64_encode_final(&encoder, text + length);
	while (text[length - 1] == '=')
		length--;
	return therock_sprintf(ctx, hash, "%s=%.*s", hasher->method->name, (int)length, text);
}
