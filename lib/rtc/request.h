/* SPDX-License-Identifier: MIT */
/* What a worker is asked. Each of these appends a whole request, but for the scratch directory. */
#ifndef THEROCK_RTC_REQUEST_H
#define THEROCK_RTC_REQUEST_H

#include "rtc/choice.h"

/* For the code, with the header that choice has, if it has one. */
therock_status therock_request_code(const struct therock_pch_query *query,
				    const struct therock_choice *choice, const char *target,
				    struct therock_buffer *request);

/* For the header that was just chosen to be built. */
therock_status therock_request_header(struct therock_pch_query *query,
				      const struct therock_choice *choice, const char *target,
				      struct therock_buffer *request);

#endif
