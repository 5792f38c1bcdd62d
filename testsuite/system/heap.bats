#!/usr/bin/env bats
# Allocators are built in or configured, and --check and mprofiler see the same heap.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

PROGRAMS=$SRCDIR/testsuite/guests/heap

# build SOURCE [OPTION...]: makes app.elf.
build() {
	or1k-elf-gcc -O2 -g -w -ffreestanding -nostdlib -I"$PROGRAMS" -fno-reorder-functions -o app.elf \
		-Wl,--section-start=.vectors=0,-Ttext=0x2000,-e0x100 "$PROGRAMS/../checks/start.S" "$@"
}

# found [SIM-ARGUMENT...]: the names of the findings, on one line.
found() {
	sim -q --check --stats=stats "$@" app.elf 2>said || true
	jq -r '[.findings[].name] | join(" ")' stats
}

# rows FILTER ARGUMENT...: the report's rows through jq, sorted.
rows() {
	mprofiler --format=json "${@:2}" | jq -r ".rows[] | $1 | map(tostring) | join(\" \")" | sort
}

# marked: replaces each :LINE of sites.c with the word in that line's comment.
marked() {
	sed "$(grep -n ';[[:space:]]*/\* [a-z]* \*/$' "$PROGRAMS/sites.c" |
		sed -E 's|^([0-9]+):.*/\* (.*) \*/|s/:\1\\b/:\2/g|')" | sort
}

@test "each library's allocator is followed by --check and --heap, and its walker is let be" {
	for library in FREERTOS ZEPHYR_SYSTEM ZEPHYR_HEAP ZEPHYR_SLAB LK UCOS TLSF_3 TLSF_2 POSIX CXX; do
		echo "$library"
		build "$PROGRAMS/libraries.c" -DLIBRARY=$library -DMISTAKE=NONE
		[[ $(found --mprofile) == '' && ! -s said ]]
		mprofiler --heap --format=json | jq_strict '.stray_frees == 0 and
			([.rows[] | select(.function == "main")] | [(map(.blocks) | add),
			(map(.bytes) | add), (map(.freed) | add)]) == [2, 40, 1]'
		for mistake in OVERRUN:overrun STALE:use-after-free TWICE:double-free; do
			build "$PROGRAMS/libraries.c" -DLIBRARY=$library -DMISTAKE=${mistake%:*}
			[[ $(found) == "heap-${mistake#*:}" ]]
		done
	done
}

@test "both engines record what the probes read from memory" {
	build "$PROGRAMS/libraries.c" -DLIBRARY=ZEPHYR_SLAB -DMISTAKE=NONE
	sim -q --mprofile=translated app.elf
	sim -q --mprofile=interpreted --engine=interpreter app.elf
	cmp translated interpreted
}

@test "functions that only look like malloc and free draw no finding" {
	cat >buffers.c <<-'END'
		char frames[2][64], *shown;
		__attribute__((noipa)) void *frame(unsigned n) { return frames[n] == shown ? 0 : frames[n]; }
		__attribute__((noipa)) void show(void *buffer) { shown = buffer; }
		int main(void) {
			for (int i = 0; i < 4; i++) { char *next = frame(i & 1); next[10] = i; show(next); }
			return shown[10] != 3;
		}
	END
	cat >counted.c <<-'END'
		char pool[64];
		int references;
		__attribute__((noipa)) void *packet_new(unsigned size) { return references++ ? 0 : pool; }
		__attribute__((noipa)) void packet_hold(void *packet) { references++; }
		__attribute__((noipa)) void packet_drop(void *packet) { references--; }
		int main(void) {
			volatile char *packet = packet_new(16);
			packet_hold(packet), packet_drop(packet), *packet = 1, packet_drop(packet);
			return 0;
		}
	END
	for source in buffers.c counted.c; do
		build $source
		sim -q --check app.elf
	done
}

@test "an unnamed allocator is suggested without its tasks, and the suggestion is a configuration" {
	cat >main.c <<-'END'
		#include "chunks.h"
		APART void *get(struct chunks *unused, size_t size) { return take(&chunks, size); }
		APART void put(struct chunks *unused, void *block) { give(&chunks, block); }
		APART void task(void *argument) {
			volatile int *block = get(0, 32);
			put(0, (void *)block);
			block[5] = 2;
			give(&chunks, take(&chunks, 4));
		}
		int main(void) { get(0, 16); task(0); return 0; }
	END
	build main.c
	[[ $(found --mprofile) == '' ]]
	grep -q '^sim: get looks like an allocator' said
	[[ $(rows '[.blocks]' --heap) == '' ]]
	mprofiler --heap 2>&1 | grep -F "$(sed 's/^sim: //' said)"
	sed 's/.*configure: //' said >heap.cfg
	echo 'section memory baseaddr = 0 size = 2M end' >>heap.cfg
	run -1 grep task heap.cfg
	[[ $(found -f heap.cfg --check=heap --mprofile) == heap-use-after-free* ]]
	[[ $(rows '[.function, .bytes, .freed]' --heap | xargs) == 'main 16 0 task 32 1' ]]
}

