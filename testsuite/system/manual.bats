# Holds the manual to the programs: its links, its options and its examples.
load ../helpers

setup() {
	cd "$SRCDIR" || return
	PAGES=(README.md doc/*.md doc/*/*.md)
	mapfile -t NOTES < <(find cpu peripheral support testsuite tools -name '*.md')
	NOTES+=(CHANGELOG.md)
	PROGRAMS=(sim mprofiler profiler)
}

# shellcheck disable=SC2016 # Markdown's backquotes
prose() {
	sed '/^```/,/^```/d' "$1"
}

# As GitHub makes them.
anchors() {
	prose "$1" | sed -n 's/^#\+ //p' | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
}

links() {
	prose "$1" | grep -oP '\]\(\K(?!https?:)[^)]+' || true
}

# Prints the options in a text, one a line.
options() {
	grep -oP '(?<![\w-])(--[a-z][a-z0-9-]*|-[a-zA-Z](?![\w-]))' | sort -u
}

# --help is made from the table that the program parses its options by.
options_in_help() {
	"$1" --help | grep -E '^(  |      )-' | sed -E 's/^ *//; s/(  | [a-z(]).*//' | options
}

options_in_page() {
	awk -F ' \\| ' '/^\| (Option|Report) \|/ { on = 1 } /^$/ { on = 0 } on { print $1 }' \
		"doc/reference/$1.md" | options
}

@test "every link leads to a file, and to a heading of it" {
	for page in "${PAGES[@]}" "${NOTES[@]}"; do
		for link in $(links "$page"); do
			target=$page
			[[ $link == '#'* ]] || target=$(dirname "$page")/${link%#*}
			if [[ ! -e $target ]] ||
				{ [[ $link == *'#'* ]] && ! anchors "$target" | grep -qxe "${link#*#}"; }; then
				echo "$page: $link"
			fi
		done
	done | diff /dev/null -
}

@test "the README's table has every page" {
	diff <(printf '%s\n' doc/*.md doc/*/*.md | sort) \
		<(sed -n '/^## Manual/,$p' README.md | grep -oP '\(\Kdoc/[^)#]+' | sort -u)
}

@test "every file that the manual names is in the tree" {
	# shellcheck disable=SC2016
	grep -ohP '`\K(cpu|mem|peripheral|support|tools|testsuite|doc)/[\w./-]*(?=[` ])' \
		"${PAGES[@]}" "${NOTES[@]}" |
		sort -u | xargs ls -d >/dev/null
}

@test "each program's --help and page have the same options" {
	for program in "${PROGRAMS[@]}"; do
		echo "$program: < in --help, > in the page"
		options_in_help "$program" | grep -qx -e --help
		diff <(options_in_help "$program") <(options_in_page "$program")
	done
}

@test "the commands of the manual and of --help use only options that exist" {
	for program in "${PROGRAMS[@]}"; do
		echo "$program"
		{ cat "${PAGES[@]}" && sim --help && mprofiler --help && profiler --help; } |
			grep -oP "(^|[ \`'])$program \K-[^\`'|&#]*" | options |
			comm -23 - <(options_in_help "$program") | diff /dev/null -
	done
}

@test "--help fits in 80 columns" {
	for program in "${PROGRAMS[@]}"; do
		"$program" --help | awk 'length > 80' | diff /dev/null -
	done
}

# unit/manual_keys_test.c checks all other defaults, against the parser's tables.
@test "a text key has the default that the manual gives" {
	defaults=$(grep -rhoP --include='*.c' 'section_text\([^,]+, \K"\w+", "[^"]+"' \
		support peripheral tools | tr -d '",')
	[[ $defaults ]]
	while read -r key default; do
		echo "$key: $default"
		grep -qP "^\| [^|]*[\`.]$key\`[^|]*\| [^|]*\`\Q$default\E\`" "${PAGES[@]}"
	done <<<"$defaults"
}

# The tutorial has a test of its own.
@test "the examples run, and print what the manual shows" {
	# shellcheck disable=SC2016
	mapfile -t pages < <(grep -lxE '```(console|sh)' "${PAGES[@]}" | grep -vx doc/guide/tuning.md)
	testsuite/run-examples "${pages[@]}" >"$BATS_TEST_TMPDIR/pages"
	needs_the_manuals_compiler
	cat "${pages[@]}" | diff -u - "$BATS_TEST_TMPDIR/pages"
}
