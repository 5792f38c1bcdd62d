# Bash completion for Orrery's programs. "PROGRAM --complete --" lists the options from the
# program's own table, and "PROGRAM --complete --OPTION" the choices for one.
# shellcheck shell=bash

# Bash splits --option=value into three words. With nothing to offer, it completes file names.
_orrery() {
	local word=$2 option=$3 program=${1/#\~\//$HOME/} earlier=

	[[ $word != = ]] || word=
	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
	COMPREPLY=()
	if [[ $word == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$("$program" --complete --)" -- "$word")
		[[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null || true
	elif [[ $option =~ ^--[a-z-]+$ ]]; then
		[[ $word != *,* ]] || earlier=${word%,*},
		mapfile -t COMPREPLY < <(compgen -P "$earlier" \
			-W "$("$program" --complete "$option")" -- "${word##*,}")
	fi
}

# The file is installed under the name of each program.
complete -o default -F _orrery "${BASH_SOURCE[0]##*/}"
