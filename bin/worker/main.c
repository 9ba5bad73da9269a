/* SPDX-License-Identifier: MIT */
/* therock-hiprtc-worker: serves one request at a time, and leaves nothing when its parent goes. */
#include "worker.h"

#include "core/output.h"
#include "core/path.h"
#include "core/text.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define CLEAN_UP "--clean-up"

/* What the watching thread needs. */
static pthread_mutex_t scratch_lock = PTHREAD_MUTEX_INITIALIZER;
static char scratch_in_use[PATH_MAX];
static const char *own_path;
static pid_t parent;

static _Noreturn void leave(void)
{
	pthread_mutex_lock(&scratch_lock);
	if (scratch_in_use[0]) {
		/* An exec is the one way to stop the thread that is still making files there. */
		execl(own_path, own_path, CLEAN_UP, scratch_in_use, (char *)NULL);
		therock_remove_tree(scratch_in_use);
	}
	_exit(EXIT_SUCCESS);
}

/*
 * The socket alone will not do, since a child that the parent forked may hold its other end. Nor
 * will PR_SET_PDEATHSIG, which fires when the thread that started us ends.
 */
static void *watch_parent(void *unused)
{
	struct pollfd watched[] = { { .fd = THEROCK_FD_SOCKET, .events = POLLRDHUP },
				    { .fd = -1, .events = POLLIN } };

	(void)unused;
#ifdef SYS_pidfd_open
	watched[1].fd = (int)syscall(SYS_pidfd_open, parent, 0);
#endif
	while (getppid() == parent &&
	       poll(watched, ARRAY_SIZE(watched), watched[1].fd < 0 ? 200 : -1) <= 0)
		continue;
	leave();
}

void worker_announce(therock_stage stage)
{
	const unsigned char byte = (unsigned char)stage;

	if (send(THEROCK_FD_SOCKET, &byte, 1, MSG_NOSIGNAL) != 1)
		leave();
}

static void set_scratch(const char *path)
{
	pthread_mutex_lock(&scratch_lock);
	snprintf(scratch_in_use, sizeof scratch_in_use, "%s", path);
	pthread_mutex_unlock(&scratch_lock);
}

static therock_status compile_in_scratch(struct work *work)
{
	set_scratch(work->scratch);
	if (mkdir(work->scratch, 0700) != 0) {
		set_scratch("");
		return FAIL(work->ctx, THEROCK_E_IO,
			    "cannot make the directory %s: %m\n"
			    "  set TMPDIR to a directory that you can write to",
			    work->scratch);
	}

	const therock_status status = setenv("TMPDIR", work->scratch, 1) == 0
					      ? hiprtc_compile(work)
					      : FAIL_MEMORY(work->ctx);
	therock_remove_tree(work->scratch);
	set_scratch("");
	return status;
}

/* Where the path that holds the scratch directory's name at name starts, in a line of the log. */
static const char *path_start(const struct work *work, const char *from, const char *name)
{
	const size_t length = (size_t)(therock_path_base(work->scratch) - work->scratch);

	if ((size_t)(name - from) >= length && memcmp(name - length, work->scratch, length) == 0)
		return name - length;
	/* The precompiled header was built under another TMPDIR. */
	while (name > from && !strchr(" \n'\"", name[-1]))
		name--;
	return name;
}

/* Adds the log, with each SCRATCH/comgr-X/include/FILE cut down to FILE. */
static void add_log(struct work *work)
{
	AUTO_BUFFER struct therock_buffer clean = { 0 };
	const char *rest = work->log.data ? work->log.data : "";

	for (const char *name; (name = strstr(rest, THEROCK_SCRATCH_PREFIX));) {
		therock_buffer_add(&clean, rest, (size_t)(path_start(work, rest, name) - rest));
		rest = name + strcspn(name, "/\n");
		for (int levels = therock_after(rest, "/comgr-") ? 2 : 0; levels; levels--)
			rest += *rest == '/' ? 1 + strcspn(rest + 1, "/\n") : 0;
		rest += *rest == '/';
	}
	therock_buffer_puts(&clean, rest);
	if (clean.size > THEROCK_MAX_LOG) {
		clean.size = THEROCK_MAX_LOG;
		therock_buffer_puts(&clean, "\n[the rest of the log is left out]\n");
	}
	work->reply.failed |= work->log.failed || clean.failed;
	therock_record_add(&work->reply, THEROCK_TAG_LOG, clean.data, clean.size);
}

