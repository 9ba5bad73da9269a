/* SPDX-License-Identifier: MIT */
/* While a batch runs: a progress line on a terminal, and a tidy end on a signal. */
#ifndef THEROCK_BIN_PROGRESS_H
#define THEROCK_BIN_PROGRESS_H

#include "cli.h"

#include <signal.h>

enum {
	PROGRESS_SIGNALS = 3
};

struct progress {
	struct cli *cli;
	bool wanted;
	bool drawn;
	struct sigaction before[PROGRESS_SIGNALS];
};

/* Catches the signals, and gives options for the batch. jobs is the value of -j, or NULL. */
therock_batch_options progress_start(struct progress *progress, struct cli *cli, const char *jobs);

/* Clears the line. If a signal came, stops the workers and dies of it. */
void progress_end(struct progress *progress);

#endif
