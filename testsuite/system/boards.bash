# Guests that only touch registers, for the tests of boards.

# prober NAME STEP...: builds NAME.elf. A step is `get32 ADDRESS`, `put32 ADDRESS, VALUE`, the same
# for 8 and 16 bits, or an instruction. A `get` reports what it read, and leaves it in r3.
prober() {
	assemble "$1.elf" <<-EOF
		.macro li reg, value
		l.movhi \\reg, hi(\\value)
		l.ori \\reg, \\reg, lo(\\value)
		.endm
		.macro access bits, load, store
		.macro get\\bits address
		li r4, \\address
		\\load r3, 0(r4)
		l.nop 2
		.endm
		.macro put\\bits address, value
		li r4, \\address
		li r5, \\value
		\\store 0(r4), r5
		.endm
		.endm
		access 8, l.lbz, l.sb
		access 16, l.lhz, l.sh
		access 32, l.lwz, l.sw
		.org 0x100
		l.j start
		l.nop
		.org 0x1000
		start:
		$(printf '%s\n' "${@:2}")
		l.ori r3, r0, 0
		l.nop 12
	EOF
}

# reported OPTION...: runs sim, and prints the values that the guest reported, without leading zeros.
reported() {
	sim -q "$@" >reports || return
	sed -n 's/^report(0x0*\(..*\));$/\1/p' reports | paste -sd' '
}
