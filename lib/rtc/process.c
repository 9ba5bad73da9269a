/* SPDX-License-Identifier: MIT */
#include "rtc/process.h"
#include "core/dirs.h"
#include "core/output.h"
#include "core/path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
	DYING_MS = 5000
};

DEFINE_AUTO(struct therock_worker, therock_worker_free)

bool therock_hold(struct therock_held *held, int fd)
{
	AUTO_CLOSE int given = fd;
	struct stat status;

	held->fd = -1;
	if (given < 0 || fstat(given, &status) != 0)
		return false;
	*held = (struct therock_held){ fcntl(given, F_DUPFD_CLOEXEC, THEROCK_FD_COUNT),
				       status.st_dev, status.st_ino };
	return held->fd >= 0;
}

void therock_release(struct therock_held *held)
{
	struct stat status;

	if (held->fd >= 0 && fstat(held->fd, &status) == 0 && status.st_dev == held->device &&
	    status.st_ino == held->inode)
		close(held->fd);
	held->fd = -1;
}

void therock_worker_free(struct therock_worker *worker)
{
	therock_release(&worker->socket);
	therock_release(&worker->exchange);
	therock_release(&worker->output);
	free(worker->scratch);
	free(worker->llvm_options);
	free(worker);
}

static bool make_channels(struct therock_worker *worker, struct therock_held *far_end)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
		return false;

	const bool near = therock_hold(&worker->socket, pair[0]);
	return therock_hold(far_end, pair[1]) && near &&
	       therock_hold(&worker->exchange, memfd_create("therock-exchange", MFD_CLOEXEC)) &&
	       therock_hold(&worker->output, memfd_create("therock-output", MFD_CLOEXEC)) &&
	       fcntl(worker->output.fd, F_SETFL, O_APPEND) == 0;
}

