/* SPDX-License-Identifier: MIT */
/*
 * The compiler's log: what it says, and making it read as if nothing of ours had been in between.
 */
#ifndef THEROCK_RTC_LOG_H
#define THEROCK_RTC_LOG_H

#include "rtc/program.h"

/* The source's name while its opening is precompiled, since sources of any name share that. */
#define THEROCK_OPENING_NAME "<therock-opening>"

/* The first line that reports an error, without its end; data is NULL if there is none. */
struct therock_span therock_log_first_error(const char *log);

/* Whether a line starts with a file, a line number and a column. */
bool therock_log_has_place(struct therock_span line);

/* How far a compile was from succeeding: the number of errors, where a fatal one counts as many. */
size_t therock_log_badness(const char *log);

/* Whether an error says that the header of this name was not found. */
bool therock_log_misses_header(const char *log, const char *name);

/* After an error of clang's driver, comgr 3 goes on and links an object with no kernel in it. */
bool therock_log_refuses_options(const char *log);

/* Whether a compile with a precompiled header may have gone otherwise without. */
bool therock_log_blames_pch(const char *log, bool has_files);

/*
 * Appends the log of a worker's reply, with the user's own names for files. pch is the body of the
 * precompiled header that was used, or empty; its warnings come first.
 */
therock_status therock_log_restore(therock_ctx *ctx, const struct therock_program *program,
				   struct therock_span reply, struct therock_span pch,
				   struct therock_buffer *log);

#endif
