# Turns a program's --help into its man page. The environment has its `program` name as built, the
# `name` that it is installed under, `docdir` and `VERSION`.

function escape(text,    i, c, escaped) {
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		escaped = escaped (c in escapes ? escapes[c] : c)
	}
	return text ~ /^\./ ? "\\&" escaped : escaped
}

function put_words(first,    i, text) {
	for (i = first; i <= NF; i++)
		text = text (i > first ? " " : "") $i
	if (text != "")
		print escape(text)
}

# The tag is the spellings of the option, which begin the line. A tab may end them.
function put_option(    i, tag, words, unused) {
	words = split(substr($0, 1, index($0, "\t")), unused)
	for (i = 1; i == 1 || i <= words || $(i - 1) ~ /^-.,$/; i++)
		tag = tag (i > 1 ? " " : "") $i
	print ".TP\n\\fB" escape(tag) "\\fR"
	put_words(i)
}

function put_heading() {
	if (!in_options++)
		print ".SH OPTIONS"
	print ".SS \"" escape(substr($0, 1, length($0) - 1)) "\""
}

BEGIN {
	escapes["\\"] = "\\e"; escapes["-"] = "\\-"; escapes["'"] = "\\(aq"
	escapes["\""] = "\\(dq"; escapes["^"] = "\\(ha"; escapes["~"] = "\\(ti"
	summaries["sim"] = "run an OpenRISC 1000 program, count its cycles and record its accesses"
	summaries["mprofiler"] = "count the memory accesses in a recording of an OpenRISC program"
	summaries["profiler"] = "tell where the cycles went in a recording of an OpenRISC program"
	name = escape(ENVIRON["name"])
	print ".TH \"" toupper(name) "\" 1 \"\" \"Orrery " ENVIRON["VERSION"] "\" \"User Commands\""
	print ".nh\n.ad l\n.SH NAME\n" name " \\- " summaries[ENVIRON["program"]]
}

NR == 1 { print ".SH SYNOPSIS\n.B " name; put_words(3); print ".SH DESCRIPTION"; next }
/^$/ { after_gap = 1; next }
/^(  |      )-/ { put_option(); after_gap = 0; next }
/^[^ ].*:$/ { put_heading(); after_gap = 0; next }
sub(/^Exit status: /, "") { print ".SH \"EXIT STATUS\""; after_gap = 0 }
sub(/^Example: /, "") { print ".SH EXAMPLE"; after_gap = 0 }
after_gap { print ".PP"; after_gap = 0 }
{ put_words(1) }

END {
	print ".SH \"SEE ALSO\"\n.BR sim (1),\n.BR mprofiler (1),\n.BR profiler (1)"
	print ".PP\nThe manual begins at\n.IR \"" escape(ENVIRON["docdir"]) "/README.md\" ."
	exit NR == 0
}
