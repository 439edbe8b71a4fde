# shellcheck shell=bash
# Completion for xrec, xconv and xrep. The words come from --help, so they are never out of date.

_xtr_listed() {
	"$1" --help | sed -n "/^$2/,/^\$/s/^  \([a-z][a-z-]*\) .*/\1/p"
}

# The values that the help of a report's --by lists, a word each.
_xtr_keys() {
	"$@" --help 2>/dev/null |
		sed -n '/^ *--by /{s/^ *--by [^ ]* *//; s/ (the default)//; s/:KEY/:/; s/,\| or / /g; p}'
}

_xtr() {
	local program=${COMP_WORDS[0]} word=$2 previous=$3 words report=()
	[[ ${program##*/} != xrep || $COMP_CWORD == 1 ]] || report=("${COMP_WORDS[1]}")
	if [[ ${program##*/} == xrec && $previous == -- ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		return
	elif [[ $previous == --to ]]; then
		words=$(_xtr_listed "$program" Formats)
	elif [[ $previous == --by ]]; then
		local earlier=${word%"${word##*,}"}
		mapfile -t COMPREPLY < <(compgen -P "$earlier" -W "$(_xtr_keys "$program" "${report[@]}")" -- "${word##*,}")
		return
	elif [[ $word == -* ]]; then
		words="--help --version $("$program" "${report[@]}" --help 2>/dev/null |
			sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p')"
	elif [[ ${program##*/} == xrep && $COMP_CWORD == 1 ]]; then
		words=$(_xtr_listed "$program" Reports)
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}

complete -o default -F _xtr xrec xconv xrep
