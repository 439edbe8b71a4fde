#compdef xrec xconv xrep
# The words come from --help, so they are never out of date.

local program=$words[1]
local -a report choices

_xtr_listed() {
	choices=(${(f)"$($program --help | sed -n "/^$1/,/^\$/s/^  \([a-z][a-z-]*\) .*  \(.*\)/\1:\2/p")"})
}

[[ $service == xrep && $CURRENT -gt 2 ]] && report=($words[2])
if [[ $service == xrec ]] && compset -N --; then
	_normal
elif [[ $words[CURRENT-1] == --to ]]; then
	_xtr_listed Formats
	_describe format choices
elif [[ $words[CURRENT-1] == --by ]]; then
	compset -P '*,'
	choices=(${=$($program $report --help 2>/dev/null |
		sed -n '/^ *--by /{s/^ *--by [^ ]* *//; s/ (the default)//; s/:KEY/\\:/; s/,\| or / /g; p}')})
	_describe key choices
elif [[ $PREFIX == -* ]]; then
	choices=(--help --version ${(f)"$($program $report --help 2>/dev/null |
		sed -n '/^  \(-.,\|   \) --/{s/^......\(--[a-z-]*\)\( [^ ]\+\)\? */\1:/;p}')"})
	_describe option choices
elif [[ $service == xrep && $CURRENT == 2 ]]; then
	_xtr_listed Reports
	_describe report choices
else
	_files
fi
