# Bash completion for Orrery's programs. Options and their values are read from --help.
# shellcheck shell=bash

# Options that need a value end in =.
_orrery_options() {
	grep -E '^(  |      )-' | sed -E 's/ [^-A-Z ].*//; s/  [^ -].*//' |
		grep -oE -- '--[a-z][a-z0-9-]*=?'
}

# _orrery_list TITLE: the words of a paragraph such as "Keys:", without its prose.
_orrery_list() {
	awk -v title="$1" '!/^    [a-z]/ { on = $1 == title } on' |
		sed -E "s/$1//; s/, .*://; s/, .*//"
}

# _orrery_values OPTION: its choices, if --help lists any as "a, b or c".
_orrery_values() {
	local usage word='[a-z0-9]+' list
	usage=$(cat)

	case $1 in
	--by | --sort) _orrery_list Keys: <<<"$usage" ;;&
	--metric | --metrics | --sort) _orrery_list Metrics: <<<"$usage" ;;
	*)
		list="$1=[A-Z]+ +(($word, )*$word,? or $word)"
		[[ $usage =~ $list ]] && list=${BASH_REMATCH[1]//,/} && echo "${list/ or / }"
		;;
	esac
}

# Bash splits --option=value into three words. With nothing to offer, it completes file names.
_orrery() {
	local word=$2 option=$3 program=${1/#\~\//$HOME/} earlier=

	[[ $word != = ]] || word=
	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
	COMPREPLY=()
	if [[ $word == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$("$program" --help | _orrery_options)" -- "$word")
		[[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null || true
	elif [[ $option =~ ^--[a-z-]+$ ]]; then
		[[ $word != *,* ]] || earlier=${word%,*},
		mapfile -t COMPREPLY < <(compgen -P "$earlier" \
			-W "$("$program" --help | _orrery_values "$option")" -- "${word##*,}")
	fi
}

# The file is installed under the name of each program.
complete -o default -F _orrery "${BASH_SOURCE[0]##*/}"
