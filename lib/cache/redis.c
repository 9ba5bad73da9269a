/* SPDX-License-Identifier: MIT */
#include "cache/redis.h"
#include "core/dirs.h"
#include "core/system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
	PATIENCE_MS = 1500, /* for all the failures of a process together */
	RETRY_MS = 30000,
};

/* The library's only global: the bound is for a process, however many contexts that makes. */
static atomic_uint_fast32_t lost_ms;

struct therock_redis {
	const struct therock_redis_url *url;
	uint64_t retry_at;
	/* The program, while it runs. */
	pid_t parent;
	pid_t pid;
	int socket;
	ino_t socket_inode; /* the caller may have closed it, and used its number again */
};

therock_status therock_redis_new(therock_ctx *ctx, const struct therock_redis_url *url,
				 struct therock_redis **redis)
{
	*redis = calloc(1, sizeof **redis);
	if (!*redis)
		return FAIL_MEMORY(ctx);
	(*redis)->url = url;
	return THEROCK_OK;
}

static bool has_socket(const struct therock_redis *redis)
{
	struct stat status;

	return redis->pid && fstat(redis->socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
	       status.st_ino == redis->socket_inode;
}

/* While the far end is open the program runs, so its process ID has not passed to another. */
static bool is_running(const struct therock_redis *redis)
{
	return has_socket(redis) && redis->parent == getpid() &&
	       poll(&(struct pollfd){ .fd = redis->socket }, 1, 0) <= 0;
}

static void stop(struct therock_redis *redis)
{
	const bool killed = is_running(redis) && kill(redis->pid, SIGKILL) == 0;

	if (has_socket(redis))
		close(redis->socket);
	/* One that has closed its socket may need a moment more to end. */
	for (int tries = 0; redis->pid && redis->parent == getpid() && tries < 100; tries++) {
		const pid_t got = waitpid(redis->pid, NULL, killed ? 0 : WNOHANG);

		if (got > 0 || (got < 0 && errno != EINTR))
			break;
		poll(NULL, 0, 1);
	}
	redis->pid = 0;
}

void therock_redis_free(struct therock_redis *redis)
{
	if (redis)
		stop(redis);
	free(redis);
}

bool therock_redis_usable(const struct therock_redis *redis)
{
	return lost_ms < PATIENCE_MS && therock_now_ms() >= redis->retry_at;
}

/* It gets no environment, and a process group in which Ctrl-C does not reach it. Gives errno. */
static int spawn(const char *program, int far_end, pid_t *pid)
{
	const char *const argv[] = { program, THEROCK_REDIS_PROTOCOL, NULL };
	AUTO(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
	AUTO(posix_spawnattr_destroy) posix_spawnattr_t attributes;
	sigset_t signals;
	int error = 0;

	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETPGROUP);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !error; fd++)
		error = posix_spawn_file_actions_adddup2(&actions, far_end, fd);
	return error ? error
		     : posix_spawn(pid, program, &actions, &attributes, (char *const *)argv,
				   (char *const[]){ NULL });
}

