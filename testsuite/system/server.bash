# shellcheck shell=bash
# Starts sim's GDB server on a free port, and talks to it packet by packet.

# serve SIM-ARGUMENT...: sets $server and $port, and writes server.out and server.err.
serve() {
	rm -f server.err
	timeout --kill-after=5 "${TEST_TIMEOUT:-120}" "$BUILD/sim" "${SERVER_OPTION:---srv=0}" "$@" \
		</dev/null >server.out 2>server.err 3>&- &
	server=$!
	server_says 'Listening for RSP on port'
	port=$(grep -om1 'on port [0-9]*' server.err)
	port=${port##* }
}

# server_says TEXT [TIMES]: waits until it has said so that often.
server_says() {
	until (($(grep -sc -- "$1" server.err) + 0 >= ${2:-1})); do
		kill -0 "$server" || { cat server.err && return 1; }
		sleep 0.02
	done
}

server_exits_with() {
	local status=0
	wait "$server" || status=$?
	server=
	echo "sim's status: $status"
	((status == $1))
}

teardown() {
	cat server.err 2>/dev/null || true
	[[ -z ${server:-} ]] || { kill "$server" 2>/dev/null && wait "$server"; } || true
}

connect() {
	exec {link}<>"/dev/tcp/127.0.0.1/$port"
}

disconnect() {
	exec {link}>&-
}

send_raw() {
	printf '%s' "$1" >&"$link"
}

send() {
	local sum
	sum=$(printf '%s' "$1" | od -An -v -tu1 -w1 | awk '{ s += $1 } END { printf "%02x", s % 256 }')
	send_raw "\$$1#$sum"
}

# Sets $reply to the body of the next packet, and $ack to what came before it.
receive() {
	local text
	IFS= read -rd '#' -t 60 -u "$link" text
	read -rN2 -t 60 -u "$link"
	# shellcheck disable=SC2034 # for the tests
	ack=${text%%\$*} reply=${text#*\$}
}

# asks PACKET PATTERN: the reply matches the pattern.
asks() {
	send "$1"
	receive
	echo "${1:0:60} -> ${reply:0:300}"
	# shellcheck disable=SC2053 # it is a pattern
	[[ $reply == $2 ]]
}

hex() {
	printf '%s' "$1" | od -An -v -tx1 | tr -d ' \n'
}