/* Gives an errno value. */
static int spawn(struct therock_worker *worker, int far_end, const char *const *argv,
		 const char *const *environment)
{
	const int given[THEROCK_FD_COUNT] = { [STDOUT_FILENO] = worker->output.fd,
					      [STDERR_FILENO] = worker->output.fd,
					      [THEROCK_FD_SOCKET] = far_end,
					      [THEROCK_FD_EXCHANGE] = worker->exchange.fd };
	AUTO(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
	AUTO(posix_spawnattr_destroy) posix_spawnattr_t attributes;
	sigset_t signals;

	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	/* In a group of its own, it outlives a Ctrl-C for long enough to remove its files. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETPGROUP);

	int error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/", O_RDONLY, 0);
	for (int fd = STDOUT_FILENO; fd < THEROCK_FD_COUNT && !error; fd++)
		error = posix_spawn_file_actions_adddup2(&actions, given[fd], fd);
	return error ? error
		     : posix_spawn(&worker->pid, argv[0], &actions, &attributes,
				   (char *const *)argv, (char *const *)environment);
}

therock_status therock_worker_start(therock_ctx *ctx, const char *comgr, const char *hiprtc,
				    const therock_list *environment, uint32_t idle_ms,
				    struct therock_worker **worker)
{
	AUTO(therock_worker_freep) struct therock_worker *fresh = malloc(sizeof *fresh);
	AUTO(therock_release) struct therock_held far_end = { .fd = -1 };
	AUTO_LIST therock_list argv = { 0 };
	const char *dir;

	if (!fresh)
		return FAIL_MEMORY(ctx);
	*fresh = (struct therock_worker){ .socket.fd = -1, .exchange.fd = -1, .output.fd = -1 };
	TRY(therock_own_dir(ctx, THEROCK_DIR_LIBEXEC, &dir));
	TRY(therock_list_addf(ctx, &argv, "%s/" THEROCK_WORKER_NAME, dir));
	TRY(therock_list_addf(ctx, &argv, "%d", THEROCK_RTC_FORMAT));
	TRY(therock_list_addf(ctx, &argv, "%jd", (intmax_t)getpid()));
	TRY(therock_list_addf(ctx, &argv, "%" PRIu32, idle_ms));
	TRY(therock_list_add(ctx, &argv, comgr));
	TRY(therock_list_add(ctx, &argv, hiprtc));
	if (!make_channels(fresh, &far_end))
		return FAIL_ERRNO(ctx, "cannot start %s", argv.items[0]);
	errno = spawn(fresh, far_end.fd, therock_list_items(&argv),
		      therock_list_items(environment));
	if (errno == ENOENT)
		return FAIL(ctx, THEROCK_E_NOT_FOUND,
			    "cannot start %s: %m\n  it is part of libtherock: install that again",
			    argv.items[0]);
	if (errno)
		return FAIL_ERRNO(ctx, "cannot start %s", argv.items[0]);
	therock_log(ctx, THEROCK_LOG_DEBUG, "started worker %jd with %s", (intmax_t)fresh->pid,
		    hiprtc);
	*worker = TAKE(fresh);
	return THEROCK_OK;
}

/* We choose the name, so that we can remove the directory however the worker ends. */
static therock_status name_scratch(therock_ctx *ctx, char **scratch)
{
	const char *const tmp = therock_ctx_getenv(ctx, "TMPDIR");
	uint64_t random;

	if (getrandom(&random, sizeof random, 0) != sizeof random)
		return FAIL_ERRNO(ctx, "cannot name a temporary directory");
	TRY(therock_sprintf(ctx, scratch, "%s/" THEROCK_SCRATCH_PREFIX "%016" PRIx64,
			    tmp ? tmp : "/tmp", random));
	return therock_path_absolute(ctx, *scratch, scratch);
}

static bool wake(const struct therock_worker *worker, int directory, int pch)
{
	const int passed[THEROCK_PASSED_COUNT] = {
		[THEROCK_PASSED_DIRECTORY] = directory, [THEROCK_PASSED_PCH] = pch
	};
	const size_t size = pch < 0 ? sizeof directory : sizeof passed;
	union {
		char room[CMSG_SPACE(sizeof passed)];
		struct cmsghdr head;
	} control = { { 0 } };
	struct iovec part = { "", 1 };
	const struct msghdr message = { .msg_iov = &part,
					.msg_iovlen = 1,
					.msg_control = &control,
					.msg_controllen = CMSG_SPACE(size) };

	control.head.cmsg_level = SOL_SOCKET;
	control.head.cmsg_type = SCM_RIGHTS;
	control.head.cmsg_len = CMSG_LEN(size);
	memcpy(CMSG_DATA(&control.head), passed, size);
	/* A worker that has died is found out when it is polled. */
	return sendmsg(worker->socket.fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == 1 ||
	       errno == EPIPE || errno == ECONNRESET;
}

therock_status therock_worker_send(therock_ctx *ctx, struct therock_worker *worker,
				   struct therock_buffer *request, int directory, int pch)
{
	const size_t size = request->size;
	AUTO_FREE char *scratch = NULL;

	if (size > THEROCK_MAX_RECORDS - MIB)
		return FAIL(ctx, THEROCK_E_LIMIT, "the program is larger than the limit of %zu MiB",
			    THEROCK_MAX_RECORDS / MIB);
	TRY(name_scratch(ctx, &scratch));
	therock_record_puts(request, THEROCK_TAG_SCRATCH, scratch);
	TRY(therock_buffer_check(ctx, request));

	const bool sent = therock_exchange_put(worker->exchange.fd, therock_span_of(request)) &&
			  wake(worker, directory, pch);
	request->size = size;
	if (!sent)
		return FAIL_ERRNO(ctx, "cannot hand the program to the worker");
	worker->scratch = TAKE(scratch);
	worker->stage = THEROCK_STAGE_NONE;
	worker->requests++;
	return THEROCK_OK;
}

/* False too if the caller reaps children, or ignores SIGCHLD, and it has ended. */
static bool is_running(const struct therock_worker *worker)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)worker->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       info.si_pid == 0;
}

enum therock_worker_status therock_worker_poll(struct therock_worker *worker)
{
	/* A child that another thread forked as we started the worker holds its socket open. */
	const bool running = is_running(worker);
	unsigned char stage;
	ssize_t got;

	while ((got = recv(worker->socket.fd, &stage, 1, MSG_DONTWAIT)) == 1) {
		if (stage == THEROCK_STAGE_NONE)
			return THEROCK_WORKER_REPLIED;
		if (stage <= THEROCK_STAGE_CODE)
			worker->stage = stage;
	}
	return running && got < 0 && (errno == EAGAIN || errno == EINTR) ? THEROCK_WORKER_ALIVE
									 : THEROCK_WORKER_GONE;
}

therock_status therock_worker_reply(therock_ctx *ctx, struct therock_worker *worker,
				    struct therock_buffer *reply)
{
	free(TAKE(worker->scratch));
	if (!therock_exchange_get(worker->exchange.fd, THEROCK_MAX_RECORDS + 1, reply) ||
	    ftruncate(worker->exchange.fd, 0) != 0)
		return FAIL_ERRNO(ctx, "cannot read the worker's reply");
	if (reply->size > THEROCK_MAX_RECORDS)
		return FAIL(ctx, THEROCK_E_LIMIT, "the code is larger than the limit of %zu MiB",
			    THEROCK_MAX_RECORDS / MIB);
	if (!therock_records_whole(therock_span_of(reply)))
		return FAIL(ctx, THEROCK_E_CRASHED, "the worker's reply is malformed");
	return THEROCK_OK;
}

/* While it has not, the worker's process ID cannot have passed to another process. */
static bool has_hung_up(const struct therock_worker *worker)
{
	struct pollfd socket = { .fd = worker->socket.fd };

	return poll(&socket, 1, 0) > 0;
}

void therock_worker_kill(const struct therock_worker *worker)
{
	/* The signal is refused if the caller has changed its user since. */
	if (!has_hung_up(worker) && is_running(worker) && kill(worker->pid, SIGKILL) != 0)
		shutdown(worker->socket.fd, SHUT_WR);
}

int therock_worker_end(struct therock_worker *worker)
{
	const int flags = has_hung_up(worker) ? WNOHANG : 0;
	int status = -1;

	therock_worker_kill(worker);
	for (int waited = 0; waited < DYING_MS; waited++) {
		const pid_t got = waitpid(worker->pid, &status, flags);

		if (got > 0 || (got < 0 && errno != EINTR))
			break;
		poll(NULL, 0, 1);
	}
	if (worker->scratch)
		therock_remove_tree(worker->scratch);
	return status;
}
