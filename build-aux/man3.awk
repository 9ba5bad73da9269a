# awk -v page=NAME -v others='NAME...' -f man3.awk HEADER
#
# Turns a public header into its man page, so that the two cannot drift apart. The first sentence of
# the first comment is the summary. With -v list=1 it prints only each function's name and release.
#
# A function came in the release that ends its comment, as in "Since 0.2.0.", or else in the first.

BEGIN { FIRST_RELEASE = "0.1.0" }

function escape(text) {
	gsub(/\\/, "\\e", text)
	return text ~ /^[.']/ ? "\\&" text : text
}

function code(text,    out, i, c) {
	sub(/^THEROCK_API /, "", text)
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		if (c == "\t")
			c = substr("    ", 1, 4 - length(out) % 4)
		out = out c
	}
	out = escape(out)
	gsub(/-/, "\\-", out)
	return out "\n"
}

# One parameter a line where the whole would be too wide for a terminal.
function prototype(text,    name) {
	gsub(/[ \t]+/, " ", text)
	gsub(/\( /, "(", text)
	sub(/^ ?THEROCK_API /, "", text)
	match(text, /therock_[a-z0-9_]+\(/)
	name = substr(text, RSTART, RLENGTH - 1)
	names[++name_count] = name
	if (length(text) > 70) {
		sub(/\(/, "(\n    ", text)
		gsub(/, /, ",\n    ", text)
	}
	sub(name, "\\fB" name "\\fP", text)
	return text "\n"
}

# Notes the release of the functions that the comment describes, and makes the comment give it.
function note_release(    release) {
	if (match(comment, /Since[ \n][0-9]+\.[0-9]+\.[0-9]+\.\n$/)) {
		release = substr(comment, RSTART + 6, RLENGTH - 8)
	} else {
		release = FIRST_RELEASE
		comment = comment "Since " release ".\n"
	}
	while (release_count < name_count)
		releases[++release_count] = release
}

function flush() {
	if (release_count < name_count)
		note_release()
	if (declared != "" && comment != "")
		body = body ".PP\n.nf\n" declared ".fi\n.RS\n" comment ".RE\n"
	else if (declared != "")
		body = body ".PP\n.nf\n" declared ".fi\n"
	else if (comment != "")
		body = body ".PP\n" comment
	declared = comment = ""
}

/SPDX-License-Identifier/ { next }

!in_comment && !in_braces && /^\/\*/ { flush(); in_comment = 1 }
in_comment {
	in_comment = $0 !~ /\*\/$/
	sub(/ ?\*\/$/, "")
	sub(/^(\/\*| \*)[ \t]*/, "")
	if ($0 != "")
		comment = comment escape($0) "\n"
	else if (in_comment && comment != "")
		comment = comment ".sp\n"
	if (!in_comment && summary == "") {
		match(comment, /\.[ \n]/)
		summary = substr(comment, 1, RSTART - 1)
		gsub(/\n/, " ", summary)
		if (summary ~ /^[A-Z][a-z ]/)
			summary = tolower(substr(summary, 1, 1)) substr(summary, 2)
		body = comment
		comment = ""
	}
	next
}

pending != "" || /^THEROCK_API/ {
	pending = pending " " $0
	if ($0 ~ /;$/) {
		declared = declared prototype(pending)
		pending = ""
	}
	next
}

/^extern "C"/ || /^}$/ || (/^#/ && (!/^#define THEROCK_/ || /THEROCK_API/)) { next }
/^$/ && !in_braces { flush(); next }
{
	in_braces = /\{$/ || (in_braces && !/^}/)
	declared = declared code($0)
}

END {
	flush()
	if (list) {
		for (i = 1; i <= name_count; i++)
			print names[i], releases[i]
		exit
	}
	title = toupper(page)
	gsub(/-/, "\\-", title)
	printf ".TH %s 3 %s libtherock\n.ad l\n.nh\n.SH NAME\n%s", title, date, page
	for (i = 1; i <= name_count; i++)
		printf ",\n%s", names[i]
	printf "\n\\- %s\n", summary
	print ".SH SYNOPSIS\n.nf\n.B #include <therock.h>\n.PP"
	print "cc app.c $(pkg\\-config \\-\\-cflags \\-\\-libs therock)\n.fi"
	printf ".SH DESCRIPTION\n%s.SH SEE ALSO\n", body
	print ".BR therock (1),\n.BR therock\\-config (1),"
	count = split(others, other)
	for (i = 1; i <= count; i++)
		if (other[i] != page)
			print ".BR " other[i] " (3),"
	print ".BR therock\\-data (5)"
}
