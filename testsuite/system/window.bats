#!/usr/bin/env bats
# The graphical example, in a window under Xvfb and without one.
# shellcheck disable=SC2154 # run sets stderr
load ../helpers
load machine
load pictures

EXAMPLES=$SRCDIR/testsuite/examples

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	compile square.elf "$EXAMPLES/square.c"
	unset DISPLAY WAYLAND_DISPLAY
}

teardown() {
	kill "${pid:-}" "${server:-}" 2>/dev/null || true
}

# The screen is as large as the window, and Xvfb keeps it in a file in XWD format.
start_server() {
	type Xvfb xdotool >/dev/null || skip "Xvfb or xdotool is missing"
	grep -q HAVE_SDL2 "$BUILD/Makefile" || skip "sim was built without SDL2"
	Xvfb -displayfd 4 -screen 0 320x240x24 -fbdir . -nolisten tcp -noreset 4>display 3>&- &
	server=$!
	await test -s display
	DISPLAY=:$(<display)
	export DISPLAY
}

# screen_shows X Y COLOUR
screen_shows() {
	perl -0777 -ne 'BEGIN { ($x, $y, $colour) = splice @ARGV, 1 }
		@head = unpack "N20", $_;
		$at = $head[0] + 12 * $head[19] + $y * $head[12] + 4 * $x;
		exit((unpack($head[7] ? "N" : "V", substr $_, $at, 4) & 0xffffff) != hex $colour)' \
		Xvfb_screen0 "$@"
}

@test "the example shows in a window, and its keys move and colour the square" {
	start_server
	# SDL starts libdbus, which keeps one block for the life of the process.
	echo leak:libdbus-1 >known-leaks
	LSAN_OPTIONS=suppressions=$PWD/known-leaks:print_suppressions=0 \
		"$BUILD/sim" -q --timeout=60 -f "$EXAMPLES/board.cfg" square.elf 3>&- &
	pid=$!
	await screen_shows 180 140 ffffff
	screen_shows 220 140 202040
	bounded xdotool search --name 'Orrery vga' windowfocus --sync
	bounded xdotool key g Right
	await screen_shows 220 140 00ff00
	await screen_shows 180 140 202040
	bounded xdotool key q
	finish
	[[ $status == 0 && ! -e vga_out0000.bmp ]]
}

@test "with no display, frames go to files" {
	printf rq >keys
	run -0 --separate-stderr sim -q -f "$EXAMPLES/board.cfg" --set kbd.rxfile=keys square.elf
	[[ -z $stderr ]]
	shows vga_out0000.bmp 180 140 ff0000
	shows vga_out0000.bmp 0 0 202040
}

@test "a guest that has drawn and waits for keys that cannot come is stuck" {
	printf g >keys
	run -121 sim -q -f "$EXAMPLES/board.cfg" --set kbd.rxfile=keys square.elf
	shows vga_out0000.bmp 180 140 00ff00
}

@test "a window that cannot open is a warning, and frames go to files" {
	printf bq >keys
	SDL_VIDEODRIVER=dummy run -0 --separate-stderr sim -q -f "$EXAMPLES/board.cfg" \
		--set kbd.rxfile=keys --set vga.display=window square.elf
	[[ $stderr == *'no window for vga ('*'); frames go to vga_outNNNN.bmp' ]]
	shows vga_out0000.bmp 180 140 0000ff
}
