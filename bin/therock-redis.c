/* SPDX-License-Identifier: MIT */
/*
 * therock-redis: passes the library's commands to a Redis server. As a process of its own it keeps
 * hiredis, its SIGPIPE and its blocking name lookups out of the caller's, and can always be killed.
 */
#include "cache/redis-protocol.h"

#include <hiredis.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	/* A server takes 10,000 clients by default, and a job may have more ranks than that. */
	IDLE_MS = 2000,
	/* The library gives up much sooner. This is for when it was killed meanwhile. */
	STUCK_SECONDS = 10,
};

struct words {
	char *text[THEROCK_REDIS_MAX_WORDS];
	size_t size[THEROCK_REDIS_MAX_WORDS];
	int count;
};

static struct words settings;
static redisContext *server;

static void clear(struct words *words)
{
	while (words->count)
		free(words->text[--words->count]);
}

/* Reads words up to a message of another kind. False unless that is the one expected. */
static bool read_words(struct words *words, enum therock_redis_message end)
{
	struct therock_redis_header header;

	while (fread(&header, sizeof header, 1, stdin) == 1) {
		if (header.kind != THEROCK_REDIS_WORD)
			return header.kind == end && words->count;
		if (words->count == THEROCK_REDIS_MAX_WORDS ||
		    header.size > THEROCK_REDIS_MAX_VALUE)
			return false;

		char *const text = calloc(1, (size_t)header.size + 1);
		words->size[words->count] = header.size;
		words->text[words->count++] = text;
		if (!text || fread(text, 1, header.size, stdin) != header.size)
			return false;
	}
	return false;
}

static void answer(enum therock_redis_message kind, const char *data, size_t size)
{
	const struct therock_redis_header header = { kind, (uint32_t)size };

	fwrite(&header, sizeof header, 1, stdout);
	fwrite(data, 1, size, stdout);
	fflush(stdout);
}

static void disconnect(void)
{
	if (server)
		redisFree(server);
	server = NULL;
}

/* With a NULL reason, it is the connection's. */
static bool fail(const char *reason)
{
	if (!reason)
		reason = server ? server->errstr : "out of memory";
	answer(THEROCK_REDIS_FAILURE, reason, strlen(reason));
	disconnect();
	return false;
}

/* The server's own message is not passed on, since it may quote the password. */
static bool check_step(redisReply *reply, const char *refusal)
{
	if (!reply)
		return fail(NULL);

	const bool refused = reply->type == REDIS_REPLY_ERROR;
	const bool crowded = refused && strstr(reply->str, "max number of clients");
	freeReplyObject(reply);
	return !refused || fail(crowded ? "the server has too many clients" : refusal);
}

static bool connect_to_server(void)
{
	const char *const host = settings.text[THEROCK_REDIS_HOST];
	const char *const user = settings.text[THEROCK_REDIS_USER];
	const char *const password = settings.text[THEROCK_REDIS_PASSWORD];
	const char *const database = settings.text[THEROCK_REDIS_DATABASE];
	const int port = (int)strtol(settings.text[THEROCK_REDIS_PORT], NULL, 10);

	server = port ? redisConnect(host, port) : redisConnectUnix(host);
	if (!server || server->err)
		return fail(NULL);
	if (*user && !check_step(redisCommand(server, "AUTH %s %s", user, password),
				 "the server refused the user name or the password"))
		return false;
	if (!*user && *password &&
	    !check_step(redisCommand(server, "AUTH %s", password),
			"the server refused the password"))
		return false;
	return strcmp(database, "0") == 0 ||
	       check_step(redisCommand(server, "SELECT %s", database),
			  "the server has no such database, or needs a password");
}

static void pass_on(const redisReply *reply)
{
	char number[24];

	if (reply->type == REDIS_REPLY_NIL)
		answer(THEROCK_REDIS_NIL, "", 0);
	else if (reply->type == REDIS_REPLY_INTEGER)
		answer(THEROCK_REDIS_VALUE, number,
		       (size_t)snprintf(number, sizeof number, "%lld", reply->integer));
	else if (!reply->str || (size_t)reply->len > THEROCK_REDIS_MAX_VALUE)
		fail("the server's reply is not of the kind that Redis gives");
	else if (reply->type != REDIS_REPLY_ERROR)
		answer(THEROCK_REDIS_VALUE, reply->str, (size_t)reply->len);
	else if (strncmp(reply->str, "NOAUTH", strlen("NOAUTH")) == 0)
		fail("the server needs a password");
	else
		answer(THEROCK_REDIS_ERROR, reply->str, (size_t)reply->len);
}

static redisReply *send_command(const struct words *command)
{
	return redisCommandArgv(server, command->count, (const char **)command->text,
				command->size);
}

static void run(const struct words *command)
{
	redisReply *reply = server ? send_command(command) : NULL;

	/* A connection that was already open may have been closed by a restart. */
	if (!reply) {
		disconnect();
		if (!connect_to_server())
			return;
		reply = send_command(command);
	}
	if (!reply) {
		fail(NULL);
		return;
	}
	pass_on(reply);
	freeReplyObject(reply);
}

/* Or a pipe of the caller's would stay open for as long as we run. */
static void close_inherited(void)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0)
		return;
#endif
	for (int fd = STDERR_FILENO + 1; fd < 4096; fd++)
		close(fd);
}

int main(int argc, char **argv)
{
	struct words command = { 0 };

	if (argc != 2 || strcmp(argv[1], THEROCK_REDIS_PROTOCOL) != 0) {
		fputs("therock-redis: only libtherock runs this program\n", stderr);
		return 2;
	}
	close_inherited();
	/* A core file would hold the password. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	signal(SIGPIPE, SIG_IGN);
	if (!read_words(&settings, THEROCK_REDIS_CONFIGURE) ||
	    settings.count != THEROCK_REDIS_SETTINGS)
		return EXIT_FAILURE;
	while (read_words(&command, THEROCK_REDIS_RUN)) {
		alarm(STUCK_SECONDS);
		run(&command);
		alarm(0);
		clear(&command);
		if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, IDLE_MS) == 0)
			disconnect();
	}
	clear(&command);
	disconnect();
	return EXIT_SUCCESS;
}
