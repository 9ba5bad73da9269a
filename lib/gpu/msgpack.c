/* SPDX-License-Identifier: MIT */
#include "gpu/msgpack.h"
#include "elf/file.h"

enum type {
	BAD,
	NUMBER,
	TEXT,
	ARRAY,
	MAP,
	OTHER
};

struct value {
	enum type type;
	uint64_t number; /* or the length */
	const char *text;
};

/* For the bytes 0xc0 to 0xdf: the width of the number that follows, and of fixed data after it. */
static const struct form {
	enum type type;
	uint8_t width;
	uint8_t fixed;
} forms[32] = {
	{ OTHER, 0, 0 },  { BAD, 0, 0 },    { OTHER, 0, 0 },  { OTHER, 0, 0 },  /* nil, booleans */
	{ OTHER, 1, 0 },  { OTHER, 2, 0 },  { OTHER, 4, 0 },                    /* binary */
	{ OTHER, 1, 1 },  { OTHER, 2, 1 },  { OTHER, 4, 1 },                    /* extensions */
	{ OTHER, 0, 4 },  { OTHER, 0, 8 },                                      /* floats */
	{ NUMBER, 1, 0 }, { NUMBER, 2, 0 }, { NUMBER, 4, 0 }, { NUMBER, 8, 0 }, /* unsigned */
	{ NUMBER, 1, 0 }, { NUMBER, 2, 0 }, { NUMBER, 4, 0 }, { NUMBER, 8, 0 }, /* signed */
	{ OTHER, 0, 2 },  { OTHER, 0, 3 },  { OTHER, 0, 5 },  { OTHER, 0, 9 },  /* extensions */
	{ OTHER, 0, 17 }, { TEXT, 1, 0 },   { TEXT, 2, 0 },   { TEXT, 4, 0 },
	{ ARRAY, 2, 0 },  { ARRAY, 4, 0 },  { MAP, 2, 0 },    { MAP, 4, 0 },
};

static const uint8_t *take(struct therock_msgpack *in, uint64_t size)
{
	in->failed |= size > in->left;
	if (in->failed)
		return NULL;
	in->at += size;
	in->left -= (size_t)size;
	return in->at - size;
}

static struct value start_of(struct therock_msgpack *in, uint8_t first)
{
	if (first < 0x80)
		return (struct value){ NUMBER, first, NULL };
	if (first < 0xa0)
		return (struct value){ first < 0x90 ? MAP : ARRAY, first & 0x0f, NULL };
	if (first < 0xc0)
		return (struct value){ TEXT, first & 0x1f, NULL };
	if (first >= 0xe0)
		return (struct value){ OTHER, 0, NULL };

	const struct form *const form = &forms[first - 0xc0];
	const uint8_t *const number = take(in, form->width);
	return (struct value){ form->type,
			       number ? therock_number_at(number, form->width, true) + form->fixed
				      : 0,
			       NULL };
}

/* Takes a value; of an array or a map, only the count. */
static struct value next(struct therock_msgpack *in)
{
	const uint8_t *const first = take(in, 1);
	struct value value = first ? start_of(in, *first) : (struct value){ BAD, 0, NULL };

	if (value.type == TEXT || value.type == OTHER)
		value.text = (const char *)take(in, value.number);
	in->failed |= value.type == BAD ||
		      ((value.type == ARRAY || value.type == MAP) && value.number > in->left);
	return in->failed ? (struct value){ BAD, 0, "" } : value;
}

static struct value expect(struct therock_msgpack *in, enum type type)
{
	const struct value value = next(in);

	in->failed |= value.type != type;
	return in->failed ? (struct value){ BAD, 0, "" } : value;
}

size_t therock_msgpack_map(struct therock_msgpack *in)
{
	return (size_t)expect(in, MAP).number;
}

size_t therock_msgpack_array(struct therock_msgpack *in)
{
	return (size_t)expect(in, ARRAY).number;
}

uint64_t therock_msgpack_number(struct therock_msgpack *in)
{
	return expect(in, NUMBER).number;
}

therock_status therock_msgpack_text(therock_ctx *ctx, struct therock_msgpack *in, char **text)
{
	const struct value value = expect(in, TEXT);

	free(*text);
	*text = strndup(value.text, (size_t)value.number);
	return *text ? THEROCK_OK : FAIL_MEMORY(ctx);
}

therock_status therock_msgpack_texts(therock_ctx *ctx, struct therock_msgpack *in,
				     therock_list *texts)
{
	size_t count = therock_msgpack_array(in);

	in->failed |= count > THEROCK_MSGPACK_MAX_ITEMS;
	for (; count && !in->failed; count--) {
		char *text = NULL;

		TRY(therock_msgpack_text(ctx, in, &text));
		TRY(therock_list_adopt(ctx, texts, text));
	}
	return THEROCK_OK;
}

bool therock_msgpack_key(struct therock_msgpack *in, const char *key)
{
	struct therock_msgpack ahead = *in;
	const struct value value = next(&ahead);

	if (value.type != TEXT || value.number != strlen(key) ||
	    memcmp(value.text, key, strlen(key)) != 0)
		return false;
	*in = ahead;
	return true;
}

void therock_msgpack_skip(struct therock_msgpack *in, uint64_t count)
{
	for (; count && !in->failed; count--) {
		const struct value value = next(in);

		if (value.type == ARRAY || value.type == MAP)
			count += value.type == MAP ? 2 * value.number : value.number;
	}
}

bool therock_msgpack_find(struct therock_msgpack *in, const char *key)
{
	for (size_t count = therock_msgpack_map(in); count && !in->failed; count--) {
		if (therock_msgpack_key(in, key))
			return true;
		therock_msgpack_skip(in, 2);
	}
	return false;
}
