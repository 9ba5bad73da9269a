/* SPDX-License-Identifier: MIT */
/*
 * What the library and the program therock-redis say to each other, over a socket that is the
 * program's standard input and output. A message is a header and that many bytes. The library sends
 * words and then CONFIGURE, once; then, any number of times, words and RUN, which gets one reply.
 */
#ifndef THEROCK_CACHE_REDIS_PROTOCOL_H
#define THEROCK_CACHE_REDIS_PROTOCOL_H

#include <stdint.h>

#define THEROCK_REDIS_PROGRAM "therock-redis"
/* Its only argument. Raise it when a message changes. */
#define THEROCK_REDIS_PROTOCOL "1"

#define THEROCK_REDIS_MAX_VALUE (32U << 20)
#define THEROCK_REDIS_MAX_WORDS 8

enum therock_redis_message {
	THEROCK_REDIS_WORD = 1,
	THEROCK_REDIS_CONFIGURE,
	THEROCK_REDIS_RUN,
	/* The replies. */
	THEROCK_REDIS_VALUE, /* a string, a status, or a number in decimal */
	THEROCK_REDIS_NIL,
	THEROCK_REDIS_ERROR,   /* the server refused this command */
	THEROCK_REDIS_FAILURE, /* there is no connection; why */
};

/* The words of CONFIGURE. Those that do not apply are empty. */
enum therock_redis_setting {
	THEROCK_REDIS_HOST,
	THEROCK_REDIS_PORT, /* 0 if the host is a Unix socket */
	THEROCK_REDIS_USER,
	THEROCK_REDIS_PASSWORD,
	THEROCK_REDIS_DATABASE,
	THEROCK_REDIS_SETTINGS,
};

struct therock_redis_header {
	uint32_t kind;
	uint32_t size;
};

#endif
