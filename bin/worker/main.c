/* SPDX-License-Identifier: MIT */
/* therock-hiprtc-worker: serves one request at a time, and leaves nothing when its parent goes. */
#include "worker.h"

#include "core/file.h"
#include "core/output.h"
#include "core/path.h"
#include "core/text.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define CLEAN_UP "--clean-up"

/* A precompiled header holds the paths that it was built with, so these never change. */
#define SCRATCH_FD 5
#define PCH_FD 6
#define PATH_OF(fd) THEROCK_PROC_FD TEXT_OF(fd)
#define TEXT_OF(number) #number

/* A small kernel leaves about a quarter of this. A sanitizer holds on to what is freed. */
#ifdef SANITIZED
#define MAX_IDLE_HEAP (2048 * MIB)
#else
#define MAX_IDLE_HEAP (48 * MIB)
#endif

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

static _Noreturn void give_up(const char *what)
{
	fprintf(stderr, THEROCK_WORKER_NAME ": %s: %m\n", what);
	_exit(EXIT_FAILURE);
}

/* Moves an open file to a fixed number. */
static void place(int *fd, int number)
{
	if (*fd < 0 || dup2(*fd, number) < 0)
		give_up("cannot open the scratch directory or the precompiled header");
	therock_closep(fd);
}

/* Keeps the fixed numbers from being given to other files. */
static void reserve_descriptors(void)
{
	if (dup2(STDIN_FILENO, SCRATCH_FD) < 0 || dup2(STDIN_FILENO, PCH_FD) < 0)
		give_up("cannot reserve descriptors");
}

static therock_status compile_with_paths(struct work *work)
{
	AUTO_FREE char *real = NULL;
	AUTO_FREE char *cwd = NULL;
	int scratch = open(work->scratch, O_RDONLY | O_DIRECTORY);

	place(&scratch, SCRATCH_FD);
	TRY(therock_path_resolve(work->ctx, "", work->scratch, &real));
	if (therock_is_dir(PATH_OF(SCRATCH_FD))) {
		work->scratch_path = PATH_OF(SCRATCH_FD);
		TRY(therock_strdup(work->ctx, &cwd, THEROCK_PROC_CWD));
	} else {
		work->scratch_path = real;
		TRY(therock_path_resolve(work->ctx, "", ".", &cwd));
		TRY(therock_sprintf(work->ctx, &cwd, "%s/./", cwd));
	}
	work->scratch = real;
	work->cwd_path = cwd;
	therock_record_puts(&work->reply, THEROCK_TAG_SCRATCH_PATH, work->scratch_path);
	therock_record_puts(&work->reply, THEROCK_TAG_CWD_PATH, work->cwd_path);
	return setenv("TMPDIR", work->scratch_path, 1) == 0 ? hiprtc_compile(work)
							    : FAIL_MEMORY(work->ctx);
}

static therock_status compile_in_scratch(struct work *work)
{
	const char *const scratch = work->scratch;

	set_scratch(scratch);
	if (mkdir(scratch, 0700) != 0) {
		set_scratch("");
		return FAIL(work->ctx, THEROCK_E_IO,
			    "cannot make the directory %s: %m\n"
			    "  set TMPDIR to a directory that you can write to",
			    scratch);
	}

	const therock_status status = compile_with_paths(work);
	therock_remove_tree(scratch);
	set_scratch("");
	return status;
}

/* What the compiler printed is no part of hipRTC's own log. */
static void add_log(struct work *work)
{
	fflush(NULL);
	if (!work_asks(work, THEROCK_TAG_VERBATIM) && !work_asks(work, THEROCK_TAG_PRECOMPILE))
		therock_exchange_get(STDOUT_FILENO, THEROCK_MAX_LOG, &work->log);
	work->reply.failed |= work->log.failed;
	therock_record_add(&work->reply, THEROCK_TAG_LOG, work->log.data, work->log.size);
}

/* Waits for a request, and takes its descriptors. */
static void receive(int idle_ms, int passed[THEROCK_PASSED_COUNT])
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
	struct pollfd socket = { .fd = THEROCK_FD_SOCKET, .events = POLLIN };

	while (poll(&socket, 1, idle_ms) < 0 && errno == EINTR)
		continue;
	if (recvmsg(THEROCK_FD_SOCKET, &message, MSG_DONTWAIT) != 1)
		leave();
	worker_announce(THEROCK_STAGE_START);
	errno = EMFILE;
	if (!CMSG_FIRSTHDR(&message) || (message.msg_flags & MSG_CTRUNC))
		give_up("cannot take the request");
	passed[THEROCK_PASSED_PCH] = -1;
	memcpy(passed, CMSG_DATA(&control.head), control.head.cmsg_len - CMSG_LEN(0));
}

