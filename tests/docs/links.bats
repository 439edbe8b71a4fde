#!/usr/bin/env bats
# The links between the manual's pages.
# shellcheck disable=SC2016

load ../support/common

@test "every link leads to a file, and to a heading in it" {
	cd "$ROOT"
	run -0 awk '
		FNR == 1 { folder = FILENAME; sub(/[^\/]*$/, "", folder) }
		/^```/ { in_code = !in_code }
		in_code { next }
		/^#+ / {
			anchor = tolower($0)
			sub(/^#+ /, "", anchor); gsub(/[^a-z0-9_ -]/, "", anchor); gsub(/ /, "-", anchor)
			headings[FILENAME "#" anchor]
		}
		{
			for (rest = $0; match(rest, /\]\([^):]+\)/); rest = substr(rest, RSTART + RLENGTH)) {
				link = substr(rest, RSTART + 2, RLENGTH - 3)
				link = (link ~ /^#/ ? FILENAME : folder) link
				sub(/^docs\/\.\.\//, "", link)
				links[link] = FILENAME ":" FNR
			}
		}
		END {
			for (link in links)
				if (link ~ /#/ ? !(link in headings) : system("test -e " link))
					print links[link] ": " link
		}' README.md docs/*.md
	same "$output" ""
}
