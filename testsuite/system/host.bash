# For the tests of what connects a guest to the host. Load machine.bash too.
# shellcheck disable=SC2034 # the tests read pid and port

# serve TEXT ARGUMENT...: runs sim in the background, as `start` does, until it has said TEXT.
# Sets `port` to the first port that it names.
serve() {
	rm -f err
	"$BUILD/sim" -q --timeout=60 "${@:2}" </dev/null >out 2>err 3>&- &
	pid=$!
	await grep -qs "$1" err || { cat err && false; }
	port=$(sed -nE 's/.* port ([0-9]+) .*/\1/p' err | head -n 1)
}

# listens_on_loopback PORT [udp]: nothing else has that port open for clients.
listens_on_loopback() {
	[[ $(ss -Hln "--${2:-tcp}" "sport = :$1" | awk '{ print $4 }') == "127.0.0.1:$1" ]]
}

# hears FD TEXT: that is what comes next from the descriptor.
hears() {
	local text
	text=$(bounded dd bs=1 count=${#2} status=none <&"$1")
	echo "heard '$text'"
	[[ $text == "$2" ]]
}

# unhex DIGITS...: writes those bytes. `hex` is the reverse, for standard input.
unhex() {
	printf '%b' "$(tr -d ' ' <<<"$*" | sed 's/../\\x&/g')"
}

hex() {
	od -An -v -tx1 | tr -d ' \n'
}

# privately COMMAND...: runs it where the only network is a loopback of its own.
privately() {
	bounded unshare -rn bash -c 'ip link set lo up && "$@"' - "$@"
}

need_private_network() {
	unshare -rn true 2>/dev/null || skip 'this host allows no private network namespace'
}

# need_library NAME: skips the test if configure left that library out.
need_library() {
	grep -q -- "-DHAVE_${1^^}" "$BUILD/Makefile" || skip "built without lib$1"
}
