SECTIONS {
	.vectors 0 : { *(.vectors) }
	.fast 0x4000000 : { INCLUDE fast.ld }
	.text 0x2000 : { *(.text .text.*) }
	.rodata : { *(.rodata .rodata.*) }
	.data : { *(.data .data.*) }
	.bss : { *(.bss .bss.*) }
}