# own BODY [DEFINITIONS]: a program with a malloc and free that a walker cannot be told by.
own() {
	cat >main.c <<-END
		#include "chunks.h"
		APART void *malloc(size_t size) { return take(&chunks, size); }
		APART void free(void *block) { give(&chunks, block); }
		${2:-}
		int main(void) { $1; return 0; }
	END
	build main.c
}

@test "a walker can be configured" {
	own 'free(malloc(8)); count(&chunks)' \
		'APART int count(struct chunks *heap) { return spare_bytes(heap) + 1; }'
	[[ $(found) == heap-overrun* ]]
	[[ $(found --set allocator.function=count --set allocator.role=walker) == '' ]]
}

@test "the stores and calls of an allocator's helper still count after thousands of calls" {
	cat >logged.c <<-'END'
		#include "chunks.h"
		#define LOG ((volatile size_t *)0x200000)
		APART void put(volatile size_t *to, size_t value) { *to = value; }
		APART void note(size_t size) { static int count; put(&LOG[count], size); count++; }
		APART void *malloc(size_t size) { note(size); return take(&chunks, size); }
		APART void free(void *block) { chunks.spare = (struct chunk *)block - 1; chunks.spare->next = 0; }
		int main(void) {
			for (int i = 0; i < 3000; i++) {
				volatile char *block = malloc(4);
				block[i == 2999 ? 4 : 0] = 1;
				free(block);
				if (LOG[i] != 4) return 1;
			}
			return 0;
		}
	END
	build logged.c
	[[ $(found) == heap-overrun ]]
	jq_strict '.findings[0].backtrace | length == 2 and .[0].function == "main"' stats
}

@test "a wild store or a queued free counts on a path that an allocator has often taken" {
	cat >often.c <<-'END'
		#include "chunks.h"
		size_t last_size, *volatile log = &last_size;
		void *volatile queued;
		APART void miniheap_free(void *block) { last_size = 0; }
		APART void *malloc(size_t size) { *log = size; return take(&chunks, size); }
		APART void free(void *block) {
			miniheap_free(queued);
			chunks.spare = (struct chunk *)block - 1;
			chunks.spare->next = 0;
		}
		APART void touch(char *block) { *block = 1; }
		int main(void) {
			char *kept = malloc(4);
			for (volatile int i = 0; i < 4000; i++) {
				log = i == 3000 ? WILD : &last_size;
				void *block = malloc(4);
				queued = i == 3000 ? QUEUED : block;
				free(block);
				touch(kept);
			}
			return 0;
		}
	END
	build often.c -DWILD='&last_size' -DQUEUED=block
	[[ $(found) == '' ]]
	build often.c -DWILD=0 -DQUEUED=block
	[[ $(found) == null-* ]]
	build often.c -DWILD='&last_size' -DQUEUED=kept
	[[ $(found) == heap-use-after-free ]]
}

@test "a block of any small size may be used to its last byte, in memory that was freed" {
	cat >sizes.c <<-'END'
		#include "chunks.h"
		APART void *malloc(size_t size) { return take(&chunks, 200); }
		APART void free(void *block) { give(&chunks, block); }
		int main(void) {
			for (int size = 200; size; size--) {
				volatile char *block = malloc(size);
				for (int i = 0; i < size + (size == OVERRUN); i++)
					block[i] = 1;
				free((void *)block);
			}
			return 0;
		}
	END
	build sizes.c -DOVERRUN=0
	[[ $(found) == '' ]]
	build sizes.c -DOVERRUN=117
	[[ $(found) == heap-overrun ]]
}

@test "a block may be used up to the size that its allocator says it has" {
	measure='APART size_t malloc_usable_size(void *p) { return ((struct chunk *)p)[-1].bytes; }'
	own 'volatile char *p = malloc(3); p[malloc_usable_size(p) - 1] = 1' "$measure"
	[[ $(found) == '' ]]
	own 'volatile char *p = malloc(3); p[malloc_usable_size(p)] = 1' "$measure"
	[[ $(found) == heap-overrun ]]
}

@test "pages that LK's heap gives back may be used for anything" {
	pages='APART void page_free(void *first, size_t pages) {} APART void lk_main(void) {}'
	own 'volatile char *p = malloc(64); free(p); page_free(p, 1); p[20] = 1' "$pages"
	[[ $(found) == '' ]]
	own 'volatile char *p = malloc(64); free(p); page_free(p + 32, 1); p[20] = 1' "$pages"
	[[ $(found) == heap-use-after-free ]]
}

@test "a wrapper's block may be freed by the C library, and a pool may start where its block does" {
	own 'char *all = wrap(64), *first = carve(all); uncarve(first); uncarve(carve(all)); free(all)' '
		APART void *wrap(size_t size) { return (char *)malloc(size + 8); }
		APART void *carve(char *pool) { return pool; }
		APART void uncarve(void *cell) {}'
	pool=(--set allocator.function=carve --set allocator.size=8
		--set 'allocator[1].function=uncarve' --set 'allocator[1].role=free')
	[[ $(found "${pool[@]}" --mprofile) == '' ]]
	[[ $(rows '[.bytes, .freed, .peak_bytes]' --heap) == '88 3 80' ]]
	[[ $(found --set allocator.function=wrap --mprofile) == '' ]]
	[[ $(rows '[.function, .bytes, .freed]' --heap) == 'main 64 1' ]]
}