/* Waits for a request, and takes its descriptors. */
static void receive(int passed[THEROCK_PASSED_COUNT])
{
	union {
		struct cmsghdr head;
		char room[CMSG_SPACE(THEROCK_PASSED_COUNT * sizeof(int))];
	} control;
	char byte;
	struct iovec part = { &byte, 1 };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof control };
	ssize_t got;

	while ((got = recvmsg(THEROCK_FD_SOCKET, &message, 0)) < 0 && errno == EINTR)
		continue;
	if (got != 1 || !CMSG_FIRSTHDR(&message))
		leave();
	passed[THEROCK_PASSED_PCH] = -1;
	memcpy(passed, CMSG_DATA(&control.head), control.head.cmsg_len - CMSG_LEN(0));
}

static _Noreturn void give_up(const char *what)
{
	fprintf(stderr, THEROCK_WORKER_NAME ": %s: %m\n", what);
	_exit(EXIT_FAILURE);
}

static void serve(therock_ctx *ctx, therock_status loaded)
{
	AUTO_BUFFER struct therock_buffer request = { 0 };
	struct work work = { .ctx = ctx };
	int passed[THEROCK_PASSED_COUNT];

	receive(passed);
	if (!therock_exchange_get(THEROCK_FD_EXCHANGE, THEROCK_MAX_RECORDS, &request) ||
	    fchdir(passed[THEROCK_PASSED_DIRECTORY]) != 0)
		give_up("cannot take the request");
	work.request = therock_span_of(&request);
	work.scratch = therock_record_text(work.request, THEROCK_TAG_SCRATCH);
	work.pch = passed[THEROCK_PASSED_PCH];
	errno = EBADMSG;
	if (!work.scratch || !therock_records_whole(work.request))
		give_up("cannot take the request");

	if (loaded != THEROCK_OK || compile_in_scratch(&work) != THEROCK_OK)
		therock_record_puts(&work.reply, THEROCK_TAG_FAILURE, therock_error_message(ctx));
	fflush(NULL);
	therock_exchange_get(STDOUT_FILENO, THEROCK_MAX_LOG, &work.log);
	add_log(&work);
	errno = ENOMEM;
	/* An idle worker must not keep the caller's directory from being unmounted. */
	if (work.reply.failed || chdir("/") != 0 || ftruncate(STDOUT_FILENO, 0) != 0 ||
	    !therock_exchange_put(THEROCK_FD_EXCHANGE, therock_span_of(&work.reply)))
		give_up("cannot reply");
	for (size_t i = 0; i < THEROCK_PASSED_COUNT; i++)
		therock_closep(&passed[i]);
	therock_buffer_clear(&work.log);
	therock_buffer_clear(&work.reply);
	worker_announce(THEROCK_STAGE_NONE);
}

/* A pipe of the caller's that we kept open would never give its reader an end. */
static void close_inherited(void)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, THEROCK_FD_COUNT, ~0U, 0) == 0)
		return;
#endif
	const long limit = sysconf(_SC_OPEN_MAX);

	for (int fd = THEROCK_FD_COUNT; fd < limit && fd < 65536; fd++)
		close(fd);
}

int main(int argc, char **argv)
{
	const struct rlimit no_core = { 0, 0 };
	therock_ctx *ctx;
	pthread_t watcher;
	uint64_t format;
	uint64_t pid;

	if (argc == 3 && strcmp(argv[1], CLEAN_UP) == 0 &&
	    therock_after(therock_path_base(argv[2]), THEROCK_SCRATCH_PREFIX))
		return therock_remove_tree(argv[2]) ? EXIT_SUCCESS : EXIT_FAILURE;
	if (argc != 5 || !therock_parse_number(argv[1], UINT32_MAX, &format) ||
	    format != THEROCK_RTC_FORMAT || !therock_parse_number(argv[2], INT_MAX, &pid)) {
		fputs(THEROCK_WORKER_NAME ": only libtherock " PACKAGE_VERSION
					  " runs this program; see therock-compile(1)\n",
		      stderr);
		return 2;
	}
	own_path = argv[0];
	parent = (pid_t)pid;
	close_inherited();
	setrlimit(RLIMIT_CORE, &no_core);
	signal(SIGXFSZ, SIG_IGN);
	umask(077);
	if (therock_ctx_new(&ctx) != THEROCK_OK ||
	    (errno = pthread_create(&watcher, NULL, watch_parent, NULL)) != 0)
		give_up("cannot start");

	const therock_status loaded = hiprtc_load(ctx, argv[3], argv[4]);
	for (;;)
		serve(ctx, loaded);
}
