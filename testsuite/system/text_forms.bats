# Text files as people and their editors save them mean what the clean file means.
load ../helpers
load console

# forms FILE: writes it in many forms, into a folder whose name has a space and an accent.
forms() {
	local to='mes données'
	rm -rf "$to" && mkdir "$to"
	sed 's/$/\r/' "$1" >"$to/crlf"
	tr '\n' '\r' <"$1" >"$to/cr"
	{ printf '\xef\xbb\xbf' && cat "$1"; } >"$to/marked"
	iconv -t UTF-16 "$to/crlf" >"$to/utf-16"
	{ printf '\xfe\xff' && iconv -t UTF-16BE "$1"; } >"$to/utf-16be"
	sed 's/ /\t/g; s/^/\t/; s/$/ \t/' "$1" >"$to/tabs"
	sed 's/^[a-zS]*/\U&/' "$1" >"$to/upper"
	sed 's/^[:A-Za-z0-9]*/\L&/' "$1" >"$to/lower"
	sed '1i # first
		2i // second' "$1" >"$to/comments"
	head -c -1 "$1" >"$to/unended"
}

# all_alike FILE COMMAND...: given each form as a last argument, the command does what it does
# with the file.
all_alike() {
	local form expected found
	expected=$("${@:2}" "$1" 2>&1 || echo "status $?")
	forms "$1"
	for form in mes*/*; do
		found=$("${@:2}" "$form" 2>&1 || echo "status $?")
		[[ $found == "$expected" ]] || { echo "$form: $found" && return 1; }
	done
	output=$expected
}

@test "a configuration" {
	subject app
	figures() { sim -q --stats=s.json app.elf -f "$1" || jq -c '[.cycles, .timing]' s.json; }
	printf '%s\n' 'section memory' 'size = 8388608' 'delayr = 3' end 'section cpu' \
		'timing = mor1kx' end 'section ic' 'enabled = 1' 'nsets = 16' end >clean
	all_alike clean figures
	[[ $output == '['[1-9]*',"mor1kx"]' ]]
	for change in 's/ = /=/' s/8388608/8M/ s/8388608/0x80_0000/ 's/= 1$/= True/' 's/.*/\U&/' \
		's/$/ # why/' 's,$, // why,'; do
		sed "$change" clean >other
		[[ $(figures other) == "$output" ]]
	done
}

@test "Intel HEX and S-records" {
	subject app
	for format in ihex srec; do
		or1k-elf-objcopy -O $format app.elf app.$format
		tr -d '\r' <app.$format >clean
		all_alike clean sim -q
		[[ $output == 'status 3' ]]
		{ echo && sed 's/$/ # why/' clean && printf '\n\x1a'; } >padded
		run -3 sim -q padded
		iconv -t UTF-16LE clean >unmarked
		refuses 'UTF-16 needs a byte-order mark' sim unmarked
		cat clean clean >joined
		refuses "joined:$(($(wc -l <clean) + 1)): records follow the end record" sim joined
		sed '4s/.$/x/' mes*/comments >wrong
		refuses wrong:4: sim wrong
	done
}

@test "a UART script" {
	or1k-elf-gcc -nostdlib -Wl,-Ttext=0,-e,0x100 -I "$SRCDIR" -o echo.elf \
		"$SRCDIR/testsuite/unit/debugger_guest.S"
	printf '%s\n' 'timeout 1ms' 'send "aB"' 'expect B' 'wait 10us' 'sendline c' 'expect c' exit >clean
	all_alike clean sim -q echo.elf --script
	[[ $output == *a*B*c* && $output != *status* ]]
}

@test "commands for the console, from a file and from a pipe" {
	subject app -g
	piped() { sim -q -i app.elf < <(cat "$1") | grep -v '^(sim)'; }
	printf '%s\n' 'break fill' continue 'print count' 'x/2x table' 'info registers pc' >clean
	all_alike clean piped
	all_alike clean sim -q app.elf --commands
	says '= 8$' '<table>' '^pc '
	for change in 's/ /\xc2\xa0/g' 's/$/ # why/' 's,$, // why,'; do
		sed "$change" clean >other
		[[ $(sim -q app.elf --commands other) == "$output" ]]
	done
	for order in LE BE; do
		run -125 sim -q -i app.elf < <(iconv -t UTF-16$order clean)
		says 'UTF-16 without a byte-order mark'
	done
}
