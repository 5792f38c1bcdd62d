SECTIONS {
	.vectors 0 : { *(.vectors) }
	.text 0x2000 : { *(.text*) }
	.bss : { *(.bss) }
	OVERLAY 0x40000 : AT(0x8000) { .one { *(.one) *(.one.*) } .two { *(.two) *(.two.*) } }
}