/* A caller with a closed standard stream must not write to our socket by its number. */
static int above_standard_streams(int fd)
{
	AUTO_CLOSE int old = fd;

	return fcntl(old, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static therock_status start(therock_ctx *ctx, struct therock_redis *redis)
{
	AUTO_FREE char *program = NULL;
	struct stat status;
	const char *dir;
	int pair[2];
	pid_t pid = 0;

	TRY(therock_own_dir(ctx, THEROCK_DIR_LIBEXEC, &dir));
	TRY(therock_sprintf(ctx, &program, "%s/" THEROCK_REDIS_PROGRAM, dir));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
		return FAIL_ERRNO(ctx, "cannot start %s", program);

	AUTO_CLOSE int near_end = above_standard_streams(pair[0]);
	AUTO_CLOSE int far_end = above_standard_streams(pair[1]);
	if (near_end < 0 || far_end < 0 || fstat(near_end, &status) != 0)
		return FAIL_ERRNO(ctx, "cannot start %s", program);
	errno = spawn(program, far_end, &pid);
	if (errno == ENOENT)
		return FAIL(ctx, THEROCK_E_IO,
			    "there is no %s\n  use a libtherock that was built with hiredis",
			    program);
	if (errno)
		return FAIL_ERRNO(ctx, "cannot start %s", program);
	redis->parent = getpid();
	redis->pid = pid;
	redis->socket = near_end;
	redis->socket_inode = status.st_ino;
	near_end = -1;
	return THEROCK_OK;
}

static therock_status transfer(therock_ctx *ctx, const struct therock_redis *redis, short direction,
			       void *data, size_t size, uint64_t deadline)
{
	for (size_t done = 0; done < size;) {
		char *const at = (char *)data + done;
		const ssize_t moved =
			direction == POLLOUT
				? send(redis->socket, at, size - done, MSG_DONTWAIT | MSG_NOSIGNAL)
				: recv(redis->socket, at, size - done, MSG_DONTWAIT);

		if (moved > 0) {
			done += (size_t)moved;
			continue;
		}
		if (moved == 0 || (errno != EAGAIN && errno != EINTR))
			return FAIL(ctx, THEROCK_E_IO, THEROCK_REDIS_PROGRAM " ended unexpectedly");

		const uint64_t now = therock_now_ms();
		if (now >= deadline)
			return FAIL(ctx, THEROCK_E_TIMEOUT, "the server does not answer");
		poll(&(struct pollfd){ redis->socket, direction, 0 }, 1, (int)(deadline - now));
	}
	return THEROCK_OK;
}

static void add_message(struct therock_buffer *request, enum therock_redis_message kind,
			const char *data, size_t size)
{
	const struct therock_redis_header header = { kind, (uint32_t)size };

	therock_buffer_add(request, &header, sizeof header);
	therock_buffer_add(request, data, size);
}

static void add_word(struct therock_buffer *request, const char *word)
{
	add_message(request, THEROCK_REDIS_WORD, word ? word : "", word ? strlen(word) : 0);
}

static therock_status add_settings(therock_ctx *ctx, const struct therock_redis_url *url,
				   struct therock_buffer *request)
{
	AUTO_FREE char *port = NULL;
	AUTO_FREE char *database = NULL;

	TRY(therock_sprintf(ctx, &port, "%" PRIu64, url->port));
	TRY(therock_sprintf(ctx, &database, "%" PRIu64, url->database));

	const char *const settings[THEROCK_REDIS_SETTINGS] = {
		[THEROCK_REDIS_HOST] = url->host,    [THEROCK_REDIS_PORT] = port,
		[THEROCK_REDIS_USER] = url->user,    [THEROCK_REDIS_PASSWORD] = url->password,
		[THEROCK_REDIS_DATABASE] = database,
	};
	for (size_t i = 0; i < THEROCK_REDIS_SETTINGS; i++)
		add_word(request, settings[i]);
	add_message(request, THEROCK_REDIS_CONFIGURE, "", 0);
	return THEROCK_OK;
}

static therock_status receive(therock_ctx *ctx, const struct therock_redis *redis,
			      uint64_t deadline, struct therock_buffer *reply)
{
	struct therock_redis_header header;

	TRY(transfer(ctx, redis, POLLIN, &header, sizeof header, deadline));
	if (header.kind < THEROCK_REDIS_VALUE || header.kind > THEROCK_REDIS_FAILURE ||
	    header.size > THEROCK_REDIS_MAX_VALUE)
		return FAIL(ctx, THEROCK_E_IO,
			    THEROCK_REDIS_PROGRAM " cannot run, or is of another release");

	char *const room = therock_buffer_reserve(reply, header.size);
	if (!room)
		return FAIL_MEMORY(ctx);
	TRY(transfer(ctx, redis, POLLIN, room, header.size, deadline));
	therock_buffer_advance(reply, header.size);
	if (header.kind == THEROCK_REDIS_ERROR)
		return FAIL(ctx, THEROCK_E_UNSUPPORTED, "the server says: %.200s", reply->data);
	if (header.kind == THEROCK_REDIS_FAILURE)
		return FAIL(ctx, THEROCK_E_IO, "%.200s", reply->data);
	return THEROCK_OK;
}

static therock_status exchange(therock_ctx *ctx, struct therock_redis *redis,
			       const char *const *words, struct therock_span value,
			       uint64_t deadline, struct therock_buffer *reply)
{
	AUTO_BUFFER struct therock_buffer request = { 0 };

	if (!is_running(redis)) {
		stop(redis);
		TRY(start(ctx, redis));
		TRY(add_settings(ctx, redis->url, &request));
	}
	for (; *words; words++)
		add_word(&request, *words);
	if (value.data)
		add_message(&request, THEROCK_REDIS_WORD, value.data, value.size);
	add_message(&request, THEROCK_REDIS_RUN, "", 0);
	TRY(therock_buffer_check(ctx, &request));
	TRY(transfer(ctx, redis, POLLOUT, request.data, request.size, deadline));
	return receive(ctx, redis, deadline, reply);
}

therock_status therock_redis_run(therock_ctx *ctx, struct therock_redis *redis,
				 const char *const *words, struct therock_span value,
				 struct therock_buffer *reply)
{
	const uint64_t start_time = therock_now_ms();
	const uint64_t lost = lost_ms;

	therock_buffer_clear(reply);
	if (lost >= PATIENCE_MS)
		return FAIL(ctx, THEROCK_E_TIMEOUT,
			    "the server did not answer earlier in this process");

	const therock_status status =
		exchange(ctx, redis, words, value, start_time + PATIENCE_MS - lost, reply);
	if (status == THEROCK_OK || status == THEROCK_E_UNSUPPORTED)
		return status;
	stop(redis);
	if (status == THEROCK_E_NO_MEMORY)
		return status;
	lost_ms += therock_now_ms() - start_time;
	redis->retry_at = therock_now_ms() + RETRY_MS;
	return status == THEROCK_E_TIMEOUT ? status : THEROCK_E_IO;
}
