#!/usr/bin/env bats
# The Ethernet MAC's back ends other than files, and captures. Linux uses them in large/.
# shellcheck disable=SC2154 # serve sets pid and port
load ../helpers
load machine
load host

ASKER='020000000001 0a00020f'
WHO_HAS_THE_GATEWAY="ffffffffffff ${ASKER% *} 0806 0001 0800 06 04 0001 $ASKER 000000000000 0a000202"

# ask.elf sends that frame, sleeps until an ARP reply comes, and exits with its sender's last byte.
asking_guest() {
	unhex "$WHO_HAS_THE_GATEWAY" >question
	assemble ask.elf "$BATS_TEST_DIRNAME/ethernet_ask.S" "$@"
}

# frames PCAP: each frame's microseconds and bytes.
frames() {
	perl -0777 -ne 'my ($magic, $link, $rest) = unpack "L x16 L a*";
		die "no pcap file\n" unless $magic == 0xa1b2c3d4 && $link == 1;
		while (length $rest) {
			(my ($seconds, $micro, $frame), $rest) = unpack "L L x4 L/a a*", $rest;
			printf "%d %s\n", $seconds * 1e6 + $micro, unpack "H*", $frame;
		}' "$1"
}

@test "libslirp answers the guest, and the capture holds both frames at their simulated times" {
	need_library slirp
	asking_guest
	echo 'older and longer than the capture will be' | tee -a net.pcap{,,,,,} >/dev/null
	run -2 sim -q --net=slirp --pcap=net.pcap --set sim.clkcycle=1us --stats=run.json ask.elf
	frames net.pcap | tee list
	{ read -r asked question && read -r answered answer && ! read -r; } <list
	[[ $question == "${WHO_HAS_THE_GATEWAY// /}" && $answer == "${ASKER% *}"* ]]
	((${#answer} >= 2 * 60 && 0 < asked && asked <= answered))
	holds run.json ".cycles > $answered and .cycles < 10000"
}

@test "the host answers the guest through a tap interface" {
	need_private_network
	privately ip tuntap add tap7 mode tap || skip 'this host allows no tap interface'
	asking_guest -DINSISTENT
	run -2 privately bash -c 'ip tuntap add tap7 mode tap && ip address add 10.0.2.2/24 dev tap7 &&
		ip link set tap7 up && exec "$@"' - "$BUILD/sim" --net=tap:tap7 ask.elf
	asking_guest
	run -121 privately "$BUILD/sim" --net=tap:tap7 ask.elf
	[[ $output == *'no tap interface tap7, so Ethernet frames are dropped'* ]]
	run -121 privately "$BUILD/sim" --net=tap:lo ask.elf
	[[ $output == *'cannot use lo as a tap interface'* ]]
}

@test "forwarded ports are named and on loopback" {
	need_library slirp
	busy_guest
	serve "guest's 69" --forward=0:80,tcp::0-:23,udp:0:69 busy.elf
	mapfile -t ports < <(sed -E 's/.* port ([0-9]+) .*/\1/' err)
	listens_on_loopback "${ports[0]}"
	listens_on_loopback "${ports[1]}"
	listens_on_loopback "${ports[2]}" udp
	((ports[0] != ports[1]))
	refuses "cannot forward port $port: Address already in use" sim --forward="$port:80" busy.elf
	kill "$pid"
	finish
}

# sending_guest ADDRESS PROTOCOL PORT: send.elf sends a UDP datagram or a TCP SYN from port 69.
sending_guest() {
	perl -MSocket -e 'my ($to, $protocol, $port) = @ARGV;
		sub sum { my $s = unpack "%32n*", $_[0]; $s = ($s & 0xffff) + ($s >> 16) for 1, 2; pack "n", ~$s & 0xffff }
		my $ends = inet_aton("10.0.2.15") . inet_aton($to);
		my $body = $protocol eq "udp" ? pack("n4 a12", 69, $port, 20, 0, "from a guest")
			: pack("n2 N2 n4", 69, $port, 1, 0, 0x5002, 1000, 0, 0);
		my $number = $protocol eq "udp" ? 17 : 6;
		substr($body, 16, 2) = sum($ends . pack("n2", $number, 20) . $body) if $number == 6;
		my $ip = pack("n4 C2 n", 0x4500, 40, 0, 0, 64, $number, 0) . $ends;
		substr($ip, 10, 2) = sum($ip);
		print pack("H*", "52550a0002020200000000010800"), $ip, $body' "$@" >frame
	assemble send.elf <<-'END'
		.org 0x100
		l.movhi r20, 0x9200
		l.ori r3, r0, lo(frame)
		l.sw 0x404(r20), r3
		l.movhi r3, 54
		l.ori r3, r3, 0xb800
		l.sw 0x400(r20), r3
		l.ori r3, r0, 2
		l.sw 0(r20), r3
		l.ori r3, r0, 0
		l.nop 12
		frame: .incbin "frame"
	END
}

# is_heard PROTOCOL PORT SIM-ARGUMENT...: prints whether send.elf reaches a service on that port of
# a private loopback interface, which is the name server too.
is_heard() {
	echo 'nameserver 127.0.0.1' >resolv.conf
	# shellcheck disable=SC2016 # Perl's variables
	privately unshare -m bash -c 'mount --bind resolv.conf /etc/resolv.conf && exec "$@"' - \
		perl -MIO::Socket -MIO::Select -e 'my ($protocol, $port, @command) = @ARGV;
			my $service = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$port", Proto => $protocol,
				$protocol eq "tcp" ? (Listen => 1) : ()) or die $!;
			system(@command) == 0 or die;
			print IO::Select->new($service)->can_read(0.1) ? "yes" : "no"' \
		"$1" "$2" "$BUILD/sim" -q "${@:3}" send.elf 2>err
}

@test "a guest reaches the host's loopback services only if that is asked for" {
	need_library slirp
	need_private_network
	for target in 10.0.2.2:{udp,tcp}:7777 127.0.0.1:{udp,tcp}:7777 10.0.2.3:{udp,tcp}:53 \
		255.255.255.255:udp:7777; do
		echo "$target"
		IFS=: read -r address protocol port <<<"$target"
		sending_guest "$address" "$protocol" "$port"
		[[ $(is_heard "$protocol" "$port" --net=slirp --set ethernet.isolated=0) == yes ]]
		[[ $(is_heard "$protocol" "$port" --net=slirp --set ethernet.isolated=1) == no ]]
		[[ $(is_heard "$protocol" "$port" --forward=8080:80) == no ]]
		[[ $(is_heard "$protocol" "$port" --net=slirp) == no ]]
		grep -q 'ethernet.isolated=0' err
	done
}

@test "a capture changes nothing for the guest, whatever the packet file holds" {
	assemble eth.elf "$BATS_TEST_DIRNAME/ethernet_echo.S"
	perl -e 'print pack("L/a", "\xff" x $_) for 60, 1514, 100; print pack("L", 9), "cut"' >rx
	for name in plain captured; do
		[[ $name == plain ]] || capture=(--pcap=net.pcap)
		run -121 sim --set ethernet.rxfile=rx --set ethernet.txfile=$name --stats=$name.json \
			"${capture[@]}" eth.elf
		[[ $output == *'middle of a frame'* ]]
	done
	cmp plain captured
	holds plain.json ".cycles == $(jq .cycles captured.json)"
	[[ $(frames net.pcap | awk '{ printf "%d ", length($2) / 2 }') == '60 60 1514 1514 100 100 ' ]]
}

@test "bad network options are refused, and nothing is lost" {
	exiting_guest
	refuses 'slirp, tap:NAME, file or none' sim --net=bridge exits.elf
	for rule in 80 8080:0 70000:80 here:8080:80 tcp:; do
		refuses "cannot forward \"$rule\"" sim --forward="$rule" exits.elf
	done
	refuses 'cannot be isolated' sim --net=tap:absent --set ethernet.isolated=1 exits.elf
	echo frames >rx
	refuses 'is an input' sim --set ethernet.rxfile=rx --pcap=rx exits.elf
	refuses exits.elf sim --pcap=exits.elf exits.elf
	refuses 'cannot write to /dev/full' sim --pcap=/dev/full exits.elf
	[[ $(cat rx) == frames ]]
	sim -q exits.elf
}
