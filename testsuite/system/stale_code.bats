# Code that a store changed behind the I-cache, as the other tools see it. isa.bats has the rules.
load ../helpers

# The program exits with what `give` gave last: 1 from the stale line, 2 from memory.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	assemble app.elf <<-'END'
		.org 0x100
		l.ori r3, r0, 0x8011
		l.mtspr r0, r3, 17
		l.ori r4, r0, 50
	1:	l.jal give
		l.addi r4, r4, -1
		l.sfnei r4, 0
		l.bf 1b
		l.nop
		l.movhi r5, 0xa860
		l.ori r5, r5, 2
	patch:	l.sw lo(give)(r0), r5
	patched:
		l.jal give
		l.nop
		l.nop 12

		.org 0x400
	give:	l.ori r3, r0, 1
		l.jr r9
		l.nop
	END
}

@test "both engines trace and record the word that ran" {
	for engine in translator interpreter; do
		run -1 sim -q --engine=$engine --mprofile=$engine.mprofile app.elf
	done
	cmp translator.mprofile interpreter.mprofile
	run -1 sim -q -t app.elf
	[[ $(grep -c a8600001 <<<"$output") == 51 ]]
}

@test "a snapshot holds the stale line, and one from before the store lets it go stale" {
	run -1 sim -q --stats=whole.json app.elf
	for before_end in 4 5 6 7 8; do
		run -123 sim -q --max-instructions=$(($(jq .instructions whole.json) - before_end - 1)) \
			--save=saved app.elf
		run -1 sim -q --restore=saved app.elf
	done
}

@test "going back over the store and forwards again gives the same" {
	run -1 sim -q -i app.elf <<-'END'
		break patched
		continue
		stepi 3
		reverse-stepi 6
		continue
		continue
	END
}

@test "a debugger's write takes effect at once, in a stale line or a fresh one" {
	for place in patch patched; do
		run -7 sim -q -i app.elf <<-END
			break $place
			continue
			pm 0x400 0xa8600007
			continue
		END
	done
}