@test "an allocator that the compiler has inlined stops the checks of the heap, with a warning" {
	cat >main.c <<-'END'
		#include "chunks.h"
		__attribute__((always_inline)) inline void *pvPortMalloc(size_t size) {
			struct chunk *chunk = chunks.spare;
			return chunk ? (chunks.spare = chunk->next, chunk + 1) : take(&chunks, size);
		}
		extern void *pvPortMalloc(size_t);
		void *(*volatile called)(size_t) = pvPortMalloc;
		APART void vPortFree(void *block) { give(&chunks, block); }
		int main(void) { vPortFree(called(8)); *(volatile char *)pvPortMalloc(8) = 1; return 0; }
	END
	build main.c
	[[ $(found) == '' ]]
	grep -q 'warning: the heap is not checked .* pvPortMalloc' said
}

@test "a site pairs an inlined function with its own line, and can look past wrappers" {
	for level in -O0 -O2; do
		build "$PROGRAMS/sites.c" $level -fno-optimize-sibling-calls
		sim -q --mprofile app.elf
		wrapped='select(.allocation | test("checked|inlined|through")) |
			[.allocation, .function, .line, .bytes]'
		rows "$wrapped" --heap | marked | diff - <(sort <<-'END'
			checked:checked checked sites.c:checked 16
			inlined:inlined inlined sites.c:inlined 28
		END
		)
		rows "$wrapped" --heap --wrappers=checked,inlined | marked | diff - <(sort <<-'END'
			through_wrappers:list through_wrappers sites.c:list 8
			through_wrappers:point through_wrappers sites.c:point 8
			through_wrappers:first through_wrappers sites.c:first 12
			through_wrappers:second through_wrappers sites.c:second 16
		END
		)
		rows 'select(.allocation | test("through")) | [.allocation, .writes]' --site-depth=2 |
			marked | diff - <(sort <<-'END'
			checked:checked < through_wrappers:list 1
			checked:checked < through_wrappers:point 1
			inlined:inlined < through_wrappers:first 1
			inlined:inlined < through_wrappers:second 1
		END
		)
	done
	mprofiler --heap --wrappers=chekced 2>&1 >/dev/null | grep "warning: .*'chekced'"
	refuses "needs --heap" mprofiler --by function --wrappers=checked
	refuses "site-depth" mprofiler --heap --site-depth=0
}

@test "the site of a C++ container's block is where the program called the library" {
	cat >vector.c <<-'END'
		#include "chunks.h"
		APART void *new(size_t size) __asm__("_Znwj");
		APART void *new(size_t size) { return take(&chunks, size); }
		APART int grow(size_t size) __asm__("_ZNSt6vectorIiSaIiEE7reserveEj");
		APART int grow(size_t size) { return !new(size); }
		int main(void) {
			int failed = grow(8);
			return failed + grow(16);
		}
	END
	build vector.c
	sim -q --mprofile app.elf
	[[ $(rows '[.allocation, .bytes]' --heap) == $'main:7 8\nmain:8 16' ]]
}

@test "a block has the fields of the pointer that it is assigned to" {
	for level in -O0 -Os -O2; do
		build "$PROGRAMS/sites.c" $level -fno-optimize-sibling-calls
		sim -q --mprofile app.elf
		rows '[.field]' --by field --where 'function=="touch" && allocation!="(none)"' | marked |
			diff - <(sort <<-'END'
			heap:main:local.y
			heap:main:array.y
			heap:main:flexible.data
			heap:main:header
			heap:main:sized
			heap:main:counted.b
			heap:main:untyped
			heap:main:global.y
			heap:main:element.y
			heap:fill:member.y
			heap:make:returned.y
			heap:checked:checked.length
			heap:checked:checked.x
			heap:inlined:inlined
		END
		)
	done
}

@test "--check and mprofiler agree on the tasks and the heap" {
	build "$PROGRAMS/tasks.c" -O1
	[[ $(found --mprofile) == 'heap-overrun heap-overrun heap-overrun heap-overrun' ]]
	jq -r '.findings[] | (.related[0].backtrace[1] | "\(.function):\(.line)") + " " + .task + " " +
		(.object | capture("(?<bytes>[0-9]+)-byte").bytes)' stats | sort >checked
	rows '[.allocation, .task]' --by allocation,task \
		--where 'function=="spill" && allocation!="(none)" && kind=="write" && width==8' >tasks
	rows '[.allocation, .bytes]' --heap | join tasks - | diff checked -
	[[ $(cut -d ' ' -f 2,3 checked | sort | xargs) == 'box.stack 9 early 17 late 25 late#2 33' ]]
}
