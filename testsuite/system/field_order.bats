# mprofiler --field-order, held against rebuilding with the order that it gives.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

# build_and_run STATS: app.c declares its struct by including fields.h.
build_and_run() {
	printf '%s\n' '.org 0x100' 'l.ori r3, r0, 0x8019' 'l.mtspr r0, r3, 17' 'l.jal start' 'l.movhi r1, 0x40' \
		'l.movhi r3, 0' 'l.nop 1' | assemble app.elf - app.c -O2 -g -ffreestanding -I.
	sim -q --mprofile --stats="$1" --set dc.nsets=32 --set memory.delayr=10 app.elf
}

# check_prediction DECLARATION...: one for each field. Leaves the new order in fields.h.
check_prediction() {
	local field size predicted saved

	printf '%s;\n' "$@" | tee fields.h >declared.h
	build_and_run before.json
	mprofiler --field-order --top 1 --format json >order.json
	jq -r '.rows[] | "\(.field) \(.size)"' order.json | while read -r field size; do
		if [[ $field == '(padding)' ]]; then
			echo "char padding[$size];"
		else
			grep -w "$field" declared.h
		fi
	done >fields.h
	build_and_run after.json
	predicted=$(jq '.rows[0].saving' order.json)
	saved=$(($(jq .cycles before.json) - $(jq .cycles after.json)))
	echo "predicted $predicted, saved $saved"
	((saved > 0 && 10 * predicted >= 9 * saved && 10 * predicted <= 11 * saved))
}

# Three fields of each element of an array are read together.
array_program() {
	cat >app.c <<-END
		struct ${1:-} item {
		#include "fields.h"
		};
		volatile struct item items[300] __attribute__((aligned(32)));
		void start(void)
		{
			for (int round = 0; round < 20; round++)
				for (int i = 0; i < 300; i++)
					items[i].first, items[i].second, items[i].third;
		}
	END
}

@test "fields that are read together come into one line" {
	array_program
	check_prediction 'int first' 'char name[40]' 'short second' 'char flag' 'int spare[9]' 'int third' 'int last[2]'
	(($(jq .dmisses before.json) > 17900 && $(jq .dmisses after.json) <= 6000))
	run -0 mprofiler --field-order
	[[ $output == "No other order"* ]]
}

@test "bit-fields move together, and padding keeps the size" {
	array_program
	check_prediction 'char first' 'int gap[9]' 'unsigned second : 3' 'unsigned other : 9' 'int more[9]' \
		'char third' 'int rest[3]'
	grep -A1 -w second fields.h | grep -qw other
	or1k-elf-nm -S app.elf | grep -q " $(printf %08x $((300 * 96))) . items"
	jq_strict 'any(.rows[]; .field == "(padding)")' order.json
}

@test "heap blocks count, also those of no known type, and so does a nested struct" {
	cat >app.c <<-'END'
		struct node {
		#include "fields.h"
		};
		struct holder { int tag[8]; struct node node; };
		static char *top = (char *)0x100000;
		__attribute__((noipa)) void *malloc(unsigned long size) { return (top += size) - size; }
		__attribute__((noipa)) void free(void *block) {}
		__attribute__((noipa)) int weigh(const struct node *node) { return node->key + node->weight; }
		struct holder holders[100] __attribute__((aligned(32)));
		void *untyped[100];
		struct node *typed[100];
		void start(void)
		{
			for (int i = 0; i < 100; i++) {
				struct node *node = malloc(sizeof(*node));

				node->key = i;
				typed[i] = node;
				untyped[i] = malloc(64);
			}
			for (int round = 0; round < 30; round++)
				for (int i = 0; i < 100; i++)
					weigh(typed[i]), weigh(untyped[i]), weigh(&holders[i].node);
		}
	END
	check_prediction 'int key' 'char text[56]' 'int weight'
	jq_strict '.rows[0].struct == "node"' order.json
}

# keeps FIELD REASON: of the struct below, whose cold first fields would otherwise go to the end.
# Standard input has more of the program, with a function `other`.
keeps() {
	array_program
	sed -i 's/^void start(void)/void other(void);\n&/; s/^for (int round/other();\n&/' app.c
	sed -i '1i struct base { int count; };' app.c
	cat >>app.c
	check_prediction "${FIRST:-int link}" 'int kind' 'int gap[7]' 'int first' 'int more[8]' 'int second' \
		'int rest[7]' 'int third' 'int spare[4]' 'int last'
	jq_strict --arg field "$1" --arg reason "$2" '
		(.rows | map(.field) | index($field)) as $last
		| all(.rows[:$last + 1][]; .offset == .old_offset)
		and (.note | contains("item keeps its order up to \($field), as \($reason)"))' order.json
}

@test "a header that the declarations show to be shared stays in place" {
	keeps kind 'struct header begins' <<-'END'
		struct header { int link, kind; };
		void other(void) { ((volatile struct header *)items)->kind = 1; }
	END
	keeps kind 'union any overlays' <<-'END'
		union any { struct { int next, tag; char more; } head; struct item item; };
		void other(void) { ((volatile union any *)items)->head.tag = 1; }
	END
	FIRST='struct base link' keeps link 'a pointer to the first member' <<<'void other(void) {}'
}

@test "fields that the run reached by a cast or from assembly stay in place" {
	keeps kind 'the same instructions use that part of thing' <<-'END'
		struct thing { int next, tag; } thing;
		__attribute__((noipa)) int tag_of(volatile void *any) { return ((int *)any)[1]; }
		void other(void) { tag_of(&thing), tag_of(items); }
	END
	keeps kind 'save, which is assembly' <<-'END'
		asm(".section .text.save, \"ax\"; .type save, @function; save: l.jr r9; l.sw 4(r3), r1; .size save, 8; .text");
		void save(volatile void *);
		void other(void) { save(items); }
	END
}

@test "an array of one element at the end stays last" {
	array_program
	sed -i 's/\.third/&[0]/' app.c
	check_prediction 'int first' 'int gap[8]' 'int second' 'int more[13]' 'int third[1]'
	jq_strict '.rows[-1] | .field == "third" and .offset == .old_offset' order.json
}

@test "--field-order says why it predicts nothing" {
	array_program '__attribute__((packed))'
	echo 'char first; int second, gap[20], third;' >fields.h
	build_and_run stats.json
	refuses "packed" mprofiler --field-order item
	refuses "'item'" mprofiler --field-order iten
	sim -q --mprofile --set dc.enabled=0 app.elf
	refuses "no D-cache" mprofiler --field-order
	or1k-elf-strip -g app.elf
	sim -q --mprofile app.elf
	refuses "compiled with -g" mprofiler --field-order
}

@test "variables with an initializer are named, here and by --savings" {
	array_program
	cat >>app.c <<-'END'
		struct { int tag; struct item inner[2]; } preset = { 0, { { 7 } } };
		struct item blank;
		int unrelated = 1;
	END
	check_prediction 'int first' 'char name[40]' 'short second' 'char flag' 'int spare[9]' 'int third' 'int last[2]'
	jq_strict '.note | contains("item is initialized in preset;")' order.json
	cp declared.h fields.h
	build_and_run before.json
	mprofiler --savings | grep -F 'item is initialized in preset;'
}
