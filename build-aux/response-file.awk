# awk -f response-file.awk gpu-families python-minors PROFILE
#
# Writes a shipped profile's response file. A cross build cannot run therock-config, so this knows
# the part of the profile language that the shipped profiles use. The tests compare the two, and
# therock-config uses an installed file only if it holds exactly the list that it has computed.

function set_sites(    i, n, depths, up) {
	n = split(values["depth"], depths)
	values["site"] = ""
	for (i = 1; i <= n; i++) {
		values["site"] = values["site"] " $ORIGIN"
		for (up = 0; up < depths[i] + 0; up++)
			values["site"] = values["site"] "/.."
	}
}

function set_families(    i) {
	values["family"] = ""
	for (i = 1; i <= families; i++)
		if (index(" " values["kind"] " ", " " kind[i] " "))
			values["family"] = values["family"] " " family[i]
}

function expand(text,    name, before, after, list, i, n) {
	if (!match(text, /[{][a-z]+[}]/)) {
		if (!seen[text]++)
			print "-rpath=" text
		return
	}
	name = substr(text, RSTART + 1, RLENGTH - 2)
	before = substr(text, 1, RSTART - 1)
	after = substr(text, RSTART + RLENGTH)
	if (name in bound)
		return expand(before bound[name] after)
	n = split(values[name], list)
	for (i = 1; i <= n; i++) {
		bound[name] = list[i]
		expand(text)
	}
	delete bound[name]
}

function run(first, last,    at, word, count, body, open, list, i, n) {
	for (at = first; at <= last; at++) {
		count = split(rows[at], word)
		if (word[1] == "set") {
			values[word[2]] = ""
			for (i = 3; i <= count; i++)
				values[word[2]] = values[word[2]] " " word[i]
			set_sites()
			set_families()
		} else if (word[1] == "for") {
			body = at + 1
			for (open = 1; open && at < last; open += (rows[at] ~ /^for /) - (rows[at] == "end"))
				at++
			n = split(values[word[2]], list)
			for (i = 1; i <= n; i++) {
				bound[word[2]] = list[i]
				run(body, at - 1)
			}
			delete bound[word[2]]
		} else {
			expand(rows[at])
		}
	}
}

FNR == 1 { file++ }
{ sub(/#.*/, "") }
NF == 0 { next }
{ $1 = $1 }
file == 1 { gsub(/-/, "_", $1); family[++families] = $1; kind[families] = $2 }
file == 2 { values["python"] = values["python"] " " $1 }
file == 3 { rows[++row_count] = $0 }

END {
	values["depth"] = "1 2"
	values["kind"] = "standard"
	set_sites()
	set_families()
	print "--enable-new-dtags"
	run(1, row_count)
}
