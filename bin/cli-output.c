/* SPDX-License-Identifier: MIT */
/* Messages, results and JSON, written so that users' text stays text. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/*
 * The length of the valid UTF-8 sequence at text, or 0. No locale is loaded, so mbrlen cannot say.
 */
static size_t sequence_length(const unsigned char *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const size_t length = *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
	uint32_t code = *text & (0x7f >> length);

	if (*text < 0x80 || *text > 0xf4)
		return *text < 0x80;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code < least[length] || code > 0x10ffff || (code & ~0x7ffU) == 0xd800 ? 0 : length;
}

static void put_escaped(FILE *stream, const char *text, const char *kept)
{
	const unsigned char *run = (const unsigned char *)text;
	const unsigned char *at = run;

	while (*at) {
		const size_t length = sequence_length(at);
		const bool control =
			*at < ' ' || *at == 0x7f || (length == 2 && *at == 0xc2 && at[1] < 0xa0);

		if (length && (!control || strchr(kept, *at))) {
			at += length;
			continue;
		}
		fwrite(run, 1, (size_t)(at - run), stream);
		fprintf(stream, "\\x%02x", *at);
		run = ++at;
	}
	fputs((const char *)run, stream);
}

void cli_put(FILE *stream, const char *text)
{
	put_escaped(stream, text, "");
}

void cli_put_lines(FILE *stream, const char *text)
{
	put_escaped(stream, text, "\n\t");
}

void cli_result(const char *text)
{
	if (isatty(STDOUT_FILENO))
		cli_put_lines(stdout, text);
	else
		fputs(text, stdout);
	putchar('\n');
}

void cli_colour(FILE *stream, const char *code)
{
	const char *const refused = getenv("NO_COLOR");
	const char *const terminal = getenv("TERM");

	if (!(refused && *refused) && !(terminal && strcmp(terminal, "dumb") == 0) &&
	    isatty(fileno(stream)))
		fprintf(stream, "\033[%sm", code);
}

static __attribute__((format(printf, 2, 0))) void say(const struct cli *cli, const char *format,
						      va_list args)
{
	char *message;

	if (vasprintf(&message, format, args) < 0)
		message = NULL;
	fflush(stdout);
	fprintf(stderr, "%s: ", cli->program);
	cli_put_lines(stderr, message ? message : "out of memory");
	fputc('\n', stderr);
	free(message);
}

void cli_say(const struct cli *cli, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(cli, format, args);
	va_end(args);
}

void cli_usage(struct cli *cli, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(cli, format, args);
	va_end(args);
	fprintf(stderr, "  see '%s --help'\n", cli->command);
	cli_exit(cli, EXIT_USAGE);
}

int cli_report(const struct cli *cli, therock_status status)
{
	if (status == THEROCK_OK)
		return EXIT_SUCCESS;
	cli_say(cli, "%s", therock_error_message(cli->ctx));
	return status == THEROCK_E_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}

void cli_check(struct cli *cli, therock_status status)
{
	if (status != THEROCK_OK)
		cli_exit(cli, cli_report(cli, status));
}

void *cli_need(struct cli *cli, void *pointer)
{
	if (!pointer) {
		cli_say(cli, "out of memory");
		cli_exit(cli, EXIT_FAILURE);
	}
	return pointer;
}

char *cli_format(struct cli *cli, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	const int length = vasprintf(&text, format, args);
	va_end(args);
	return cli_need(cli, length < 0 ? NULL : text);
}

void cli_start(struct cli *cli, const char *program)
{
	/* A file that we open must not take the place of a closed stream; writes still fail. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			_exit(EXIT_FAILURE);
	*cli = (struct cli){ .program = program,
			     .command = program,
			     .rpath = { .size = sizeof cli->rpath } };
	cli_check(cli, therock_ctx_new(&cli->ctx));
}

void cli_exit(struct cli *cli, int status)
{
	errno = 0;
	if (fflush(stdout) != 0 || ferror(stdout)) {
		cli_say(cli, "cannot write the output: %s", strerror(errno ? errno : EIO));
		status = status ? status : EXIT_FAILURE;
	}
	for (size_t i = 0; i < sizeof cli->owned / sizeof cli->owned[0]; i++)
		therock_list_free(cli->owned[i]);
	therock_ctx_free(cli->ctx);
	exit(status);
}

json_object *cli_json_text(struct cli *cli, const char *text)
{
	return text ? cli_need(cli, json_object_new_string(text)) : NULL;
}

json_object *cli_json_object(struct cli *cli)
{
	return cli_need(cli, json_object_new_object());
}

json_object *cli_json_array(struct cli *cli)
{
	return cli_need(cli, json_object_new_array());
}

void cli_json_set_text(struct cli *cli, json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, cli_json_text(cli, text));
}

void cli_json_set_number(struct cli *cli, json_object *object, const char *key, uint64_t number)
{
	char text[24];

	/* json-c 0.13 has no unsigned type, but prints a double as the text that it was given. */
	snprintf(text, sizeof text, "%" PRIu64, number);
	json_object_object_add(
		object, key,
		cli_need(cli, number <= INT64_MAX
				      ? json_object_new_int64((int64_t)number)
				      : json_object_new_double_s((double)number, text)));
}

json_object *cli_json_list(struct cli *cli, const therock_list *list)
{
	json_object *const array = cli_json_array(cli);

	for (const char *const *item = therock_list_items(list); *item; item++)
		json_object_array_add(array, cli_json_text(cli, *item));
	return array;
}

void cli_json_print(struct cli *cli, json_object *value)
{
	const int style =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
	const unsigned char *at =
		cli_need(cli, (void *)json_object_to_json_string_ext(value, style));

	while (*at) {
		const unsigned char *const run = at;

		for (size_t length; *at && (length = sequence_length(at));)
			at += length;
		fwrite(run, 1, (size_t)(at - run), stdout);
		if (*at)
			printf("\\udc%02x", *at++);
	}
	putchar('\n');
	json_object_put(value);
}