static void serve(therock_ctx *ctx, therock_status loaded, int idle_ms)
{
	AUTO_BUFFER struct therock_buffer request = { 0 };
	struct work work = { .ctx = ctx };
	int passed[THEROCK_PASSED_COUNT];

	receive(idle_ms, passed);
	if (!therock_exchange_get(THEROCK_FD_EXCHANGE, THEROCK_MAX_RECORDS, &request) ||
	    fchdir(passed[THEROCK_PASSED_DIRECTORY]) != 0)
		give_up("cannot take the request");
	therock_closep(&passed[THEROCK_PASSED_DIRECTORY]);
	work.request = therock_span_of(&request);
	work.scratch = therock_record_text(work.request, THEROCK_TAG_SCRATCH);
	errno = EBADMSG;
	if (!work.scratch || !work_asks(&work, THEROCK_TAG_SOURCE) ||
	    !therock_records_whole(work.request))
		give_up("cannot take the request");
	if (passed[THEROCK_PASSED_PCH] >= 0) {
		place(&passed[THEROCK_PASSED_PCH], PCH_FD);
		work.pch_path = PATH_OF(PCH_FD);
	}

	if (loaded != THEROCK_OK || compile_in_scratch(&work) != THEROCK_OK)
		therock_record_puts(&work.reply, THEROCK_TAG_FAILURE, therock_error_message(ctx));
	add_log(&work);
	errno = ENOMEM;
	/* An idle worker must not keep the caller's directory from being unmounted. */
	if (work.reply.failed || chdir("/") != 0 || ftruncate(STDOUT_FILENO, 0) != 0 ||
	    !therock_exchange_put(THEROCK_FD_EXCHANGE, therock_span_of(&work.reply)))
		give_up("cannot reply");
	worker_announce(THEROCK_STAGE_NONE);
	reserve_descriptors();
	therock_buffer_clear(&work.log);
	therock_buffer_clear(&work.code);
	therock_buffer_clear(&work.reply);
}

/* Whether the memory that is the worker's own, and no library's file, is past the limit. */
static bool is_large(therock_ctx *ctx)
{
	AUTO_BUFFER struct therock_buffer pages = { 0 };
	char *at;

	if (therock_file_read(ctx, "/proc/self/statm", 4 * KIB, &pages) != THEROCK_OK)
		return false;
	(void)strtoull(pages.data, &at, 10);

	const uint64_t resident = strtoull(at, &at, 10);
	return (resident - strtoull(at, NULL, 10)) * (uint64_t)sysconf(_SC_PAGESIZE) >
	       MAX_IDLE_HEAP;
}

/* Giving memory back costs the next compile its page faults, so a small worker keeps its own. */
static bool stays_large(therock_ctx *ctx)
{
	if (!is_large(ctx))
		return false;
	malloc_trim(0);
	return is_large(ctx);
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
	uint64_t idle_ms;

	if (argc == 3 && strcmp(argv[1], CLEAN_UP) == 0 &&
	    therock_after(therock_path_base(argv[2]), THEROCK_SCRATCH_PREFIX))
		return therock_remove_tree(argv[2]) ? EXIT_SUCCESS : EXIT_FAILURE;
	if (argc != 6 || !therock_parse_number(argv[1], UINT32_MAX, &format) ||
	    format != THEROCK_RTC_FORMAT || !therock_parse_number(argv[2], INT_MAX, &pid) ||
	    !therock_parse_number(argv[3], INT_MAX, &idle_ms)) {
		fputs(THEROCK_WORKER_NAME ": only libtherock " PACKAGE_VERSION
					  " runs this program; see therock-compile(1)\n",
		      stderr);
		return 2;
	}
	own_path = argv[0];
	parent = (pid_t)pid;
	close_inherited();
	reserve_descriptors();
	setrlimit(RLIMIT_CORE, &no_core);
	signal(SIGXFSZ, SIG_IGN);
	umask(077);
	if (therock_ctx_new(&ctx) != THEROCK_OK ||
	    (errno = pthread_create(&watcher, NULL, watch_parent, NULL)) != 0)
		give_up("cannot start");

	const therock_status loaded = hiprtc_load(ctx, argv[4], argv[5]);
	do
		serve(ctx, loaded, (int)idle_ms);
	while (!stays_large(ctx));
	leave();
}
